"""Read each file by its format, then merge and check them all as races or as matches."""

import logging
from collections import Counter
from collections.abc import Callable, Collection
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from hodgerank.contests.formats import FIELD_OF
from hodgerank.contests.reading import Results
from hodgerank.contests.reading.files import Reader
from hodgerank.contests.reading.interface import Source, Unreadable, listed
from hodgerank.contests.reading.matches import match_columns, review_matches
from hodgerank.contests.reading.options import ReadOptions, SettingNeeded
from hodgerank.contests.reading.review import review_races
from hodgerank.contests.reading.rows import race_rows
from hodgerank.errors import InputError
from hodgerank.io.tables.header import MissingColumns
from hodgerank.io.tables.size import check_rows

log = logging.getLogger(__name__)

# For each kind of contest, the function that converts one file, and the one that merges and checks all the files.
_STEPS: dict[str, tuple[Callable[..., Any], Callable[..., Results]]] = {
    "race": (race_rows, review_races),
    "match": (match_columns, review_matches),
}


def read_all(
    files: list[Path] | pd.DataFrame, options: ReadOptions, card: bool, must_have: Collection[str], day: date | None
) -> Results:
    """Read results or a card. A card may lack the columns that `columns` names, but for the keys in `must_have`."""
    reader, parts, sources, rows = Reader(options, card, day), [], list[Source](), 0
    try:
        for table, source in map(reader.source, reader.tables(files)):
            check_rows(rows := rows + len(table), f"{table.path} and the files before it", options.MAX_ROWS)
            sources.append(source)
            if source.format.sport != sources[0].format.sport:
                raise InputError(f"{source.path} and {sources[0].path} hold results of different sports")
            convert, review = _STEPS[source.format.sport.contest]
            parts.append(convert(table, source, options, card))
    except MissingColumns as error:
        if error.found < 0:
            raise
        if card and ": no column date among" in str(error):
            raise InputError(f"{error}. Give the card's date, or the name of its column") from None
        raise SettingNeeded(f"{error}. Name the file's own columns under `columns`, as in {{date: Day}}") from None
    for field in dict.fromkeys(field for source in sources for field in source.unreadable):
        _refuse_if_common([source.unreadable[field] for source in sources if field in source.unreadable], field, rows)
    for key, name in (options.columns or {}).items():
        # Some files may have the field under a known name instead, but not all.
        lacking = [source.path for source in sources if source.fields.get(FIELD_OF[key]) != (key, name)]
        if lacking and name and (not card or key in must_have):
            if len(lacking) == len(sources):
                raise SettingNeeded(f"{lacking[0]} has no column {name}, which `columns` gives for {key}")
            log.warning(f"{len(lacking)} of the files, such as {lacking[0]}, have no column {name} for {key}.")
    return review(parts, sources, options)


def _refuse_if_common(files: list[Unreadable], field: str, rows: int) -> None:
    """Refuse a field's unreadable cells if they are over a hundredth of all rows, or a tenth of one file's."""
    texts = sum((file.texts for file in files), Counter[str]())
    worst = max(files, key=lambda file: file.texts.total() / file.rows)
    if texts.total() > rows / 100 or worst.texts.total() > max(2, worst.rows / 10):
        advice = f"If they are codes, say what they stand for under `values: {{{field}: ...}}`"
        raise InputError(f"{worst.error}. Unreadable, with their counts: {listed(texts)}. {advice}")
