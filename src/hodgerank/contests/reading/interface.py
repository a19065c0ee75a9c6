"""The interface of a results format, whose defaults suit a table of plain numbers, and the types that it is given."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from hodgerank.contests.formats import FIELD_OF, PRICES
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.sport import RACING
from hodgerank.errors import InputError
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import calendar_day, is_missing, possible_numbers, seconds_of_day

if TYPE_CHECKING:
    from hodgerank.contests.reading.audit import Audit

T = TypeVar("T")
YEARS = (1700, 2200)
KEYS = (
    "date",
    "race_id",
    "horse",
)  # the stored names of the date, the contest and the competitor, in every sport
_PLACE = re.compile(r"(?:=|DH)?\s*(\d{1,4})(?:[.,]0*|ST|ND|RD|TH)?\s*(?:=|DH|\(DH\))?")


class Outcome(IntEnum):
    """What became of a competitor. Rows with WITHDRAWN or any later outcome are left out."""

    FINISHED, DISQUALIFIED, DID_NOT_FINISH, UNKNOWN_CODE, NOT_GIVEN, UNREADABLE = range(6)
    WITHDRAWN, VOID, VACANT, REPEATED = range(6, 10)


class Choice(NamedTuple):
    """A key of the `columns` setting, and the file's column that gives it."""

    key: str
    column: str


class Unreadable(NamedTuple):
    """The cells of one column that were taken as missing."""

    error: str  # the message about the first, which is raised if they prove to be common
    texts: Counter[str]
    rows: int  # in the column
    lines: np.ndarray


class SourceFile(NamedTuple):
    """How one file is read: its format, and the column that gives each field."""

    path: Path
    format: "Format"
    fields: dict[str, Choice]
    unreadable: dict[str, Unreadable]  # by field

    def column(self, field: str) -> str:
        return self.fields[field].column if field in self.fields else field

    def where(self, line: int, field: str) -> str:
        return f"{self.path}, line {line}, column {self.column(field)}"

    def record_unreadable(self, table: Table, field: str, odd: np.ndarray, error: str) -> None:
        """Record the rows in which a field cannot be read."""
        cells = table[self.column(field)]
        self.unreadable[field] = Unreadable(
            error, Counter(cells.texts[cells.codes[odd]]), len(table), table.lines[odd]
        )

    def leniently(
        self,
        table: Table,
        field: str,
        read: Callable[[Table], T],
        readable: Callable[[str], object],
    ) -> T:
        """Return `read(table)`. If that fails, the field's cells that are not `readable` are taken as missing."""
        try:
            return read(table)
        except InputError as error:
            cells = table[self.column(field)]
            good = np.array([is_missing(text) or bool(readable(text)) for text in cells.texts])
            if good.all():
                raise
            self.record_unreadable(table, field, ~good[cells.codes], str(error))
        return read(
            table.with_cells(self.column(field), cells.respelled(np.where(good, cells.texts, "")))
        )

    def numbers(
        self, table: Table, field: str, spelling: Callable[[str], float | None] = lambda _: None
    ) -> np.ndarray:
        """Read a field's numbers leniently, with any other `spelling` of them, which is given lower-case text."""
        cells = table[column := self.column(field)]
        spelled = np.array([spelling(text.lower()) for text in cells.texts], dtype=float)
        plain = table.with_cells(column, cells.respelled(np.where(spelled > 0, "", cells.texts)))
        values = self.leniently(
            plain, field, lambda table: table.numbers(column, required=False), possible_numbers
        )
        return np.fmax(values, spelled[cells.codes])

    def dates(self, table: Table) -> np.ndarray:
        """Read the dates leniently, with NaT for none."""
        column, orders = self.column("date"), ["day-first", "month-first", "year-first"]
        read = partial(Table.dates, column=column, required=False)
        day = self.leniently(
            table, "date", read, lambda text: any(calendar_day(text, order) for order in orders)
        )
        first, last = (np.datetime64(f"{year}-01-01") for year in (YEARS[0], YEARS[1] + 1))
        table.refuse(
            (day < first) | (day >= last), column, f"is not in the years {YEARS[0]} to {YEARS[1]}"
        )
        return day

    def describe_columns(self) -> str:
        """Describe the fields that did not come from columns of their own names."""
        chosen, has_id = (
            self.format.fields_read(self),
            "race_id" in self.fields or "horse" not in self.fields,
        )
        made = [] if has_id else ["race_id from the date, course and time or number"]
        return ", ".join(
            made
            + [f"{key} from {name}" for key, name in chosen if name != key or FIELD_OF[key] != key]
        )


class Format:
    """One source's files. A subclass sets the attributes, and overrides the methods, in which its files differ.

    A field is a stored quantity, such as `weight_lb`. A key of `columns` gives a field in some unit, such as
    `weight_kg`. A measure is a field of numbers. Patterns match a column's name as `column_key` writes it.
    """

    sport = RACING  # formats of one sport may be mixed
    signatures: tuple[
        str, ...
    ] = ()  # each lists, between spaces, columns that together identify the format
    aliases = (
        ""  # the format's names for keys of `columns`, as in "odds=sp"; they serve in any file
    )
    own_aliases = (
        ""  # those that serve only in its own files, where they come before the native names
    )
    lookalikes: Mapping[str, str] = {}  # by measure, a pattern for the columns that may hold it
    day_first = False  # whether dates that could be either are day first
    other_encoding = ""  # the encoding to try if the competitors' names are not UTF-8
    after_contest = (
        ""  # a pattern for the columns that tell the result or the prices, which are dropped
    )
    companions = (
        ""  # a pattern for the stems of the other tables that the source keeps beside its results
    )
    split_files: tuple[
        str, ...
    ] = ()  # the stems of a file of competitors, and of a file of contests beside it
    # The rest, and the methods from `has_unique_ids` on, are for races. `Matches` has their counterparts.
    measures: tuple[str, ...] = (
        "beaten_lengths",
        "odds",
    )  # beaten_lengths is the margin behind the winner
    codes: Mapping[
        str, Outcome
    ] = {}  # positions that are not places, in capitals; FINISHED is a walkover
    rounding: Mapping[
        str, float
    ] = {}  # by how much a measure may differ between two formats' copies of a contest

    def say(self, template: str, *values: object) -> str:
        own = self.sport.words
        general = {"race": "contest", "horse": "competitor", "runner": "entrant"}
        words = {k: v for k, v in own.items() if k.lower()[:4] in ("cont", "comp") or "ntrant" in k}
        words = {k: v for k, v in words.items() if "_" not in k}
        for old, new in general.items():
            words |= {old: own[new], old + "s": own[new + "s"]}
        word = r"""(?<![\w`'"/.-])\w+(?![\w`/]|[.-]\w)"""
        text = re.sub(word, lambda found: words.get(found[0], found[0]), template)
        return text.format(*values) if values else text

    @property
    def columns(self) -> list[str]:
        """The stored columns that every history in this format has."""
        return [*KEYS, "position", *self.measures]

    def fits(self, keys: Collection[str], fields: Collection[str]) -> bool:
        """Tell whether a header is of this format, from its columns' keys and the fields that they would give."""
        return any(
            all(column_key(name) in keys for name in signature.split())
            for signature in self.signatures
        )

    def needs(self, card: bool) -> list[tuple[str, ...]]:
        """List the sets of fields of which a file must have one."""
        return [KEYS if card else (*KEYS, "position")]

    def fields_read(self, source: SourceFile) -> list[Choice]:
        """List the fields that are read from a file."""
        return [
            source.fields[field] for field in [*self.columns, *PRICES] if field in source.fields
        ]

    def unwanted(self, names: list[str], used: Collection[str], options: ReadOptions) -> list[str]:
        """List the columns to skip, as no forecast may use them. A file with `beaten_lengths` is the user's own."""
        keys = {name: column_key(name) for name in names}
        if not self.after_contest or column_key("beaten_lengths") in keys.values():
            return []
        kept = set(map(column_key, used))
        return [
            name
            for name, key in keys.items()
            if key not in kept and re.fullmatch(self.after_contest, key)
        ]

    def unpack_card(self, path: Path, encoding: str) -> pd.DataFrame | None:
        """Return the rows of a card that is in the source's own nested JSON, or None for any other JSON."""
        return None

    def corrected_fields(self, table: Table, fields: dict[str, Choice]) -> dict[str, Choice]:
        """Return a choice for each field whose cells show that its column is in another unit than its name says."""
        return {}

    def translate(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Return the table with the source's own words and column names put into those that the format reads."""
        return table

    def has_unique_ids(self, table: Table, fields: dict[str, Choice]) -> bool:
        """Tell whether the file's `race_id` can be used. If not, ids are made."""
        return True

    def position(self, text: str) -> tuple[str, Outcome]:
        """Return a position's standard spelling and its meaning.

        >>> [Format().position(text)[0] for text in ["1st", "=2", "3.0", "p.u."]]
        ['1', '2', '3', 'PU']
        """
        if is_missing(text):
            return "", Outcome.NOT_GIVEN
        if place := _PLACE.fullmatch(text.upper()):
            return (
                (str(int(place[1])), Outcome.FINISHED) if int(place[1]) else ("", Outcome.NOT_GIVEN)
            )
        code = re.sub(r"[-\s./_]", "", text.upper())
        outcome = self.codes.get(
            code, Outcome.UNKNOWN_CODE if re.fullmatch("[A-Z]{1,4}", code) else Outcome.UNREADABLE
        )
        return "1" if outcome == Outcome.FINISHED else code, outcome

    def withdrawn(self, table: Table, source: SourceFile, card: bool) -> np.ndarray:
        """Return a mask of the rows that a column other than the position marks as withdrawn."""
        return np.zeros(len(table), dtype=bool)

    def read_measure(
        self, table: Table, choice: Choice, what: str = "a number"
    ) -> dict[str, np.ndarray]:
        """Return a measure's values under its field's name, and any working columns that `check` needs."""
        values = table.numbers(choice.column, required=False, what=what)
        if FIELD_OF[choice.key] != "beaten_lengths":
            table.refuse(values < 0, choice.column, "is negative")
        if choice.key == "probability":
            table.refuse(values > 1, choice.column, "is not a probability from 0 to 1")
            values = 1 / np.where(values > 0, values, np.nan)
        return {FIELD_OF[choice.key]: values + 1 if choice.key == "odds_to_one" else values}

    def is_readable(self, field: str, text: str) -> bool:
        """Tell whether `read_measure` can read a text. It is asked only about a column that has failed."""
        return any(
            value >= 0 or field == "beaten_lengths" for value in possible_numbers(text).values()
        )

    def margins_to_winner(self, table: Table, choice: Choice, rows: dict[str, Any]) -> np.ndarray:
        """Return each row's margin behind the winner, given the columns read so far."""
        return rows["beaten_lengths"]

    def start_times(self, table: Table, column: str, day: np.ndarray) -> np.ndarray:
        """Return each row's start in seconds after midnight, NaN where missing."""
        return table.parse(column, seconds_of_day, "a time of day", required=False)

    def screen_margins(self, audit: "Audit", unplaced: np.ndarray) -> np.ndarray:
        """Return a copy of all the files' margins, with NaN for those that the sport rules out."""
        return audit["beaten_lengths"].copy()

    def check(self, audit: "Audit", place: np.ndarray, margin: np.ndarray) -> dict[str, np.ndarray]:
        """Run the sport's own checks on all the files' rows, and return the measures that they change."""
        return {}


def places(positions: pd.Categorical) -> np.ndarray:
    """Return the place of each plain position, NaN for a code."""
    return np.array([float(text) if text.isdigit() else np.nan for text in positions.categories])[
        positions.codes
    ]
