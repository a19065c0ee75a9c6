"""The fit for contests with any number of entrants: a network that learns from near misses."""

import numpy as np

from hodgerank.ratings.form.fit.books import Books, Inputs, Levels
from hodgerank.ratings.form.fit.descent import fit_network
from hodgerank.ratings.form.fit.network import Network

# Features whose mean over the field says what kind of contest it is, and their spread how open.
CONTEXT = (
    *("field", "distance", "weight", "margin_long", "market_long", "newcomer"),
    *("entries", "evidence_long", "evidence_short", "rest", "last_won", "often_won"),
    *("market_short", "margin_short", "weight_long", "long_rest", "second_entry"),
    *("last_margin_flow", "last_market_flow", "recent_margin_flow", "recent_market_flow"),
)
FACTOR_CONTEXT = (".value", ".missing", ".market_long")
NEAR_MISS = 1.5  # an entry beaten by this margin gets 1/e of the winner's credit


class FieldBooks(Books):
    def inputs(self, levels: Levels) -> Inputs:
        books = self.groups
        for name, centred, means in self.centred_features():
            yield name, centred
            if name in CONTEXT or name.endswith(FACTOR_CONTEXT):
                variances = books.sum(centred.astype(float) ** 2) / books.size
                yield f"mean {name}", books.spread(means)
                yield f"spread {name}", books.spread(np.sqrt(variances))
        yield from self.indicators(levels)

    def credit(self) -> np.ndarray:
        behind = self.by_outcome(self.history.entries["margin"])
        place = self.by_outcome(self.history.entries["place"])
        if np.isnan(behind).all() and (place > 2).any():
            behind = place - 1
        nearness = np.exp(-np.nan_to_num(behind, nan=np.inf) / NEAR_MISS)
        credit = np.where(self.won > 0, 1, nearness)
        return credit / self.groups.spread(self.groups.sum(credit))

    def fit_network(self, x: np.ndarray, target: np.ndarray, market_share: float) -> Network:
        return fit_network(x, target, self.groups)
