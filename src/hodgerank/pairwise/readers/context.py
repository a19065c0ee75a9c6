"""Read the columns that describe a comparison but not its result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables import Table
from hodgerank.io.tables.neutral import find_neutral_column, read_neutral
from hodgerank.pairwise.readers.labels import read_groups


class Context(NamedTuple):
    """The columns to read."""

    covariate: Sequence[str | tuple[str, str]] = ()
    """Advantages of the first item. Each is a column, or two to subtract."""
    relative: bool = False
    """Whether to divide the difference of two columns by their sum."""
    home: bool = False
    """Whether to add the covariate `home`: 1, or 0 where the column `neutral` is true."""
    neutral: str | None = None
    cluster: Sequence[str] = ()
    by: str | None = None


class Described(NamedTuple):
    covariates: dict[str, np.ndarray]
    labels: dict[str, pd.Categorical]
    """Each row's `by`, `cluster` and `second cluster`, as far as they were asked for."""
    columns: list[str]


CLUSTER_ROLES = ("cluster", "second cluster")


def read_context(table: Table, context: Context) -> Described:
    covariates = {}
    used = []
    if context.home:
        covariates["home"] = np.ones(len(table))
        usual = "neutral" if "neutral" in table else find_neutral_column(table, table)
        neutral = context.neutral or usual
        if neutral:
            covariates["home"] -= read_neutral(table, neutral)
            used.append(neutral)
    for given in context.covariate:
        columns = [str(name) for name in given] if isinstance(given, tuple | list) else [str(given)]
        name = " - ".join(columns)
        if len(columns) not in (1, 2) or name in covariates:
            raise InputError(
                f"each covariate must be one column or two, and be given once, not {given!r}"
            )
        covariates[name] = _covariate(table, columns, context.relative)
        used += columns

    roles = dict(zip(CLUSTER_ROLES, context.cluster, strict=False))
    if context.by is not None:
        roles["by"] = context.by
    labels = {role: read_groups(table, str(column)) for role, column in roles.items()}
    used += map(str, roles.values())
    return Described(covariates, labels, used)


def _covariate(table: Table, columns: list[str], relative: bool) -> np.ndarray:
    table = table.with_number_columns(*table.number_columns, *columns)
    if len(columns) == 1:
        return table.numbers(columns[0])
    first, second = map(table.numbers, columns)
    if not relative:
        return first - second
    for column, values in zip(columns, (first, second), strict=True):
        table.refuse(
            values < 0, column, "is negative, so it cannot be part of a relative covariate"
        )
    total = first + second
    return (first - second) / np.where(total > 0, total, 1)
