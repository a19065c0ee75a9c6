"""Place and settle bets slate by slate, in time order, and keep the bank."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.groups import ROUNDING, Groups
from hodgerank.contests.markets.interface import PAID, Market
from hodgerank.contests.slates import SLATE
from hodgerank.errors import InputError
from hodgerank.market.parameters import StakingParameters
from hodgerank.market.strategies import STRATEGIES
from hodgerank.market.strategies.interface import Offer, Strategy

LARGEST_BANK = 1e250  # leaves room to sum stakes without overflow
RUIN = 0.001  # as a share of the starting bank


class Ledger(NamedTuple):
    """The bets of one strategy with one model."""

    stakes: np.ndarray  # the money on each outcome
    uncompounded: np.ndarray  # the same bets, had each slate been bet from the starting bank
    bank: np.ndarray  # for each contest, once its slate is settled
    ruin: int | None  # the position of the contest after which betting stopped


class Bookmaker:
    """Takes bets on some books of one market, and settles them.

    The books of a slate may be decided together, so they are all bet from the same bank.

    Args:
        outcomes: Whole books in time order, with `date`, `contest`, `book` and `odds`, and with the
            results if bets are to be settled. A bet is paid at `paid_odds` where the outcome has
            them, but only `odds` decide it. Without a column `slate`, each contest is one.
        market: It says which books are possible, and what a bet returns.
        terms: The staking settings.

    Attributes:
        days: The date of each book.
        total: Each book's sum of 1/odds.
        open: Whether each outcome's book takes bets.
    """

    def __init__(self, outcomes: pd.DataFrame, market: Market, terms: StakingParameters) -> None:
        self.outcomes = outcomes
        self.market = market
        self.terms = terms
        self.books = Groups.of(outcomes["book"])
        self.days = outcomes["date"].to_numpy()[self.books.start]
        self.odds = outcomes["odds"].to_numpy(float)
        self.paid = self.odds
        if PAID in outcomes:
            self.paid = outcomes[PAID].fillna(outcomes["odds"]).to_numpy(float)

        self.total = self.books.sum(1 / self.odds)
        # A thin book has usually lost a late withdrawal, so its listed odds are not what was paid.
        thin = self.total < terms.min_book - ROUNDING
        impossible = market.impossible_books(self.odds, self.books)
        self.open = self.books.spread(~thin & ~impossible)

    @cached_property
    def contests(self) -> Groups:
        """The outcomes, grouped by contest."""
        return Groups.of(self.outcomes["contest"])

    @cached_property
    def slates(self) -> Groups:
        """The outcomes, grouped by slate."""
        return Groups.of(self.outcomes[SLATE]) if SLATE in self.outcomes else self.contests

    @cached_property
    def unit_profit(self) -> np.ndarray:
        """The profit on one unit on each outcome, before commission."""
        return self.market.returns(self.outcomes, self.paid) - 1

    def stakes(
        self, strategy: Strategy, probability: np.ndarray, wanted: np.ndarray | bool = True
    ) -> np.ndarray:
        """Return the money on each outcome, as if every slate were bet from the starting bank.

        `wanted` flags the outcomes of the books to bet on. The others take no share of the bank.
        """
        offer = Offer(
            books=self.books,
            odds=self.odds,
            probability=probability,
            terms=self.terms,
            slates=self.slates,
            open=self.open & wanted & self.books.spread(~np.isnan(self.total)),
            half_wins=self.market.half_wins(self.outcomes),
        )
        sizes = np.where(offer.open & offer.within_limit, strategy.stakes(offer), 0.0)
        return offer.within_bank(sizes) * self.terms.bank if strategy.compounds else sizes

    def profits(self, stakes: np.ndarray) -> np.ndarray:
        """Return each book's profit, after commission on its net winnings."""
        net = self.books.sum(stakes * self.unit_profit)
        return net - self.terms.commission * np.maximum(net, 0)

    def bet(self, strategy: Strategy, probability: np.ndarray) -> Ledger:
        """Bet until the bank falls below `RUIN` of its start, or cannot pay a slate's stakes."""
        start = self.terms.bank
        uncompounded = self.stakes(strategy, probability)
        slate = self.slates.numbers()
        slate_of_contest = slate[self.contests.start]
        profits = np.bincount(slate[self.books.start], self.profits(uncompounded))

        # `bank` has a value before each slate, and one after the last.
        with np.errstate(over="ignore", invalid="ignore"):
            if strategy.compounds:
                factors = np.maximum(1 + profits / start, 0)
                growth = np.cumprod(np.append(1, factors))
                bank = start * growth
                stakes = uncompounded * self.slates.spread(growth[:-1])
            else:
                bank = np.cumsum(np.append(start, profits))
                stakes = uncompounded
            to_pay = np.append(self.slates.sum(stakes), 0) * (1 - ROUNDING)
            broke = bank < np.maximum(RUIN * start, to_pay)

        ruin = None
        if broke.any():
            first_missed = int(broke.argmax())
            missed = slate >= first_missed
            bank[first_missed:] = bank[first_missed]
            stakes[missed] = 0
            uncompounded[missed] = 0
            ruin = max(int(np.searchsorted(slate_of_contest, first_missed)) - 1, 0)
        if not bank.max() < LARGEST_BANK:
            raise InputError(
                f"the bank passes {LARGEST_BANK:g}, which no market allows: check the odds"
            )
        return Ledger(stakes, uncompounded, bank[1:][slate_of_contest], ruin)


def drawdown(bank: np.ndarray) -> np.ndarray:
    """Return the share by which the bank is below its earlier peak.

    >>> drawdown(np.array([100, 50, 200, 150]))
    array([0.  , 0.5 , 0.  , 0.25])
    """
    return 1 - bank / np.maximum.accumulate(bank)


def ledger_name(strategy: str, model: str) -> str:
    """Return the column of `bank.csv` for a strategy and a model."""
    return f"{strategy}_{model}" if STRATEGIES[strategy].uses_model else strategy
