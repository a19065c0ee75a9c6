"""Flat stakes on a model's own selections, which test its choices apart from their sizes."""

from hodgerank.market.races import ROUNDING
from hodgerank.market.strategies.interface import Strategy

STRATEGY = Strategy(
    "One unit on each runner whose expected return, after commission, is above min_edge.",
    lambda offer: 1.0 * (offer.edge > offer.terms.min_edge + ROUNDING),
    compounds=False,
    uses_model=True,
)
