"""The ratings of D'Souza (2020): a HodgeRank solve on each day's window of margins.

The config imports every rater and must load quickly, so the compiled code is imported only by the
method that rates. Nothing that it calls imports pandas, which would slow each job by a third.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from hodgerank.contests.history import History
from hodgerank.ratings.calendar import Calendar
from hodgerank.ratings.interface import RatedDays, Rater, RatingJob
from hodgerank.ratings.windows.parameters import RatingParameters, WindowSettings

if TYPE_CHECKING:
    import pandas as pd

COMPLEXES = "complexes"  # the folder in `outdir`


class WindowRater(Rater[WindowSettings]):
    """Solves all the chosen weightings of a window together, as they share its edges."""

    KIND = "windows"
    RATINGS: ClassVar = {
        "hodge": "HodgeRank: the scores that best fit the margins, with recent {contests} "
        "weighing most",
        "local": "HodgeRank, with less trust in pairs that lie on contradictory triangles",
        "global": "HodgeRank, with less trust in pairs that lie on contradictory cycles of any "
        "length",
        "unweighted": "HodgeRank, with every pair that met weighing the same",
    }
    SETTINGS = WindowSettings
    NEEDS_LINKS = True
    SHRINKS = False
    SOLVES_WINDOWS = True

    def rate(self, job: RatingJob) -> RatedDays:
        return self.rate_variants([self], job)[0]

    @classmethod
    def rate_variants(cls, raters: Sequence[Self], job: RatingJob) -> list[RatedDays]:
        from hodgerank.ratings.windows.daily import rate_job

        variants = [rater.parameters for rater in raters]
        if raters[0].settings.keep_complexes and job.outdir and job.solver.rank == 0:
            from hodgerank.ratings.windows.complexes import write_complexes

            write_complexes(job.history, job.days, variants[0], job.outdir / COMPLEXES)
        return rate_job(job, variants)

    @classmethod
    def shared_settings(cls) -> set[str]:
        return {"floor"}

    @classmethod
    def settings_of(cls, rating: str) -> set[str]:
        settings = {"window_days", "decay_days"}
        if rating in ("local", "global"):
            settings.add("floor")
        if rating == "global":
            settings.add("passes")
        return settings

    @classmethod
    def simplifies(cls, rating: str) -> str | None:
        return "hodge" if rating == "unweighted" else None

    @property
    def window_days(self) -> float:
        return self.settings.window_days

    @property
    def decay_days(self) -> float:
        return self.settings.decay_days

    @property
    def parameters(self) -> RatingParameters:
        return RatingParameters.of(self.ratings, self.settings)

    def inputs(self, history: History) -> pd.DataFrame:
        return history.entries[["competitor", "performance"]]

    def daily_pairs(self, calendar: Calendar) -> np.ndarray:
        pairs = calendar.daily_sums(_rivals(calendar.history)) / 2
        return calendar.window_sums(pairs, self.window_days)

    def counted_entries(self, history: History) -> np.ndarray:
        return _rivals(history) > 0

    def evidence_needed(self) -> str:
        return "two {entrants} with a margin"

    def measurements(self, history: History, day: date) -> dict[str, pd.Series]:
        window = history.between(day - timedelta(self.window_days), day)
        return {"competitor": window.entries["performance"]}


def _rivals(history: History) -> np.ndarray:
    """Count the entries that each entry is compared with. Both of a pair need a performance."""
    compared = history.entries["performance"].notna().to_numpy()
    contest = history.entries["contest"].to_numpy()
    field = np.bincount(contest, compared)[contest]
    return np.where(compared, field - 1, 0)
