"""From the files that the user named to each one's rows."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from hodgerank.contests.reading.columns import Columns, Source
from hodgerank.contests.reading.options import COLUMNS, FIELD_OF, ReadOptions, SettingNeeded
from hodgerank.contests.reading.rows import read_rows
from hodgerank.errors import InputError
from hodgerank.io.tables import Table, read_table
from hodgerank.io.tables.header import MissingColumns
from hodgerank.io.tables.kinds import PARQUET, WORKBOOK, is_kind
from hodgerank.io.tables.reading import NoRows
from hodgerank.io.tables.size import check_files, check_rows

log = logging.getLogger(__name__)

ADVICE = "Name the file's own columns under `columns` in the config (or with --column), such as {horse: Name}"
CARD_ADVICE = "Name the card's own columns with --column, such as --column race_id=Race, or --column off=Time"


def read_files(
    files: Sequence[Path] | pd.DataFrame, options: ReadOptions, *, card: bool = False
) -> tuple[list[pd.DataFrame], list[Source]]:
    columns = Columns(options)
    frames, sources, rows = [], [], 0
    try:
        for table in _tables(files, columns, COLUMNS[:3] if card else COLUMNS, options):
            check_rows(rows := rows + len(table), f"{table.path} and the files before it", options.MAX_ROWS)
            sources.append(columns.source(table))
            frames.append(read_rows(table, sources[-1], card=card))
    except MissingColumns as error:
        advice = CARD_ADVICE if card else ADVICE
        raise InputError(f"{error}. {advice}" if error.found >= 0 else str(error)) from None
    return frames, sources


def _tables(
    files: Sequence[Path] | pd.DataFrame, columns: Columns, fields: list[str], options: ReadOptions
) -> Iterator[Table]:
    def read(source: Path | pd.DataFrame, *layouts: Sequence) -> Table:
        return read_table(source, *layouts, options=options, unwanted=columns.after_the_race)

    layouts = columns.layouts(fields)
    if isinstance(files, pd.DataFrame):
        yield read(files, *layouts)
        return
    check_files(files, options.MAX_ROWS)
    races_of = _races_beside_runs(files)
    joined, passed_over = set(), 0
    for file in sorted(files, key=lambda file: file in races_of.values()):
        if file in joined:
            continue
        try:
            yield read(file, *layouts)
        except NoRows:
            if (passed_over := passed_over + 1) == len(files):
                raise
            log.warning(f"{file} has no rows under its header.")  # as a scraper leaves for a day with no racing
        except MissingColumns as error:
            if file in races_of:
                on_runs = [field for field in fields if field not in ("date", "distance_m")]
                runs = read(file, columns.layouts(on_runs)[0])
                key = columns.source(runs).column("race_id")
                on_races = [field for field in fields if field not in columns.source(runs).fields]
                joined.add(races_of[file])
                yield runs.join(read(races_of[file], columns.layouts(["race_id", *on_races])[0]), key)
            elif is_kind(file, WORKBOOK + PARQUET) and error.found < 3 and passed_over < len(files) - 1:
                passed_over += 1  # such as notes that lie beside the results
                log.warning(f"Not reading {file}, which has no columns of results.")
            elif _stem(file) == "runs":
                raise SettingNeeded(f"{error}. If it goes with a races.csv, give their folder. {ADVICE}") from None
            else:
                raise


def _stem(file: Path) -> str:
    return file.name.lower().partition(".")[0]


def _races_beside_runs(files: Sequence[Path]) -> dict[Path, Path]:
    """For each file named `runs`, the one named `races` in its folder, as in Kaggle's hkracing."""
    named = {(file.parent, _stem(file)): file for file in files}
    return {
        file: named[folder, "races"]
        for (folder, stem), file in named.items()
        if stem == "runs" and (folder, "races") in named
    }


def check_mapping(columns: Mapping[str, str | None], sources: list[Source]) -> None:
    """A file may do without a mapped column if it has the field by a known name, but not every file."""
    for role, name in columns.items():
        lacking = [source for source in sources if name and source.fields.get(FIELD_OF[role]) != (role, name)]
        if len(lacking) == len(sources):
            raise SettingNeeded(f"{lacking[0].path} has no column {name}, which `columns` gives for {role}")
        if lacking:
            log.warning(f"{len(lacking)} of the files, such as {lacking[0].path}, have no column {name} for {role}.")
