"""The interface of a results format: how to know its files, and its part in each step of reading.

A new source extends `RaceFormat` if it has a row for each entry, or `MatchFormat` if it has a row
for each match, and gets a line in `registry`.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.entries import Copies, Entries, FileEntries, Status
from hodgerank.contests.formats.fields import IDENTIFIERS, Choice, key_of
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.sport import Sport
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key

Aliases = Mapping[str, Sequence[str]]  # for each key of `columns`, a file's names, the best first


class Format(ABC):
    """One source's files. A subclass overrides the attributes and methods in which they differ.

    Patterns match a column's name as `column_key` writes it.

    Attributes:
        sport: Formats of one sport may be mixed. The first file's format then checks them all.
        signatures: Each lists columns that together identify the format.
        aliases: The format's names for columns, which serve in any file.
        own_aliases: Those that serve only in its own files, where they come before native names.
        usual_names: Those that serve only in its own files, and only for lack of a native name.
        lookalikes: By field, a pattern for the columns that may hold it.
        day_first: Whether dates that could be either are day first.
        other_encoding: The encoding to try if the sides' names are not UTF-8.
        after_contest: A pattern for the columns that tell the result or prices, which are dropped.
        companions: A pattern for the stems of the other tables that the source keeps beside these.
        split_files: The stems of a file of entries, and of a file of their contests beside it.
        fills_folder: Whether all the other tables beside `split_files` are the source's own.
        measures: The fields of numbers that every history in this format has.
        left_out: The statuses of the entries to leave out. An entry is counted under the first
            that fits it.
        rows_read: What the counts call all the rows of the files; a template for `Sport.say`.
        rows_kept: What they call those that are kept.
        nothing_to_keep: The error if nobody took part in anything, with `{path}` for a file.
    """

    sport: Sport
    signatures: Sequence[Sequence[str]] = ()
    aliases: Aliases = {}
    own_aliases: Aliases = {}
    usual_names: Aliases = {}
    lookalikes: Mapping[str, str] = {}
    day_first = False
    other_encoding = ""
    after_contest = ""
    companions = ""
    split_files: tuple[str, ...] = ()
    fills_folder = False
    measures: tuple[str, ...] = ("margin", "odds")
    left_out: tuple[Status, ...]
    rows_read: str
    rows_kept: str
    nothing_to_keep: str

    def __init__(
        self, bookmaker: str | None, sport: Sport | None = None, offered_by: str | None = None
    ) -> None:
        """Take the user's choices, if any: whose prices to read, and another sport than its own."""
        self.bookmaker = bookmaker
        self.offered_by = offered_by
        if sport and sport.two_sided == self.sport.two_sided:
            self.sport = sport

    @property
    def columns(self) -> list[str]:
        """The columns that every history in this format starts with."""
        return [*IDENTIFIERS, "position", "won", *self.measures]

    # Finding a file's columns.

    def fits(self, keys: Collection[str], fields: Collection[str]) -> bool:
        """Say whether a header is this format's, from its columns' keys and their fields."""
        for signature in self.signatures:
            if all(column_key(name) in keys for name in signature):
                return True
        return False

    @abstractmethod
    def needs(self, is_card: bool) -> list[tuple[str, ...]]:
        """List the sets of fields of which a file must have one."""

    @abstractmethod
    def fields_read(self, source: SourceFile) -> list[Choice]:
        """List the columns of a file that are read as fields."""

    def unwanted(self, names: list[str], used: Collection[str]) -> list[str]:
        """List the columns to skip, as no forecast may use them, but for those that are `used`."""
        keys = {name: column_key(name) for name in names}
        # No source uses the native name for margins, so a file that does is the user's own table.
        is_users_own = column_key(key_of("margin")) in keys.values()
        if is_users_own or not self.after_contest:
            return []
        kept = set(map(column_key, used))
        unused = [name for name, key in keys.items() if key not in kept]
        return [name for name in unused if re.fullmatch(self.after_contest, keys[name])]

    def unpack_card(self, path: Path, encoding: str) -> pd.DataFrame | None:
        """Return the rows of a card in the source's own nested JSON, or None for any other JSON."""
        return None

    def with_distinct_names(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Return the table with new names for columns that the format tells apart by position."""
        return table

    def final_fields(
        self, table: Table, fields: dict[str, Choice], settled: Collection[str]
    ) -> dict[str, Choice]:
        """Return the fields that the header gave, as corrected by a look at the whole table.

        Those that the user has `settled` under `columns` must stay as they are.
        """
        return fields

    def remarks(self, source: SourceFile) -> list[str]:
        """List what a user should know of how a file was read, besides its `fields_read`."""
        return []

    def joined(
        self, entries: Table, contests: Table, read: Callable[[str, str], Table | None]
    ) -> Table:
        """Join `split_files`, if the format `fills_folder`.

        `read` takes the stem of another table and a column that it must have, and returns the
        table if it is in the folder.
        """
        raise NotImplementedError

    def translate(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Return the table with the source's own words and names put into those that are read."""
        return table

    def has_unique_ids(self, table: Table, fields: dict[str, Choice]) -> bool:
        """Say whether the file's ids of contests can be used. If not, ids are made."""
        return True

    # The steps of reading, in their order.

    @abstractmethod
    def read_entries(self, table: Table, source: SourceFile) -> FileEntries:
        """Turn one file into rows with one entry each, which have a `date` and a `competitor`."""

    @abstractmethod
    def identify(self, entries: Entries) -> None:
        """Give each competitor one name, and each contest one `contest_id`, in all the files."""

    @abstractmethod
    def refuse_different_copies(self, entries: Entries, copies: Copies) -> None:
        """Raise if two files give a contest different results."""

    @abstractmethod
    def order_in_day(self, entries: Entries, rows: np.ndarray) -> list[np.ndarray]:
        """Return the keys that order a day's contests, the chief one first, given a row of each."""

    def screen(self, audit: Audit) -> None:
        """Leave out the contests that only the source's own checks rule out."""
        return

    @abstractmethod
    def check(self, audit: Audit) -> None:
        """Check the entries that are kept, and correct or drop the values that cannot be right."""

    def conclude(self, audit: Audit) -> Sport:
        """Settle what depends on the whole of the checked results, and return their sport."""
        return self.sport
