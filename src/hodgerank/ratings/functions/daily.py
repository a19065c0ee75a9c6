"""Rate days by a function: one call for each stretch of `every_days`, on the results before it."""

import logging
from collections.abc import Callable, Sequence
from datetime import date
from itertools import groupby

import pandas as pd

from hodgerank.ratings.functions.calls import Caller
from hodgerank.ratings.functions.frames import Frames
from hodgerank.ratings.functions.look_ahead import has_changed, rounds_of
from hodgerank.ratings.interface import stretch_start

log = logging.getLogger(__name__)

Ask = Callable[[pd.DataFrame], pd.DataFrame]  # gives the answer for some rows of a card


def stretches(days: Sequence[date], every_days: int) -> dict[date, list[date]]:
    """Group ascending days by the first day of their stretch."""
    groups = groupby(days, lambda day: stretch_start(day, every_days))
    return {start: list(own) for start, own in groups}


def rate_days(call: Caller, frames: Frames, days: Sequence[date], every_days: int) -> pd.DataFrame:
    """Return the function's answers for the entries of some days, by position in the history.

    A card with several rounds tells who won the first. So a daily function is always called for
    each round, and any other from the first card that shows it to read the later rounds.
    """
    answers = []
    by_round = True if every_days == 1 else None  # None until a card can show which
    for start, own_days in stretches(days, every_days).items():
        rows = frames.rows_on(own_days)
        if not frames.has_past(start):
            answers.append(pd.DataFrame(index=rows))
            continue

        card = frames.card(rows).set_axis(rows)
        ask = _asker(call, frames, start)
        if not by_round:
            answer = ask(card)
        if by_round is None:
            by_round = _reads_later_rounds(call.name, ask, card, answer)
        if by_round:
            answers += [ask(part) for _, part in card.groupby(rounds_of(card))]
        else:
            answers.append(answer)
    return pd.concat(answers).sort_index()


def _asker(call: Caller, frames: Frames, start: date) -> Ask:
    def ask(card: pd.DataFrame) -> pd.DataFrame:
        # Positions in the history follow the finishing order, so the function must not see them.
        return call(frames.past(start), card.reset_index(drop=True)).set_axis(card.index)

    return ask


def _reads_later_rounds(
    name: str, ask: Ask, card: pd.DataFrame, answer: pd.DataFrame
) -> bool | None:
    """Test whether the answer for a card's first rounds depends on its later ones.

    Returns:
        None if the card cannot show that, as nobody is on it twice or nobody is rated.
    """
    rounds = pd.Series(rounds_of(card), card.index)
    comebacks = rounds[rounds > rounds.groupby(card["competitor"]).transform("min")]
    is_earlier = rounds < comebacks.min()
    if answer[is_earlier].isna().all(axis=None):
        return None
    if not has_changed(answer[is_earlier], lambda: ask(card[is_earlier])):
        return False
    log.warning(
        "The function `%s` rates a day differently if its card has later rounds too, which can "
        "tell results. So it is called for each round, and `every_days` saves no time.",
        name,
    )
    return True
