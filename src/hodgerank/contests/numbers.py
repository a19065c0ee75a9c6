"""Read the numbers in a column of the results that is stored as text."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hodgerank.io.tables.spellings import number

# A time, as 1:23.45 or 1.23.45, or as a spreadsheet or pandas writes a duration: 0:01:23, or
# 0 days 00:01:23.45.
MINUTES_AND_SECONDS = r"^(?:(?:0 days )?0+:|(?=.*\.\d+$))(\d+)[:.]([0-5]?\d(?:\.\d+)?)$"
TRUTH = {"false": 0, "False": 0, "FALSE": 0, "true": 1, "True": 1, "TRUE": 1}


def numbers(column: pd.Series) -> np.ndarray:
    """Return a column's values as floats, with NaN for those that are not finite numbers.

    >>> numbers(pd.Series(["2", "PU", "1:10.5", "true", None])).tolist()
    [2.0, nan, 70.5, 1.0, nan]
    """
    codes, values = pd.factorize(column)
    cells = np.array([TRUTH.get(value, value) for value in values.tolist()], object)
    parsed = pd.to_numeric(cells, errors="coerce").astype(float)
    if np.isnan(parsed).any():
        parsed = _with_other_spellings(cells, parsed)
    finite = np.where(np.isfinite(parsed), parsed, np.nan)
    return np.append(finite, np.nan)[codes]


def _with_other_spellings(cells: np.ndarray, parsed: np.ndarray) -> np.ndarray:
    """Fill in the cells that have a decimal comma, grouped thousands, or minutes and seconds."""
    odd = np.isnan(parsed)
    by_point = _read(cells[odd], "point")
    by_comma = _read(cells[odd], "comma")
    has_commas = np.isnan(by_comma).sum() < np.isnan(by_point).sum()
    if has_commas:  # then 12.500 may be twelve and a half thousand
        whole = _read(cells, "comma")
        if not np.isnan(whole[~odd]).any():
            parsed = whole

    clock = pd.Series(cells[odd], dtype=str).str.extract(MINUTES_AND_SECONDS).to_numpy(float)
    seconds = 60 * clock[:, 0] + clock[:, 1]
    parsed[odd] = np.fmax(seconds, by_comma if has_commas else by_point)
    return parsed


def _read(cells: np.ndarray, decimal_mark: str) -> np.ndarray:
    return np.array([number(str(cell), decimal_mark) for cell in cells], float)


def level_names(values: Iterable[object]) -> list[str]:
    """Spell a column's values alike, whether it holds them as text or as numbers."""
    texts = pd.Series(list(values), dtype=str)
    pairs = zip(texts, numbers(texts), strict=True)
    return [text if np.isnan(value) else f"{value:.15g}" for text, value in pairs]
