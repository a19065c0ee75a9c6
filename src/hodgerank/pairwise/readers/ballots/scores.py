"""Read tables of scores, in which each benchmark or judge ranks the items that it has a score for."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import snake_case
from hodgerank.pairwise.readers.ballots.columns import NUMBER, is_empty, listing, select

log = logging.getLogger(__name__)

_USUALLY_LOWER = re.compile(
    r"(^|_)(err|errors?|loss(es)?|latency|perplexity|ppl|[wc]er|mae|r?mse|mape|fid|ece|nll|brier|cost|price|"
    r"(run)?time|ms|sec(ond)?s|memory|rank|place|position|lower)(_|$)"
)


def read_numbers(table: Table, names: Sequence[str]) -> pd.DataFrame:
    """Return the columns as floats, NaN where empty. A percent sign, a footnote mark or a ± error is dropped."""

    def bare(text: str) -> str:
        return found[1] if (found := NUMBER.fullmatch(text)) else "" if is_empty(text) else text

    table = replace(
        table, columns=[(name, table[name].map(bare)) for name in names], number_columns=names
    )
    return pd.DataFrame({name: table.numbers(name, required=False) for name in names})


def to_places(scores: pd.DataFrame) -> np.ndarray:
    """Rank each row from its highest score down, with zero for a missing score."""
    return scores.rank(axis=1, ascending=False, method="min").fillna(0).to_numpy(np.int16)


def orient(
    scores: pd.DataFrame, lower: Sequence[str], higher: Sequence[str], origin: object
) -> pd.DataFrame:
    """Negate the benchmarks in which lower is better, and refuse those whose direction is in doubt.

    `scores` has a row per item. A column is negated if it matches `lower`, or has ↓ and does not match `higher`.
    """
    names = list(scores.columns)
    up = select(names, higher, "higher_is_better")
    down = select(names, lower, "lower_is_better") + [
        name for name in names if {*"↓⬇"} & {*name} and name not in up
    ]
    scores = scores * [-1 if name in down else 1 for name in names]
    percentiles, stated = (
        scores.rank(pct=True),
        {*up, *down, *(name for name in names if {*"↑⬆"} & {*name})},
    )
    known, filled = percentiles.notna().astype(int), percentiles.fillna(0)
    others = (
        filled.rsub(filled.sum(axis=1), axis=0) / known.rsub(known.sum(axis=1), axis=0)
    ).round(12)
    doubts = {
        name: doubt
        for name in names
        if name not in stated and (doubt := _doubt(scores[name], others[name]))
    }
    if doubts:
        raise InputError(
            f"{origin}: lower may be better in {listing([f'{name} ({doubt})' for name, doubt in doubts.items()])}. "
            "List each under `lower_is_better` or `higher_is_better`"
        )
    for direction, lowest in [("higher", False), ("lower", True)]:
        if these := [name for name in names if (name in down) == lowest]:
            log.info(f"{origin}: {direction} is taken to be better in {listing(these)}.")
    return scores


def _doubt(column: pd.Series, others: pd.Series) -> str | None:
    """Say why lower may be better in a column, given each item's mean percentile in the other columns."""
    if _USUALLY_LOWER.search(snake_case(str(column.name))):
        return "by its name"
    given = column.dropna()
    starts_at_one = len(given) > 1 and given.min() == 1
    if starts_at_one and any(given.eq(given.rank(method=ties)).all() for ties in ("min", "dense")):
        return "it holds ranks"
    both = pd.concat([column, others], axis=1).dropna()
    if (
        len(both) > 1
        and both.corr(method="spearman").to_numpy()[0, 1] * np.sqrt(len(both) - 1) < -1.96
    ):
        return "it runs against the others"
    return None
