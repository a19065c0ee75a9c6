"""The interface of a staking strategy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hodgerank.contests.groups import ROUNDING, Groups
from hodgerank.market.parameters import StakingParameters


def edge_of(probability: np.ndarray, odds: np.ndarray, commission: float) -> np.ndarray:
    """Return the expected return on each bet, after commission, if its stake stands."""
    winnings = (odds - 1) * (1 - commission)
    return probability * (1 + winnings) - 1


class Offer(NamedTuple):
    """What a bettor knows beforehand. It holds no result, so no strategy can look ahead."""

    books: Groups
    odds: np.ndarray  # the decimal odds at which each outcome can be backed
    probability: np.ndarray  # a model's chance of each outcome
    terms: StakingParameters
    contests: Groups  # the outcomes of each contest, in any books and markets
    slates: Groups  # the outcomes that are bet from one bank, in any books and markets
    open: np.ndarray  # whether each outcome takes bets
    half_wins: np.ndarray  # see `Market.half_wins`

    @property
    def edge(self) -> np.ndarray:
        return edge_of(self.probability, self.odds, self.terms.commission)

    @property
    def has_edge(self) -> np.ndarray:
        """Whether each outcome's edge is above `min_edge`."""
        return self.edge > self.terms.min_edge + ROUNDING

    @property
    def within_limit(self) -> np.ndarray:
        """Whether each outcome's odds are at most `max_odds`. The others get no bet."""
        return self.odds <= (self.terms.max_odds or np.inf)

    def within_contest(self, shares: np.ndarray) -> np.ndarray:
        """Scale down the stakes on a contest's books, until together they equal the largest book's.

        The books may all lose together, as a bet to win and one on the handicap often do.
        """
        largest = self.contests.max(self.books.spread(self.books.sum(shares)))
        asked = self.contests.sum(shares)
        kept = np.divide(largest, asked, out=np.ones(len(asked)), where=asked > largest)
        return shares * self.contests.spread(kept)

    def within_bank(self, shares: np.ndarray) -> np.ndarray:
        """Scale down a slate's shares of the bank, if together they ask for more than all of it."""
        asked = np.fmax(self.slates.sum(shares), 1)
        return shares / self.slates.spread(asked)


class Strategy(NamedTuple):
    """A rule that sizes stakes. `Bookmaker` closes books to bets, settles, and keeps the bank."""

    description: str  # one sentence for the report, as a template for `Sport.say`
    stakes: Callable[[Offer], np.ndarray]  # zero or more, for each outcome
    compounds: bool  # whether the stakes are shares of the current bank, and not money
    uses_model: bool  # if not, the bets are simulated once for all models
