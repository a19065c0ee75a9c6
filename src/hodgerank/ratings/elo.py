"""Elo's (1978) rating, for contests of any size: every two entrants play a game.

After each day, an entrant gains K times its mean result against its rivals, less the mean that was
expected. Where contests have two sides, K grows with the margin. A side at home is expected to do
better by a number of points, which is learnt in the same way as a rating.
"""

from __future__ import annotations

import math
from datetime import date, timedelta
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from hodgerank.contests.history import History
from hodgerank.ratings.calendar import Calendar
from hodgerank.ratings.interface import RatedDays, Rater, RatingJob
from hodgerank.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

FIRST_RATING = 1500.0
TEN_TO_ONE = 400.0  # the lead in points at which a game is ten times as likely won as lost
HOME_K = 2.0  # the K of the home advantage
CROWDED_DAY = 200  # with more entries, the home advantage takes smaller steps, or it overshoots
MARGIN_PRIOR = 2  # the usual margin starts from this many contests that were each won by 1
MARGIN_LIMITS = (0.5, 7)  # the least and most that a margin counts for, in usual margins
MEASURED_DAYS = 3650  # older results have no say in the intervals


class EloSettings(Settings):
    """Each field becomes a key of the config, which `search` can try values of."""

    elo_k: float = Field(
        400.0,
        gt=0,
        le=10_000,
        description="The most points that one race can move an `elo` rating.",
    )


class EloRater(Rater[EloSettings]):
    """Goes through the history day by day, keeping one rating for each competitor."""

    KIND = "elo"
    RATINGS: ClassVar = {
        "elo": "Elo's rating, which moves after each {contest} by how unexpected the result was"
    }
    SETTINGS = EloSettings
    NEEDS_LINKS = True

    def rate(self, job: RatingJob) -> RatedDays:
        before, _ = self._replay(job.history, job.days[-1])
        days = job.history.contests["date"].to_numpy("datetime64[D]")
        is_wanted = np.isin(days, np.array(job.days, "datetime64[D]"))
        return RatedDays({"elo": before[np.repeat(is_wanted, job.history.sizes)]})

    def measurements(self, history: History, day: date) -> dict[str, pd.Series]:
        """Give performance ratings: each entry's rating, plus what its surprise shows."""
        before, home_advantage = self._replay(history, day)
        is_recent = history.column("date").dt.date >= day - timedelta(MEASURED_DAYS)
        measured = self.counted_entries(history) & is_recent.to_numpy()
        entries = history.entries[measured]
        rating = np.nan_to_num(before[measured], nan=FIRST_RATING)
        strength = rating + (home_advantage * home_sides(history))[measured]
        contest = entries["contest"].to_numpy()
        place = entries["place"].fillna(np.inf).to_numpy()
        surprise = mean_surprise(strength, place, contest)

        # A point more than the contest's average adds this much to the share expected.
        own, rival, size = _games(contest)
        expected = _expected(strength[own] - strength[rival])[own != rival]
        slope_of_game = np.mean(expected * (1 - expected)) * math.log(10) / TEN_TO_ONE
        slope = slope_of_game * size / (size - 1)
        return {"competitor": entries.assign(shown=rating + surprise / slope)["shown"]}

    def _replay(self, history: History, last_day: date) -> tuple[np.ndarray, np.ndarray]:
        """Return each entry's rating and the home advantage before its day, up to `last_day`."""
        competitor = history.entries["competitor"].cat.codes.to_numpy()
        contest = history.entries["contest"].to_numpy()
        place = history.entries["place"].fillna(np.inf).to_numpy()  # non-finishers tie for last
        counted = self.counted_entries(history)
        at_home = home_sides(history)
        weight = margin_weights(history)

        rating = np.full(len(history.competitors), np.nan)
        home_advantage = 0.0
        before = np.full(len(competitor), np.nan)
        advantage_before = np.zeros(len(competitor))
        calendar = Calendar(history)
        for number, day in enumerate(calendar.days.tolist()):
            today = np.arange(calendar.starts[number], calendar.starts[number + 1])

            # A day's ratings are noted before its results are read, so they cannot look ahead.
            before[today] = rating[competitor[today]]
            advantage_before[today] = home_advantage
            if day >= last_day:
                break

            played = today[counted[today]]
            entrants = competitor[played]
            rating[entrants] = np.nan_to_num(rating[entrants], nan=FIRST_RATING)
            strength = rating[entrants] + home_advantage * at_home[played]
            surprise = weight[played] * mean_surprise(strength, place[played], contest[played])

            # Unlike `+=`, this adds twice for a competitor with two contests in one day.
            np.add.at(rating, entrants, self.settings.elo_k * surprise)
            crowding = max(1, len(played) / CROWDED_DAY)
            home_advantage += HOME_K * (surprise @ at_home[played]) / crowding

        return before, advantage_before


def mean_surprise(rating: np.ndarray, place: np.ndarray, contest: np.ndarray) -> np.ndarray:
    """Return each entry's share of its games won, less the share expected.

    Args:
        rating: Of each entry, in points.
        place: Of each entry. The lower place wins a game, and equal places draw it.
        contest: Each entry's contest, in ascending order. A contest has two entries or more.

    >>> rating = np.array([1500, 1500, 1500, 1900, 1500])
    >>> mean_surprise(rating, place=np.array([1, 2, 2, 2, 1]), contest=np.array([0, 0, 0, 1, 1]))
    array([ 0.5       , -0.25      , -0.25      , -0.90909091,  0.90909091])
    """
    own, rival, size = _games(contest)
    result = (place[own] < place[rival]) + 0.5 * (place[own] == place[rival])
    total = np.bincount(own, result - _expected(rating[own] - rating[rival]), len(contest))
    return total / (size - 1)


def _expected(lead: np.ndarray) -> np.ndarray:
    return 1 / (1 + 10 ** (-lead / TEN_TO_ONE))


def _games(contest: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the two entries of each game, and the size of each entry's contest."""
    first = np.searchsorted(contest, contest)
    size = np.searchsorted(contest, contest, "right") - first

    # Each entry plays every entry of its contest. The game against itself is a draw, as expected.
    own = np.repeat(np.arange(len(contest)), size)
    first_game = np.cumsum(size) - size
    rival = first[own] + np.arange(len(own)) - first_game[own]
    return own, rival, size


def home_sides(history: History) -> np.ndarray:
    """Return 1 for each entry that is at home, and 0 for the others."""
    if "home" not in history.entries:
        return np.zeros(len(history.entries))
    return history.entries["home"].fillna(0).to_numpy(float)


def margin_weights(history: History) -> np.ndarray:
    """Return the factor on K for each entry, which grows with the margin between two sides.

    It is 1 for the mean margin of earlier days, for an unknown margin, and in larger fields.
    """
    if not history.sport.two_sided:
        return np.ones(len(history.entries))

    by_contest = history.entries.groupby("contest")["margin"]
    margin = by_contest.max(skipna=False).to_numpy()
    total = np.append(0, np.nancumsum(margin)) + MARGIN_PRIOR
    count = np.append(0, np.cumsum(~np.isnan(margin))) + MARGIN_PRIOR
    dates = history.contests["date"].to_numpy()
    earlier_contests = np.searchsorted(dates, dates)
    usual = total[earlier_contests] / count[earlier_contests]

    weight = np.log2(1 + np.clip(margin / usual, *MARGIN_LIMITS))
    return np.repeat(np.nan_to_num(weight, nan=1), history.sizes)
