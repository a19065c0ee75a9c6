"""Find a header's format, and the column that gives each field."""

import re
from collections.abc import Sequence

from hodgerank.contests.formats.fields import (
    FIELD_OF,
    KEYS_OF,
    Choice,
    SettingNeeded,
    hint,
    key_of,
)
from hodgerank.contests.formats.interface import Aliases, Format
from hodgerank.contests.formats.registry import FORMATS
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.sport import SPORT_OF_SETTING
from hodgerank.errors import InputError
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import Layout, column_key


class ColumnFinder:
    """Takes a field from the column that `columns` names, else its native name, else an alias."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.given = options.columns or {}
        self.named_fields = {FIELD_OF[key] for key in self.given}
        self.sport = SPORT_OF_SETTING[options.sport] if options.sport else None
        self.formats = [each(options.bookmaker, self.sport, options.offered_by) for each in FORMATS]
        known = _known_in_any_file(self.formats)
        if self.sport and not self.sport.two_sided:
            known.append(Choice(key_of("competitor"), self.sport.competitor_column))
        self.choices = {}
        self.usual = {}  # the names that messages give as the file writes them
        for format in self.formats:
            own, usual = _as_choices(format.own_aliases), _as_choices(format.usual_names)
            shared = known
            if format.sport.two_sided:
                shared = [choice for choice in known if not _is_racings_margin(choice)]
            self.choices[format] = self._choices([*own, *shared, *usual])
            self.usual[format] = set(usual) - set(self.given.items())
        self._headers: dict[tuple[str, ...], tuple[Format, dict[str, Choice]]] = {}

    def _choices(self, known: list[Choice]) -> dict[str, list[Choice]]:
        """Return the columns that may give each field, the best first."""
        taken = {column_key(name) for key, name in self.given.items() if name and key != "name"}
        choices: dict[str, list[Choice]] = {field: [] for field in KEYS_OF}
        for choice in known:
            if column_key(choice.column) not in taken:
                choices[FIELD_OF[choice.key]].append(choice)
        for key, name in self.given.items():
            if name:
                choices[FIELD_OF[key]].insert(0, Choice(key, name))
            else:
                choices[FIELD_OF[key]].clear()
        return choices

    def layouts(self, format: Format, fields: Sequence[str]) -> list[Layout]:
        """List the sets of columns that give `fields`.

        In place of an id, a contest may have a course and a time or number.
        """
        names = {}
        for field, choices in self.choices[format].items():
            names[field] = tuple(choice.column for choice in choices)
        if "contest_id" not in fields:
            needs = tuple(names[field] for field in fields)
            return [needs] if all(needs) else []

        by_id = [names["contest_id"]]
        by_time = [names["off"] + names["contest_number"]]
        if self.named_fields.isdisjoint({"off", "contest_number", "course"}):
            by_time.append(names["course"])
        layouts: list[Layout] = []
        for identifiers in (by_id, by_time):
            if not identifiers[0]:
                continue
            layout = []
            for field in fields:
                layout += identifiers if field == "contest_id" else [names[field]]
            layouts.append(tuple(need for need in layout if need))
        return layouts or [(names["date"], key_of("contest_id"))]

    def identify(self, names: list[str]) -> tuple[Format, dict[str, Choice]]:
        """Return a header's format, and the column that gives each field."""
        header = tuple(names)
        if header not in self._headers:
            keys = set(map(column_key, names))
            fitting = [each for each in self.formats if each.fits(keys, self.fields(each, names))]
            format = fitting[-1] if fitting else self.formats[0]
            self._headers[header] = format, self.fields(format, names)
        return self._headers[header]

    def fields(self, format: Format, names: list[str]) -> dict[str, Choice]:
        """Return the column that gives each field, if a header is read in that format."""
        as_written = {column_key(name): name for name in reversed(names)}
        fields = {}
        for field, choices in self.choices[format].items():
            for choice in choices:
                column = as_written.get(column_key(choice.column))
                if column:
                    is_alias = choice in self.usual[format]
                    fields[field] = Choice(choice.key, column) if is_alias else choice
                    break

        if all(side in fields and self.given.get(side) for side in ("first", "second")):
            fields.pop("home", None)  # the user's names for the sides come before the file's
        return fields

    def unwanted(self, names: list[str]) -> list[str]:
        """List the columns of a header that its format skips."""
        format, fields = self.identify(names)
        # In a table of matches, a column such as `result` gives no position.
        unread = "position" if format.sport.two_sided else None
        used = [choice.column for field, choice in fields.items() if field != unread]
        return format.unwanted(names, [*used, *self.options.after_race])

    def refuse_other_sport(self, table: Table, format: Format, fields: dict[str, Choice]) -> None:
        """Raise if `sport` has two sides and the table is of races, or the other way round."""
        if self.sport in (None, format.sport):
            return
        problem = f"`sport` is {self.options.sport}, but {table.path} is laid out as"
        if format.sport.two_sided:
            raise InputError(f"{problem} matches: leave `sport` unset")
        names = {"team": fields["competitor"].column}
        if "contest_id" in fields:
            names["match_id"] = fields["contest_id"].column
        raise SettingNeeded(
            f"{problem} races. If it has a row for each side of a match, set {hint(names)}"
        )

    def refuse_lookalikes(self, table: Table, format: Format, fields: dict[str, Choice]) -> None:
        """Raise if a field has no column, but an unused column has a name that suggests it."""
        used = {column_key(choice.column) for choice in fields.values()}
        unused = [name for name in table if column_key(name) not in used]
        for field, pattern in format.lookalikes.items():
            # The other measures serve only to adjust margins.
            matters = field in ("odds", "margin") or "margin" in fields
            is_lacking = field not in fields and self.choices[format][field]
            if not (matters and is_lacking):
                continue
            alike = [name for name in unused if re.fullmatch(pattern, column_key(name))]
            if alike:
                key = key_of(field)
                raise SettingNeeded(
                    f"{table.path}: no column {key}, though {alike[0]} may hold it. "
                    f"Name the file's own column under `columns`, as {' or '.join(KEYS_OF[field])}"
                    f", or set `columns: {{{key}: null}}` if it has none"
                )


def describe_columns(format: Format, source: SourceFile) -> str:
    """Describe the fields of a file that did not come from columns of their own names."""
    shown = {key_of("competitor"): format.sport.competitor_column}
    if format.sport.two_sided:
        shown[key_of("margin")] = "margin"
    parts = []
    if "competitor" in source.fields and "contest_id" not in source.fields:
        parts.append(f"{key_of('contest_id')} from the date, course and time or number")
    for key, column in format.fields_read(source):
        is_native = column == key and (key == key_of(FIELD_OF[key]) or format.sport.two_sided)
        if not is_native:
            parts.append(f"{shown.get(key, key)} from {column}")
    return "; ".join(filter(None, [", ".join(parts), *format.remarks(source)]))


def _known_in_any_file(formats: list[Format]) -> list[Choice]:
    """List the native names of the columns, and then the formats' aliases."""
    aliases = []
    # The first format reads any table, so its aliases are the vaguest, and come last.
    for format in [*formats[1:], formats[0]]:
        aliases += _as_choices(format.aliases)
    keys = list(FIELD_OF)
    aliases.sort(key=lambda alias: keys.index(alias.key))
    native = [Choice(key, key) for key in keys]
    # A `won` column says less than any column of places.
    return sorted([*native, *aliases], key=lambda choice: choice.key == "won")


def _is_racings_margin(choice: Choice) -> bool:
    """Say whether a name is a racing source's for margins. In tennis, `LBW` is a price."""
    return FIELD_OF[choice.key] == "margin" and choice.column not in ("margin", choice.key)


def _as_choices(aliases: Aliases) -> list[Choice]:
    return [Choice(key, name) for key, names in aliases.items() for name in names]
