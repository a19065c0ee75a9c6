"""Which of a file's columns gives each field: the user's `columns`, else the native name, else a known format's."""

import logging
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hodgerank.contests.reading.options import COLUMNS, FIELD_OF, ROLES, ReadOptions
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import Layout, column_key

log = logging.getLogger(__name__)

# A column by which a format is known, and those of its columns that tell the result or the prices.
_RACING_POST = r"btn|time|secs|rpr|ts|prize|comment|sp|dec|bsp|(morning)?wap|(pre|ip)(min|max|vol)"
_HONG_KONG = r"(positionsec|behindsec|(sec)?time|(win|place)(combination|dividend))\d|finishtime|placeodds"
_AFTER_THE_RACE = {"ovrbtn": _RACING_POST, "lengthsbehind": _HONG_KONG, "wincombination1": _HONG_KONG}


class Choice(NamedTuple):
    role: str
    column: str


class Source(NamedTuple):
    """How one file was read."""

    path: Path
    fields: dict[str, Choice]

    def column(self, field: str) -> str:
        return self.fields[field].column if field in self.fields else field

    def renamed(self) -> str:
        """Where the native columns came from, if not from columns of their own names."""
        made = [] if "race_id" in self.fields else ["race_id from the date, course and time or number"]
        chosen = [self.fields[field] for field in COLUMNS if field in self.fields]
        return ", ".join(made + [f"{role} from {name}" for role, name in chosen if name not in COLUMNS or name != role])


class Columns:
    def __init__(self, options: ReadOptions) -> None:
        given = options.columns or {}
        spoken_for = {column_key(name) for name in given.values() if name}
        self.choices = {
            field: [
                Choice(role, name)
                for role, name in [*((role, role) for role in roles), *((r, n) for r in roles for n in roles[r])]
                if column_key(name) not in spoken_for
            ]
            for field, roles in ROLES.items()
        }
        for role, name in given.items():
            field = FIELD_OF[role]
            self.choices[field] = [Choice(role, name), *self.choices[field]] if name else []
        self.may_replace_ids = "race_id" not in given
        # A race's time or number tells it apart only at its course, unless the user says that it is enough.
        self.needs_course = not given.keys() & {"off", "race_number", "course"}

    def layouts(self, fields: list[str]) -> list[Layout]:
        """The sets of columns that give `fields`, where a race has an id, or a course and a time or number."""
        needs = {field: tuple(choice.column for choice in choices) for field, choices in self.choices.items()}
        keys = [[needs["race_id"]], [needs["off"] + needs["race_number"], *[needs["course"]] * self.needs_course]]
        return [
            [need for field in fields for need in (key if field == "race_id" else [needs[field]]) if need]
            for key in keys
            if key[0]
        ] or [[needs["date"], "race_id"]]

    def source(self, table: Table) -> Source:
        found = {field: [choice for choice in self.choices[field] if choice.column in table] for field in ROLES}
        source = Source(table.path, {field: choices[0] for field, choices in found.items() if choices})
        if self.may_replace_ids and "ovr_btn" in table and _reuses_ids(table, source):
            log.warning(f"{table.path} gives one race_id to several races, so ids are made from date, course and off.")
            del source.fields["race_id"]
        return source

    def after_the_race(self, names: list[str]) -> list[str]:
        """Those of a known format's columns that give no field, and that no forecast may use."""
        keys = [column_key(name) for name in names]
        patterns = [pattern for sign, pattern in _AFTER_THE_RACE.items() if sign in keys]
        if not patterns or column_key(COLUMNS[4]) in keys:
            return []
        offered = [[column_key(choice.column) for choice in choices] for choices in self.choices.values()]
        used = {next((key for key in field if key in keys), None) for field in offered}
        return [
            name
            for name, key in zip(names, keys, strict=True)
            if key not in used and re.fullmatch("|".join(patterns), key)
        ]


def _reuses_ids(table: Table, source: Source) -> bool:
    """Whether one id is on two days, courses or times. The whole of raceform is not to be keyed by its ids."""
    if not source.fields.keys() >= {"race_id", "course", "off"}:
        return False
    ids = table[source.column("race_id")]
    some_row = np.empty(len(ids.texts), dtype=np.intp)
    some_row[ids.codes] = np.arange(len(table))
    keys = (table[source.column(field)].codes for field in ["date", "course", "off"])
    return any((codes != codes[some_row][ids.codes]).any() for codes in keys)
