"""Proportional stakes, which lose exactly the bookmaker's margin."""

from hodgerank.market.strategies.interface import Strategy

STRATEGY = Strategy(
    "1/odds units on every runner.", lambda offer: 1 / offer.odds, compounds=False, uses_model=False
)
