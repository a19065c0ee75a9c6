"""Proportional stakes, which lose exactly the bookmaker's margin."""

import numpy as np

from hodgerank.market.strategies.interface import Offer, Strategy


def stakes(offer: Offer) -> np.ndarray:
    return 1 / offer.odds


STRATEGY = Strategy("1/odds units on every {entrant}.", stakes, compounds=False, uses_model=False)
