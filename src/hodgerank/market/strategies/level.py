"""Level stakes, which show what backing every outcome costs."""

import numpy as np

from hodgerank.market.strategies.interface import Offer, Strategy


def stakes(offer: Offer) -> np.ndarray:
    return np.ones(len(offer.odds))


STRATEGY = Strategy("One unit on every {entrant}.", stakes, compounds=False, uses_model=False)
