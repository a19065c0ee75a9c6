"""Read tables of scores, in which each benchmark or judge ranks the items that it has scored."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.labels import listed
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import snake_case
from hodgerank.pairwise.readers.ballots.columns import NUMBER, is_empty, select

log = logging.getLogger(__name__)

_USUALLY_LOWER = re.compile(
    r"(^|_)(err|errors?|loss(es)?|latency|perplexity|ppl|[wc]er|mae|r?mse|mape|fid|ece|nll|brier|"
    r"cost|price|(run)?time|ms|sec(ond)?s|memory|rank|place|position|lower)(_|$)"
)
_DOWN = re.compile("[↓⬇]")
_UP = re.compile("[↑⬆]")


def read_numbers(table: Table, names: Sequence[str]) -> pd.DataFrame:
    """Return the columns as floats, NaN where empty. A %, a footnote mark or a ± error is cut."""

    def bare(text: str) -> str:
        found = NUMBER.fullmatch(text)
        if found:
            return found[1]
        return "" if is_empty(text) else text

    columns = [(name, table[name].map(bare)) for name in names]
    table = replace(table, columns=columns, number_columns=names)
    return pd.DataFrame({name: table.numbers(name, required=False) for name in names})


def to_places(scores: pd.DataFrame) -> np.ndarray:
    """Rank each row from its highest score down, with zero for a missing score."""
    return scores.rank(axis=1, ascending=False, method="min").fillna(0).to_numpy(np.int16)


def orient(
    scores: pd.DataFrame, lower: Sequence[str], higher: Sequence[str], origin: object
) -> pd.DataFrame:
    """Negate the columns in which lower is better, and refuse those whose direction is in doubt.

    Args:
        scores: A row for each item.
        lower: Patterns for columns to negate. One with ↓ in its name is negated too.
        higher: Patterns for columns to keep as they are.
        origin: The file, for messages.
    """
    names = list(scores.columns)
    stated_higher = select(names, higher, "higher_is_better")
    stated_lower = select(names, lower, "lower_is_better")
    down = []
    unstated = []
    for name in names:
        if name in stated_lower or (_DOWN.search(name) and name not in stated_higher):
            down.append(name)
        elif name not in stated_higher and not _UP.search(name):
            unstated.append(name)
    scores = scores * [-1 if name in down else 1 for name in names]
    others = _percentile_in_others(scores)
    doubts = []
    for name in unstated:
        if _USUALLY_LOWER.search(snake_case(name)):
            doubts.append(f"{name} (by its name)")
        elif _holds_ranks(scores[name].dropna()):
            doubts.append(f"{name} (it holds ranks)")
        elif _runs_against(scores[name], others[name]):
            doubts.append(f"{name} (it runs against the others)")
    if doubts:
        raise InputError(
            f"{origin}: lower may be better in {listed(doubts)}. "
            "List each under `lower_is_better` or `higher_is_better`"
        )
    up = [name for name in names if name not in down]
    for direction, these in ("higher", up), ("lower", down):
        if these:
            log.info(f"{origin}: {direction} is taken to be better in {listed(these)}.")
    return scores


def _percentile_in_others(scores: pd.DataFrame) -> pd.DataFrame:
    """Return, for each cell, its item's mean percentile in the other columns."""
    percentiles = scores.rank(pct=True).fillna(0)
    is_known = scores.notna().astype(int)
    total = percentiles.rsub(percentiles.sum(axis=1), axis=0)
    count = is_known.rsub(is_known.sum(axis=1), axis=0)
    return (total / count).round(12)  # so that rounding breaks no tie


def _runs_against(values: pd.Series, others: pd.Series) -> bool:
    """Return whether their rank correlation is clearly negative."""
    both = pd.concat([values, others], axis=1).dropna()
    if len(both) < 2:
        return False
    correlation = both.corr(method="spearman").iloc[0, 1]
    return correlation * np.sqrt(len(both) - 1) < -1.96


def _holds_ranks(values: pd.Series) -> bool:
    """Return whether the values are their own ranks, with ties as in 1, 1, 3 or as in 1, 1, 2."""
    if len(values) < 2:
        return False
    return any(values.eq(values.rank(method=ties)).all() for ties in ("min", "dense"))
