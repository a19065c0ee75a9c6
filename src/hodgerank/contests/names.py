"""The names that users know columns by. Everywhere else in the package, the names are general.

Users meet columns in two places: in their results, whose columns the settings name too, and in the
tables that a study writes. Both keep the names of horse racing unless the sport has its own.
"""

from hodgerank.contests.sport import RACING, SPORTS, Sport

# The market on who wins. Every study has it, and the other markets build on its fit.
WIN = "win"

# The general columns of the results that users know by another name.
RESULT_NAMES = {
    "contest_id": "race_id",
    "competitor": "horse",
    "margin": "beaten_lengths",
    "weight": "weight_lb",
    "distance": "distance_m",
}
GENERAL_NAMES = {name: general for general, name in RESULT_NAMES.items()}
# Columns that a history works out for itself. Users cannot name them.
DERIVED = ("contest", "place", "performance")
# Columns that mean the same in all results that have them. Any other is a "further" column.
STANDARD = (
    *DERIVED,
    *("date", "contest_id", "competitor", "home", "position", "won", "score", "margin"),
)
# Columns that have a meaning only where contests have two sides.
TWO_SIDED = (
    "home",
    "score",
    "completed",
    "draw_odds",
    "paid_draw_odds",
    "closing_draw_odds",
    "offered_draw_odds",
)
# Starts the general name of a user's column whose own name is taken. Theirs have no spaces.
OWN = "own "

# The kind of a stored history, and some of its members.
STORED_KIND = "history"
STORED_DAYS, STORED_STARTS, STORED_COMPETITORS = "races/day", "races/start", "runs/horse"

# The columns of a study's tables that users know by another name, as templates for `Sport.say`.
TABLE_NAMES = {
    "contest_id": "{contest_column}",
    "ruin_contest_id": "ruin_{contest_column}",
    "competitor": "{competitor_column}",
    "contests": "{contests}",
    "contests_bet": "{contests}_bet",
    "entrants": "{entrants}",
    "entries": "runs",
    "train_contests": "train_races",
    "holdout_contests": "holdout_races",
    "validation_contests": "validation_races",
}
# The key, in a forecast's `attrs`, of the competitors that have no result to be rated on.
UNKNOWN_COMPETITORS = "unknown_horses"
# These tables have the same columns in every sport.
SAME_IN_EVERY_SPORT = ("ratings", "windows", "standings", "search")


def general_name(name: str, sport: Sport) -> str:
    """Return the general name of a column of the results.

    >>> [general_name(name, RACING) for name in ("beaten_lengths", "margin", "score", "jockey")]
    ['margin', 'own margin', 'own score', 'jockey']
    """
    is_taken = name in RESULT_NAMES or name in DERIVED
    if name in TWO_SIDED and not sport.two_sided:
        is_taken = True
    if name == "ran" and sport.two_sided:  # the size of a race's field
        is_taken = True
    if is_taken:
        return OWN + name
    return GENERAL_NAMES.get(name, name)


def result_name(column: str) -> str:
    """Return the name by which settings and stored files know a column.

    It undoes `general_name`.
    """
    return RESULT_NAMES.get(column, column.removeprefix(OWN))


def shown_name(column: str, sport: Sport) -> str:
    """Return the name by which a message or a table shows a column of the results.

    >>> [shown_name(name, SPORTS["tennis"]) for name in ("competitor", "margin", "own place")]
    ['player', 'beaten_lengths', 'place']
    """
    if column == "competitor":
        return sport.competitor_column
    if column == "contest_id":
        return sport.contest_column
    return result_name(column)


def table_name(column: str, sport: Sport, table: str = "") -> str:
    """Return the name that users see for a column of one of a study's tables.

    >>> tennis = SPORTS["tennis"]
    >>> [table_name(name, tennis) for name in ("competitor", "contests_bet", "train_contests")]
    ['player', 'matches_bet', 'train_races']
    >>> table_name("competitor", tennis, "ratings")
    'horse'
    """
    if column not in TABLE_NAMES:
        return column
    speaker = RACING if table in SAME_IN_EVERY_SPORT else sport
    return speaker.say(TABLE_NAMES[column])


def in_any_sport(*columns: str) -> set[str]:
    """Return every name that users may see for some columns of a study's tables."""
    return {table_name(column, sport) for sport in SPORTS.values() for column in columns}
