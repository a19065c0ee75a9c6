"""Read each file of results as a table in its format, joining those that a source splits in two."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from hodgerank.contests.formats.fields import FIELD_OF, SIDE_FIELDS, Choice, SettingNeeded, key_of
from hodgerank.contests.formats.interface import Format
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.reading.columns import ColumnFinder
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells, Table, read_table
from hodgerank.io.tables.header import Layout, MissingColumns
from hodgerank.io.tables.kinds import JSON, PARQUET, WORKBOOK, is_kind
from hodgerank.io.tables.reading import NoRows
from hodgerank.io.tables.size import check_files
from hodgerank.io.text import UNDECODED

log = logging.getLogger(__name__)

Files: TypeAlias = Sequence[Path] | pd.DataFrame
_MONTH_FIRST = re.compile(r"\d\d?[-/](1[3-9]|[23]\d)[-/]")
FEWEST_COLUMNS = 3  # a workbook with fewer of the required columns is taken to hold notes


class OpenFile(NamedTuple):
    """A table that is ready for its format to read."""

    format: Format
    table: Table
    source: SourceFile


class FileReader:
    """Reads files of results, or a card. `day` is the date of a card that has none."""

    def __init__(self, options: ReadOptions, is_card: bool, day: date | None = None) -> None:
        self.options = options
        self.is_card = is_card
        self.day = day
        self.finder = ColumnFinder(options)
        self.formats = self.finder.formats

    def open(self, files: Files) -> Iterator[OpenFile]:
        """Yield each file. One with only a header, or a workbook of notes, gets a warning."""
        try:
            for table in self._tables(files):
                yield self._prepared(table)
        except MissingColumns as error:
            if error.found < 0:
                raise
            if self.is_card and error.missing == ["date"]:
                advice = "Give the card's date, or the name of its column"
                raise InputError(f"{error}. {advice}") from None
            advice = (
                "Name the file's own columns under `columns`, as in {date: Day}. Besides date, "
                "races need race_id, horse and position; a row for each match needs home and "
                "away, first and second, or winner and loser; and a row for each side needs team "
                "and match_id"
            )
            raise SettingNeeded(f"{error}. {advice}") from None

    def _tables(self, files: Files) -> Iterator[Table]:
        layouts = self._all_layouts()
        if isinstance(files, pd.DataFrame):
            yield self._read(_with_index_as_columns(files), *layouts)
            return
        files = self._without_companions(files)
        check_files(files, self.options.MAX_ROWS)
        split = self._split_files(files)
        partners = {partner for _, partner in split.values()}
        joined = set()
        skipped = 0
        leaders = {file for file, (_, partner) in split.items() if partner}
        for file in sorted(files, key=lambda file: (file in partners, file not in leaders)):
            if file in joined:
                continue
            is_last_hope = skipped == len(files) - 1
            try:
                yield self._read(file, *layouts)
            except NoRows:  # as in a scraper's file for a day with no contests
                if is_last_hope:
                    raise
                skipped += 1
                log.warning(f"{file} has no rows under its header.")
            except MissingColumns as error:
                format, partner = split.get(file, (None, None))
                holds_notes = is_kind(file, WORKBOOK + PARQUET) and error.found < FEWEST_COLUMNS
                if format and partner:
                    table, used = self._join(file, partner, format, files)
                    joined |= used
                    yield table
                elif holds_notes and not is_last_hope:
                    skipped += 1
                    log.warning(f"Not reading {file}, which has no columns of results.")
                elif format and error.missing == ["date"]:
                    advice = f"If it goes with a {format.split_files[1]}.csv, give their folder"
                    raise MissingColumns(f"{error}. {advice}") from None
                else:
                    raise

    def _without_companions(self, files: Sequence[Path]) -> Sequence[Path]:
        pattern = "|".join(format.companions for format in self.formats if format.companions)
        kept = [file for file in files if not re.fullmatch(pattern, _stem(file))]
        others = len(files) - len(kept)
        if not kept or not others:
            return files
        log.info(f"Not reading {others} files that their names show to hold no results.")
        return kept

    def _split_files(self, files: Sequence[Path]) -> dict[Path, tuple[Format, Path | None]]:
        """Map each file that may hold only entries to its format, and any file of its contests."""
        by_name = {(file.parent, _stem(file)): file for file in files}
        formats = {format.split_files[0]: format for format in self.formats if format.split_files}
        split = {}
        for file in files:
            format = formats.get(_stem(file))
            if format:
                split[file] = format, by_name.get((file.parent, format.split_files[1]))
        return split

    def _all_layouts(self) -> list[Layout]:
        """List each set of columns that some format can read."""
        layouts = []
        for format in self.formats:
            if format is self.formats[0] or format.own_aliases or format.usual_names:
                for fields in format.needs(self.is_card):
                    layouts += self._layouts(format, fields)
        return list(dict.fromkeys(layouts))

    def _layouts(self, format: Format, fields: Sequence[str]) -> list[Layout]:
        if self.day:
            fields = [field for field in fields if field != "date"]
        return self.finder.layouts(format, fields)

    def _read(self, file: Path | pd.DataFrame, *layouts: Layout) -> Table:
        if self.is_card and isinstance(file, Path) and is_kind(file, JSON) and file.is_file():
            for format in self.formats:
                rows = format.unpack_card(file, self.options.encoding)
                if rows is not None:
                    table = self._read(rows.set_axis(rows.index + 1), *layouts)
                    return replace(table, path=file)

        read = partial(read_table, file, *layouts, unwanted=self.finder.unwanted)
        table = read(options=self.options)
        format, fields = self.finder.identify(list(table))
        if format.other_encoding and table.path.is_file() and _has_undecoded_names(table, fields):
            return read(options=self.options.model_copy(update={"encoding": format.other_encoding}))
        return table

    def _join(
        self, entries_file: Path, contests_file: Path, format: Format, files: Sequence[Path]
    ) -> tuple[Table, set[Path]]:
        """Read a file of entries, and add to each row its contest's columns from the other file.

        Returns:
            The table, and those of the `files` that need no further reading.
        """
        needed = format.needs(self.is_card)[0]
        of_entries = [field for field in needed if field != "date"]
        entries = self._read(entries_file, self._layouts(format, of_entries)[0])
        found = self.finder.fields(format, list(entries))
        lacking = [field for field in needed if field not in found]
        contests = self._read(contests_file, self._layouts(format, ["contest_id", *lacking])[0])
        used = {contests_file}
        if not (format.fills_folder and self.finder.identify(list(entries))[0] is format):
            return entries.join(contests, found["contest_id"].column), used

        beside = {_stem(file): file for file in files if file.parent == entries_file.parent}

        def read(stem: str, key: str) -> Table | None:
            if stem not in beside:
                return None
            used.add(beside[stem])
            return read_table(beside[stem], [key], options=self.options)

        table = format.joined(entries, contests, read)
        unread = [file.name for file in beside.values() if file not in {entries_file, *used}]
        if unread:
            log.info(f"Not reading the source's other tables: {', '.join(unread)}.")
        return table, set(beside.values())

    def _prepared(self, table: Table) -> OpenFile:
        """Apply the user's `values` and the format's translations, and find the fields."""
        if self.day:
            table = self._dated(table)
        format, fields = self.finder.identify(list(table))
        table = format.with_distinct_names(table, fields)
        fields = self.finder.fields(format, list(table))
        if format.day_first and not self.options.date_order:
            table = _day_first_unless_shown(table, fields["date"].column)
        self.finder.refuse_other_sport(table, format, fields)
        final = format.final_fields(table, fields, self.finder.named_fields)
        # Cells that made no sense may do so once `values` has replaced them.
        with_values = {FIELD_OF[key] for key in self.options.values or ()}
        dropped = fields.keys() - final.keys() - with_values
        changed = {field: choice for field, choice in final.items() if choice != fields.get(field)}
        table = self._with_values(table, fields | changed)
        table = format.translate(table, fields)

        found = self.finder.fields(format, list(table)) | changed
        fields = {field: choice for field, choice in found.items() if field not in dropped}
        if not self.is_card:
            self.finder.refuse_lookalikes(table, format, fields)
        has_guessed_ids = "contest_id" in fields.keys() - self.finder.named_fields
        if has_guessed_ids and not format.has_unique_ids(table, fields):
            problem = (
                "{path} gives one {key} to several {contests}, "
                "so ids are made from date, course and off."
            )
            log.warning(format.sport.say(problem, path=table.path, key=key_of("contest_id")))
            del fields["contest_id"]
        return OpenFile(format, table, SourceFile(table.path, self.is_card, fields, {}))

    def _with_values(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Replace the file's own codes by what the setting `values` says that they stand for."""
        for key, meanings in (self.options.values or {}).items():
            concerned = [FIELD_OF[key]]
            if FIELD_OF[key] == "competitor":
                concerned += [*SIDE_FIELDS, "team", "opponent"]
            for field in concerned:
                if field in fields:
                    table = table.map(fields[field].column, partial(_meaning, meanings))
        return table

    def _dated(self, table: Table) -> Table:
        """Give a card's rows the date that the caller set."""
        _, fields = self.finder.identify(list(table))
        if "date" in fields:
            column = fields["date"].column
            dates = table.dates(column, required=False)
            table.refuse(dates != np.datetime64(self.day), column, f"is not {self.day}")
            return table
        cells = Cells.of([str(self.day)] * len(table))
        return replace(table, columns=[*table.columns, ("date", cells)])


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Make a column of each level of the index that has a name which no column has."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(named) if named else frame


def _has_undecoded_names(table: Table, fields: dict[str, Choice]) -> bool:
    columns = [fields[side].column for side in SIDE_FIELDS if side in fields]
    return any(UNDECODED in table.unchecked(column).joined for column in columns)


def _day_first_unless_shown(table: Table, column: str) -> Table:
    if any(map(_MONTH_FIRST.match, table[column].texts)):
        return table
    return replace(table, options=table.options.model_copy(update={"date_order": "day-first"}))


def _meaning(meanings: dict[str, str], text: str) -> str:
    if text in meanings:
        return meanings[text]
    return meanings.get(text.removesuffix(".0"), text)  # a spreadsheet makes 40.0 of 40


def _stem(file: Path) -> str:
    return file.name.lower().partition(".")[0]
