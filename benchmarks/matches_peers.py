"""Other ratings of matches, for matches.py. Each takes the runs, two rows a match, and uses earlier days alone."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise

import kickscore
import numpy as np
import pandas as pd
from penaltyblog.models import DixonColesGoalModel
from penaltyblog.ratings import PiRatingSystem

YEARS_BACK = 3  # of the matches on which the slow peers are fitted
DIXON_COLES_DECAY = 0.002  # a day


def days(runs: pd.DataFrame) -> Iterator[slice]:
    starts = np.unique(runs["date"], return_index=True)[1]
    return (slice(*ends) for ends in pairwise([*starts, len(runs)]))


def leads(values: np.ndarray) -> np.ndarray:
    """Return each side's value less the other's."""
    return values - values.reshape(-1, 2)[:, ::-1].ravel()


def elo_on_odds(runs: pd.DataFrame, k: float, score_weight: float) -> pd.DataFrame:
    """Move each rating a share `k` of the way to the match's log odds, at the close if known, and by its score.

    This is ELO-Odds (Wunderlich and Memmert, 2018) on the scale of log odds. A newcomer's first steps are larger.
    """
    odds = runs.get("closing_odds", runs["odds"]).fillna(runs["odds"]).to_numpy()
    score = np.nan_to_num(
        leads(runs["score"].to_numpy()) / np.nanstd(leads(runs["score"].to_numpy()))
    )
    target = leads(-np.log(odds)) + score_weight * score
    side, home = (
        runs["horse"].cat.codes.to_numpy(),
        leads(runs.get("home", 0 * runs["won"]).to_numpy()),
    )
    rating, played, advantage, before = (
        np.zeros(side.max() + 1),
        np.zeros(side.max() + 1),
        0.0,
        np.empty(len(runs)),
    )
    for rows in days(runs):
        before[rows] = rating[side[rows]]
        miss = np.nan_to_num(target[rows] - leads(before[rows]) - advantage * home[rows])
        np.add.at(rating, side[rows], np.maximum(k, 0.8 / (1 + played[side[rows]])) * miss)
        np.add.at(played, side[rows], 1)
        advantage += 0.002 * miss @ home[rows]
    return pd.DataFrame({"rating": before}, runs.index)


def pi_ratings(runs: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Return the goal difference that penaltyblog's pi-ratings expect."""
    system, expected = PiRatingSystem(alpha=alpha, beta=0.7 * alpha), []
    pairs, lead = (
        runs["horse"].to_numpy(str).reshape(-1, 2).tolist(),
        leads(runs["score"].to_numpy())[::2],
    )
    for rows in days(runs):
        today = range(rows.start // 2, rows.stop // 2)
        expected += [system.expected_goal_difference(*pairs[match]) for match in today]
        for match in today:
            system.update_ratings(*pairs[match], lead[match])
    return pd.DataFrame({"rating": np.outer(expected, [1, 0]).ravel()}, runs.index)


def stretches(
    runs: pd.DataFrame, first: date, every: int
) -> Iterator[tuple[pd.Timestamp, pd.DataFrame]]:
    """Yield the day of each refit from `first` on, with the runs until the next."""
    later = runs[runs["date"] >= pd.Timestamp(first)]
    for _, coming in later.groupby((later["date"] - pd.Timestamp(first)).dt.days // every):
        yield coming["date"].min(), coming


def dixon_coles(runs: pd.DataFrame, first: date, every: int) -> pd.Series:
    """Return the log chance given to each match's result. A team that the fit has not seen takes its rival's place."""
    found = {}
    for day, coming in stretches(runs, first, every):
        past = runs[runs["date"].between(day - pd.DateOffset(years=YEARS_BACK), day, "left")]
        goals, teams = (
            past[name].to_numpy(kind).reshape(-1, 2).T
            for name, kind in (("score", int), ("horse", str))
        )
        weights = np.exp(-DIXON_COLES_DECAY * (day - past["date"][::2]).dt.days.to_numpy())
        model, known = (
            DixonColesGoalModel(*goals.copy(), *teams.copy(), weights),
            set(teams.ravel()),
        )
        model.fit()
        for home, away in zip(coming[::2].itertuples(), coming[1::2].itertuples(), strict=True):
            seen = [team for team in (home.horse, away.horse) if team in known] or [teams[0, 0]]
            chances = model.predict(seen[0], seen[-1]).home_draw_away
            found[home.race_id] = np.log(chances[int(2 * away.won)])
    return pd.Series(found)


def kick_score(runs: pd.DataFrame, first: date, every: int) -> pd.Series:
    """Return the log chance that kickscore gave each match's result. A refit takes one step from the last."""
    draws = "draw_odds" in runs
    model = kickscore.TernaryModel(margin=0.39) if draws else kickscore.BinaryModel()
    kernel = kickscore.kernel.Constant(0.2) + kickscore.kernel.Exponential(
        0.1 if draws else 0.25, 3.0
    )
    for name in runs["horse"].unique():
        model.add_item(name, kernel)
    model.add_item("at home", kickscore.kernel.Constant(1.0))

    def matches(rows: pd.DataFrame) -> Iterator[tuple[str, float, list[str], list[str], float]]:
        for one, other in zip(rows[::2].itertuples(), rows[1::2].itertuples(), strict=True):
            side = [one.horse, *["at home"] * int(getattr(one, "home", 0))]
            yield one.race_id, one.date.toordinal() / 365.25, side, [other.horse], one.won

    found, since = {}, pd.Timestamp(first) - pd.DateOffset(years=YEARS_BACK)
    for day, coming in stretches(runs, first, every):
        for _, time, side, other, won in matches(runs[runs["date"].between(since, day, "left")]):
            winner, loser = (side, other) if won else (other, side)
            model.observe(winner, loser, t=time, **({"tie": True} if won == 0.5 else {}))
        model.fit(max_iter=1 if found else 10)
        since = day
        for match, time, side, other, won in matches(coming):
            chances = model.probabilities(side, other, t=time)
            found[match] = np.log(chances[int((len(chances) - 1) * (1 - won))])
    return pd.Series(found)
