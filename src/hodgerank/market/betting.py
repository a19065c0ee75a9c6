"""Place and settle bets race by race, in the order run, and keep the bank."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.names import PAID
from hodgerank.market.parameters import StakingParameters
from hodgerank.market.races import ROUNDING, Races, impossible_books
from hodgerank.market.strategies import STRATEGIES
from hodgerank.market.strategies.interface import Offer, Strategy

LARGEST_BANK = 1e250  # leaves room to sum stakes without overflow
RUIN = 0.001  # as a share of the starting bank


class Ledger(NamedTuple):
    stakes: np.ndarray  # (runners,) in money
    uncompounded: np.ndarray  # the same bets, had each race been bet from the starting bank
    bank: np.ndarray  # (races,) after each race
    ruin: int | None  # the race after which betting stopped


class Market:
    """The odds of some races, and the terms on which bets are placed and settled.

    Args:
        runs: Whole races with `date`, `race_id` and `odds`, and with `won` if bets are to be settled. A bet is paid at
            `paid_odds` where the runner has them, but only `odds` decide it.
        terms: The staking settings.
    """

    def __init__(self, runs: pd.DataFrame, terms: StakingParameters) -> None:
        self.runs, self.races, self.terms = runs, Races.of(runs), terms
        self.odds = runs["odds"].to_numpy()
        self.paid = runs[PAID].fillna(runs["odds"]).to_numpy() if PAID in runs else self.odds
        self.days = runs["date"].to_numpy()[self.races.start]
        self.book = self.races.sum(1 / self.odds)
        # A thin book has usually lost a late withdrawal, so its listed odds are not what was paid.
        thin = self.book < terms.min_book - ROUNDING
        self.open = self.races.spread(~thin & ~impossible_books(self.odds, self.races))

    @cached_property
    def unit_profit(self) -> np.ndarray:
        """The profit on one unit on each runner, before commission. A dead heat divides the stake."""
        return self.runs["won"].to_numpy() * self.paid - 1

    def stakes(self, strategy: Strategy, probability: np.ndarray) -> np.ndarray:
        """Return the money on each runner, shape (runners,), as if every race were bet from the starting bank."""
        offer = Offer(self.races, self.odds, probability, self.terms)
        sizes = (self.open & offer.within_limit) * strategy.stakes(offer)
        return sizes * self.terms.bank if strategy.compounds else sizes

    def profits(self, stakes: np.ndarray) -> np.ndarray:
        """Return each race's profit, after commission on its net winnings."""
        net = self.races.sum(stakes * self.unit_profit)
        return net - self.terms.commission * np.maximum(net, 0)

    def bet(self, strategy: Strategy, probability: np.ndarray) -> Ledger:
        """Bet race by race until the bank falls below `RUIN` of its start, or cannot pay the next race's stakes."""
        start, base = self.terms.bank, self.stakes(strategy, probability)
        with np.errstate(over="ignore", invalid="ignore"):
            if strategy.compounds:
                growth = np.cumprod(np.r_[1, np.maximum(1 + self.profits(base) / start, 0)])
                bank, stakes = start * growth, base * self.races.spread(growth[:-1])
            else:
                bank, stakes = np.cumsum(np.r_[start, self.profits(base)]), base
            broke = np.flatnonzero(
                bank < np.maximum(RUIN * start, np.r_[self.races.sum(stakes), 0] * (1 - ROUNDING))
            )
        if len(broke):
            stopped = self.races.numbers() >= broke[0]
            bank[broke[0] :], stakes[stopped], base[stopped] = bank[broke[0]], 0, 0
        if not bank.max() < LARGEST_BANK:
            raise InputError(
                f"the bank passes {LARGEST_BANK:g}, which no market allows: check the odds"
            )
        return Ledger(stakes, base, bank[1:], max(int(broke[0]) - 1, 0) if len(broke) else None)


def drawdown(bank: np.ndarray) -> np.ndarray:
    """Return the share by which the bank is below its earlier peak.

    >>> drawdown(np.array([100, 50, 200, 150]))
    array([0.  , 0.5 , 0.  , 0.25])
    """
    return 1 - bank / np.maximum.accumulate(bank)


def ledger_name(strategy: str, model: str) -> str:
    """Return the column of `bank.csv` for a strategy and a model."""
    return f"{strategy}_{model}" if STRATEGIES[strategy].uses_model else strategy
