"""The fit for contests with two sides: a linear logit, with inputs of its own for the draw."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.markets.interface import CLOSING, ODDS
from hodgerank.contests.markets.win import IS_DRAW
from hodgerank.market.features import centred_rating, market_feature
from hodgerank.market.logit import maximise
from hodgerank.ratings.form.fit.books import Books, Inputs, Levels
from hodgerank.ratings.form.fit.network import Network
from hodgerank.ratings.form.names import HOME, OF_DRAW, OF_MATCH

LEAST_RIDGE = 30.0
RESULT_RIDGE = 600.0  # added for a fit on results alone, which are noisier than odds
# Any more would make rare draws seem common. This adds about a quarter of a draw to those seen.
DRAW_RIDGE = 0.2
# These features are a side's lead, in a score with its factors, times a weight or its size.
FROM_LEAD = re.compile(rf"{re.escape(OF_MATCH)}(stale|uncertain|squared)_(.+)")
FACTOR_EFFECT = ".margin_long"  # ends the name of one feature of each factor


def ridge_for(market_share: float) -> float:
    """Return the ridge of a fit whose target is that share of odds, and the rest of results."""
    return LEAST_RIDGE + RESULT_RIDGE * (1 - market_share) ** 2


class MatchBooks(Books):
    def inputs(self, levels: Levels) -> Inputs:
        # In a linear fit, what describes a whole match can bear only on the draw.
        is_draw = self.is_draw.astype(np.float32)
        yield IS_DRAW, is_draw
        for name, centred, means in self.centred_features():
            if name.startswith(OF_DRAW):
                yield name, is_draw * self.groups.spread(means)
            else:
                yield name, centred
        for name, indicator in self.indicators(levels):
            of_sides = self.groups.sum(indicator * ~self.is_draw) / 2
            yield name, is_draw * self.groups.spread(of_sides)

    def credit(self) -> np.ndarray:
        is_winner = self.won > 0
        return is_winner / self.groups.spread(self.groups.sum(is_winner))

    def market_chances(self) -> np.ndarray:
        earlier = super().market_chances()
        if CLOSING not in self.outcomes:
            return earlier
        at_close = np.exp(market_feature(self.outcomes[CLOSING].to_numpy(), self.groups))
        return np.where(np.isnan(at_close), earlier, at_close)

    def fit_network(self, x: np.ndarray, target: np.ndarray, market_share: float) -> Network:
        ridge = ridge_for(market_share * self.outcomes[ODDS].notna().mean())
        ridges = np.full(x.shape[1], ridge)
        if self.is_draw.any():  # then the first input is the draw's own
            ridges[0] = DRAW_RIDGE
        linear, _, _ = maximise(x, target, self.groups, ridge=ridges)
        return Network.without_hidden_units(linear)

    def without_factors(self) -> Iterator[tuple[str, pd.DataFrame]]:
        names = self.rated.columns
        effects = names[names.str.endswith(FACTOR_EFFECT)]
        factors = [name.removesuffix(FACTOR_EFFECT) for name in effects]
        factors.sort(key=lambda factor: factor != HOME)
        for done, factor in enumerate(factors, 1):
            changed = {}
            for found in filter(None, map(FROM_LEAD.fullmatch, names)):
                name, kind, score = found.group(0, 1, 2)
                # Some effects are kept only for the long decay.
                if f"{factor}.{score}" not in names:
                    score = score.replace("_short", "_long")
                whole = self._lead(kind, score, factors)
                left = self._lead(kind, score, factors[done:])
                lost = np.divide(whole - left, whole, out=np.zeros(len(whole)), where=whole != 0)
                changed[name] = self.rated[name] - lost * self.rated[f"{OF_MATCH}{kind}_{score}"]
            yield factor, self.rated.assign(**changed)

    def _lead(self, kind: str, score: str, factors: Sequence[str]) -> np.ndarray:
        """Return each side's lead in a score with some factors, as it enters a kind of feature."""
        effects = [f"{factor}.{score}" for factor in factors]
        strength = self.rated[[score, *effects]].to_numpy(float).sum(axis=1)
        lead = centred_rating(strength, Groups.of_sizes(self.history.sizes))
        return lead * np.abs(lead) if kind == "squared" else lead
