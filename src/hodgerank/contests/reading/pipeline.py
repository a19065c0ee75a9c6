"""Read results or a card. Every format goes through the one sequence of steps in `_read`."""

import logging
from collections.abc import Collection, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from hodgerank.contests.formats.audit import DOUBTED, Audit
from hodgerank.contests.formats.entries import Entries
from hodgerank.contests.formats.fields import FIELD_OF, Choice, SettingNeeded
from hodgerank.contests.formats.interface import Format
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.reading.columns import describe_columns
from hodgerank.contests.reading.common_checks import check_dates, check_names, leave_out, unify_case
from hodgerank.contests.reading.files import FileReader, Files
from hodgerank.contests.reading.inference import drop_late_columns, settle_draws
from hodgerank.contests.reading.merging import merge
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.paths import result_files
from hodgerank.contests.reading.stacking import stack
from hodgerank.contests.reading.unreadable import count_unreadable, refuse_unreadable
from hodgerank.contests.results import Results
from hodgerank.errors import InputError
from hodgerank.io.tables.cells import without_unused
from hodgerank.io.tables.size import check_rows
from hodgerank.progress import progress

log = logging.getLogger(__name__)


class Reading(NamedTuple):
    """Results, and how they were read."""

    results: Results
    descriptions: dict[str, Path]  # of each way in which columns gave fields, and its first file
    further_columns: list[str]  # those beyond the ones that the format always has


def read_results(paths: Files, options: ReadOptions | None = None) -> Results:
    """Read results as one history, and log which columns were used.

    Args:
        paths: Files, folders and patterns, in any registered formats of one sport; or a table,
            whose index is read as columns if it has names.
        options: The names of the columns, and how to read ambiguous dates and numbers.

    Raises:
        InputError: If a file cannot be read, or contradicts itself or another.
    """
    return read_and_describe(paths, options or ReadOptions()).results


def read_and_describe(paths: Files, options: ReadOptions) -> Reading:
    """Read results as `read_results` does, and return the further columns' names too."""
    files = paths if isinstance(paths, pd.DataFrame) else result_files(paths)
    with progress("Reading the results"):
        reading = _read(files, FileReader(options, is_card=False), must_have=options.columns or ())
    for description, path in reading.descriptions.items():
        log.info(f"{path}: {description}")
    return reading


def read_card(
    card: Path | pd.DataFrame,
    options: ReadOptions | None = None,
    must_have: Collection[str] = (),
    day: date | None = None,
) -> Results:
    """Read the entrants of contests that are still to come, and log what is in doubt.

    Args:
        card: A file, a folder or a table. Any results in it are ignored.
        options: As for `read_results`. The card may lack the columns that `options.columns` names.
        must_have: The keys of `options.columns` whose columns it may not lack.
        day: The date of a card that has none.
    """
    files = result_files([card]) if isinstance(card, Path) else card
    reader = FileReader(options or ReadOptions(), is_card=True, day=day)
    with progress("Reading the card"):
        reading = _read(files, reader, must_have)
    for description in reading.descriptions:
        log.info(f"In the card: {description}.")
    results = reading.results
    for count in results.counts[results.counts["status"] == DOUBTED].itertuples():
        warning = results.sport.say(
            "In the card: {what} ({contests}: {number}; first in {example}).",
            what=count.what,
            number=count.contests,
            example=count.example,
        )
        log.warning(warning)
    return results


def _read(files: Files, reader: FileReader, must_have: Collection[str]) -> Reading:
    format, entries, descriptions = _read_entries(files, reader)
    _check_named_columns(entries.sources, reader.options, must_have)
    format.identify(entries)
    merge(entries, format)

    audit = Audit(entries, reader.options.trust)
    audit.count_all(format.rows_read)
    count_unreadable(audit)
    for status in format.left_out:
        leave_out(audit, status)
    format.screen(audit)
    if not len(entries):
        path = entries.sources[0].path
        raise InputError(entries.sport.say("{path}: every {contest} is void", path=path))
    audit.count_all(format.rows_kept)

    format.check(audit)
    check_names(audit)
    check_dates(audit)
    unify_case(audit, exempt=[*format.columns, "name"])
    sport = settle_draws(audit, format.conclude(audit), reader.options.draws)
    drop_late_columns(audit)

    further = [name for name in entries.columns if name not in format.columns]
    rows = _as_table(entries, [*format.columns, *further])
    fields = frozenset.intersection(*(frozenset(source.fields) for source in entries.sources))
    return Reading(Results(rows, audit.counts(), sport, fields), descriptions, further)


def _read_entries(files: Files, reader: FileReader) -> tuple[Format, Entries, dict[str, Path]]:
    """Return the first file's format, all the files' entries, and `Reading.descriptions`."""
    formats, sources, parts = [], [], []
    descriptions: dict[str, Path] = {}
    rows = 0
    for format, table, source in reader.open(files):
        rows += len(table)
        check_rows(rows, f"{table.path} and the files before it", reader.options.MAX_ROWS)
        formats.append(format)
        sources.append(source)
        if format.sport != formats[0].sport:
            first = sources[0].path
            raise InputError(f"{source.path} and {first} hold results of different sports")
        parts.append(format.read_entries(table, source))
        description = describe_columns(format, source)
        if description:
            first_file = descriptions.pop(description, source.path)
            descriptions[description] = first_file  # listed where it was last used
    refuse_unreadable(sources, rows)
    entries = stack(parts, sources, formats[0].sport, reader.options.known_until())
    return formats[0], entries, descriptions


def _check_named_columns(
    sources: Sequence[SourceFile], options: ReadOptions, keys: Collection[str]
) -> None:
    """Check that the files have the columns that `options.columns` gives for some keys.

    Some files may have the field under a known name instead, but not all.
    """
    for key, name in (options.columns or {}).items():
        if not name or key not in keys:
            continue
        choice = Choice(key, name)
        lacking = [source.path for source in sources if source.fields.get(FIELD_OF[key]) != choice]
        if len(lacking) == len(sources):
            raise SettingNeeded(
                f"{lacking[0]} has no column {name}, which `columns` gives for {key}"
            )
        if lacking:
            log.warning(
                f"There is no column {name} for {key} in {len(lacking)} of the files, "
                f"such as {lacking[0]}."
            )


def _as_table(entries: Entries, names: list[str]) -> pd.DataFrame:
    columns = {}
    for name in names:
        column = entries[name]
        columns[name] = without_unused(column) if isinstance(column, pd.Categorical) else column
    return pd.DataFrame(columns, copy=False)
