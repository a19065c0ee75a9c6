"""Count the contests and runs that each check finds, and refuse a mistake that is common."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.reading.interface import SourceFile
from hodgerank.contests.reading.merge import take_rows
from hodgerank.contests.reading.options import SettingNeeded

DROPPED = "the margin is dropped"
NOT_MODELLED = "the contest is rated, but not modelled or bet on"


class Mistake(NamedTuple):
    """A column in the wrong unit or sense, which reads without error but gives wrong ratings."""

    field: str
    symptom: str
    fix: str  # the advice, in which NAME stands for the file's column
    share: float  # it is refused if it shows in this share of the cases, and in at least `least` of them
    least: int = 1


class Audit:
    """The rows under review, with each contest's adjacent, and the counts that `hodgerank check` prints."""

    def __init__(
        self, rows: pd.DataFrame, sources: Sequence[SourceFile], trusted: Collection[str]
    ) -> None:
        self.sources, self.trusted, self.format = sources, trusted, sources[0].format
        self.counts: list[tuple[str, str, int, int, str, str]] = []
        self._set_rows(rows)

    def _set_rows(self, rows: pd.DataFrame) -> None:
        opens = np.diff(rows["race_id"].cat.codes.to_numpy(), prepend=-1) != 0
        self.rows, self.starts, self.contest = rows, np.flatnonzero(opens), np.cumsum(opens) - 1

    def __getitem__(self, column: str) -> np.ndarray:
        return self.rows[column].to_numpy()

    def in_contest(self, reduction: np.ufunc, values: np.ndarray) -> np.ndarray:
        """Reduce `values` over each contest, and return the result for each row."""
        return reduction.reduceat(values, self.starts)[self.contest]

    def any_in_contest(self, holds: np.ndarray) -> np.ndarray:
        return self.in_contest(np.logical_or, holds)

    def has(self, field: str) -> bool:
        """Tell whether any row has a value of a measure."""
        return not np.isnan(self[field]).all()

    def read_as(self, key: str) -> np.ndarray:
        """Return a mask of the rows whose file was read with this key of `columns`."""
        return np.array([key in dict(source.fields.values()) for source in self.sources])[
            self["_file"]
        ]

    def source(self, row: int) -> SourceFile:
        return self.sources[self["_file"][row]]

    def where(self, row: int, field: str) -> str:
        return self.source(row).where(self["_line"][row], field)

    def count(
        self, status: str, what: str, chosen: np.ndarray, treatment: str = "", *values: str
    ) -> None:
        """Count the `chosen` rows, if there are any, with the first as an example."""
        if not chosen.any():
            return
        row, say = int(chosen.argmax()), self.format.say
        path, line, horse, race = (
            self.source(row).path,
            *(self.rows[c][row] for c in ["_line", "horse", "race_id"]),
        )
        name = (
            "/".join(path.parts[-3:])
            if sum(s.path.name == path.name for s in self.sources) > 1
            else path.name
        )
        example = treatment and say("{}, line {}: {} in contest {}", name, line, horse, race)
        contests = int(np.logical_or.reduceat(chosen, self.starts).sum())
        self.counts.append(
            (status, say(what), contests, int(chosen.sum()), say(treatment, *values), example)
        )

    def count_all(self, what: str) -> None:
        self.count("read", what, np.ones(len(self.rows), dtype=bool))

    def note(self, what: str, chosen: np.ndarray, treatment: str) -> None:
        self.count("noted", what, chosen, treatment)

    def warn(
        self, what: str, chosen: np.ndarray, treatment: str = "used as given", *values: str
    ) -> None:
        self.count("doubted", what, chosen, treatment, *values)

    def leave_out(self, what: str, chosen: np.ndarray, treatment: str) -> None:
        self.count("left out", what, chosen, treatment)
        if chosen.any():
            self._set_rows(take_rows(self.rows, np.flatnonzero(~chosen)))

    def refuse_if_common(
        self,
        mistake: Mistake,
        suspect: np.ndarray,
        cases: np.ndarray,
        proof: np.ndarray | None = None,
    ) -> None:
        """Refuse the mistake if the `suspect` rows are common among the `cases` of a file, of a month or overall.

        All three are row numbers. If `proof` is given, at least 2% of the suspects must be among it.
        """
        if mistake.field in self.trusted or len(suspect) < mistake.least:
            return
        file, is_suspect = self["_file"][cases], np.isin(cases, suspect, kind="table")
        month = (self["date"][cases] - self["date"][0]) // np.timedelta64(30, "D")
        # Among hundreds of months, or of small files, some look wrong by chance, so they need more cases.
        for group, least in [
            (file, min(len(self.sources), 2)),
            (month, 4),
            (np.zeros_like(file), 1),
        ]:
            found, out_of = np.bincount(group, is_suspect), np.bincount(group)
            for bad in np.flatnonzero(
                found >= np.maximum(mistake.share * out_of, least * mistake.least)
            )[:1]:
                rows = cases[is_suspect & (group == bad)]
                if len(
                    proven := rows if proof is None else np.intersect1d(rows, proof)
                ) < 0.02 * len(rows):
                    return
                row, column = proven[0], self.source(proven[0]).column(mistake.field)
                symptom = self.format.say(
                    f"{mistake.symptom} ({len(rows):,} of {out_of[bad]:,}, as in contest"
                )
                raise SettingNeeded(
                    f"{self.where(row, mistake.field)}: {symptom} {self.rows['race_id'][row]!r}). "
                    f"{mistake.fix.replace('NAME', column)}. If the values are right, set `trust: [{mistake.field}]`"
                )

    def table(self) -> pd.DataFrame:
        by_status = sorted(
            self.counts, key=lambda count: ["read", "left out", "noted", "doubted"].index(count[0])
        )
        return pd.DataFrame(
            by_status, columns=["status", "what", "races", "runs", "treatment", "example"]
        )
