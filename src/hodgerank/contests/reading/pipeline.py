"""Read each file by its format, then merge and check them all as races or as matches."""

import logging
from collections.abc import Callable, Collection
from datetime import date
from typing import Any

from hodgerank.contests.formats import FIELD_OF
from hodgerank.contests.reading import Results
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
_STEPS: dict[str, tuple[Callable[..., Any], Callable[..., Results]]] = {
    "race": (race_rows, check_races),
    "match": (match_rows, check_matches),
}


def read_all(
    files: Files,
    options: ReadOptions,
    card: bool,
    must_have: Collection[str] = (),
    day: date | None = None,
) -> Results:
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
