"""Convert each file's table to the native columns and units."""

import logging
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats import FIELDS, PRICES
from hodgerank.contests.reading.files import Reader
from hodgerank.contests.reading.interface import KEYS, Choice, Outcome, Source
from hodgerank.contests.reading.merge import check_sizes
from hodgerank.contests.reading.options import SettingNeeded
from hodgerank.errors import InputError
from hodgerank.io.tables import Table
from hodgerank.io.tables.cells import Cells
from hodgerank.io.tables.header import MissingColumns, snake_case
from hodgerank.io.tables.size import check_rows

log = logging.getLogger(__name__)

YEARS = (1700, 2200)
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+[1-9]\d")
_WHOLE = re.compile(r"\d+[.,]0")


def read_files(files: list[Path] | pd.DataFrame, reader: Reader) -> tuple[list[pd.DataFrame], list[Source]]:
    """Return each file's rows, and how it was read."""
    frames, sources, rows = [], [], 0
    try:
        for table, source in map(reader.source, reader.tables(files)):
            check_rows(rows := rows + len(table), f"{table.path} and the files before it", reader.options.MAX_ROWS)
            sources.append(source)
            if source.format.words != sources[0].format.words:
                raise InputError(f"{source.path} and {sources[0].path} hold results of different sports")
            frames.append(_rows(table, source, reader.card))
    except MissingColumns as error:
        if error.found < 0:
            raise
        raise SettingNeeded(f"{error}. Name the file's own columns under `columns`, as in {{date: Day}}") from None
    return frames, sources


def _rows(table: Table, source: Source, card: bool) -> pd.DataFrame:
    """Return the native columns, `off` and `ran` if given, the further columns as text, and private ones with a `_`."""
    format, fields = source.format, source.fields
    given = [name for name in format.measures if name in fields and not (card and name == "beaten_lengths")]
    prices = [name for name in PRICES if name in fields and not card]
    table = table.with_number_columns(*map(source.column, [*given, *prices, "ran"]))
    day = table.dates(source.column("date"))
    first, last = (np.datetime64(f"{year}-01-01") for year in (YEARS[0], YEARS[1] + 1))
    table.refuse((day < first) | (day >= last), source.column("date"), f"is not in the years {YEARS[0]} to {YEARS[1]}")
    off = _clock(format.start_times(table, source.column("off"), day)) if "off" in fields else None
    contest = _ids(table, source.column("race_id")) if "race_id" in fields else _made_ids(table, source, day, off)
    rows: dict[str, Any] = {"date": day, "race_id": contest, "horse": _ids(table, source.column("horse"))}
    rows["position"], outcome = _positions(table, source, card)
    started = outcome < Outcome.WITHDRAWN
    check_sizes(contest, started, source, lambda row: source.where(table.lines[row], "race_id"))
    problem = "is not a place, or a code such as DNF, DSQ or NR"
    table.refuse(outcome == Outcome.UNREADABLE, source.column("position"), problem)
    if card and not started.all():
        named = map(format.say("{} in contest {}").format, rows["horse"][~started], contest[~started])
        log.warning(format.say("Left out as non-entrants: {}.", ", ".join(named)))

    entrants = table.take(started)  # files put anything in the measures of those who did not start
    for field in format.measures:
        read = format.read_measure(entrants, fields[field]) if field in given and started.any() else {field: np.nan}
        for name, values in read.items():
            rows[name] = np.full(len(table), np.nan)
            rows[name][started] = values
    for field in prices:
        as_odds = dict(zip([field, *FIELDS[field]], ["odds", *FIELDS["odds"]], strict=True))[fields[field].key]
        rows[field] = np.full(len(table), np.nan)
        if started.any():
            rows[field][started] = format.read_measure(entrants, Choice(as_odds, fields[field].column))["odds"]
    if off is not None:
        rows["off"] = off
    if "ran" in fields:
        rows["ran"] = np.full(len(table), np.nan)
        rows["ran"][started] = entrants.numbers(source.column("ran"), required=False)
    if "beaten_lengths" in given:
        problem = format.say("is not a place or a known code, yet the competitor has a margin")
        unknown = (outcome == Outcome.UNKNOWN_CODE) & (rows["beaten_lengths"] > 0)
        table.refuse(unknown, source.column("position"), problem)
        rows["beaten_lengths"] = format.margins_to_winner(table, fields["beaten_lengths"], rows)

    used = [*rows, "ran", "won", *map(source.column, [*KEYS, "position", "beaten_lengths", "odds", *PRICES])]
    rows |= table.other_labels(used) | {"_outcome": outcome, "_line": table.lines.astype(np.int32)}
    return pd.DataFrame(rows, copy=False)


def _ids(table: Table, column: str) -> pd.Categorical:
    """Read names or ids, undoing a spreadsheet's 7.0 for 7 and a word processor's curled apostrophe."""
    cells = table[column]
    joined = "".join(cells.texts)
    if "E+" in joined:
        problem = "is an id that a spreadsheet has rounded: export the column as text"
        table.refuse(cells.where(_ROUNDED.fullmatch), column, problem)
    if all(map(_WHOLE.fullmatch, cells.texts)):
        cells = cells.respelled([text[:-2] for text in cells.texts])
    elif "\u2019" in joined:
        cells = cells.respelled([text.replace("\u2019", "'") for text in cells.texts])
    return table.with_cells(column, cells).text(column)


def _made_ids(table: Table, source: Source, day: np.ndarray, off: pd.Categorical | None) -> pd.Categorical:
    """Make ids such as 20200603-kempton-aw-1300, whether the course is written `Kempton (AW)` or `kempton-aw`."""
    parts = []
    if "course" in source.fields:
        course = table.text(source.column("course"))
        names = [snake_case(name).replace("_", "-") for name in course.categories]
        parts.append(Cells(course.codes, np.array(names)))
    if "race_number" in source.fields or off is None:
        column, label = source.column("race_number"), table.labels(source.column("race_number"))
    else:
        column, label = source.column("off"), off
    table.refuse(label.isna(), column, "gives no value, and one is needed where there is no race_id")
    parts.append(Cells(label.codes, np.array([text.replace(":", "") for text in label.categories])))

    contest = pd.factorize(day)[0]
    for part in parts:
        contest = pd.factorize(contest * len(part.texts) + part.codes)[0]
    first = np.unique(contest, return_index=True)[1]
    days = np.strings.replace(day[first].astype("datetime64[D]").astype(str), "-", "")
    ids = map("-".join, zip(days.tolist(), *(part.texts[part.codes[first]].tolist() for part in parts), strict=True))
    return pd.Categorical(pd.Index(list(ids), dtype=str)).take(contest)


def _positions(table: Table, source: Source, card: bool) -> tuple[pd.Categorical, np.ndarray]:
    """Return each row's plain position and its outcome. A card's positions can only mark a withdrawal."""
    cells = table[source.column("position")] if "position" in source.fields else Cells.blank(len(table))
    read = [*map(source.format.position, cells.texts)]
    if card:
        read = [each if each[1] == Outcome.WITHDRAWN else ("", Outcome.NOT_GIVEN) for each in read]
    plain, outcomes = zip(*read, strict=True)
    outcome = np.array(outcomes, dtype=np.int8)[cells.codes]
    outcome[source.format.withdrawn(table, source, card)] = Outcome.WITHDRAWN
    return pd.Categorical(plain).take(cells.codes), outcome


def _clock(seconds: np.ndarray) -> pd.Categorical:
    """Write times of day on the 24-hour clock, so that they sort as text."""
    codes, distinct = pd.factorize(seconds)
    clock = [f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}".removesuffix(":00") for s in distinct.astype(int)]
    return pd.Categorical(pd.Index(clock, dtype=str)).take(codes, allow_fill=True)
