"""Read finishing positions: places, and the codes of those who have none."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from hodgerank.contests.formats.entries import Status
from hodgerank.io.tables.spellings import is_missing, place

# Where the results say only who won, the others share second place.
POSITION_OF_FLAG = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "y", "w", "win", "won", "winner"], "1"),
    **dict.fromkeys(["0", "0.0", "false", "no", "n", "l", "lose", "lost", "loser"], "2"),
    "removed": "NR",
}


def read_position(text: str, codes: Mapping[str, Status]) -> tuple[str, Status]:
    """Return a position's standard spelling and its meaning, given the format's `codes`.

    >>> [read_position(text, {})[0] for text in ["1st", "=2", "3.0", "p.u."]]
    ['1', '2', '3', 'PU']
    """
    if is_missing(text):
        return "", Status.NOT_GIVEN
    number = place(text)
    if number is not None:
        return (str(number), Status.FINISHED) if number else ("", Status.NOT_GIVEN)

    code = re.sub(r"[-\s./_]", "", text.upper())
    if codes.get(code) == Status.FINISHED:  # a walkover
        return "1", Status.FINISHED
    if code in codes:
        return code, codes[code]
    if re.fullmatch("[A-Z]{1,4}", code):
        return code, Status.UNKNOWN_CODE
    return code, Status.UNREADABLE


def places(positions: pd.Categorical) -> np.ndarray:
    """Return the place of each standard position, NaN for a code."""
    numbers = [float(text) if text.isdigit() else np.nan for text in positions.categories]
    return np.array(numbers)[positions.codes]
