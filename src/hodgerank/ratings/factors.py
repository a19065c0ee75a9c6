"""The user's factors: which columns they name, and each runner's level."""

import difflib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables.header import column_key

CROSS = "*"


def factor_columns(runs: pd.DataFrame, factors: Sequence[str]) -> dict[str, list[str]]:
    """Map each factor, spelled as the results spell it, to the columns that it crosses."""
    known = {column_key(name): name for name in runs.columns}
    found = {}
    for factor in factors:
        names = [name.strip() for name in factor.split(CROSS)]
        for name in names:
            if column_key(name) not in known:
                close = difflib.get_close_matches(name.lower(), list(runs.columns), n=1)
                hint = f"did you mean `{close[0]}`?" if close else f"they have {', '.join(runs.columns)}"
                raise InputError(f"`factors` names `{name}`, which is not a column of the results: {hint}")
        columns = list(dict.fromkeys(known[column_key(name)] for name in names))
        found[CROSS.join(columns)] = columns
    return found


def named_columns(runs: pd.DataFrame, factors: Sequence[str]) -> list[str]:
    """List each column that some factor uses, once."""
    return list(dict.fromkeys(name for columns in factor_columns(runs, factors).values() for name in columns))


def levels(runs: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """Number each combination of the columns' values from 0. A run in which any is missing gets -1."""
    level = np.zeros(len(runs), np.int64)
    for name in columns:
        codes, values = pd.factorize(runs[name])
        given = (level >= 0) & (codes >= 0) & ~np.append(values.isin([""]), True)[codes]
        level[given] = pd.factorize(level[given] * len(values) + codes[given])[0]
        level[~given] = -1
    return level


def numbers(column: pd.Series) -> np.ndarray:
    """Return a column's values as floats, with NaN for those that are not finite numbers."""
    codes, values = pd.factorize(column)
    parsed = np.append(pd.to_numeric(np.asarray(values, object), errors="coerce"), np.nan)
    return np.where(np.isfinite(parsed), parsed, np.nan)[codes]
