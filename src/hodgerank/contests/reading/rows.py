"""Convert each file's table to the native columns and units."""

import logging
import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats import FIELDS, PRICES
from hodgerank.contests.reading.interface import KEYS, Choice, Outcome, Source
from hodgerank.contests.reading.merge import check_sizes
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.errors import InputError
from hodgerank.io.tables import Table
from hodgerank.io.tables.cells import Cells
from hodgerank.io.tables.header import column_key, snake_case
from hodgerank.io.tables.spellings import MISSING

log = logging.getLogger(__name__)

NO_NAME = "(no name)"
# Where the results say only who won, the others share second place.
_WON = dict.fromkeys(["1", "1.0", "true", "yes", "y", "w", "win", "won", "winner"], "1") | {"removed": "NR"}
_WON |= dict.fromkeys(["0", "0.0", "false", "no", "n", "l", "lose", "lost", "loser"], "2")
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+[1-9]\d")
_WHOLE = re.compile(r"\d+[.,]0")


def _measure(table: Table, source: Source, field: str) -> dict[str, np.ndarray]:
    """Read a measure, taking its unreadable cells as missing. Each of `PRICES` is read as odds are."""
    kind, (key, column) = "odds" if field in PRICES else field, source.fields[field]
    choice = Choice([kind, *FIELDS[kind]][[field, *FIELDS[field]].index(key)], column)
    read = partial(source.format.read_measure, choice=choice)
    values = source.leniently(table, field, read, partial(source.format.is_readable, kind))
    return values if kind == field else {field: values[kind]}


def _codes_out_of_margins(table: Table, source: Source) -> Table:
    """Move a non-finisher's code from the margin to the position."""
    place, margin = source.column("position"), source.column("beaten_lengths")
    if table[margin].are_plain_decimals or not (coded := table[margin].where(source.format.is_non_finish)).any():
        return table
    unplaced = table[place].where(lambda text: source.format.position(text)[1] >= Outcome.WITHDRAWN)
    table = table.with_cells(
        place, Cells.of(np.where(coded & ~unplaced, table[margin].spread(), table[place].spread()))
    )
    return table.with_cells(margin, Cells.of(np.where(coded, "", table[margin].spread())))


def _vacancies(table: Table, source: Source) -> np.ndarray:
    """Find the rows of an empty stall or trap, which have no name, no result and no odds."""
    vacant = table[source.column("horse")].is_blank()
    for field in source.fields.keys() & {"position", "beaten_lengths", "odds"} if vacant.any() else ():
        vacant &= table[source.column(field)].where(lambda text: text.lower() in MISSING)
    return vacant


def race_rows(table: Table, source: Source, options: ReadOptions, card: bool) -> dict[str, Any]:
    """Return the native columns, `off` and `ran` if given, the further columns as text, and private ones with a `_`."""
    format, fields = source.format, source.fields
    given = [name for name in format.measures if name in fields and not (card and name == "beaten_lengths")]
    prices = [name for name in PRICES if name in fields and not card]
    table = table.with_number_columns(*map(source.column, [*given, *prices, "ran"]))
    table = _codes_out_of_margins(table, source) if "beaten_lengths" in given else table
    if (vacant := _vacancies(table, source)).any():
        names = np.where(vacant, NO_NAME, table[source.column("horse")].spread())
        table = table.with_cells(source.column("horse"), Cells.of(names))
    day = source.dates(table)
    if "date" in source.unreadable:  # a race would lose a runner
        raise InputError(source.unreadable["date"].error)
    table.refuse(np.isnat(day), source.column("date"), "gives no value, and one is needed")
    off = _clock(format.start_times(table, source.column("off"), day)) if "off" in fields else None
    if "race_id" in fields:
        contest = read_ids(table, source.column("race_id")).categorical()
    else:
        contest = _made_ids(table, source, day, off)
    rows: dict[str, Any] = {"date": day, "race_id": contest, "horse": read_ids(table, source.column("horse"))}
    rows["position"], outcome = _positions(table, source, card)
    outcome[vacant] = Outcome.VACANT
    started = outcome < Outcome.WITHDRAWN
    check_sizes(contest, started, source, lambda row: source.where(table.lines[row], "race_id"))
    if card and not started.all():
        named = map(format.sport.say("{} in contest {}").format, rows["horse"].spread()[~started], contest[~started])
        log.warning(f"Left out as non-{format.sport.say('entrants')}: {', '.join(named)}.")

    entrants = table.take(started)  # files put anything in the measures of those who did not start
    for field in [*format.measures, *prices]:
        read = _measure(entrants, source, field) if field in given + prices and started.any() else {field: np.nan}
        for name, values in read.items():
            rows[name] = np.full(len(table), np.nan)
            rows[name][started] = values
    if column_key(source.column("name")) != "name":  # under its own name it is a further column like any other
        rows["name"] = table.text(source.column("name"), required=False)
    if off is not None:
        rows["off"] = off
    if "ran" in fields:
        rows["ran"] = np.full(len(table), np.nan)
        rows["ran"][started] = entrants.numbers(source.column("ran"), required=False)
    odd = (outcome == Outcome.UNREADABLE) | ((outcome == Outcome.UNKNOWN_CODE) & (rows["beaten_lengths"] > 0))
    try:
        table.refuse(odd, source.column("position"), "is not a place, or a known code such as DNF, DSQ or NR")
    except InputError as error:
        source.set_aside(table, "position", odd, str(error))
        rows["position"] = pd.Categorical(np.where(odd, "", rows["position"]))
        outcome[odd] = Outcome.NOT_GIVEN
    if "beaten_lengths" in given:
        rows["beaten_lengths"] = format.margins_to_winner(table, fields["beaten_lengths"], rows)

    used = [*rows, "ran", "won", *map(source.column, [*KEYS, "position", "beaten_lengths", "odds", *PRICES])]
    used += [source.column("name")] * ("name" in rows)
    rows |= table.other_labels(used) | {"_outcome": outcome, "_line": table.lines.astype(np.int32)}
    return rows


def read_ids(table: Table, column: str, required: bool = True) -> Cells:
    """Read names or ids, undoing a spreadsheet's 7.0 for 7 and a word processor's curled apostrophe."""
    cells = table[column]
    if "E+" in cells.joined:
        problem = "is an id that a spreadsheet has rounded: export the column as text"
        table.refuse(cells.where(_ROUNDED.fullmatch), column, problem)
    if all(_WHOLE.fullmatch(text) or text == NO_NAME for text in cells.texts):
        cells = cells.respelled([text if text == NO_NAME else text[:-2] for text in cells.texts])
    elif "\u2019" in cells.joined:
        cells = cells.respelled([text.replace("\u2019", "'") for text in cells.texts])
    if required:
        table.refuse_empty(cells.is_blank(), column)
    return cells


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
    texts = cells.texts.tolist()
    no_margins = "beaten_lengths" not in source.fields or table[source.column("beaten_lengths")].is_blank().all()
    flags = no_margins and {text.lower() for text in texts} <= {"", *_WON}
    if not card and (flags or source.fields["position"].key == "won"):
        texts = [_WON.get(text.lower(), text) for text in texts]
    read = [*map(source.format.position, texts)]
    if card:
        read = [each if each[1] == Outcome.WITHDRAWN else ("", Outcome.NOT_GIVEN) for each in read]
    plain, outcomes = zip(*read, strict=True)
    outcome = np.array(outcomes, dtype=np.int8)[cells.codes]
    outcome[source.format.withdrawn(table, source, card)] = Outcome.WITHDRAWN
    return cells.respelled(plain).categorical(), outcome


def _clock(seconds: np.ndarray) -> pd.Categorical:
    """Write times of day on the 24-hour clock, so that they sort as text."""
    codes, distinct = pd.factorize(seconds)
    clock = [f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}".removesuffix(":00") for s in distinct.astype(int)]
    return pd.Categorical(pd.Index(clock, dtype=str)).take(codes, allow_fill=True)
