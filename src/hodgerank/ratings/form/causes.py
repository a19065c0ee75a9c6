"""Grouping the many inputs of `form` into the few causes that a reader knows."""

import re

from hodgerank.market.names import AT_HOME, IS_DRAW
from hodgerank.ratings.form.parameters import OF_DRAW, OF_MATCH

# The first pattern that an input's name matches gives its cause.
CAUSES = {
    r"after\.(\w+?)_(long|short|flow|surprise|value|figure|race_figure|missing)$": r"past_\1",
    r"^home[.=]": AT_HOME,
    r"^(.+?)[.=]": r"\1",  # a factor
    r"home": AT_HOME,
    r"draw": IS_DRAW,
    r"distance": "distance",
    r"weight": "weight",
    r"rest|load|stale": "rest",
    r"field": "field_size",
    r"^(runs|evidence|newcomer|second_run|doubt$)": "experience",
    r"market": "past_odds",
}


def cause_of(name: str) -> str:
    """Name the cause to which an input belongs.

    >>> [cause_of(name) for name in ["mean jockey.margin_long", "last_after.rpr_flow", "market_short", "last_won"]]
    ['jockey', 'past_rpr', 'past_odds', 'past_results']
    """
    if name.startswith(OF_DRAW):
        return IS_DRAW
    name = re.sub(r"^(mean|spread) ", "", name).removeprefix(OF_MATCH)
    found = (match.expand(cause) for pattern, cause in CAUSES.items() if (match := re.search(pattern, name)))
    return next(found, "past_results")
