"""Elo's rating for races of any size, in which every two runners play a game."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from hodgerank.contests.history import read_runs, read_sport
from hodgerank.ratings.interface import RatedDays, Rater, RatingJob
from hodgerank.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

FIRST_RATING = 1500.0
TEN_TO_ONE = 400.0  # the difference in points at which one runner is ten times as likely as another to finish ahead
HOME_K = 2.0  # the K of the home advantage
MARGIN_PRIOR = 2  # the usual margin starts from this many matches that were each won by 1


class EloSettings(Settings):
    elo_k: float = Field(
        400.0,
        gt=0,
        le=10_000,
        description="The most points that one race can move an `elo` rating.",
    )


class EloRater(Rater[EloSettings]):
    """After each day, a runner gains K times its mean result against its rivals, less the mean that was expected.

    In a match with scores, K grows with the margin, and a side at home is expected to do better by a learnt number of
    points.
    """

    KIND = "elo"
    RATINGS: ClassVar = {
        "elo": "Elo's rating, which moves after each race by how unexpected the result was"
    }
    SETTINGS = EloSettings

    def rate(self, job: RatingJob) -> RatedDays:
        from hodgerank.ratings.calendar import Calendar
        from hodgerank.ratings.factors import numbers

        runs = read_runs(job.history)
        calendar, counted = Calendar(runs), self.counted_runs(runs)
        race, (horse, horses) = runs["race_id"].factorize()[0], runs["horse"].factorize()
        place = np.nan_to_num(
            numbers(runs["position"]), nan=len(runs)
        )  # non-finishers tie for last
        matches = read_sport(job.history).matches
        home, advantage = (
            np.nan_to_num(runs.get("home", 0.0) if matches else 0.0) + np.zeros(len(runs)),
            0.0,
        )
        weight = margin_weights(runs) if matches else np.ones(len(runs))
        rating, rated, wanted = np.full(len(horses), np.nan), [], set(job.days)
        for day, rows in zip(calendar.days.tolist(), calendar.rows, strict=True):
            if day > job.days[-1]:
                break
            if day in wanted:
                rated.append(rating[horse[rows]])
            ran = rows.start + np.flatnonzero(counted[rows])
            rating[horse[ran]] = before = np.nan_to_num(rating[horse[ran]], nan=FIRST_RATING)
            surprise = weight[ran] * mean_surprise(
                before + advantage * home[ran], place[ran], race[ran]
            )
            np.add.at(rating, horse[ran], self.settings.elo_k * surprise)
            advantage += (
                HOME_K * surprise @ home[ran] / max(1, len(ran) / 200)
            )  # a crowded day must not overshoot
        return RatedDays({"elo": np.concatenate(rated)})


def margin_weights(runs: "pd.DataFrame") -> np.ndarray:
    """Return the factor on K for each run of some matches. It is 1 for the mean margin of earlier days, or for none."""
    margin, day = (
        runs["beaten_lengths"].to_numpy().reshape(-1, 2).max(axis=1).repeat(2),
        runs["date"].to_numpy(),
    )
    total, count = (
        np.r_[0, np.cumsum(each)] + 2 * MARGIN_PRIOR
        for each in (np.nan_to_num(margin), ~np.isnan(margin))
    )
    usual = (total / count)[np.searchsorted(day, day)]
    return np.nan_to_num(np.log2(1 + np.clip(margin / usual, 0.5, 7)), nan=1)


def mean_surprise(rating: np.ndarray, place: np.ndarray, race: np.ndarray) -> np.ndarray:
    """Return each runner's share of its games won, less the share expected. `race` ascends.

    >>> mean_surprise(np.array([1500, 1500, 1500, 1900, 1500]), np.array([1, 2, 2, 2, 1]), np.array([0, 0, 0, 1, 1]))
    array([ 0.5       , -0.25      , -0.25      , -0.90909091,  0.90909091])
    """
    first, end = np.searchsorted(race, race), np.searchsorted(race, race, "right")
    size = end - first
    runner = np.repeat(np.arange(len(race)), size)
    rival = np.arange(len(runner)) - np.repeat(np.cumsum(size) - end, size)
    result = (1 + np.sign(place[rival] - place[runner])) / 2
    expected = 1 / (1 + 10 ** ((rating[rival] - rating[runner]) / TEN_TO_ONE))
    return np.bincount(runner, result - expected, len(race)) / (
        size - 1
    )  # a runner's game with itself adds zero
