"""Find the pairs of columns, such as `elo1` and `elo2`, that hold a value for each side."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from hodgerank.contests.formats.fields import SIDES, Choice
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key, snake_case
from hodgerank.io.tables.winners import differing_parts

Pair = tuple[str, str]

# What marks a column as each side's, besides the names of the sides' own columns.
_USUAL_MARKS = {
    "home": [("home", "away"), ("home", "visitor"), ("h", "a")],
    "first": [("first", "second"), ("p1", "p2"), ("1", "2")],
    "winner": [("winner", "loser"), ("winning", "losing"), ("w", "l")],
}


class Sides(NamedTuple):
    """The two fields that name a match's competitors, and their columns."""

    fields: Pair
    columns: Pair

    @classmethod
    def of(cls, fields: Mapping[str, Choice]) -> "Sides":
        first, second = next(pair for pair in SIDES if fields.keys() >= set(pair))
        return cls((first, second), (fields[first].column, fields[second].column))

    @property
    def first_is_home(self) -> bool:
        return self.fields[0] == "home"

    @property
    def first_is_winner(self) -> bool:
        return self.fields[0] == "winner"

    def fields_of(self, part: str) -> Pair:
        """Return the sides' fields for a part, such as `home_score` and `away_score`."""
        return f"{self.fields[0]}_{part}", f"{self.fields[1]}_{part}"

    def renamed(self, fields: Mapping[str, Choice], new: Pair) -> dict[str, str | None]:
        """Return the setting of `columns` that reads these sides and their fields as `new` ones."""
        columns: dict[str, str | None] = dict.fromkeys(self.fields)
        for old_side, new_side in zip(self.fields, new, strict=True):
            for key, column in fields.values():
                if key.startswith(old_side):
                    columns[new_side + key.removeprefix(old_side)] = column
        return columns

    @property
    def marks(self) -> list[Pair]:
        """What may tell the two columns of a pair apart, the longest first."""
        first, second = self.columns
        own = [
            (snake_case(first), snake_case(second)),
            (column_key(first), column_key(second)),
            differing_parts(self.columns),
        ]
        usual = _USUAL_MARKS[self.fields[0]]
        # The user may have given team2 as the first side.
        is_swapped = any(own[-1][::-1] == marks for marks in usual)
        marks = own + [marks[::-1] if is_swapped else marks for marks in usual]
        return sorted(filter(all, dict.fromkeys(marks)), key=lambda pair: -len(pair[0]))

    def pairs(self, names: Iterable[str]) -> dict[str, Pair]:
        """Return the pairs whose names differ only in the sides' marks, by the rest of the name."""
        unpaired = {column_key(name): name for name in names}
        every_key = set(unpaired)
        pairs: dict[str, Pair] = {}
        for first_mark, second_mark in self.marks:
            for key, name in list(unpaired.items()):
                before, found, after = snake_case(name).rpartition(first_mark)
                if not found:
                    continue
                rest = re.sub("_+", "_", before + after).strip("_")
                partner = column_key(before + second_mark + after)
                is_series = first_mark == "1" and column_key(f"{before}3{after}") in every_key
                if rest and key != partner and unpaired.keys() >= {key, partner} and not is_series:
                    pairs.setdefault(rest, (unpaired.pop(key), unpaired.pop(partner)))
        return pairs

    def with_twins_named(self, table: Table) -> Table:
        """Give one to each side of two different columns that have one name.

        `Visitor, PTS, Home, PTS` is read as `Visitor, Visitor PTS, Home, Home PTS`.
        """
        names = [name for name, _ in table.columns]
        keys = list(map(column_key, names))
        sides = sorted(self.columns, key=lambda side: keys.index(column_key(side)))
        columns = list(table.columns)
        for name in [name for name, uses in Counter(names).items() if uses == 2]:
            places = [place for place, other in enumerate(names) if other == name]
            one, other = (columns[place][1].cells.spread() for place in places)
            if column_key(name) in map(column_key, (*sides, "date")) or (one == other).all():
                continue
            for place, side in zip(places, sides, strict=True):
                columns[place] = (f"{side} {name}", columns[place][1])
        return replace(table, columns=columns)

    def says_first_won(self, column: str) -> bool:
        """Say whether a column is named like `home_win`, for the first side."""
        marks = "|".join(re.escape(column_key(mark)) for mark, _ in self.marks)
        return bool(re.fullmatch(f"({marks})(team)?(win|wins|won)", column_key(column)))

    def is_marked(self, name: str) -> bool:
        """Say whether a name in snake case starts or ends with one side's mark, as a word."""
        marks = [mark for pair in self.marks for mark in pair if mark not in ("h", "a")]
        return any(name.startswith(f"{mark}_") or name.endswith(f"_{mark}") for mark in marks)
