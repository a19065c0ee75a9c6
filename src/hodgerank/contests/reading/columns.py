"""Find a header's format, and the column that gives each field."""

import re
from collections.abc import Sequence
from pkgutil import resolve_name

from hodgerank.contests.formats import FIELD_OF, FIELDS, FORMATS
from hodgerank.contests.reading.interface import Choice, Format
from hodgerank.contests.reading.options import ReadOptions, SettingNeeded
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import Layout, column_key


class ColumnFinder:
    """Takes a field from the column that `columns` names, else from its native name, else from a format's alias."""

    def __init__(self, options: ReadOptions) -> None:
        self.options, self.given = options, options.columns or {}
        self.formats: list[Format] = [
            resolve_name(f"hodgerank.contests.formats.{name}")() for name in FORMATS
        ]
        # The first format reads any table, so its aliases are the vaguest, and come last.
        shared = [
            alias
            for each in [*self.formats[1:], self.formats[0]]
            for alias in _aliases(each.aliases)
        ]
        shared.sort(key=lambda alias: list(FIELD_OF).index(alias.key))
        native = [*map(Choice, FIELD_OF, FIELD_OF)]
        # A `won` column says less than any column of places.
        known = sorted([*native, *shared], key=lambda choice: choice.key == "won")
        self.choices = {
            each: self._choices([*_aliases(each.own_aliases), *known]) for each in self.formats
        }
        self._headers: dict[tuple[str, ...], tuple[Format, dict[str, Choice]]] = {}

    def _choices(self, known: list[Choice]) -> dict[str, list[Choice]]:
        """Return the columns that may give each field, the best first."""
        taken = {column_key(name) for key, name in self.given.items() if name and key != "name"}
        choices: dict[str, list[Choice]] = {field: [] for field in FIELDS}
        for each in known:
            if column_key(each.column) not in taken:
                choices[FIELD_OF[each.key]].append(each)
        for key, name in self.given.items():
            choices[FIELD_OF[key]] = [Choice(key, name), *choices[FIELD_OF[key]]] if name else []
        return choices

    def layouts(self, format: Format, fields: Sequence[str]) -> list[Layout]:
        """List the sets of columns that give `fields`. A race needs an id, or a course and a time or number."""
        names = {
            field: tuple(choice.column for choice in choices)
            for field, choices in self.choices[format].items()
        }
        if "race_id" not in fields:
            return [[names[field] for field in fields]] if all(map(names.get, fields)) else []
        course = [] if self.given.keys() & {"off", "race_number", "course"} else [names["course"]]
        return [
            tuple(
                need
                for field in fields
                for need in (key if field == "race_id" else [names[field]])
                if need
            )
            for key in [[names["race_id"]], [names["off"] + names["race_number"], *course]]
            if key[0]
        ] or [(names["date"], "race_id")]

    def identify(self, names: list[str]) -> tuple[Format, dict[str, Choice]]:
        """Return a header's format, and the column that gives each field."""
        if (header := tuple(names)) not in self._headers:
            keys = set(map(column_key, names))
            fits = [each for each in self.formats if each.fits(keys, self.fields(each, names))]
            format = fits[-1] if fits else self.formats[0]
            self._headers[header] = format, self.fields(format, names)
        return self._headers[header]

    def fields(self, format: Format, names: list[str]) -> dict[str, Choice]:
        """Return the column that gives each field, if a header is read in that format."""
        keys = set(map(column_key, names))
        found = {
            f: [c for c in choices if column_key(c.column) in keys]
            for f, choices in self.choices[format].items()
        }
        return {field: choices[0] for field, choices in found.items() if choices}

    def unwanted(self, names: list[str]) -> list[str]:
        """List the columns of a header that its format skips."""
        format, fields = self.identify(names)
        used = [*(each.column for each in fields.values()), *self.options.after_race]
        return format.unwanted(names, used, self.options)

    def refuse_lookalikes(self, table: Table, format: Format, fields: dict[str, Choice]) -> None:
        """Raise if a measure has no column, but an unused column has a name that suggests it."""
        used = {column_key(choice.column) for choice in fields.values()}
        for field, pattern in format.lookalikes.items():
            matters = field == "odds" or field == "beaten_lengths" or "beaten_lengths" in fields
            if matters and field not in fields and self.choices[format][field]:
                for name in (
                    n
                    for n in table
                    if column_key(n) not in used and re.fullmatch(pattern, column_key(n))
                ):
                    keys = " or ".join([field, *FIELDS[field]])
                    raise SettingNeeded(
                        f"{table.path}: no column {field}, though {name} may hold it. Name the file's own column under "
                        f"`columns`, as {keys}, or set `columns: {{{field}: null}}` if it has none"
                    )


def _aliases(pairs: str) -> list[Choice]:
    return [Choice(*pair.split("=")) for pair in pairs.split()]
