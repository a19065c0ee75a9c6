"""Test for the two ways in which a function could see the future, though `past` has none of it.

A card with several rounds tells who won the first. And a function may remember a later `past`.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from hodgerank.ratings.functions.calls import RATING
from hodgerank.ratings.interface import PROBABILITY

ROUNDING = 1e-6  # as a share of the largest value
REPEATS = 4  # the calls that measure how much a random function's answers vary
NOISE_MARGIN = 10  # such answers may differ by so many times the most that those calls did


def rounds_of(card: pd.DataFrame) -> np.ndarray:
    """Number the parts of a card in order of play, so that nobody is in one twice.

    A contest comes after those of earlier days, and after its entrants' earlier ones of its day.

    >>> rounds_of(pd.DataFrame({"date": 0, "contest": [*"112233"], "competitor": [*"abcdac"]}))
    array([0, 0, 0, 0, 1, 1])
    """
    days = pd.factorize(card["date"])[0]
    entrants = days * len(card) + pd.factorize(card["competitor"])[0]
    turns = np.zeros(len(card), np.int64)
    if len(np.unique(entrants)) < len(card):
        _, entrants = np.unique(entrants, return_inverse=True)
        next_turn = np.zeros(len(card), np.int64)
        starts = np.flatnonzero(card["contest"] != card["contest"].shift())
        for rows in np.split(np.arange(len(card)), starts[1:]):
            turns[rows] = next_turn[entrants[rows]].max()
            next_turn[entrants[rows]] = turns[rows] + 1
    return days * len(card) + turns


def has_changed(answer: pd.DataFrame, ask_again: Callable[[], pd.DataFrame]) -> bool:
    """Say whether a function now answers otherwise, by more than rounding or its own randomness."""
    before = _values(answer)
    now = _values(ask_again())
    moved = _distance(before, now)
    if moved <= ROUNDING * np.nanmax(np.abs(before), initial=0):
        return False
    noise = max(_distance(now, _values(ask_again())) for _ in range(REPEATS))
    return moved > NOISE_MARGIN * noise


def _values(answer: pd.DataFrame) -> np.ndarray:
    return answer.reindex(columns=[RATING, PROBABILITY]).to_numpy(float)


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    """Return the largest difference, which is infinite where only one has a value."""
    if (np.isnan(first) != np.isnan(second)).any():
        return np.inf
    return float(np.nanmax(np.abs(first - second), initial=0))
