"""Rate days by a function: one call for each stretch of `every_days`, on the results before it."""

import logging
from collections.abc import Sequence
from datetime import date
from itertools import groupby

import numpy as np
import pandas as pd

from hodgerank.ratings.functions.calls import RATING, Caller
from hodgerank.ratings.functions.frames import Frames
from hodgerank.ratings.interface import PROBABILITY, stretch_start

log = logging.getLogger(__name__)

ROUNDING = 1e-6  # as a share of the largest value
NOISE_MARGIN = 3  # a random function's answers may differ by so many times their usual difference


def rate_days(call: Caller, frames: Frames, days: Sequence[date], every_days: int) -> pd.DataFrame:
    """Return the function's answers for the entries of some days, in the history's order."""
    answers = []
    peeks = None
    for start, own_days in groupby(days, lambda day: stretch_start(day, every_days)):
        rows = frames.rows_on(list(own_days))
        card = frames.card(rows)
        if frames.past(start).empty:
            answers.append(pd.DataFrame(index=rows))
            continue

        if not peeks:
            answer = call(frames.past(start), card)
        if peeks is None:
            peeks = _reads_later_days(call, frames, start, card, answer)
        if peeks:
            cards = [each.reset_index(drop=True) for _, each in card.groupby("date")]
            answer = pd.concat([call(frames.past(start), each) for each in cards])
        answers.append(answer.set_axis(rows))
    return pd.concat(answers).sort_index()


def _reads_later_days(
    call: Caller, frames: Frames, start: date, card: pd.DataFrame, answer: pd.DataFrame
) -> bool | None:
    """Test whether the answer for a card's first days depends on its later ones.

    Those can tell a result: who plays in the second round won in the first.

    Returns:
        None if the card cannot show that, as nobody is on it on two days.
    """
    first_days = card.groupby("competitor")["date"].transform("min")
    comebacks = card["date"][card["date"] > first_days]
    if comebacks.empty:
        return None
    earlier = card[card["date"] < comebacks.min()]
    full = _values(answer, len(earlier))
    if np.isnan(full).all():
        return None

    moved = _distance(full, _values(call(frames.past(start), earlier), len(earlier)))
    if moved <= ROUNDING * np.nanmax(np.abs(full)):
        return False
    noise = _distance(full, _values(call(frames.past(start), card), len(earlier)))
    if moved <= NOISE_MARGIN * noise:
        return False
    log.warning(
        "The function `%s` rates a day differently if its card has later days too, which can tell "
        "results. So it is called for each day, and `every_days` saves no time.",
        call.name,
    )
    return True


def _values(answer: pd.DataFrame, rows: int) -> np.ndarray:
    return answer.reindex(columns=[RATING, PROBABILITY]).to_numpy(float)[:rows]


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    """Return the largest difference, which is infinite where only one has a value."""
    if (np.isnan(first) != np.isnan(second)).any():
        return np.inf
    return float(np.nanmax(np.abs(first - second)))
