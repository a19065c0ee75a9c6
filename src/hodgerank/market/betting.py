"""Place and settle bets slate by slate, in time order, and keep the bank."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.groups import ROUNDING, Groups
from hodgerank.contests.markets.interface import ODDS, OFFERED, PAID, Market, has_offered_odds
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
            results if bets are to be settled. If any has `offered_odds`, bets are placed at those
            alone. A bet is paid at `paid_odds` where the outcome has them, but they never decide
            it. Without a column `slate`, each contest is one.
        market: It says which books are possible, and what a bet returns.
        terms: The staking settings.
        earlier: The market's outcomes of earlier days, for `Market.half_wins`.

    Attributes:
        days: The date of each book.
        odds: The odds at which each outcome is backed.
        total: Each book's sum of 1/odds.
        open: Whether each outcome takes bets.
    """

    def __init__(
        self,
        outcomes: pd.DataFrame,
        market: Market,
        terms: StakingParameters,
        earlier: pd.DataFrame | None = None,
    ) -> None:
        self.outcomes = outcomes
        self.market = market
        self.terms = terms
        self.books = Groups.of(outcomes["book"])
        self.days = outcomes["date"].to_numpy()[self.books.start]
        self.half_wins = market.half_wins(outcomes, outcomes[:0] if earlier is None else earlier)

        listed = outcomes[ODDS].to_numpy(float)
        offered = backed_odds(outcomes)
        self.odds = np.where(np.isnan(offered), listed, offered)
        self.paid = self.odds
        if PAID in outcomes:
            self.paid = np.where(outcomes[PAID].isna(), self.odds, outcomes[PAID])
        self.total = self.books.sum(1 / self.odds)

        # A thin book has usually lost a late withdrawal, so its listed odds are not what was paid.
        thin = self.books.sum(1 / listed) < terms.min_book - ROUNDING
        impossible = market.impossible_books(self.odds, self.books)
        is_withheld = np.isnan(offered) & ~np.isnan(listed)
        self.open = self.books.spread(~thin & ~impossible) & ~is_withheld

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
        self,
        strategy: Strategy,
        probability: np.ndarray,
        wanted: np.ndarray | bool = True,
        elsewhere: Sequence["Backing"] = (),
    ) -> np.ndarray:
        """Return the money on each outcome, as if every slate were bet from the starting bank.

        Args:
            strategy: The rule that sizes the stakes.
            probability: A model's chance of each outcome.
            wanted: Flags the outcomes of the books to bet on. The others take no share of the bank.
            elsewhere: The same model's bets in other markets, with which these share their limits.
                Their contests and slates must be numbered alike.
        """
        backings = [Backing(self, probability, wanted), *elsewhere]
        offer, order = _joint_offer(backings)
        sizes = np.where(offer.open & offer.within_limit, strategy.stakes(offer), 0.0)
        if strategy.compounds:
            sizes = offer.within_bank(sizes) * self.terms.bank
        return sizes[order < len(self.odds)]

    def profits(self, stakes: np.ndarray) -> np.ndarray:
        """Return each book's profit, after commission on its net winnings."""
        net = self.books.sum(stakes * self.unit_profit)
        return net - self.terms.commission * np.maximum(net, 0)

    def bet(
        self, strategy: Strategy, probability: np.ndarray, elsewhere: Sequence["Backing"] = ()
    ) -> Ledger:
        """Bet until the bank falls below `RUIN` of its start, or cannot pay a slate's stakes."""
        start = self.terms.bank
        uncompounded = self.stakes(strategy, probability, elsewhere=elsewhere)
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


class Backing(NamedTuple):
    """A model's chances in one market, as `Bookmaker.stakes` takes them."""

    bookmaker: Bookmaker
    probability: np.ndarray
    wanted: np.ndarray | bool = True


def backed_odds(outcomes: pd.DataFrame) -> np.ndarray:
    """Return the prices at which bets are placed: `offered_odds` if there are any, else `odds`."""
    return outcomes[OFFERED if has_offered_odds(outcomes) else ODDS].to_numpy(float)


def _joint_offer(backings: Sequence[Backing]) -> tuple[Offer, np.ndarray]:
    """Return the offer of several markets, by contest, and where each row was in their stack."""
    parts = []
    books_so_far = 0
    for bookmaker, probability, wanted in backings:
        books, outcomes = bookmaker.books, bookmaker.outcomes
        contest = outcomes["contest"].to_numpy()
        parts.append(
            {
                "book": books_so_far + books.numbers(),
                "contest": contest,
                SLATE: outcomes[SLATE].to_numpy() if SLATE in outcomes else contest,
                "odds": bookmaker.odds,
                "probability": probability,
                "open": bookmaker.open & wanted & books.spread(~np.isnan(bookmaker.total)),
                "half_wins": bookmaker.half_wins,
            }
        )
        books_so_far += len(books)

    order = np.argsort(np.concatenate([part["contest"] for part in parts]), kind="stable")
    joint = {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
    offer = Offer(
        books=Groups.of(joint.pop("book")),
        contests=Groups.of(joint.pop("contest")),
        slates=Groups.of(joint.pop(SLATE)),
        terms=backings[0].bookmaker.terms,
        **joint,
    )
    return offer, order


def drawdown(bank: np.ndarray) -> np.ndarray:
    """Return the share by which the bank is below its earlier peak.

    >>> drawdown(np.array([100, 50, 200, 150]))
    array([0.  , 0.5 , 0.  , 0.25])
    """
    return 1 - bank / np.maximum.accumulate(bank)


def ledger_name(strategy: str, model: str) -> str:
    """Return the column of `bank.csv` for a strategy and a model."""
    return f"{strategy}_{model}" if STRATEGIES[strategy].uses_model else strategy
