"""Group the many inputs of `form` into the few causes that a reader knows."""

import re

from hodgerank.contests.markets.win import AT_HOME, IS_DRAW
from hodgerank.ratings.form.names import OF_DRAW, OF_MATCH

# The endings of the features that come from a column in `after_race`.
AFTER_CONTEST = "long|short|flow|residual|value|figure|contest_figure|missing"
# The first pattern that an input's name matches gives its cause.
CAUSES = {
    rf"^\w*after\.(\w+?)_({AFTER_CONTEST})$": r"past_\1",
    r"^home[.=]": AT_HOME,
    r"^(.+?)[.=]": r"\1",  # a factor
    r"draw": IS_DRAW,
    r"distance": "distance",
    r"weight": "weight",
    r"rest|load|stale": "rest",
    r"field": "field_size",
    r"^(entries|evidence|newcomer|second_entry|uncertainty)": "experience",
    r"market": "past_odds",
}


def cause_of(name: str) -> str:
    """Name the cause to which an input belongs.

    >>> cause_of("mean jockey.margin_long"), cause_of("last_after.rpr_flow")
    ('jockey', 'past_rpr')
    >>> cause_of("home.after.shots_long")
    'at home'
    """
    if name.startswith(OF_DRAW):
        return IS_DRAW
    feature = re.sub(r"^(mean|spread) ", "", name).removeprefix(OF_MATCH)
    for pattern, cause in CAUSES.items():
        found = re.search(pattern, feature)
        if found:
            return found.expand(cause)
    return "past_results"
