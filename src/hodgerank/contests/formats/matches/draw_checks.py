"""Check that draws happen about as often as their price says."""

import numpy as np

from hodgerank.contests.formats.audit import Audit

# A count of draws is in doubt if it is this far from the odds' own, in both ways.
STANDARD_ERRORS = 4.0
RATIO = 1.25


def check_draw_prices(audit: Audit) -> None:
    """Warn if the price of a draw and the scores seem to be of different periods of play."""
    entries = audit.entries
    if "draw_odds" not in entries or entries.is_card:
        return
    draw = 1 / entries["draw_odds"]
    chance = draw / (draw + audit.in_contest(np.add, 1 / entries["odds"]))
    priced = ~np.isnan(chance)
    first_sides = audit.contests.start[priced[audit.contests.start]]
    chance = chance[first_sides]

    drawn = np.count_nonzero(entries["won"][first_sides] == 0.5)
    expected = chance.sum()
    error = np.sqrt(chance @ (1 - chance))
    is_close = expected / RATIO <= drawn <= expected * RATIO
    if is_close or abs(drawn - expected) <= STANDARD_ERRORS * error:
        return
    audit.warn(
        "the draws do not fit their price: {drawn:,} {contests} were drawn, where the odds expect "
        "{expected:,.0f}. If only one of the scores and the odds includes extra time, every return "
        "on bets is false",
        priced,
        "the models allow for it, but bets are settled by the scores as given",
        drawn=drawn,
        expected=expected,
    )
