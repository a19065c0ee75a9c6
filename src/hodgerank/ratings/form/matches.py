"""The flows and features of contests with two sides."""

from functools import cached_property

import numpy as np

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets.handicap import HANDICAP
from hodgerank.contests.markets.interface import CLOSING, CLOSING_LINE, LINE, ODDS
from hodgerank.contests.markets.win import draw_prices
from hodgerank.contests.scorelines import has_scores, is_low_scoring
from hodgerank.ratings.form.careers import RECENCY, shrunk_mean
from hodgerank.ratings.form.entries import Factor
from hodgerank.ratings.form.features import (
    Batch,
    Features,
    career_features,
    factor_features,
    score_features,
)
from hodgerank.ratings.form.method import Method
from hodgerank.ratings.form.names import HOME, OF_DRAW, OF_MATCH
from hodgerank.ratings.form.totals import Totals

BANDS = 2  # for each unit of a measurement's log
BREAK = 45  # days, after which a match tells less: a close season, or an injury
LOAD_DAYS = (3, 7, 100)  # the decay times of the counts of matches played
WEEK_FLOWS = ("margin", "place", "market")  # those whose residuals of the last week are features
MAIN_SCORES = ("margin_long", "place_long", "market_long", "market_short")


class MatchMethod(Method):
    def factors(self) -> list[Factor]:
        history = self.entries.history
        names = list(self.parameters.factors)
        if HOME in history.columns:
            names.append(HOME)

        factors = []
        for factor in self.entries.factors(names):
            is_measured = not factor.is_crossed and history.column(factor.columns[0]).dtype == float
            factors.append(_in_bands(factor) if is_measured else factor)
        return factors

    def flows(self) -> dict[str, np.ndarray]:
        entries = self.entries
        length = self._length[entries.order]
        margin = entries.numbers("margin") / (self.parameters.margin_scale * length)
        closing = entries.prices(CLOSING)
        odds = np.where(np.isnan(closing), entries.prices(ODDS), closing)
        measures = {
            "margin": -np.log1p(margin),
            "place": entries.numbers("won"),
            "market": -np.log(odds) / np.sqrt(length),
            **self.after_contest,
        }
        # Where scores are high, the handicap is fine enough to be the market's expected margin.
        if has_scores(entries.history) and not is_low_scoring(entries.history):
            measures["market_line"] = -_handicaps(entries.history)[entries.order]
        return {name: entries.contests.centred(values) for name, values in measures.items()}

    def features(self, batch: Batch) -> Features:
        yield from score_features(batch)
        yield from career_features(batch)
        yield from factor_features(batch)
        yield from _side_features(batch)

        careers = batch.careers
        drew = self.record.won == 0.5
        yield f"{OF_DRAW}support", careers.lasting(careers.of(self._draw_support))
        yield f"{OF_DRAW}rate", careers.lasting(careers.of(drew))

    def feature_table(self, batch: Batch) -> dict[str, np.ndarray]:
        table = super().feature_table(batch)
        # The better side's log odds grow about as the square root of the match's length.
        scale = np.sqrt(self._length[batch.cards.row])
        for values in table.values():
            values *= scale
        if has_scores(self.entries.history):
            for name, values in self._totals.features(batch.days, batch.solver):
                table[name] = values.astype(np.float32)
        return table

    @cached_property
    def _totals(self) -> Totals:
        return Totals(self.entries, self.record.factors, self.after_contest, self.parameters)

    @cached_property
    def _length(self) -> np.ndarray:
        """`best_of` over 3, or else 1, in the order of the history's entries."""
        length = np.empty(len(self.entries.order))
        length[self.entries.order] = self.entries.numbers("best_of") / 3
        return np.where(length > 0, length, 1.0)

    @cached_property
    def _draw_support(self) -> np.ndarray:
        """For each past entry, the log chance that the odds gave a draw, less the sides' mean."""
        matches = self.entries.contests
        sides = np.log(self.entries.prices(ODDS))
        draw = matches.spread(np.log(draw_prices(self.entries.history)))
        support = sides - matches.centred(sides) - draw
        return support[self.record.is_past]


def _handicaps(history: History) -> np.ndarray:
    """Return each entry's handicap, at the close if that is known, or NaN."""
    outcomes = history.market(HANDICAP).set_index("entry")
    lines = outcomes.reindex(index=history.entries.index, columns=[CLOSING_LINE, LINE])
    return lines[CLOSING_LINE].fillna(lines[LINE]).to_numpy(float)


def _in_bands(factor: Factor) -> Factor:
    """Take a measurement, such as a world ranking, in logs, with bands of them as its levels."""
    value = np.sign(factor.value) * np.log1p(np.abs(factor.value))
    band = np.round(BANDS * value)
    # Only a missing value may have a negative level, so the bands below zero take the odd ones.
    level = np.nan_to_num(2 * np.abs(band) - (band < 0), nan=-1)
    return factor._replace(level=level, value=value, banded=True)


def _side_features(batch: Batch) -> Features:
    """Yield the sides' workloads, their leads with the reasons to discount them, and their gaps."""
    careers = batch.careers
    loads = {days: np.nansum(np.exp(-careers.age / days), axis=1) for days in LOAD_DAYS}
    for days, load in loads.items():
        yield f"{OF_MATCH}load_{days}", load
    uncertainty = 1 / (1 + loads[max(LOAD_DAYS)])
    yield f"{OF_MATCH}uncertainty", uncertainty
    by_week = np.exp(-careers.age / 7)
    for name in WEEK_FLOWS:
        yield f"{OF_MATCH}week_{name}", shrunk_mean(careers.residual[name], by_week, 0.5)

    matches = Groups.of(batch.cards.contest)
    is_fresh = careers.age <= BREAK
    staleness = _match_mean(np.average(~is_fresh, axis=1, weights=RECENCY), matches)
    joint_uncertainty = _match_mean(uncertainty, matches)
    strengths = batch.scores + batch.effects.sum(axis=1)
    for score, strength in zip(batch.score_names, strengths.T, strict=True):
        lead = matches.centred(strength)
        yield f"{OF_MATCH}stale_{score}", lead * staleness
        if score in MAIN_SCORES:
            yield f"{OF_MATCH}uncertain_{score}", lead * joint_uncertainty
            yield f"{OF_MATCH}squared_{score}", lead * np.abs(lead)
            yield f"{OF_DRAW}gap_{score}", np.abs(lead)
            yield f"{OF_DRAW}squared_gap_{score}", lead**2


def _match_mean(values: np.ndarray, matches: Groups) -> np.ndarray:
    """Give each side the mean of its match."""
    return matches.spread(matches.sum(values) / matches.size)
