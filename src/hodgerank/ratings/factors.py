"""The user's factors: which columns they name, and each runner's level."""

import difflib
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import number

CROSS = "*"
# A race time, as 1:23.45 or 1.23.45, or as a spreadsheet or pandas writes a duration: 0:01:23, 0 days 00:01:23.45.
MINUTES_AND_SECONDS = r"^(?:(?:0 days )?0+:|(?=.*\.\d+$))(\d+)[:.]([0-5]?\d(?:\.\d+)?)$"
TRUTH = {
    spell(word): value
    for value, word in enumerate(["false", "true"])
    for spell in (str, str.title, str.upper)
}
MOST_GRADES = 40  # a column with no more distinct numbers keeps a level for each, as the draw does
ROUGHEST = 0.4  # ids, whose neighbours are unrelated, give about 2


def has_column(runs: pd.DataFrame, name: str) -> bool:
    """Return whether `find_column` would find a column that is not empty."""
    column = _spellings(runs).get(column_key(name))
    return column is not None and bool(runs[column].notna().any())


def _spellings(runs: pd.DataFrame) -> dict[str, str]:
    return dict.fromkeys(["player", "team", "driver"], "horse") | {
        column_key(name): name for name in runs.columns
    }


def find_column(runs: pd.DataFrame, name: str, setting: str) -> str:
    """Return the results' own spelling of a column that the config's `setting` names, or raise `InputError`."""
    known = _spellings(runs)
    if column_key(name) not in known:
        close = difflib.get_close_matches(name.lower(), list(runs.columns), n=1)
        hint = f"did you mean `{close[0]}`?" if close else f"they have {', '.join(runs.columns)}"
        raise InputError(
            f"`{setting}` names `{name}`, which is not a column of the results: {hint}"
        )
    return known[column_key(name)]


def factor_columns(runs: pd.DataFrame, factors: Sequence[str]) -> dict[str, list[str]]:
    """Map each factor, spelled as the results spell it, to the columns that it crosses."""
    crossed = (find_columns(runs, factor.split(CROSS), "factors") for factor in factors)
    return {CROSS.join(columns): columns for columns in crossed}


def find_columns(runs: pd.DataFrame, names: Sequence[str], setting: str) -> list[str]:
    """Spell the columns that a setting names as the results do, once each."""
    return list(dict.fromkeys(find_column(runs, name.strip(), setting) for name in names))


def named_columns(runs: pd.DataFrame, factors: Sequence[str]) -> list[str]:
    """List each column that some factor uses, once."""
    return list(
        dict.fromkeys(
            name for columns in factor_columns(runs, factors).values() for name in columns
        )
    )


def levels(runs: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """Number each combination of the columns' values from 0. A run in which any is missing gets -1."""
    level = np.zeros(len(runs), np.int64)
    for name in columns:
        codes, values = pd.factorize(runs[name])
        given = (level >= 0) & (codes >= 0) & ~np.append(values.isin([""]), True)[codes]
        level[given] = pd.factorize(level[given] * len(values) + codes[given])[0]
        level[~given] = -1
    return level


def level_names(values: Iterable[object]) -> list[str]:
    """Spell a column's values alike whether it holds text or, as a rating does, numbers."""
    texts = pd.Series(list(values), dtype=str)
    return [
        text if np.isnan(value) else f"{value:.15g}"
        for text, value in zip(texts, numbers(texts), strict=True)
    ]


def is_continuous(values: np.ndarray, counts: np.ndarray) -> bool:
    """Tell a measurement from a label, given a column's distinct numbers in ascending order and how often each occurs.

    Whole numbers may be ids. They count as a measurement only if few of them recur, or if their histogram is a smooth
    hill, as that of body weights is.
    """
    if len(values) <= MOST_GRADES:
        return False
    if (values % 1).any() or counts[counts == 1].sum() > counts.sum() / 2:
        return True
    height = np.log(counts)
    ends = max(part.mean() for part in np.array_split(height, 10)[::9])
    return bool(np.diff(height).var() < ROUGHEST * height.var() and ends < height.mean())


def numbers(column: pd.Series) -> np.ndarray:
    """Return a column's values as floats, with NaN for those that are not finite numbers."""
    codes, values = pd.factorize(column)
    cells = [TRUTH.get(value, value) for value in values.tolist()]
    parsed = pd.to_numeric(np.array(cells, object), errors="coerce").astype(float)
    if len(odd := np.flatnonzero(np.isnan(parsed))):  # such as decimal commas, or grouped thousands
        readings = [
            np.array([number(str(values[at]), mark) for at in odd], float)
            for mark in ("point", "comma")
        ]
        clock = pd.Series(values[odd], dtype=str).str.extract(MINUTES_AND_SECONDS).to_numpy(
            float
        ) @ [60, 1]
        if (
            np.isnan(readings[1]).sum() < np.isnan(readings[0]).sum()
        ):  # so 12.500 may be twelve and a half thousand
            whole = np.array([number(str(cell), "comma") for cell in cells], float)
            parsed = parsed if np.isnan(whole[~np.isnan(parsed)]).any() else whole
        parsed[odd] = np.fmax(clock, min(readings, key=lambda reading: np.isnan(reading).sum()))
    return np.append(np.where(np.isfinite(parsed), parsed, np.nan), np.nan)[codes]


def checked_numbers(runs: pd.DataFrame, column: str, setting: str) -> np.ndarray:
    """Return `numbers` of a column that must hold them. A cell with no digit, such as `-` or `NR`, is missing."""
    values, cells = numbers(runs[column]), runs[column]
    unread = cells[np.isnan(values) & cells.notna()].astype(str)
    bad = unread[unread != ""] if np.isnan(values).all() else unread[unread.str.contains(r"\d")]
    for row, cell in bad[:1].items():
        raise InputError(
            f"`{setting}` names `{column}`, which must hold numbers, but it has {cell!r} for {runs.at[row, 'horse']} "
            f"on {runs.at[row, 'date']:%Y-%m-%d}. A column of words can go under `factors`"
        )
    return values
