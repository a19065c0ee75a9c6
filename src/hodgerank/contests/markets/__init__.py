"""The registry of markets. Each is a module of this package with one line below."""

from hodgerank.contests.markets import handicap, total, win
from hodgerank.contests.markets.interface import Market
from hodgerank.contests.markets.lines import LineMarket

_ALL = [
    win.Win(),
    handicap.Handicap(),
    total.Total(),
]
MARKETS: dict[str, Market] = {market.NAME: market for market in _ALL}
LINE_MARKETS = {market.NAME: market for market in _ALL if isinstance(market, LineMarket)}
