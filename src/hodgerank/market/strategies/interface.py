"""The interface of a staking strategy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hodgerank.market.parameters import StakingParameters
from hodgerank.market.races import Races


class Offer(NamedTuple):
    """What a bettor knows before the races. It holds no result, so no strategy can look ahead."""

    races: Races
    odds: np.ndarray  # (runners,) decimal odds
    probability: np.ndarray  # (runners,) a model's chances of winning
    terms: StakingParameters

    @property
    def edge(self) -> np.ndarray:
        """The expected return on a lone bet on each runner, after commission."""
        return self.probability * (1 + (self.odds - 1) * (1 - self.terms.commission)) - 1

    @property
    def within_limit(self) -> np.ndarray:
        """Whether each runner's odds are at most `max_odds`. The others get no bet."""
        return self.odds <= (self.terms.max_odds or np.inf)


class Strategy(NamedTuple):
    """A rule that sizes stakes. `market.betting` closes races to bets, settles them and keeps the bank."""

    description: str  # one sentence, for the report
    stakes: Callable[[Offer], np.ndarray]  # (runners,) each zero or more
    compounds: bool  # whether the stakes are shares of the current bank, and not money
    uses_model: bool  # if not, the bets are simulated once for all models
