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
    by_round = True if every_days == 1 else None
    for start, own_days in groupby(days, lambda day: stretch_start(day, every_days)):
        rows = frames.rows_on(list(own_days))
        card = frames.card(rows)
        if frames.past(start).empty:
            answers.append(pd.DataFrame(index=rows))
            continue

        if not by_round:
            answer = call(frames.past(start), card)
        if by_round is None:
            by_round = _reads_later_rounds(call, frames, start, card, answer)
        if not by_round:
            answers.append(answer.set_axis(rows))
            continue
        for _, part in card.groupby(_rounds(card)):
            answer = call(frames.past(start), part.reset_index(drop=True))
            answers.append(answer.set_axis(rows[part.index]))
    return pd.concat(answers).sort_index()


def _rounds(card: pd.DataFrame) -> np.ndarray:
    """Number the parts of a card in order of play, so that nobody is in one twice.

    Later contests can tell a result: who plays in the second round won in the first. So a contest
    comes after those of earlier days, and after its entrants' earlier ones of the same day.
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


def _reads_later_rounds(
    call: Caller, frames: Frames, start: date, card: pd.DataFrame, answer: pd.DataFrame
) -> bool | None:
    """Test whether the answer for a card's first rounds depends on its later ones.

    Returns:
        None if the card cannot show that, as nobody is on it twice.
    """
    rounds = pd.Series(_rounds(card))
    comebacks = rounds[rounds > rounds.groupby(card["competitor"]).transform("min")]
    if comebacks.empty:
        return None
    is_earlier = (rounds < comebacks.min()).to_numpy()
    full = _values(answer)[is_earlier]
    if np.isnan(full).all():
        return None

    earlier = card[is_earlier].reset_index(drop=True)
    moved = _distance(full, _values(call(frames.past(start), earlier)))
    if moved <= ROUNDING * np.nanmax(np.abs(full)):
        return False
    noise = _distance(full, _values(call(frames.past(start), card))[is_earlier])
    if moved <= NOISE_MARGIN * noise:
        return False
    log.warning(
        "The function `%s` rates a day differently if its card has later rounds too, which can "
        "tell results. So it is called for each day, and `every_days` saves no time.",
        call.name,
    )
    return True


def _values(answer: pd.DataFrame) -> np.ndarray:
    return answer.reindex(columns=[RATING, PROBABILITY]).to_numpy(float)


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    """Return the largest difference, which is infinite where only one has a value."""
    if (np.isnan(first) != np.isnan(second)).any():
        return np.inf
    return float(np.nanmax(np.abs(first - second)))
