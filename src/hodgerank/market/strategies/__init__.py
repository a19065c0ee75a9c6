"""The registry of staking strategies. Each is a module of this package with one line below."""

from hodgerank.market.strategies import flat, kelly, level, proportional

KELLY = "kelly"  # the strategy whose stakes `predictions.csv` and `predict` show
STRATEGIES = {
    KELLY: kelly.STRATEGY,
    "level": level.STRATEGY,
    "proportional": proportional.STRATEGY,
    "flat": flat.STRATEGY,
}
