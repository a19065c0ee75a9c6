"""Kelly stakes, which maximise the expected log of the bank (D'Souza 2020, equation 26)."""

import numpy as np

from hodgerank.market.races import ROUNDING, Races
from hodgerank.market.strategies.interface import Strategy


def kelly_shares(probability: np.ndarray, odds: np.ndarray, races: Races) -> np.ndarray:
    """Return the share of the bank to stake on each runner, shape (runners,). A poor price may be backed as a hedge.

    >>> kelly_shares(np.array([0.5, 0.3, 0.2]), np.array([2.4, 3.2, 3.0]), Races.of_sizes(np.array([3]))).round(6)
    array([0.192308, 0.069231, 0.      ])
    """
    payback = probability * odds
    best_first = np.lexsort((-payback, races.numbers()))
    reserve, chance_left, book_left = np.ones((3, len(races)))
    backed = np.zeros(len(odds), bool)
    backing = np.arange(len(races))  # the races in which every runner so far was backed
    for place in range(races.size.max()):
        backing = backing[races.size[backing] > place]
        runner = best_first[races.start[backing] + place]
        worth_it = (payback[runner] > reserve[backing] + ROUNDING) & (book_left[backing] - 1 / odds[runner] > ROUNDING)
        backing, runner = backing[worth_it], runner[worth_it]
        backed[runner] = True
        chance_left[backing] -= probability[runner]
        book_left[backing] -= 1 / odds[runner]
        reserve[backing] = np.maximum(chance_left[backing], 0) / book_left[backing]
    return np.where(backed, np.maximum(probability - races.spread(reserve) / odds, 0), 0)


STRATEGY = Strategy(
    "A fraction of the stakes that would make the bank grow fastest if the forecasts were right.",
    lambda offer: offer.terms.kelly_fraction * kelly_shares(offer.probability, offer.odds, offer.races),
    compounds=True,
    uses_model=True,
)
