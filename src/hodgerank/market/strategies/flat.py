"""Flat stakes on a model's own selections, which test its choices apart from their sizes."""

import numpy as np

from hodgerank.market.strategies.interface import Offer, Strategy


def stakes(offer: Offer) -> np.ndarray:
    return offer.has_edge.astype(float)


STRATEGY = Strategy(
    "One unit on each {entrant} whose expected return, after commission, is above min_edge.",
    stakes,
    compounds=False,
    uses_model=True,
)
