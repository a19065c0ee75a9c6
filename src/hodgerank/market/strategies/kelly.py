"""Kelly stakes, which maximise the expected log of the bank (D'Souza 2020, equation 26)."""

import numpy as np

from hodgerank.market.races import ROUNDING, Races, dense_ranks
from hodgerank.market.strategies.interface import Offer, Strategy

HALVINGS = 55


def kelly_shares(
    probability: np.ndarray, odds: np.ndarray, races: Races, commission: float = 0
) -> np.ndarray:
    """Return the share of the bank to stake on each runner, shape (runners,). A poor price may be backed as a hedge.

    The chances of a race may sum to less than 1: a runner that is given 0 is never backed.

    >>> kelly_shares(np.array([0.5, 0.3, 0.2]), np.array([2.4, 3.2, 3.0]), Races.of_sizes(np.array([3]))).round(6)
    array([0.192308, 0.069231, 0.      ])
    """
    payback = probability * odds
    best_first = np.argsort(races.numbers() * len(odds) + dense_ranks(-payback))
    reserve, chance_left, book_left = np.ones((3, len(races)))
    backed = np.zeros(len(odds), bool)
    backing = np.arange(len(races))  # the races in which every runner so far was backed
    for place in range(races.size.max()):
        backing = backing[races.size[backing] > place]
        runner = best_first[races.start[backing] + place]
        worth_it = (payback[runner] > reserve[backing] + ROUNDING) & (
            book_left[backing] - 1 / odds[runner] > ROUNDING
        )
        backing, runner = backing[worth_it], runner[worth_it]
        backed[runner] = True
        chance_left[backing] -= probability[runner]
        book_left[backing] -= 1 / odds[runner]
        reserve[backing] = np.maximum(chance_left[backing], 0) / book_left[backing]
    if not commission:
        return np.where(backed, np.maximum(probability - races.spread(reserve) / odds, 0), 0)

    # Commission on a race's net winnings changes the stakes, but not who is backed. The first-order conditions give
    # the net profit from each winner up to one scale a race, at which the profits must be ones that the odds can buy.
    gross = 1 / (1 - commission)

    def profits(scale: np.ndarray) -> np.ndarray:
        worth = races.spread(scale) * payback
        return backed * (np.minimum(worth - 1, 0) + np.maximum(worth - gross, 0))

    scale, step = np.ones(len(races)), gross - 1
    for _ in range(HALVINGS):
        tried = scale + (step := step / 2)
        scale = np.where(
            races.sum(profits(tried) / odds) + book_left * (tried * reserve - 1) < 0, tried, scale
        )
    shares = backed * (profits(scale) - races.spread(scale * reserve - 1)) / odds
    return np.where(shares > ROUNDING, shares, 0)


def stakes(offer: Offer) -> np.ndarray:
    terms = offer.terms
    allowed = offer.within_limit & (
        (offer.edge > terms.min_edge + ROUNDING) | (terms.min_edge == 0)
    )
    return terms.kelly_fraction * kelly_shares(
        offer.probability * allowed, offer.odds, offer.races, terms.commission
    )


STRATEGY = Strategy(
    "A fraction of the stakes that would make the bank grow fastest if the forecasts were right.",
    stakes,
    compounds=True,
    uses_model=True,
)
