"""The columns that the user's settings name, such as factors: finding them, and reading them."""

import difflib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.names import DERIVED, TWO_SIDED, result_name, shown_name
from hodgerank.contests.numbers import numbers
from hodgerank.contests.sport import SPORTS
from hodgerank.errors import InputError
from hodgerank.io.tables.header import column_key

CROSS = "*"  # joins the columns of one factor, as in `player*surface`
MOST_GRADES = 40  # a column with no more distinct numbers keeps a level for each, as a stall does
ROUGHEST = 0.4  # ids, whose neighbours are unrelated, give about 2


def has_column(history: History, name: str) -> bool:
    """Say whether `find_column` would find a column that is not empty."""
    column = _spellings(history).get(column_key(name))
    return column is not None and bool(history.column(column).notna().any())


def find_column(history: History, name: str, setting: str) -> str:
    """Return the general name of a column of the results.

    Args:
        history: The results.
        name: The column, as the user spells it.
        setting: The config key that names it, for the error.

    Raises:
        InputError: If the results have no such column, or it holds a market's prices.
    """
    key = column_key(name)
    known = _spellings(history)
    if key in known:
        return known[key]

    sport = history.sport
    prices = [price for market in MARKETS.values() for price in market.price_columns(sport)]
    if key in map(column_key, prices):
        template = "`{setting}` names `{name}`, which tells a {contest}'s odds: leave it out"
        raise InputError(sport.say(template, setting=setting, name=name))

    shown = [shown_name(column, sport) for column in _users_columns(history)]
    close = difflib.get_close_matches(name.lower(), shown, n=1)
    hint = f"did you mean `{close[0]}`?" if close else f"they have {', '.join(shown)}"
    raise InputError(f"`{setting}` names `{name}`, which is not a column of the results: {hint}")


def _users_columns(history: History) -> list[str]:
    return [column for column in history.columns if column not in DERIVED]


def _spellings(history: History) -> dict[str, str]:
    """Map the `column_key` of each name that a user may give to the column's general name."""
    spellings = {sport.competitor_column: "competitor" for sport in SPORTS.values()}
    for column in _users_columns(history):
        spellings[column_key(result_name(column))] = column
    for column in _users_columns(history):  # in `ratings`, elo is the built-in one
        if column not in TWO_SIDED:
            spellings.setdefault(column_key(f"own_{result_name(column)}"), column)
    return spellings


def find_columns(history: History, names: Sequence[str], setting: str) -> list[str]:
    """Apply `find_column` to each name, and list each column once."""
    columns = [find_column(history, name.strip(), setting) for name in names]
    return list(dict.fromkeys(columns))


def factor_columns(history: History, factors: Sequence[str]) -> dict[str, list[str]]:
    """Map each factor, spelled in general names, to the columns that it crosses."""
    crossed = [find_columns(history, factor.split(CROSS), "factors") for factor in factors]
    return {CROSS.join(columns): columns for columns in crossed}


def named_columns(history: History, factors: Sequence[str]) -> list[str]:
    """List each column that some factor uses, once."""
    names = [name for factor in factors for name in factor.split(CROSS)]
    return find_columns(history, names, "factors")


def levels(history: History, columns: Sequence[str]) -> np.ndarray:
    """Number each combination of the columns' values from 0. An entry that lacks one gets -1."""
    level = np.zeros(len(history.entries), np.int64)
    for name in columns:
        codes, values = pd.factorize(history.column(name))
        is_blank = np.append(values.isin([""]), True)  # a missing value has the code -1
        given = (level >= 0) & ~is_blank[codes]
        combined = level[given] * len(values) + codes[given]
        level[given] = pd.factorize(combined)[0]
        level[~given] = -1
    return level


def is_continuous(values: np.ndarray, counts: np.ndarray) -> bool:
    """Tell a measurement from a label.

    Whole numbers may be ids. They count as a measurement only if few of them recur, or if their
    histogram is a smooth hill, as that of body weights is.

    Args:
        values: A column's distinct numbers, in ascending order.
        counts: How often each occurs.
    """
    if len(values) <= MOST_GRADES:
        return False
    has_fractions = (values % 1).any()
    seldom_recur = np.count_nonzero(counts == 1) > counts.sum() / 2
    if has_fractions or seldom_recur:
        return True

    height = np.log(counts)
    tenths = np.array_split(height, 10)
    is_smooth = np.diff(height).var() < ROUGHEST * height.var()
    is_hill = max(tenths[0].mean(), tenths[-1].mean()) < height.mean()
    return bool(is_smooth and is_hill)


def checked_numbers(history: History, column: str, setting: str) -> np.ndarray:
    """Return each entry's number in a column. A cell with no digit, such as `-` or `NR`, is NaN.

    Args:
        history: The results.
        column: The column's general name.
        setting: The config key that names it, for the error.

    Raises:
        InputError: If a cell has a digit but is no number, or if the column holds only words.
    """
    cells = history.column(column)
    values = numbers(cells)
    unread = cells[np.isnan(values) & cells.notna()].astype(str)
    bad = unread[unread != ""]
    if not np.isnan(values).all():
        bad = bad[bad.str.contains(r"\d")]
    if bad.empty:
        return values

    name = shown_name(column, history.sport)
    entry = history.by_entry(["competitor", "date"]).loc[bad.index[0]]
    raise InputError(
        f"`{setting}` names `{name}`, which must hold numbers, but it has {bad.iloc[0]!r} for "
        f"{entry['competitor']} on {entry['date']:%Y-%m-%d}. "
        "A column of words can go under `factors`"
    )
