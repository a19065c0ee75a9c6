"""The interface of a results format. Its defaults suit a table of plain numbers under the native names."""

import re
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.formats import FIELD_OF, PRICES
from hodgerank.io.tables import Table
from hodgerank.io.tables.spellings import MISSING, seconds_of_day

if TYPE_CHECKING:
    from hodgerank.contests.reading.tally import Tally

KEYS = ("date", "race_id", "horse")  # the stored names of the date, the contest and the competitor, in every sport
_PLACE = re.compile(r"(?:=|DH)?\s*(\d{1,4})(?:[.,]0*|ST|ND|RD|TH)?\s*(?:=|DH|\(DH\))?")


class Outcome(IntEnum):
    """What a position says. Those from WITHDRAWN on did not take part."""

    FINISHED, DISQUALIFIED, DID_NOT_FINISH, UNKNOWN_CODE, NOT_GIVEN, UNREADABLE, WITHDRAWN, VOID = range(8)


class Choice(NamedTuple):
    key: str  # as under `columns`
    column: str


class Source(NamedTuple):
    """How one file was read: its format, and the column that gave each field."""

    path: Path
    format: "Format"
    fields: dict[str, Choice]

    def column(self, field: str) -> str:
        return self.fields[field].column if field in self.fields else field

    def where(self, line: int, field: str) -> str:
        return f"{self.path}, line {line}, column {self.column(field)}"

    def renamed(self) -> str:
        """Describe the fields that did not come from columns of their own names."""
        made = [] if "race_id" in self.fields else ["race_id from the date, course and time or number"]
        chosen = [self.fields[field] for field in [*self.format.columns, *PRICES] if field in self.fields]
        return ", ".join(made + [f"{key} from {name}" for key, name in chosen if name != key or FIELD_OF[key] != key])


class Format:
    """One source's files. A subclass sets the attributes, and overrides the methods, in which its files differ."""

    words = ""  # the sport's, as in "contest=match contests=matches"; formats with the same words may be mixed
    signatures: tuple[str, ...] = ()  # each lists, between spaces, columns that together identify the format
    reshaped = False  # whether `reshape` makes the fields, so that a file needs only a signature's columns
    aliases = ""  # the format's names for keys of `columns`, as in "odds=sp"; they serve in any file
    after_contest = ""  # a pattern for the keys of columns that tell the result or the prices, which are dropped
    split_files: tuple[str, ...] = ()  # the stems of a file of competitors, and of a file of contests beside it
    measures: tuple[str, ...] = ("beaten_lengths", "odds")  # beaten_lengths is the margin behind the winner
    contest_fields: tuple[str, ...] = ("date",)
    codes: Mapping[str, Outcome] = {}  # positions that are not places, in capitals; FINISHED is a walkover
    rounding: Mapping[str, float] = {}  # by how much a measure may differ between two formats' copies of a contest

    @property
    def columns(self) -> list[str]:
        return [*KEYS, "position", *self.measures]

    def say(self, template: str, *values: object) -> str:
        """Put a message into the sport's words, then fill its `{}` with `values`."""
        words = dict(pair.split("=") for pair in self.words.split())
        text = re.sub(r"\w+", lambda word: words.get(word[0], word[0]), template)
        return text.format(*values) if values else text

    def reshape(self, table: Table) -> Table:
        """Return a table with a row for each competitor, under names that are native or aliases."""
        return table

    def has_unique_ids(self, table: Table, fields: dict[str, Choice]) -> bool:
        """Tell whether the file's `race_id` can be used. If not, ids are made."""
        return True

    def position(self, text: str) -> tuple[str, Outcome]:
        """Return a position's plain spelling and its meaning.

        >>> [Format().position(text)[0] for text in ["1st", "=2", "3.0", "p.u."]]
        ['1', '2', '3', 'PU']
        """
        if text.lower() in MISSING:
            return "", Outcome.NOT_GIVEN
        if place := _PLACE.fullmatch(text.upper()):
            return (str(int(place[1])), Outcome.FINISHED) if int(place[1]) else ("", Outcome.NOT_GIVEN)
        code = re.sub(r"[-\s./_]", "", text.upper())
        outcome = self.codes.get(code, Outcome.UNKNOWN_CODE if re.fullmatch("[A-Z]{1,4}", code) else Outcome.UNREADABLE)
        return "1" if outcome == Outcome.FINISHED else code, outcome

    def withdrawn(self, table: Table, source: Source, card: bool) -> np.ndarray:
        """Return a mask of the rows that a column other than the position marks as withdrawn."""
        return np.zeros(len(table), dtype=bool)

    def read_measure(self, table: Table, choice: Choice, what: str = "a number") -> dict[str, np.ndarray]:
        """Return a measure's values under its field's name, and any columns for `review` under names with a `_`."""
        values = table.numbers(choice.column, required=False, what=what)
        table.refuse(values < 0, choice.column, "is negative")
        if choice.key == "probability":
            table.refuse(values > 1, choice.column, "is not a probability from 0 to 1")
            values = 1 / np.where(values > 0, values, np.nan)
        return {FIELD_OF[choice.key]: values + 1 if choice.key == "odds_to_one" else values}

    def margins_to_winner(self, table: Table, choice: Choice, rows: dict[str, Any]) -> np.ndarray:
        """Return each row's margin behind the winner, given the columns read so far."""
        return rows["beaten_lengths"]

    def start_times(self, table: Table, column: str, day: np.ndarray) -> np.ndarray:
        """Return each row's start in seconds after midnight, NaN where missing."""
        return table.parse(column, seconds_of_day, "a time of day", required=False)

    def screen_margins(self, tally: "Tally", unplaced: np.ndarray) -> np.ndarray:
        """Return a copy of all the files' margins, with NaN for those that the sport rules out."""
        return tally["beaten_lengths"].copy()

    def review(self, tally: "Tally", place: np.ndarray, margin: np.ndarray) -> dict[str, np.ndarray]:
        """Run the sport's own checks on all the files' rows, and return the measures that they change."""
        return {}


def places(positions: pd.Categorical) -> np.ndarray:
    """Return the place of each plain position, NaN for a code."""
    return np.array([float(text) if text.isdigit() else np.nan for text in positions.categories])[positions.codes]
