"""Place and settle bets contest by contest, in time order, and keep the bank."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.groups import ROUNDING, Groups
from hodgerank.contests.markets.interface import PAID, Market
from hodgerank.errors import InputError
from hodgerank.market.parameters import StakingParameters
from hodgerank.market.strategies import STRATEGIES
from hodgerank.market.strategies.interface import Offer, Strategy

LARGEST_BANK = 1e250  # leaves room to sum stakes without overflow
RUIN = 0.001  # as a share of the starting bank


class Ledger(NamedTuple):
    """The bets of one strategy with one model."""

    stakes: np.ndarray  # the money on each outcome
    uncompounded: np.ndarray  # the same bets, had each contest been bet from the starting bank
    bank: np.ndarray  # after each contest
    ruin: int | None  # the position of the contest after which betting stopped


class Bookmaker:
    """Takes bets on some books of one market, and settles them.

    The books of a contest are decided together, so they are all bet from the same bank.

    Args:
        outcomes: Whole books in time order, with `date`, `contest`, `book` and `odds`, and with the
            results if bets are to be settled. A bet is paid at `paid_odds` where the outcome has
            them, but only `odds` decide it.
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
    def unit_profit(self) -> np.ndarray:
        """The profit on one unit on each outcome, before commission."""
        return self.market.returns(self.outcomes, self.paid) - 1

    def stakes(self, strategy: Strategy, probability: np.ndarray) -> np.ndarray:
        """Return the money on each outcome, as if every contest were bet from the starting bank."""
        offer = Offer(self.books, self.odds, probability, self.terms)
        sizes = (self.open & offer.within_limit) * strategy.stakes(offer)
        if not strategy.compounds:
            return sizes
        # A strategy sizes each book alone, so several may ask for more than the whole bank.
        share_asked = np.fmax(self.contests.sum(sizes), 1)
        return sizes / self.contests.spread(share_asked) * self.terms.bank

    def profits(self, stakes: np.ndarray) -> np.ndarray:
        """Return each book's profit, after commission on its net winnings."""
        net = self.books.sum(stakes * self.unit_profit)
        return net - self.terms.commission * np.maximum(net, 0)

    def bet(self, strategy: Strategy, probability: np.ndarray) -> Ledger:
        """Bet until the bank falls below `RUIN` of its start, or cannot pay a contest's stakes."""
        start = self.terms.bank
        uncompounded = self.stakes(strategy, probability)
        contest_of_book = self.contests.numbers()[self.books.start]
        profits = np.bincount(contest_of_book, self.profits(uncompounded))

        # `bank` has a value before each contest, and one after the last.
        with np.errstate(over="ignore", invalid="ignore"):
            if strategy.compounds:
                factors = np.maximum(1 + profits / start, 0)
                growth = np.cumprod(np.append(1, factors))
                bank = start * growth
                stakes = uncompounded * self.contests.spread(growth[:-1])
            else:
                bank = np.cumsum(np.append(start, profits))
                stakes = uncompounded
            to_pay = np.append(self.contests.sum(stakes), 0) * (1 - ROUNDING)
            broke = bank < np.maximum(RUIN * start, to_pay)

        ruin = None
        if broke.any():
            first_missed = int(broke.argmax())
            missed = self.contests.numbers() >= first_missed
            bank[first_missed:] = bank[first_missed]
            stakes[missed] = 0
            uncompounded[missed] = 0
            ruin = max(first_missed - 1, 0)
        if not bank.max() < LARGEST_BANK:
            raise InputError(
                f"the bank passes {LARGEST_BANK:g}, which no market allows: check the odds"
            )
        return Ledger(stakes, uncompounded, bank[1:], ruin)


def drawdown(bank: np.ndarray) -> np.ndarray:
    """Return the share by which the bank is below its earlier peak.

    >>> drawdown(np.array([100, 50, 200, 150]))
    array([0.  , 0.5 , 0.  , 0.25])
    """
    return 1 - bank / np.maximum.accumulate(bank)


def ledger_name(strategy: str, model: str) -> str:
    """Return the column of `bank.csv` for a strategy and a model."""
    return f"{strategy}_{model}" if STRATEGIES[strategy].uses_model else strategy
