"""Read each file as a table, and find its format and the column that gives each field."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from hodgerank.contests.formats import FIELD_OF, FIELDS, FORMATS, SIDES
from hodgerank.contests.reading.interface import Choice, Format, Source
from hodgerank.contests.reading.options import ReadOptions, SettingNeeded
from hodgerank.io.tables import Table, read_table
from hodgerank.io.tables.cells import Cells
from hodgerank.io.tables.header import Layout, MissingColumns, column_key
from hodgerank.io.tables.kinds import JSON, PARQUET, WORKBOOK, is_kind
from hodgerank.io.tables.reading import NoRows
from hodgerank.io.tables.size import check_files

log = logging.getLogger(__name__)

_MONTH_FIRST = re.compile(r"\d\d?[-/](1[3-9]|[23]\d)[-/]")


class Reader:
    """Takes a field from the column that `columns` names, else from its native name, else from a format's alias."""

    def __init__(self, options: ReadOptions, card: bool, day: date | None = None) -> None:
        self.day = day  # of a card that has no dates
        self.options, self.card, self.given = options, card, options.columns or {}
        self.formats: list[Format] = [resolve_name(f"hodgerank.contests.formats.{name}")() for name in FORMATS]
        shared = [alias for each in self.formats for alias in _aliases(each.aliases)]
        shared.sort(key=lambda alias: (list(FIELD_OF).index(alias.key), alias.column == "margin"))
        native = [*map(Choice, FIELD_OF, FIELD_OF)]
        # A `won` column says less than any column of places.
        known = sorted([*native, *shared], key=lambda choice: choice.key == "won")
        self.choices = {each: self._choices([*_aliases(each.own_aliases), *known]) for each in self.formats}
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

    def tables(self, files: Sequence[Path] | pd.DataFrame) -> Iterator[Table]:
        """Yield each file's table. A file with only a header, or a workbook of notes, is skipped with a warning."""
        formats = [each for each in self.formats if each is self.formats[0] or each.own_aliases]
        layouts = [
            layout for each in formats for fields in each.needs(self.card) for layout in self._layouts(each, fields)
        ]
        layouts = list(dict.fromkeys(map(tuple, layouts)))
        if isinstance(files, pd.DataFrame):
            yield self._read(files, *layouts)
            return
        others = "|".join(each.companions for each in self.formats if each.companions)
        if 0 < len(kept := [file for file in files if not re.fullmatch(others, _stem(file))]) < len(files):
            log.info(f"Not reading {len(files) - len(kept)} files that their names show to hold no results.")
            files = kept
        check_files(files, self.options.MAX_ROWS)
        named = {(file.parent, _stem(file)): file for file in files}
        split = {each.split_files[0]: each for each in self.formats if each.split_files}
        partners = {f: named.get((f.parent, split[_stem(f)].split_files[1])) for f in files if _stem(f) in split}
        joined, skipped = set(), 0
        for file in sorted(files, key=lambda file: file in partners.values()):
            try:
                if file not in joined:
                    yield self._read(file, *layouts)
            except NoRows:
                if (skipped := skipped + 1) == len(files):
                    raise
                log.warning(f"{file} has no rows under its header.")  # a scraper's file for a day with no contests
            except MissingColumns as error:
                if partner := partners.get(file):
                    joined.add(partner)
                    yield self._join(file, partner, split[_stem(file)])
                elif is_kind(file, WORKBOOK + PARQUET) and error.found < 3 and skipped < len(files) - 1:
                    skipped += 1
                    log.warning(f"Not reading {file}, which has no columns of results.")
                elif file in partners:
                    other = split[_stem(file)].split_files[1]
                    raise MissingColumns(f"{error}. If it goes with a {other}.csv, give their folder") from None
                else:
                    raise

    def source(self, table: Table) -> tuple[Table, Source]:
        """Return the table with a row for each competitor, and how to read it."""
        table = self._dated(table) if self.day else table
        format, fields = self._identify(list(table))
        day_first = format.day_first and not self.options.date_order
        if day_first and not any(map(_MONTH_FIRST.match, table[fields["date"].column].texts)):
            table = replace(table, options=table.options.model_copy(update={"date_order": "day-first"}))
        senses = {f: c for f, c in format.senses(table, fields).items() if f not in map(FIELD_OF.get, self.given)}
        for key, codes in (self.options.values or {}).items():
            sides = [side for pair in SIDES for side in pair] if key == "horse" else []
            for choice in filter(None, map(fields.get, [FIELD_OF[key], *sides])):
                cells = table[choice.column]
                spelled = {f"{code}.0": meaning for code, meaning in codes.items()} | codes
                texts = [spelled.get(text, text) for text in map(str, cells.texts)]
                table = table.with_cells(choice.column, cells.respelled(texts))
        table = format.reshape(table)
        fields = self._fields(format, list(table)) | senses
        self._refuse_lookalikes(table, format, fields)
        if "race_id" in fields.keys() - self.given and not format.has_unique_ids(table, fields):
            problem = "{} gives one race_id to several contests, so ids are made from date, course and off."
            log.warning(format.sport.say(problem, table.path))
            del fields["race_id"]
        return table, Source(table.path, format, fields, {})

    def _dated(self, table: Table) -> Table:
        """Give a card's rows the date that the caller set."""
        if own := self._identify(list(table))[1].get("date"):
            table.refuse(
                table.dates(own.column, required=False) != np.datetime64(self.day), own.column, f"is not {self.day}"
            )
            return table
        return replace(table, columns=[*table.columns, ("date", Cells.of([str(self.day)] * len(table)))])

    def _refuse_lookalikes(self, table: Table, format: Format, fields: dict[str, Choice]) -> None:
        """Refuse to do without a measure that the file seems to have under a name of its own."""
        unused = [name for name in table if column_key(name) not in {column_key(c.column) for c in fields.values()}]
        for field, pattern in () if self.card else format.lookalikes.items():
            matters = field == "odds" or field == "beaten_lengths" or "beaten_lengths" in fields
            if matters and field not in fields and self.choices[format][field]:
                for name in (name for name in unused if re.fullmatch(pattern, column_key(name))):
                    keys = " or ".join([field, *FIELDS[field]])
                    raise SettingNeeded(
                        f"{table.path}: no column {field}, though {name} may hold it. Name the file's own column under "
                        f"`columns`, as {keys}, or set `columns: {{{field}: null}}` if it has none"
                    )

    def _read(self, source: Path | pd.DataFrame, *layouts: Layout) -> Table:
        if self.card and isinstance(source, Path) and is_kind(source, JSON) and source.is_file():
            for each in self.formats:
                if (rows := each.unpack_card(source, self.options.encoding)) is not None:
                    return replace(self._read(rows.set_axis(rows.index + 1), *layouts), path=source)
        table = read_table(source, *layouts, options=self.options, unwanted=self._unwanted)
        format, fields = self._identify(list(table))
        names = (fields[side].column for pair in SIDES for side in pair if side in fields)
        if format.other_encoding and table.path.is_file() and not all(map(table.is_decoded, names)):
            options = self.options.model_copy(update={"encoding": format.other_encoding})
            return read_table(source, *layouts, options=options, unwanted=self._unwanted)
        return table

    def _join(self, competitors: Path, contests: Path, format: Format) -> Table:
        needed = format.needs(self.card)[0]
        own = [name for name in needed if name != "date"]
        table = self._read(competitors, self._layouts(format, own)[0])
        found = self._fields(format, list(table))
        rest = ["race_id", *(name for name in needed if name not in found)]
        return table.join(self._read(contests, self._layouts(format, rest)[0]), found["race_id"].column)

    def _layouts(self, format: Format, fields: Sequence[str]) -> list[Layout]:
        """List the sets of columns that give `fields`. A race needs an id, or a course and a time or number."""
        names = {field: tuple(choice.column for choice in choices) for field, choices in self.choices[format].items()}
        fields = [field for field in fields if field != "date" or not self.day]
        if "race_id" not in fields:
            return [[names[field] for field in fields]] if all(map(names.get, fields)) else []
        course = [] if self.given.keys() & {"off", "race_number", "course"} else [names["course"]]
        return [
            tuple(need for field in fields for need in (key if field == "race_id" else [names[field]]) if need)
            for key in [[names["race_id"]], [names["off"] + names["race_number"], *course]]
            if key[0]
        ] or [(names["date"], "race_id")]

    def _identify(self, names: list[str]) -> tuple[Format, dict[str, Choice]]:
        """Return a header's format, and the column that gives each field."""
        if (header := tuple(names)) not in self._headers:
            keys = set(map(column_key, names))
            fits = [each for each in self.formats if each.fits(keys, self._fields(each, names))]
            format = fits[-1] if fits else self.formats[0]
            self._headers[header] = format, self._fields(format, names)
        return self._headers[header]

    def _fields(self, format: Format, names: list[str]) -> dict[str, Choice]:
        keys = set(map(column_key, names))
        found = {f: [c for c in choices if column_key(c.column) in keys] for f, choices in self.choices[format].items()}
        return {field: choices[0] for field, choices in found.items() if choices}

    def _unwanted(self, names: list[str]) -> list[str]:
        format, fields = self._identify(names)
        return format.unwanted(
            names, [*(each.column for each in fields.values()), *self.options.after_race], self.options
        )


def _aliases(pairs: str) -> list[Choice]:
    return [Choice(*pair.split("=")) for pair in pairs.split()]


def _stem(file: Path) -> str:
    return file.name.lower().partition(".")[0]
