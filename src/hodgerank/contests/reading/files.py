"""Read each file of results as a table in its format, joining the files that a source splits in two."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from hodgerank.contests.formats import FIELD_OF, SIDES
from hodgerank.contests.reading.columns import ColumnFinder
from hodgerank.contests.reading.interface import Format, SourceFile
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.io.tables import Cells, Table, read_table
from hodgerank.io.tables.header import Layout, MissingColumns
from hodgerank.io.tables.kinds import JSON, PARQUET, WORKBOOK, is_kind
from hodgerank.io.tables.reading import NoRows
from hodgerank.io.tables.size import check_files
from hodgerank.io.text import UNDECODED

log = logging.getLogger(__name__)

Files: TypeAlias = Sequence[Path] | pd.DataFrame
_MONTH_FIRST = re.compile(r"\d\d?[-/](1[3-9]|[23]\d)[-/]")


class FileReader:
    """Reads files of results, or a card. `day` is the date of a card that has none."""

    def __init__(self, options: ReadOptions, card: bool, day: date | None) -> None:
        self.options, self.card, self.day, self.finder = options, card, day, ColumnFinder(options)
        self.formats = self.finder.formats

    def tables(self, files: Files) -> Iterator[Table]:
        """Yield each file's table. A file with only a header, or a workbook of notes, is skipped with a warning."""
        formats = [each for each in self.formats if each is self.formats[0] or each.own_aliases]
        needs = [(each, fields) for each in formats for fields in each.needs(self.card)]
        layouts = dict.fromkeys(tuple(layout) for need in needs for layout in self._layouts(*need))
        if isinstance(files, pd.DataFrame):
            named = [name for name in files.index.names if name and name not in files.columns]
            yield self._read(files.reset_index(named) if named else files, *layouts)
            return
        others = "|".join(each.companions for each in self.formats if each.companions)
        if (
            0
            < len(kept := [file for file in files if not re.fullmatch(others, _stem(file))])
            < len(files)
        ):
            log.info(
                f"Not reading {len(files) - len(kept)} files that their names show to hold no results."
            )
            files = kept
        check_files(files, self.options.MAX_ROWS)
        named = {(file.parent, _stem(file)): file for file in files}
        split = {each.split_files[0]: each for each in self.formats if each.split_files}
        partners = {
            f: named.get((f.parent, split[_stem(f)].split_files[1]))
            for f in files
            if _stem(f) in split
        }
        joined, skipped = set(), 0
        for file in sorted(files, key=lambda file: file in partners.values()):
            try:
                if file not in joined:
                    yield self._read(file, *layouts)
            except NoRows:
                if (skipped := skipped + 1) == len(files):
                    raise
                log.warning(
                    f"{file} has no rows under its header."
                )  # a scraper's file for a day with no contests
            except MissingColumns as error:
                if partner := partners.get(file):
                    joined.add(partner)
                    yield self._join(file, partner, split[_stem(file)])
                elif (
                    is_kind(file, WORKBOOK + PARQUET)
                    and error.found < 3
                    and skipped < len(files) - 1
                ):
                    skipped += 1
                    log.warning(f"Not reading {file}, which has no columns of results.")
                elif file in partners:
                    other = split[_stem(file)].split_files[1]
                    raise MissingColumns(
                        f"{error}. If it goes with a {other}.csv, give their folder"
                    ) from None
                else:
                    raise

    def source(self, table: Table) -> tuple[Table, SourceFile]:
        """Return the table with the user's `values` and its format's translations applied, and how to read it."""
        table = self._dated(table) if self.day else table
        format, fields = self.finder.identify(list(table))
        day_first = format.day_first and not self.options.date_order
        if day_first and not any(map(_MONTH_FIRST.match, table[fields["date"].column].texts)):
            table = replace(
                table, options=table.options.model_copy(update={"date_order": "day-first"})
            )
        named = {FIELD_OF[key] for key in self.finder.given}
        corrected = {
            field: c
            for field, c in format.corrected_fields(table, fields).items()
            if field not in named
        }
        for key, codes in (self.options.values or {}).items():
            sides = [side for pair in SIDES for side in pair] if key == "horse" else []
            for choice in filter(None, map(fields.get, [FIELD_OF[key], *sides])):
                table = table.map(choice.column, partial(_translated, codes))
        table = format.translate(table, fields)
        fields = self.finder.fields(format, list(table)) | corrected
        if not self.card:
            self.finder.refuse_lookalikes(table, format, fields)
        if "race_id" in fields.keys() - self.finder.given and not format.has_unique_ids(
            table, fields
        ):
            problem = "{} gives one race_id to several contests, so ids are made from date, course and off."
            log.warning(format.say(problem, table.path))
            del fields["race_id"]
        return table, SourceFile(table.path, format, fields, {})

    def _dated(self, table: Table) -> Table:
        """Give a card's rows the date that the caller set."""
        if own := self.finder.identify(list(table))[1].get("date"):
            dates = table.dates(own.column, required=False)
            table.refuse(dates != np.datetime64(self.day), own.column, f"is not {self.day}")
            return table
        return replace(
            table, columns=[*table.columns, ("date", Cells.of([str(self.day)] * len(table)))]
        )

    def _read(self, source: Path | pd.DataFrame, *layouts: Layout) -> Table:
        if self.card and isinstance(source, Path) and is_kind(source, JSON) and source.is_file():
            for each in self.formats:
                if (rows := each.unpack_card(source, self.options.encoding)) is not None:
                    return replace(self._read(rows.set_axis(rows.index + 1), *layouts), path=source)
        table = read_table(source, *layouts, options=self.options, unwanted=self.finder.unwanted)
        format, fields = self.finder.identify(list(table))
        names = (
            table.unchecked(fields[side].column)
            for pair in SIDES
            for side in pair
            if side in fields
        )
        if (
            format.other_encoding
            and table.path.is_file()
            and any(UNDECODED in cells.joined for cells in names)
        ):
            options = self.options.model_copy(update={"encoding": format.other_encoding})
            return read_table(source, *layouts, options=options, unwanted=self.finder.unwanted)
        return table

    def _join(self, competitors: Path, contests: Path, format: Format) -> Table:
        """Read a file of competitors, and add to each row its contest's columns from the other file."""
        needed = format.needs(self.card)[0]
        own = [name for name in needed if name != "date"]
        table = self._read(competitors, self._layouts(format, own)[0])
        found = self.finder.fields(format, list(table))
        rest = ["race_id", *(name for name in needed if name not in found)]
        return table.join(
            self._read(contests, self._layouts(format, rest)[0]), found["race_id"].column
        )

    def _layouts(self, format: Format, fields: Sequence[str]) -> list[Layout]:
        return self.finder.layouts(
            format, [field for field in fields if field != "date" or not self.day]
        )


def _translated(codes: dict[str, str], text: str) -> str:
    return codes.get(
        text, codes.get(text.removesuffix(".0"), text)
    )  # a spreadsheet makes 40.0 of 40


def _stem(file: Path) -> str:
    return file.name.lower().partition(".")[0]
