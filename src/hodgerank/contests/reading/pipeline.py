"""Read each file by its format, then merge and check them all as races or as matches."""

import logging
from collections.abc import Callable, Collection
from datetime import date
from typing import Any

from hodgerank.contests.formats import FIELD_OF
import pandas as pd
from collections.abc import Sequence
from pathlib import Path
from hodgerank.progress import progress
from hodgerank.contests.names import general_name
from hodgerank.contests.results import Results
from hodgerank.contests.reading.paths import result_files
from hodgerank.contests.reading.options import POOL
from hodgerank.contests.reading.common_checks import Checked
from hodgerank.contests.reading.common_checks import refuse_unreadable
from hodgerank.contests.reading.files import FileReader, Files
from hodgerank.contests.reading.interface import SourceFile
from hodgerank.contests.reading.matches import check_matches, match_rows
from hodgerank.contests.reading.options import ReadOptions, SettingNeeded
from hodgerank.contests.reading.race_checks import check_races
from hodgerank.contests.reading.race_rows import race_rows
from hodgerank.errors import InputError
from hodgerank.io.tables.header import MissingColumns
from hodgerank.io.tables.size import check_rows

log = logging.getLogger(__name__)

# For each kind of contest, the function that converts one file, and the one that merges and checks all the files.
_STEPS: dict[str, tuple[Callable[..., Any], Callable[..., Checked]]] = {
    "race": (race_rows, check_races),
    "match": (match_rows, check_matches),
}


def read_all(
    files: Files,
    options: ReadOptions,
    card: bool,
    must_have: Collection[str] = (),
    day: date | None = None,
) -> Checked:
    """Read results or a card. A card may lack the columns that `columns` names, but for the keys in `must_have`."""
    reader, parts, sources, rows = FileReader(options, card, day), [], list[SourceFile](), 0
    try:
        for table, source in map(reader.source, reader.tables(files)):
            check_rows(
                rows := rows + len(table), f"{table.path} and the files before it", options.MAX_ROWS
            )
            sources.append(source)
            if source.format.sport != sources[0].format.sport:
                raise InputError(
                    f"{source.path} and {sources[0].path} hold results of different sports"
                )
            convert, check = _STEPS[source.format.sport.contest]
            parts.append(convert(table, source, options, card))
    except MissingColumns as error:
        if error.found < 0:
            raise
        if card and error.missing == ["date"]:
            raise InputError(f"{error}. Give the card's date, or the name of its column") from None
        raise SettingNeeded(
            f"{error}. Name the file's own columns under `columns`, as in {{date: Day}}"
        ) from None
    refuse_unreadable(sources, rows)
    for key, name in (options.columns or {}).items():
        # Some files may have the field under a known name instead, but not all.
        lacking = [
            source.path for source in sources if source.fields.get(FIELD_OF[key]) != (key, name)
        ]
        if lacking and name and (not card or key in must_have):
            if len(lacking) == len(sources):
                raise SettingNeeded(
                    f"{lacking[0]} has no column {name}, which `columns` gives for {key}"
                )
            log.warning(
                f"{len(lacking)} of the files, such as {lacking[0]}, have no column {name} for {key}."
            )
    return check(parts, sources, options)


def read_results(
    paths: "Sequence[Path] | pd.DataFrame", options: ReadOptions | None = None
) -> Results:
    """Read results as one history.

    Args:
        paths: Files, folders and patterns, in any registered formats of one sport; or a table.
        options: The names of the columns, and how to read ambiguous dates and numbers.

    Raises:
        InputError: If a file cannot be read, or contradicts itself or another.
    """
    files = result_files(paths) if isinstance(paths, Sequence) else paths
    with progress("Reading the results"):
        return _general(read_all(files, options or ReadOptions(), card=False))


def read_card(
    card: "Path | pd.DataFrame",
    options: ReadOptions | None = None,
    must_have: Collection[str] = (),
    day: date | None = None,
) -> Results:
    """Read the entrants of contests still to come, into a table like `Results.runs`.

    Args:
        card: A file, a folder or a table. Any results in it are ignored.
        options: As for `read_results`. The card may lack the columns that `options.columns` names.
        must_have: The keys of `options.columns` whose columns it may not lack.
        day: The date of a card that has none.
    """
    files = result_files([card]) if isinstance(card, Path) else card
    with progress("Reading the card"):
        results = read_all(files, options or ReadOptions(), card=True, must_have=must_have, day=day)
    say = results.sources[0].format.say
    for description in filter(
        None, dict.fromkeys(source.describe_columns() for source in results.sources)
    ):
        log.info(say(f"In the card: {description}."))
    for row in results.counts.itertuples():
        if (
            row.status == "doubted" and " with no " not in row.what
        ):  # a card is expected to lack values
            log.warning(
                say(
                    "Doubted in the card: {} (races: {}; first in {}).",
                    row.what,
                    row.races,
                    row.example,
                )
            )
    return _general(results)


def _general(checked: Checked) -> Results:
    rows = checked.runs.rename(columns=lambda name: general_name(name, checked.sport))
    counts = checked.counts.rename(columns={"races": "contests", "runs": "entries"})
    return Results(rows, counts, checked.sport)
