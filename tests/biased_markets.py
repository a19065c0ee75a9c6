"""Simulated markets whose odds know all that can be known, but are biased in some way.

benchmarks/fooling.py runs many studies of them, and tests/study/stages/test_verdicts.py a few.
"""

from datetime import timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from hodgerank.contests.building import build_history
from hodgerank.contests.sport import MATCHES, OUTCOME, RACING, VOID
from hodgerank.ratings.rated import rate_here
from hodgerank.study.settings import FitSettings
from hodgerank.study.stages.fit import fit_models

FIRST_DAY = np.datetime64("2020-01-01")
CONTESTS_A_DAY = 10
FEWEST_DAYS = 40
HOME_ADVANTAGE = 0.4
MARGIN = 1.05
OF_ODDS = ("of_log_odds", "of_chance")  # the columns that are noisy functions of the odds


class Kind(NamedTuple):
    field: int
    competitors: int
    spread: float  # of their strengths
    draw: float | None = None  # the strength of a draw, where the sides' average 0


KINDS = {
    "racing": Kind(8, 240, 0.9),
    "no draws": Kind(2, 20, 0.7),
    "rare draws": Kind(2, 20, 0.7, draw=-2.7),
    "common draws": Kind(2, 20, 0.7, draw=-0.2),
}
BIASES = ("draw", "home", "longshots, by a power", "longshots, by a share")


def priced(strength, bias):
    """Return the chances that the odds imply. The home side is first, and any draw last."""
    strength = strength.copy()
    if bias == "draw":
        strength[:, -1] += 0.8
    if bias == "home":
        strength[:, 0] -= HOME_ADVANTAGE
    if bias == "longshots, by a power":
        strength *= 0.75
    chance = softmax(strength, axis=1)
    if bias == "longshots, by a share":  # no coefficient of the log chance can undo this
        return 0.8 * chance + 0.2 / chance.shape[1]
    return chance


class Market:
    """A schedule with its odds, on which results can be drawn again and again.

    The column `tip` is worth `edge` in strength, and the odds overlook it. Each array has a row for
    each contest.
    """

    def __init__(self, kind, bias, seed, contests=2400, edge=0.0):
        self.kind = KINDS[kind]
        random = np.random.default_rng(seed)
        field, competitors, spread, draw = self.kind
        self.day = np.arange(contests) // min(CONTESTS_A_DAY, contests // FEWEST_DAYS)
        self.competitor = random.random((contests, competitors)).argsort()[:, :field]
        drift = random.normal(0, 0.02, (self.day[-1] + 1, competitors)).cumsum(axis=0)
        ability = random.normal(0, spread, competitors) + drift
        strength = ability[self.day[:, None], self.competitor]
        strength += random.normal(0, 0.3, strength.shape)  # on the day, which only the odds know
        self.tip = random.normal(size=strength.shape)
        if field == 2:
            strength[:, 0] += HOME_ADVANTAGE

        def with_draw(sides):
            sides = sides - sides.mean(axis=1, keepdims=True)
            return sides if draw is None else np.column_stack([sides, np.full(contests, draw)])

        self.known = with_draw(strength)
        self.truth = with_draw(strength + edge * self.tip)
        self.implied = priced(self.known, bias)

    def history(self, seed):
        """Draw the results, and the columns `noise` and those `OF_ODDS`."""
        random = np.random.default_rng(seed)
        field = self.kind.field
        luck = self.truth + random.gumbel(size=self.truth.shape)
        is_drawn = luck.argmax(axis=1, keepdims=True) == field
        behind = luck[:, :field].max(axis=1, keepdims=True) - luck[:, :field]
        position = np.where(is_drawn, 1, behind.argsort().argsort() + 1)
        chance = self.implied[:, :field]
        noise = random.normal(size=(3, *chance.shape))
        columns = {
            "competitor": self.competitor,
            "position": position,
            "won": (position == 1) / (1 + is_drawn),
            "margin": np.ceil(2 * behind) * ~is_drawn,
            "odds": np.maximum(1 / (MARGIN * chance), 1.001),
            "tip": self.tip,
            "noise": noise[0],
            "of_log_odds": np.log(chance) + 0.3 * np.log(chance).std() * noise[1],
            "of_chance": chance + 0.3 * chance.std() * noise[2],
        }
        rows = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
        contest = np.arange(len(chance)).repeat(field)
        rows["date"] = FIRST_DAY + 3 * self.day[contest]
        rows = rows.assign(contest_id=contest, weight=np.nan, distance=np.nan)
        texts = ["contest_id", "competitor", "position"]
        rows[texts] = rows[texts].astype(str).astype("category")
        if field > 2:
            return build_history(rows, RACING)

        rows["home"] = 1.0 - rows.index % 2
        has_draws = self.kind.draw is not None
        if has_draws:
            rows["draw_odds"] = 1 / (MARGIN * self.implied[contest, -1])
        return build_history(
            rows, MATCHES.model_copy(update={"draw_rule": OUTCOME if has_draws else VOID})
        )

    def planted_gain(self, history, first_contest):
        """Return the log-likelihood that knowing `tip` gains, from a contest on."""
        won = history.outcomes["won"].to_numpy().reshape(self.truth.shape)
        ratio = softmax(self.truth, axis=1) / softmax(self.known, axis=1)
        return (won * np.log(ratio))[first_contest:].sum()


def days_of(history):
    return history.contests["date"].drop_duplicates().dt.date.tolist()


def settings_for(history, ratings, **changes):
    """Train on the first half of the days, and score the second."""
    days = days_of(history)
    first_scored = days[len(days) // 2]
    periods = {"train": (days[0], first_scored - timedelta(1)), "holdout": (first_scored, days[-1])}
    return FitSettings(ratings=ratings, **periods | {"factors": (), "bootstrap": 500} | changes)


def rated_for(history, settings):
    return rate_here(history, days_of(history), settings.raters)


def study_of(history, ratings, **changes):
    """Rate and fit, and return the tables."""
    settings = settings_for(history, ratings, **changes)
    return fit_models(history, rated_for(history, settings), settings, "win").tables
