"""The fields of a table of results, and the keys by which users' settings name them.

A field has a general name, such as `weight`. A key of `columns`, `values` or `trust` gives a field
in some unit or sense, such as `weight_lb` or `weight_kg`. This module does not import pandas.
"""

import json
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from hodgerank.contests.names import result_name
from hodgerank.errors import InputError

IDENTIFIERS = ("date", "contest_id", "competitor")
MEASURES = ("margin", "weight", "distance", "odds")
# These are optional in every format, and are read as `odds` are.
PRICES = ("paid_odds", "closing_odds", "offered_odds")
KINDS_OF_ODDS = ("odds", *PRICES)
# The ways in which a table with a row for each match names its two sides.
SIDES = (("home", "away"), ("first", "second"), ("winner", "loser"))
SIDE_FIELDS = tuple(side for pair in SIDES for side in pair)
SIDE_ROW_FIELDS = ("team", "match_id", "opponent", "at_home")  # in a table with a row for each side
FIELDS_OF_LINES = ("handicap", "closing_handicap", "total", "closing_total")
MONEYLINE = "moneyline"  # ends the key of American odds

POOL = "country or tour"  # a column of some matches, whose spaces keep it from any user's
PINNACLE = "PS"
_PLAIN_NAME = re.compile(r"(?!(?:yes|no|on|off|true|false|null)$)[a-z][\w ]*", re.I)


class SettingNeeded(InputError):
    """An input error that a change of a setting would fix.

    Attributes:
        settings: Those of `columns`, `values` and `trust` that the message suggests. A command can
            then say how its user gives them.
    """

    def __init__(self, message: str, settings: Collection[str] = ("columns",)) -> None:
        super().__init__(message)
        self.settings = frozenset(settings)


class Choice(NamedTuple):
    """A key of the `columns` setting, and the file's column that gives it."""

    key: str
    column: str


def _keys(field: str, *in_other_units: str) -> tuple[str, ...]:
    return (result_name(field), *in_other_units)


def _match_keys() -> dict[str, tuple[str, ...]]:
    fields = [*SIDE_FIELDS, *(f"{side}_score" for side in SIDE_FIELDS)]
    fields += ["score", "draw", "neutral", *SIDE_ROW_FIELDS]
    keys = {field: _keys(field) for field in fields}
    for field in FIELDS_OF_LINES:  # a handicap is the first side's, unless its key names another
        of_sides = [f"{side}_{field}" for side in SIDE_FIELDS if "handicap" in field]
        keys[field] = _keys(field, *of_sides)
    with_handicap = ["handicap", *(f"{side}_handicap" for side in SIDE_FIELDS)]
    for outcome in (*SIDE_FIELDS, "draw", *with_handicap, "over", "under"):
        for kind in KINDS_OF_ODDS:
            field = f"{outcome}_{kind}"
            keys[field] = _keys(field, field.replace("odds", MONEYLINE))
    return keys


# Each field's keys. The first gives it in the unit in which it is stored.
KEYS_OF: dict[str, tuple[str, ...]] = {
    **{field: _keys(field) for field in (*IDENTIFIERS, "name", "off")},
    "contest_number": ("race_number",),
    "course": _keys("course"),
    "ran": _keys("ran"),
    "position": _keys("position", "won"),
    "margin": _keys("margin", "lengths_behind_previous"),
    "weight": _keys("weight", "weight_kg"),
    "distance": _keys("distance", "distance_yards", "distance_furlongs", "distance_miles"),
    "odds": _keys("odds", "odds_to_one", "probability"),
    "paid_odds": _keys("paid_odds", "paid_odds_to_one", "paid_probability"),
    "closing_odds": _keys("closing_odds", "closing_odds_to_one", "closing_probability"),
    "offered_odds": _keys("offered_odds", "offered_odds_to_one", "offered_probability"),
    **_match_keys(),
}
FIELD_OF = {key: field for field, keys in KEYS_OF.items() for key in keys}


def hint(columns: Mapping[str, str | None]) -> str:
    """Write a setting of `columns` for a message, so that it can be pasted into a config.

    >>> print(hint({"home": "Home Team", "away": "No", "first": "team1", "winner": None}))
    `columns: {home: Home Team, away: "No", first: team1, winner: null}`
    """
    parts = []
    for key, name in columns.items():
        is_plain = name and _PLAIN_NAME.fullmatch(name)
        parts.append(f"{key}: {name if is_plain else json.dumps(name, ensure_ascii=False)}")
    return f"`columns: {{{', '.join(parts)}}}`"


def key_of(field: str) -> str:
    """Return the name by which users know a field.

    >>> key_of("margin"), FIELD_OF["weight_kg"]
    ('beaten_lengths', 'weight')
    """
    return KEYS_OF[field][0]
