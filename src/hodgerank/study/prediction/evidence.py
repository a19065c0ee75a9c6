"""The results on which a card is rated: which they are, how old, and how many each entry has."""

import logging
from datetime import date

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.errors import InputError
from hodgerank.ratings.interface import Rater
from hodgerank.words import counted

log = logging.getLogger(__name__)

OLD_DAYS = 14  # a last result older than this suggests results that were not brought up to date


def recent_results(history: History, days: pd.Series, window_days: float) -> History:
    """Return the contests in the windows of the card's days. Refuse a day whose window is empty."""
    decided = _decided_dates(history)
    for day in days.unique():
        age = (day - decided[decided < day].max()).days
        if age > window_days:
            message = history.sport.say(
                "the card has {contests} on {day:%Y-%m-%d}, {age} days after the last result, and "
                "ratings look back only {window}: check the date, or add later results",
                day=day,
                age=age,
                window=window_days,
            )
            raise InputError(message)
    dates = history.contests["date"]
    in_window = (days.min() - dates).dt.days <= window_days
    return history.select(in_window & (dates < days.max()))


def report_last_result(history: History, first_day: pd.Timestamp) -> date:
    """Log and return the date of the last result before the card."""
    decided = _decided_dates(history)
    last = decided[decided < first_day].max()
    age = (first_day - last).days
    message = (
        f"The last result before the card is of {last:%Y-%m-%d}, {counted(age, 'day')} earlier."
    )
    if age > OLD_DAYS:
        log.warning("%s If there are later ones, add them to the results.", message)
    else:
        log.info(message)
    return last.date()


def _decided_dates(history: History) -> pd.Series:
    """Return the date of each contest with a winner. The results may list some still to come."""
    return history.contests["date"][history.has_winner]


def evidence(recent: History, card: History, rater: Rater) -> pd.DataFrame:
    """Sum up, for each entry of the card, its competitor's recent entries that the rater counts.

    Returns:
        Their number (`entries`), their weight after decay (`evidence`), and the age of the last
        (`days_since_run`).
    """
    coming = card.by_entry(["competitor", "date"])
    past = recent.by_entry(["competitor", "date"])
    past = past[rater.counted_entries(recent) & past["competitor"].isin(coming["competitor"])]

    pairs = coming.reset_index(names="entry").merge(past, on="competitor", suffixes=("", "_past"))
    pairs["age"] = (pairs["date"] - pairs["date_past"]).dt.days
    pairs["weight"] = np.exp(-pairs["age"] / rater.decay_days)
    counted = pairs[pairs["age"].between(1, rater.window_days)].groupby("entry")
    table = pd.DataFrame(
        {
            "entries": counted.size(),
            "evidence": counted["weight"].sum(),
            "days_since_run": counted["age"].min(),
        }
    )
    table = table.reindex(coming.index).fillna({"entries": 0, "evidence": 0})
    return table.astype({"entries": "Int64", "days_since_run": "Int64"})
