"""Read each file as a table, and find its format and the column that gives each field."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd

from hodgerank.contests.formats import FIELD_OF, FIELDS, FORMATS
from hodgerank.contests.reading.interface import KEYS, Choice, Format, Source
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.io.tables import Table, read_table
from hodgerank.io.tables.header import Layout, MissingColumns, column_key
from hodgerank.io.tables.kinds import PARQUET, WORKBOOK, is_kind
from hodgerank.io.tables.reading import NoRows
from hodgerank.io.tables.size import check_files

log = logging.getLogger(__name__)


class Reader:
    """Takes a field from the column that `columns` names, else from its native name, else from a format's alias."""

    def __init__(self, options: ReadOptions, card: bool) -> None:
        self.options, self.card, self.given = options, card, options.columns or {}
        self.formats: list[Format] = [resolve_name(f"hodgerank.contests.formats.{name}")() for name in FORMATS]
        aliases = [Choice(*pair.split("=")) for each in self.formats for pair in each.aliases.split()]
        aliases.sort(key=lambda alias: list(FIELD_OF).index(alias.key))
        taken = {column_key(name) for name in self.given.values() if name}
        known = [each for each in [*map(Choice, FIELD_OF, FIELD_OF), *aliases] if column_key(each.column) not in taken]
        self.choices = {field: [each for each in known if FIELD_OF[each.key] == field] for field in FIELDS}
        for key, name in self.given.items():
            self.choices[FIELD_OF[key]] = [Choice(key, name), *self.choices[FIELD_OF[key]]] if name else []

    def tables(self, files: Sequence[Path] | pd.DataFrame) -> Iterator[Table]:
        """Yield each file's table. A file with only a header, or a workbook of notes, is skipped with a warning."""
        needed = dict.fromkeys(KEYS if self.card else tuple(each.columns) for each in self.formats if not each.reshaped)
        layouts = [layout for fields in needed for layout in self._layouts(fields)]
        layouts += [signature.split() for each in self.formats if each.reshaped for signature in each.signatures]
        if isinstance(files, pd.DataFrame):
            yield self._read(files, *layouts)
            return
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
        format = self._format(list(table))
        table = format.reshape(table)
        fields = self._fields(list(table))
        if "race_id" in fields.keys() - self.given and not format.has_unique_ids(table, fields):
            problem = "{} gives one race_id to several contests, so ids are made from date, course and off."
            log.warning(format.say(problem, table.path))
            del fields["race_id"]
        return table, Source(table.path, format, fields)

    def _read(self, source: Path | pd.DataFrame, *layouts: Layout) -> Table:
        return read_table(source, *layouts, options=self.options, unwanted=self._after_contest)

    def _join(self, competitors: Path, contests: Path, format: Format) -> Table:
        needed = KEYS if self.card else format.columns
        own = [name for name in needed if name not in format.contest_fields]
        table = self._read(competitors, self._layouts(own)[0])
        found = self._fields(list(table))
        other = self._read(contests, self._layouts(["race_id", *(name for name in needed if name not in found)])[0])
        return table.join(other, found["race_id"].column)

    def _layouts(self, fields: Sequence[str]) -> list[Layout]:
        """List the sets of columns that give `fields`. A contest needs an id, or a course and a time or number."""
        names = {field: tuple(choice.column for choice in choices) for field, choices in self.choices.items()}
        course = [] if self.given.keys() & {"off", "race_number", "course"} else [names["course"]]
        return [
            tuple(need for field in fields for need in (key if field == "race_id" else [names[field]]) if need)
            for key in [[names["race_id"]], [names["off"] + names["race_number"], *course]]
            if key[0]
        ] or [(names["date"], "race_id")]

    def _format(self, names: list[str]) -> Format:
        keys = set(map(column_key, names))
        fits = [each for each in self.formats if any(keys >= {*map(column_key, s.split())} for s in each.signatures)]
        return fits[-1] if fits else self.formats[0]

    def _fields(self, names: list[str]) -> dict[str, Choice]:
        keys = set(map(column_key, names))
        found = {field: [c for c in choices if column_key(c.column) in keys] for field, choices in self.choices.items()}
        return {field: choices[0] for field, choices in found.items() if choices}

    def _after_contest(self, names: list[str]) -> list[str]:
        """List the columns that no forecast may use. A file with the native margin has been prepared, and has none."""
        format, keys = self._format(names), {name: column_key(name) for name in names}
        if not format.after_contest or column_key("beaten_lengths") in keys.values():
            return []
        used = {column_key(choice.column) for choice in self._fields(names).values()}
        return [name for name, key in keys.items() if key not in used and re.fullmatch(format.after_contest, key)]


def _stem(file: Path) -> str:
    return file.name.lower().partition(".")[0]
