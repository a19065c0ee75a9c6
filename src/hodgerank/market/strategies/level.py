"""Level stakes, which show what backing every runner costs."""

import numpy as np

from hodgerank.market.strategies.interface import Strategy

STRATEGY = Strategy(
    "One unit on every runner.",
    lambda offer: np.ones(len(offer.odds)),
    compounds=False,
    uses_model=False,
)
