"""Count the contests and entries that each check finds, and refuse a mistake that is common."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.formats.entries import Entries
from hodgerank.contests.formats.fields import FIELD_OF, SettingNeeded, key_of
from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.names import WIN
from hodgerank.contests.usable import book_faults

READ, LEFT_OUT, NOTED, DOUBTED = "read", "left out", "noted", "doubted"
STATUSES = (READ, LEFT_OUT, NOTED, DOUBTED)

AS_GIVEN = "used as given"
MARGIN_DROPPED = "the margin is dropped"
NOT_MODELLED = "the {contest} is rated, but not modelled or bet on"
LEAST_PROVEN = 0.02  # the share of a mistake's suspects that must be proof, where proof is asked


class Count(NamedTuple):
    """A row of `Results.counts`."""

    status: str
    what: str
    contests: int
    entries: int
    treatment: str
    example: str


class Mistake(NamedTuple):
    """A column in the wrong unit or sense, which reads without error but gives wrong ratings.

    `symptom` and `fix` are templates for `Sport.say`, with `values`. `fix` may use `{column}`, the
    file's name for the field.
    """

    field: str
    symptom: str
    fix: str
    share: float  # it is refused if it shows in this share of the cases,
    least: int = 1  # and in at least so many
    values: Mapping[str, object] = {}
    settings: tuple[str, ...] = ("columns",)  # those that `fix` suggests


class Audit:
    """Entries in order of contest, and the counts that `hodgerank check` prints.

    `what` and `treatment` are always templates for `Sport.say`, which any keywords fill.

    Attributes:
        entries: The entries that have not been left out.
        trusted: The fields to take as given.
        contests: The rows of each contest.
        contest: The number of each entry's contest, from 0.
    """

    def __init__(self, entries: Entries, trusted_keys: Collection[str]) -> None:
        self.entries = entries
        self.trusted = {FIELD_OF[key] for key in trusted_keys}
        self._counts: list[Count] = []
        self._find_contests()

    def _find_contests(self) -> None:
        opens = np.diff(self.entries["contest_id"].codes, prepend=-1) != 0
        start = np.flatnonzero(opens)
        self.contests = Groups(start, np.diff(start, append=len(opens)))
        self.contest = self.contests.numbers()

    def in_contest(self, reduction: np.ufunc, values: np.ndarray) -> np.ndarray:
        """Reduce `values` over each contest, and return the result for each entry."""
        return self.contests.spread(reduction.reduceat(values, self.contests.start))

    def any_in_contest(self, holds: np.ndarray) -> np.ndarray:
        return self.in_contest(np.logical_or, holds)

    def has(self, field: str) -> bool:
        """Say whether any entry has a value in a field of numbers."""
        return not np.isnan(self.entries[field]).all()

    def read_as(self, key: str) -> np.ndarray:
        """Return a mask of the entries whose file was read with this key of `columns`."""
        by_file = [key in dict(source.fields.values()) for source in self.entries.sources]
        return np.array(by_file)[self.entries.file]

    def count(
        self, status: str, what: str, chosen: np.ndarray, treatment: str = "", /, **values: object
    ) -> None:
        """Count the `chosen` entries, if there are any, with the first as an example."""
        if not chosen.any():
            return
        say = self.entries.sport.say
        count = Count(
            status=status,
            what=say(what, **values),
            contests=int(self.contests.any(chosen).sum()),
            entries=int(chosen.sum()),
            treatment=say(treatment, **values),
            example=self._example(int(chosen.argmax())) if treatment else "",
        )
        self._counts.append(count)

    def _example(self, row: int) -> str:
        entries = self.entries
        path = entries.source(row).path
        namesakes = sum(source.path.name == path.name for source in entries.sources)
        return entries.sport.say(
            "{file}, line {line}: {name} in {contest} {id}",
            file="/".join(path.parts[-3:]) if namesakes > 1 else path.name,
            line=entries.line[row],
            name=entries["competitor"][row],
            id=entries["contest_id"][row],
        )

    def count_all(self, what: str) -> None:
        self.count(READ, what, np.ones(len(self.entries), dtype=bool))

    def count_modelled(self) -> np.ndarray:
        """Count the entries of the contests that the models can use, and return a mask of them."""
        entries = self.entries
        start = self.contests.start
        # Just what the rule reads: a whole history would take several times as long to build.
        of_contests = [name for name in ("ran", "completed") if name in entries]
        numeric = [name for name in of_contests if isinstance(entries[name], np.ndarray)]
        contests = pd.DataFrame({name: entries[name][start] for name in numeric}, range(len(start)))
        outcomes = {
            "market": pd.Categorical.from_codes(np.zeros(len(entries), np.int8), pd.Index([WIN])),
            "contest": self.contest,
            "book": self.contest,
            "odds": entries["odds"],
            "won": entries["won"],
        }
        table = pd.DataFrame(outcomes, copy=False)
        faults = book_faults(History(contests, table, table, entries.sport))
        modelled = self.contests.spread(~np.any(list(faults.values()), axis=0))
        self.count(READ, "in {contests} that can be modelled", modelled)
        return modelled

    def note(self, what: str, chosen: np.ndarray, treatment: str, /, **values: object) -> None:
        self.count(NOTED, what, chosen, treatment, **values)

    def warn(
        self, what: str, chosen: np.ndarray, treatment: str = AS_GIVEN, /, **values: object
    ) -> None:
        self.count(DOUBTED, what, chosen, treatment, **values)

    def warn_of_missing(self, what: str, chosen: np.ndarray, treatment: str) -> None:
        """Warn of missing values, except in a card, which is expected to lack some."""
        if not self.entries.is_card:
            self.warn(what, chosen, treatment)

    def leave_out(self, what: str, chosen: np.ndarray, treatment: str) -> None:
        self.count(LEFT_OUT, what, chosen, treatment)
        if chosen.any():
            self.entries.keep(np.flatnonzero(~chosen))
            self._find_contests()

    def refuse_if_common(
        self,
        mistake: Mistake,
        suspects: np.ndarray,
        cases: np.ndarray,
        proof: np.ndarray | None = None,
    ) -> None:
        """Refuse a mistake that is common in a file, in a month or overall.

        Args:
            mistake: What to say, and how common it must be.
            suspects: The rows that show its symptom.
            cases: The rows that could show it.
            proof: If given, the rows that nothing else explains. Some suspects must be among them.
        """
        if mistake.field in self.trusted or len(suspects) < mistake.least:
            return
        is_suspect = np.isin(cases, suspects, kind="table")
        file = self.entries.file[cases]
        dates = self.entries["date"]
        month = (dates[cases] - dates[0]) // np.timedelta64(30, "D")
        # Of hundreds of months, or of small files, some look wrong by chance, so they need more.
        groupings = [
            (file, mistake.least * min(len(self.entries.sources), 2)),
            (month, mistake.least * 4),
            (np.zeros_like(file), mistake.least),
        ]
        for group, least in groupings:
            found = np.bincount(group, is_suspect)
            out_of = np.bincount(group)
            is_common = found >= np.maximum(mistake.share * out_of, least)
            if not is_common.any():
                continue
            worst = is_common.argmax()
            rows = cases[is_suspect & (group == worst)]
            proven = rows if proof is None else np.intersect1d(rows, proof)
            if len(proven) < LEAST_PROVEN * len(rows):
                return
            raise self._refusal(mistake, proven[0], len(rows), out_of[worst])

    def _refusal(self, mistake: Mistake, row: int, found: int, out_of: int) -> SettingNeeded:
        say = self.entries.sport.say
        column = self.entries.source(row).column(mistake.field)
        message = say(
            "{where}: {symptom} ({found:,} of {out_of:,}, as in {contest} {id!r}). {fix}. "
            "If the values are right, set `trust: [{key}]`",
            where=self.entries.where(row, mistake.field),
            symptom=say(mistake.symptom, **mistake.values),
            found=found,
            out_of=out_of,
            id=self.entries["contest_id"][row],
            fix=say(mistake.fix, column=column, **mistake.values),
            key=key_of(mistake.field),
        )
        return SettingNeeded(message, [*mistake.settings, "trust"])

    def counts(self) -> pd.DataFrame:
        """Return the table of `Results.counts`."""
        by_status = sorted(self._counts, key=lambda count: STATUSES.index(count.status))
        return pd.DataFrame(by_status, columns=Count._fields)
