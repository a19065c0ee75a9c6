"""Any table with a row for each entrant of a race. The defaults suit plain numbers."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.entries import (
    Columns,
    Copies,
    Entries,
    FileEntries,
    Status,
    refuse_large_contests,
    took_part,
)
from hodgerank.contests.formats.fields import FIELD_OF, IDENTIFIERS, KEYS_OF, PRICES, Choice
from hodgerank.contests.formats.ids import NO_NAME, read_ids
from hodgerank.contests.formats.interface import Format
from hodgerank.contests.formats.races import field_checks, odds_checks, race_ids
from hodgerank.contests.formats.races.copies import (
    refuse_different_entrants,
    refuse_different_results,
)
from hodgerank.contests.formats.races.margin_checks import checked_margins
from hodgerank.contests.formats.races.positions import POSITION_OF_FLAG, places, read_position
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.markets.interface import CLOSING, PAID
from hodgerank.contests.names import general_name, result_name
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import is_missing, possible_numbers, seconds_of_day

log = logging.getLogger(__name__)


class Measure(NamedTuple):
    """A field of numbers, and any `evidence` that the format's checks need of how it was spelt."""

    values: np.ndarray
    evidence: Mapping[str, np.ndarray] = {}


class RaceFormat(Format):
    """A format with a row for each entry.

    Attributes:
        codes: The positions that are not places, in capitals. `FINISHED` is a walkover.
        rounding: By how much a measure may differ between two formats' copies of a race.
    """

    codes: Mapping[str, Status] = {}
    rounding: Mapping[str, float] = {}
    left_out: tuple[Status, ...] = (
        Status.COPY,
        Status.REPEATED,
        Status.VACANT,
        Status.WITHDRAWN,
        Status.VOID,
    )
    rows_read = "rows in the files"
    rows_kept = "{entrants} kept"
    nothing_to_keep = "{path}: no {competitor} ran; every row is withdrawn or void"

    # What a source may override.

    def withdrawn(self, table: Table, source: SourceFile) -> np.ndarray:
        """Return a mask of the rows that a column other than the position marks as withdrawn."""
        return np.zeros(len(table), dtype=bool)

    def read_measure(self, table: Table, choice: Choice) -> Measure:
        """Read a field of numbers, in the unit in which it is stored."""
        return Measure(plain_numbers(table, choice, "a number"))

    def is_readable(self, field: str, text: str) -> bool:
        """Say whether `read_measure` can read a text. It is asked only of a column that failed."""
        return any(value >= 0 or field == "margin" for value in possible_numbers(text).values())

    def margins_to_winner(self, table: Table, choice: Choice, columns: Columns) -> np.ndarray:
        """Return each row's margin behind the winner, given the columns read so far."""
        return columns["margin"]

    def start_times(self, table: Table, column: str, dates: np.ndarray) -> np.ndarray:
        """Return each row's start in seconds after midnight, NaN where missing."""
        return table.parse(column, seconds_of_day, "a time of day", required=False)

    def screen_margins(self, audit: Audit, unplaced: np.ndarray) -> np.ndarray:
        """Return a copy of all the files' margins, with NaN for those that the sport rules out."""
        return audit.entries["margin"].copy()

    def check_measures(self, audit: Audit, place: np.ndarray, margin: np.ndarray) -> None:
        """Run the sport's own checks. The entries still have their margins as they were read."""

    # The interface of a format.

    def needs(self, is_card: bool) -> list[tuple[str, ...]]:
        return [IDENTIFIERS if is_card else (*IDENTIFIERS, "position")]

    def fields_read(self, source: SourceFile) -> list[Choice]:
        fields = [*self.columns, *PRICES]
        return [source.fields[field] for field in fields if field in source.fields]

    def read_entries(self, table: Table, source: SourceFile) -> FileEntries:
        measures = self._measures_given(source)
        table = table.with_number_columns(*map(source.column, [*measures, "ran"]))
        table, vacant = _with_vacancies_named(table, source)
        dates = _required_dates(table, source)
        off = None
        if "off" in source.fields:
            off = _clock(self.start_times(table, source.column("off"), dates))
        if "contest_id" in source.fields:
            ids = read_ids(table, source.column("contest_id"))
        else:
            ids = race_ids.make_ids(table, source, dates, off)
        # A new `Cells` has no cached text, which matters as every file's names are held.
        names = Cells(*read_ids(table, source.column("competitor")))

        position, status = self._positions(table, source)
        status[vacant] = Status.VACANT
        started = took_part(status)
        refuse_large_contests(
            ids, started, lambda row: source.where(table.lines[row], "contest_id"), self.sport
        )
        if source.is_card and not started.all():
            self._warn_of_non_starters(names.take(~started), ids.take(~started))

        columns: Columns = {"date": dates, "contest_id": ids, "competitor": names}
        columns["position"] = position
        evidence = {}
        starters = table.take(started)  # files put anything in the measures of the others
        for field in dict.fromkeys([*self.measures, *measures]):
            measure = Measure(np.full(len(starters), np.nan))
            if field in measures and started.any():
                measure = self._read_leniently(starters, source, field)
            columns[field] = _spread(measure.values, started)
            for name, values in measure.evidence.items():
                evidence[name] = _spread(values, started)

        # Under its own name, `name` is a further column like any other.
        if column_key(source.column("name")) != "name":
            columns["name"] = table.text(source.column("name"), required=False)
        if off is not None:
            columns["off"] = off
        if "ran" in source.fields:
            declared = starters.numbers(source.column("ran"), required=False)
            columns["ran"] = _spread(declared, started)
        _drop_unreadable_positions(table, source, columns, status)
        if "margin" in measures:
            columns["margin"] = self.margins_to_winner(table, source.fields["margin"], columns)
        columns |= self._further_columns(table, source, columns)
        return FileEntries(columns, status, table.lines, evidence)

    def identify(self, entries: Entries) -> None:
        entries["contest_id"] = race_ids.shared_ids(entries)

    def refuse_different_copies(self, entries: Entries, copies: Copies) -> None:
        refuse_different_entrants(entries, copies)
        refuse_different_results(entries, copies, self.measures, self.rounding)

    def order_in_day(self, entries: Entries, rows: np.ndarray) -> list[np.ndarray]:
        by_id = race_ids.natural_ranks(entries["contest_id"].take(rows))
        if "off" not in entries:
            return [by_id]
        by_time = entries["off"].codes[rows].astype(np.uint32)  # unsigned, so that missing is last
        return [by_time, by_id]

    def check(self, audit: Audit) -> None:
        entries = audit.entries
        place = places(entries["position"])
        incomplete, beyond = field_checks.check_sizes(audit, place)
        entries["won"] = field_checks.shares_of_win(audit, place)
        odds_checks.check_odds(audit, incomplete)

        unplaced = beyond | (entries.status == Status.NOT_GIVEN)
        margin = checked_margins(audit, self.screen_margins(audit, unplaced), place, beyond)
        self.check_measures(audit, place, margin)
        entries["margin"] = margin

        odds_checks.check_prices(audit)
        field_checks.check_names(audit)

    # The parts of `read_entries`.

    def status_of(self, position: str) -> Status:
        return read_position(position, self.codes)[1]

    def _measures_given(self, source: SourceFile) -> list[str]:
        """List the fields of numbers to read from a file. A card has none that tell the result."""
        fields = [field for field in (*self.measures, *PRICES) if field in source.fields]
        if source.is_card:
            return [field for field in fields if field not in ("margin", PAID, CLOSING)]
        return fields

    def _positions(self, table: Table, source: SourceFile) -> tuple[Cells, np.ndarray]:
        """Return each row's standard position and status. A card's can only mark a withdrawal."""
        cells = _cells_or_blank(table, source, "position")
        texts = cells.texts.tolist()
        if not source.is_card and _says_only_who_won(table, source):
            texts = [POSITION_OF_FLAG.get(text.lower(), text) for text in texts]
        positions, statuses = [], []
        for text in texts:
            position, status = read_position(text, self.codes)
            if source.is_card and status != Status.WITHDRAWN:
                position, status = "", Status.NOT_GIVEN
            positions.append(position)
            statuses.append(status)
        by_row = np.array(statuses, dtype=np.int8)[cells.codes]
        by_row[self.withdrawn(table, source)] = Status.WITHDRAWN
        return cells.respelled(positions), by_row

    def _warn_of_non_starters(self, names: Cells, ids: Cells) -> None:
        say = self.sport.say
        pairs = zip(names.spread(), ids.spread(), strict=True)
        listed = [say("{name} in {contest} {id}", name=name, id=id_) for name, id_ in pairs]
        log.warning(say("Left out as non-{entrants}: {listed}.", listed=", ".join(listed)))

    def _read_leniently(self, table: Table, source: SourceFile, field: str) -> Measure:
        """Read a measure, taking its unreadable cells as missing. A price is read as odds are."""
        choice = source.fields[field]
        if field in PRICES:
            same_unit = KEYS_OF["odds"][KEYS_OF[field].index(choice.key)]
            choice = Choice(same_unit, choice.column)
        read = partial(self.read_measure, choice=choice)
        is_readable = partial(self.is_readable, FIELD_OF[choice.key])
        measure = source.leniently(table, field, read, is_readable)
        return Measure(measure.values) if field in PRICES else measure

    def _further_columns(self, table: Table, source: SourceFile, columns: Columns) -> Columns:
        """Return as text the columns that gave no field, and that have no field's name."""
        fields = [*IDENTIFIERS, "position", "margin", "odds", *PRICES]
        if "name" in columns:
            fields.append("name")
        used = [*map(result_name, columns), "ran", "won", *map(source.column, fields)]
        further = table.other_labels(used)
        return {general_name(name, self.sport): text for name, text in further.items()}


def plain_numbers(table: Table, choice: Choice, what: str) -> np.ndarray:
    """Read a measure's numbers, making decimal odds of other kinds. `what` is for the error."""
    values = table.numbers(choice.column, required=False, what=what)
    if FIELD_OF[choice.key] != "margin":
        table.refuse(values < 0, choice.column, "is negative")
    if choice.key == "probability":
        table.refuse(values > 1, choice.column, "is not a probability from 0 to 1")
        return 1 / np.where(values > 0, values, np.nan)
    if choice.key == "odds_to_one":
        return values + 1
    return values


def _cells_or_blank(table: Table, source: SourceFile, field: str) -> Cells:
    return table[source.column(field)] if field in source.fields else Cells.blank(len(table))


def _says_only_who_won(table: Table, source: SourceFile) -> bool:
    if source.fields["position"].key == "won":
        return True
    texts = {text.lower() for text in table[source.column("position")].texts}
    are_flags = texts <= {"", *POSITION_OF_FLAG}
    return are_flags and bool(_cells_or_blank(table, source, "margin").is_blank().all())


def _with_vacancies_named(table: Table, source: SourceFile) -> tuple[Table, np.ndarray]:
    """Find and name the rows of an empty stall or trap, which have no name, result or odds."""
    column = source.column("competitor")
    vacant = table[column].is_blank()
    if not vacant.any():
        return table, vacant
    for field in ("position", "margin", "odds"):
        vacant &= _cells_or_blank(table, source, field).where(is_missing)
    names = np.where(vacant, NO_NAME, table[column].spread())
    return table.with_cells(column, Cells.of(names)), vacant


def _required_dates(table: Table, source: SourceFile) -> np.ndarray:
    """Read the dates. Without one, a race would lose an entrant."""
    dates = source.dates(table)
    if "date" in source.unreadable:
        raise InputError(source.unreadable["date"].error)
    table.refuse_missing(np.isnat(dates), source.column("date"))
    return dates


def _drop_unreadable_positions(
    table: Table, source: SourceFile, columns: Columns, status: np.ndarray
) -> None:
    """Take as missing a position that is no place and no code, or an unknown code with a margin."""
    is_beaten = columns["margin"] > 0
    odd = (status == Status.UNREADABLE) | ((status == Status.UNKNOWN_CODE) & is_beaten)
    problem = "is not a place, or a known code such as DNF, DSQ or NR"
    try:
        table.refuse(odd, source.column("position"), problem)
    except InputError as error:
        source.record_unreadable(table, "position", odd, str(error))
        columns["position"] = Cells.of(np.where(odd, "", columns["position"].spread()))
        status[odd] = Status.NOT_GIVEN


def _spread(values: np.ndarray, started: np.ndarray) -> np.ndarray:
    """Put the starters' values among all the rows, with NaN for the others."""
    column = np.full(len(started), np.nan)
    column[started] = values
    return column


def _clock(seconds: np.ndarray) -> pd.Categorical:
    """Write times of day on the 24-hour clock, so that they sort as text."""
    codes, distinct = pd.factorize(seconds)
    texts = []
    for time in distinct.astype(int):
        text = f"{time // 3600:02}:{time // 60 % 60:02}:{time % 60:02}"
        texts.append(text.removesuffix(":00"))
    return Cells.of(texts).categorical().take(codes, allow_fill=True)
