"""Convert a table with a row for each entrant of a race to the native columns and units."""

import logging
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats import PRICES
from hodgerank.contests.reading.ids import NO_NAME, make_race_ids, read_ids
from hodgerank.contests.reading.interface import KEYS, Choice, Outcome, SourceFile
from hodgerank.contests.reading.merge import check_sizes
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import is_missing

log = logging.getLogger(__name__)

# Where the results say only who won, the others share second place.
_WON = dict.fromkeys(["1", "1.0", "true", "yes", "y", "w", "win", "won", "winner"], "1") | {
    "removed": "NR"
}
_WON |= dict.fromkeys(["0", "0.0", "false", "no", "n", "l", "lose", "lost", "loser"], "2")


def race_rows(table: Table, source: SourceFile, options: ReadOptions, card: bool) -> dict[str, Any]:
    """Return the native columns, any `off` and `ran`, the further columns as text, and working ones like `_line`."""
    format, fields = source.format, source.fields
    given = [
        name
        for name in format.measures
        if name in fields and not (card and name == "beaten_lengths")
    ]
    prices = [name for name in PRICES if name in fields and not card]
    table = table.with_number_columns(*map(source.column, [*given, *prices, "ran"]))
    if (vacant := _vacancies(table, source)).any():
        names = np.where(vacant, NO_NAME, table[source.column("horse")].spread())
        table = table.with_cells(source.column("horse"), Cells.of(names))
    day = source.dates(table)
    if "date" in source.unreadable:  # a race would lose a runner
        raise InputError(source.unreadable["date"].error)
    table.refuse_missing(np.isnat(day), source.column("date"))
    off = _clock(format.start_times(table, source.column("off"), day)) if "off" in fields else None
    ids = (
        read_ids(table, fields["race_id"].column)
        if "race_id" in fields
        else make_race_ids(table, source, day, off)
    )
    horses = Cells(
        *read_ids(table, source.column("horse"))
    )  # without the cached text, as every file's names are held
    rows: dict[str, Any] = {"date": day, "race_id": ids, "horse": horses}
    rows["position"], outcome = _positions(table, source, card)
    outcome[vacant] = Outcome.VACANT
    started = outcome < Outcome.WITHDRAWN
    check_sizes(ids, started, source, lambda row: source.where(table.lines[row], "race_id"))
    if card and not started.all():
        named = [
            format.say("{} in contest {}", horses.at(r), ids.at(r))
            for r in np.flatnonzero(~started)
        ]
        log.warning(f"Left out as non-{format.say('entrants')}: {', '.join(named)}.")

    entrants = table.take(started)  # files put anything in the measures of those who did not start
    for field in [*format.measures, *prices]:
        read = (
            _measure(entrants, source, field)
            if field in given + prices and started.any()
            else {field: np.nan}
        )
        for name, values in read.items():
            rows[name] = np.full(len(table), np.nan)
            rows[name][started] = values
    if (
        column_key(source.column("name")) != "name"
    ):  # under its own name it is a further column like any other
        rows["name"] = table.text(source.column("name"), required=False)
    if off is not None:
        rows["off"] = off
    if "ran" in fields:
        rows["ran"] = np.full(len(table), np.nan)
        rows["ran"][started] = entrants.numbers(source.column("ran"), required=False)
    odd = (outcome == Outcome.UNREADABLE) | (
        (outcome == Outcome.UNKNOWN_CODE) & (rows["beaten_lengths"] > 0)
    )
    try:
        table.refuse(
            odd, source.column("position"), "is not a place, or a known code such as DNF, DSQ or NR"
        )
    except InputError as error:
        source.record_unreadable(table, "position", odd, str(error))
        rows["position"] = Cells.of(np.where(odd, "", rows["position"].spread()))
        outcome[odd] = Outcome.NOT_GIVEN
    if "beaten_lengths" in given:
        rows["beaten_lengths"] = format.margins_to_winner(table, fields["beaten_lengths"], rows)

    used = [
        *rows,
        "ran",
        "won",
        *map(source.column, [*KEYS, "position", "beaten_lengths", "odds", *PRICES]),
    ]
    used += [source.column("name")] * ("name" in rows)
    rows |= table.other_labels(used) | {"_outcome": outcome, "_line": table.lines.astype(np.int32)}
    return rows


def _measure(table: Table, source: SourceFile, field: str) -> dict[str, np.ndarray]:
    """Read a measure, taking its unreadable cells as missing. Each of `PRICES` is read as odds are."""
    kind, (key, column) = "odds" if field in PRICES else field, source.fields[field]
    choice = Choice(
        key.removeprefix(field.removesuffix(kind)), column
    )  # paid_probability is a probability
    read = partial(source.format.read_measure, choice=choice)
    values = source.leniently(table, field, read, partial(source.format.is_readable, kind))
    return values if kind == field else {field: values[kind]}


def _vacancies(table: Table, source: SourceFile) -> np.ndarray:
    """Find the rows of an empty stall or trap, which have no name, no result and no odds."""
    vacant = table[source.column("horse")].is_blank()
    for field in (
        source.fields.keys() & {"position", "beaten_lengths", "odds"} if vacant.any() else ()
    ):
        vacant &= table[source.column(field)].where(is_missing)
    return vacant


def _positions(table: Table, source: SourceFile, card: bool) -> tuple[Cells, np.ndarray]:
    """Return each row's plain position and its outcome. A card's positions can only mark a withdrawal."""
    cells = (
        table[source.column("position")] if "position" in source.fields else Cells.blank(len(table))
    )
    texts = cells.texts.tolist()
    no_margins = (
        "beaten_lengths" not in source.fields
        or table[source.column("beaten_lengths")].is_blank().all()
    )
    flags = no_margins and {text.lower() for text in texts} <= {"", *_WON}
    if not card and (flags or source.fields["position"].key == "won"):
        texts = [_WON.get(text.lower(), text) for text in texts]
    read = [*map(source.format.position, texts)]
    if card:
        read = [each if each[1] == Outcome.WITHDRAWN else ("", Outcome.NOT_GIVEN) for each in read]
    plain, outcomes = zip(*read, strict=True)
    outcome = np.array(outcomes, dtype=np.int8)[cells.codes]
    outcome[source.format.withdrawn(table, source, card)] = Outcome.WITHDRAWN
    return cells.respelled(plain), outcome


def _clock(seconds: np.ndarray) -> pd.Categorical:
    """Write times of day on the 24-hour clock, so that they sort as text."""
    codes, distinct = pd.factorize(seconds)
    clock = [
        f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}".removesuffix(":00")
        for s in distinct.astype(int)
    ]
    return Cells.of(clock).categorical().take(codes, allow_fill=True)
