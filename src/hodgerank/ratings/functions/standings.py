"""Rate everyone by a function, which rates only the entries of contests.

Each competitor meets the same rival twice, once on each side, so that an answer which depends on
the rival or on the ground can still be compared.
"""

import logging
from datetime import date

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.errors import InputError
from hodgerank.ratings.chances import LEAST_CHANCE
from hodgerank.ratings.functions.calls import RATING, Caller
from hodgerank.ratings.functions.frames import TEXT, Frames, frame_name
from hodgerank.ratings.interface import PROBABILITY

log = logging.getLogger(__name__)

RECENT = pd.Timedelta(days=365)  # the rival is whoever had the most contests in this time


def rate_everyone(call: Caller, frames: Frames, history: History, day: date) -> pd.DataFrame:
    """Return each competitor's `rating`, and the mean of any further numbers, by name.

    From chances alone, the rating is the log of the odds of beating the rival.
    """
    past = frames.past(day)
    recent = past[past["date"] >= past["date"].max() - RECENT]
    rival = recent["competitor"].value_counts().idxmax()
    card = _card_of_everyone(frames, history, rival, day)
    try:
        answer = call(frames.past(day), card)
    except InputError as error:
        # The card is invented, so a sound function may be unable to rate it.
        log.warning("`%s` has no standings, since on a card of everyone %s", call.name, error)
        return pd.DataFrame({RATING: []}, dtype=float)

    if RATING not in answer and PROBABILITY not in answer:  # it rated nobody
        answer[RATING] = np.nan
    elif RATING not in answer:
        log_chance = np.log(np.maximum(answer[PROBABILITY].to_numpy(), LEAST_CHANCE))
        sides = log_chance.reshape(-1, 2)
        lead = (sides - sides[:, ::-1]).ravel()
        answer[RATING] = np.where(card["competitor"] == rival, 0.0, lead)
    values = answer.drop(columns=PROBABILITY, errors="ignore").select_dtypes("number")
    return values.groupby(card["competitor"].astype(str)).mean().dropna(subset=RATING)


def _card_of_everyone(frames: Frames, history: History, rival: str, day: date) -> pd.DataFrame:
    """Give each entry its competitor's latest columns, and each contest those of the last one."""
    names = history.entries["competitor"].astype(str).to_numpy()
    latest = pd.Series(np.arange(len(names))).groupby(names).last()
    others = latest.drop(rival).to_numpy()
    rivals = np.full(len(others), latest[rival])
    rows = np.column_stack([others, rivals, rivals, others]).ravel()

    card = frames.card(rows)
    last_contest = frames.card(np.full(len(rows), len(names) - 1))
    for column in history.further_columns:
        if column in history.contests and frame_name(column) in card:
            card[frame_name(column)] = last_contest[frame_name(column)]
    card["date"] = np.full(len(rows), day, card["date"].dtype)
    card["contest"] = pd.array([f"standings-{row // 2}" for row in card.index], TEXT)
    has_home = "home" in history.entries and history.entries["home"].any()
    card["home"] = np.resize([float(has_home), 0.0], len(rows))
    return card
