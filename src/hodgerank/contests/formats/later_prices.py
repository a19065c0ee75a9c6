"""Check the prices that no model sees, in races and matches alike.

A bettor's own record has them for the bets alone, so each is judged by itself, and not by its book.
"""

import numpy as np

from hodgerank.contests.formats.audit import Audit, Mistake
from hodgerank.contests.formats.fields import PRICES
from hodgerank.contests.markets.interface import ODDS
from hodgerank.contests.markets.win import DRAW_PRICES

_WITHOUT_PRICE = {
    "paid_odds": "a bet is paid at `odds`",
    "closing_odds": "a bet has no closing-line value",
    "offered_odds": "there is no bet",
}
DIVIDENDS = Mistake(
    "odds",
    "{contests} whose {key} look to be dividends for a stake of more than 1",
    "Decimal odds are the return on a stake of 1, so divide the column by its stake, such as 10",
    share=0.5,
    least=5,
    settings=(),
)
# An exchange may pay several times a bookmaker's long odds, but seldom much over the short ones.
LONG_ODDS = 10
MOST_OVER_SHORT_ODDS = 1.7  # under 2, the smallest stake for which a tote declares dividends
MOST_OVER_LONG_ODDS = 5


def check_later_prices(audit: Audit) -> None:
    """Keep each usable value of those prices, and count the missing ones."""
    entries = audit.entries
    for field in PRICES:
        if field not in entries:
            continue
        lacking = np.isnan(entries[field])
        audit.note("{entrants} with no {key}", lacking, _WITHOUT_PRICE[field], key=field)
        check_price(audit, field, field, entries[ODDS])
        if DRAW_PRICES[field] in entries:
            draw_odds = entries.columns.get(DRAW_PRICES[ODDS], np.full(len(entries), np.nan))
            check_price(audit, field, DRAW_PRICES[field], draw_odds)


def check_price(audit: Audit, field: str, column: str, odds: np.ndarray) -> None:
    """Drop a column's prices under 1. Refuse it if most are a multiple of the `odds`."""
    prices = audit.entries[column]
    treatment = _WITHOUT_PRICE[field]
    audit.warn("{key} under 1, which are not decimal odds", prices < 1, treatment, key=column)
    audit.entries[column] = np.where(prices >= 1, prices, np.nan)

    ratio = prices / odds
    is_short = odds < LONG_ODDS
    is_suspect = ratio > np.where(is_short, MOST_OVER_SHORT_ODDS, MOST_OVER_LONG_ODDS)
    mistake = DIVIDENDS._replace(field=field, values={"key": field})
    audit.refuse_if_common(mistake, np.flatnonzero(is_suspect), np.flatnonzero(~np.isnan(ratio)))
    audit.warn(
        "{key} over {times} times the odds, which may be mistyped",
        is_short & (ratio > MOST_OVER_LONG_ODDS),
        key=column,
        times=MOST_OVER_LONG_ODDS,
    )
