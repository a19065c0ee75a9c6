"""Kelly stakes, which maximise the expected log of the bank (D'Souza 2020, equation 26)."""

from typing import NamedTuple

import numpy as np

from hodgerank.contests.groups import ROUNDING, Groups, dense_ranks
from hodgerank.market.strategies.interface import Offer, Strategy

HALVINGS = 55


class _Backed(NamedTuple):
    outcomes: np.ndarray  # whether each is backed
    reserve: np.ndarray  # the share of the bank that each book leaves unbet, without commission
    book_left: np.ndarray  # for each book, 1 less the sum of 1/odds of those backed


def kelly_shares(
    probability: np.ndarray, odds: np.ndarray, books: Groups, commission: float = 0
) -> np.ndarray:
    """Return the share of the bank to stake on each outcome. A poor price may be backed as a hedge.

    The chances of a book may sum to less than 1: an outcome that is given 0 is never backed.
    Where stakes may all come back, the chances are those given that they do not.

    >>> one_book = Groups.of_sizes(np.array([3]))
    >>> kelly_shares(np.array([0.5, 0.3, 0.2]), np.array([2.4, 3.2, 3.0]), one_book).round(6)
    array([0.192308, 0.069231, 0.      ])
    """
    backed = _choose(probability, odds, books)
    if commission:
        return _shares_after_commission(probability, odds, books, backed, commission)
    shares = probability - books.spread(backed.reserve) / odds
    return np.where(backed.outcomes, np.maximum(shares, 0), 0)


def _choose(probability: np.ndarray, odds: np.ndarray, books: Groups) -> _Backed:
    """Back each book's outcomes, best first, while the next pays back more than the reserve."""
    payback = probability * odds
    best_first = np.argsort(books.numbers() * len(odds) + dense_ranks(-payback))
    reserve = np.ones(len(books))
    chance_left = np.ones(len(books))
    book_left = np.ones(len(books))
    backed = np.zeros(len(odds), bool)
    backing = np.arange(len(books))  # the books in which every outcome so far was backed
    for rank in range(books.size.max()):
        backing = backing[books.size[backing] > rank]
        outcome = best_first[books.start[backing] + rank]
        beats_reserve = payback[outcome] > reserve[backing] + ROUNDING
        leaves_some = book_left[backing] - 1 / odds[outcome] > ROUNDING
        worth_it = beats_reserve & leaves_some
        backing = backing[worth_it]
        outcome = outcome[worth_it]

        backed[outcome] = True
        chance_left[backing] -= probability[outcome]
        book_left[backing] -= 1 / odds[outcome]
        reserve[backing] = np.maximum(chance_left[backing], 0) / book_left[backing]
    return _Backed(backed, reserve, book_left)


def _shares_after_commission(
    probability: np.ndarray, odds: np.ndarray, books: Groups, backed: _Backed, commission: float
) -> np.ndarray:
    """Size the stakes under a commission on net winnings, which does not change what is backed.

    The first-order conditions give the net profit from each winner, up to one scale for each book.
    Bisection finds the scale at which the odds can buy those profits.
    """
    payback = probability * odds
    gross = 1 / (1 - commission)

    def profits(scale: np.ndarray) -> np.ndarray:
        worth = books.spread(scale) * payback
        return backed.outcomes * (np.minimum(worth - 1, 0) + np.maximum(worth - gross, 0))

    scale = np.ones(len(books))
    step = gross - 1
    for _ in range(HALVINGS):
        step /= 2
        tried = scale + step
        cost = books.sum(profits(tried) / odds) + backed.book_left * (tried * backed.reserve - 1)
        scale = np.where(cost < 0, tried, scale)
    profit_if_all_lose = books.spread(scale * backed.reserve - 1)
    shares = backed.outcomes * (profits(scale) - profit_if_all_lose) / odds
    return np.where(shares > ROUNDING, shares, 0)


def with_half_wins(shares: np.ndarray, offer: Offer) -> np.ndarray:
    """Resize each book's stakes for the results on which half of them come back.

    Such a result wins or loses only half as much, so the best stakes are somewhat larger. Bisection
    finds the best multiple, which is exact where one outcome is backed, as on a quarter line.
    """
    books = offer.books
    staked = books.sum(shares)
    net = shares * offer.odds - books.spread(staked)
    net -= offer.terms.commission * np.maximum(net, 0)

    multiple = np.ones(len(books))
    step = np.divide(1, staked, out=np.ones(len(books)), where=staked > 0) - 1
    for _ in range(HALVINGS):
        step /= 2
        gain = books.spread(multiple + step) * net
        in_full = (1 - offer.half_wins) / np.maximum(1 + gain, ROUNDING)
        by_half = offer.half_wins / (1 + gain / 2)
        slope = books.sum(offer.probability * net * (in_full + by_half))
        multiple += step * (slope > 0)
    return shares * books.spread(np.where(books.any(offer.half_wins > 0), multiple, 1))


def _without_arbitrage(offer: Offer, allowed: np.ndarray) -> np.ndarray:
    """Allow only the best bet in a book under 100%, as one of several bookmakers' prices may be.

    Kelly would put the whole bank on such a book, though its prices are seldom all there at once.
    """
    books = offer.books
    is_sure = books.spread(books.sum(1 / offer.odds) < 1 - ROUNDING)
    edge = np.where(allowed, offer.edge, -np.inf)
    return allowed & (~is_sure | (edge == books.spread(books.max(edge))))


def stakes(offer: Offer) -> np.ndarray:
    """Size each book alone. A contest's books then share a limit, and so do a slate's contests."""
    terms = offer.terms
    allowed = offer.open & offer.within_limit
    if terms.min_edge > 0:
        allowed = allowed & offer.has_edge
    allowed = _without_arbitrage(offer, allowed)
    shares = kelly_shares(offer.probability * allowed, offer.odds, offer.books, terms.commission)
    shares = np.where(allowed, shares, 0)
    if offer.half_wins.any():
        shares = with_half_wins(shares, offer)
    return terms.kelly_fraction * offer.within_bank(offer.within_contest(shares))


STRATEGY = Strategy(
    "A fraction of the stakes that would make the bank grow fastest if the forecasts were right.",
    stakes,
    compounds=True,
    uses_model=True,
)
