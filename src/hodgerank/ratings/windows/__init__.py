"""The ratings of D'Souza (2020): a HodgeRank solve on each day's window of margins."""

import functools
import logging
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from hodgerank.contests.history import read_horses
from hodgerank.contests.performance import performances
from hodgerank.progress import tracked
from hodgerank.ratings.interface import DayInputs, RatedDays, Rater, RatingJob
from hodgerank.ratings.windows.parameters import RatingParameters, WindowSettings

if TYPE_CHECKING:
    import pandas as pd

    from hodgerank.ratings.calendar import Calendar

log = logging.getLogger(__name__)


class WindowRater(Rater[WindowSettings]):
    """Solves all the chosen weightings of a window together, since they share its edges and triangles."""

    KIND = "windows"
    RATINGS: ClassVar = {
        "hodge": "HodgeRank: the scores that best fit the margins, with recent races weighing most",
        "local": "HodgeRank, with less trust in pairs that lie on contradictory triangles",
        "global": "HodgeRank, with less trust in pairs that lie on contradictory cycles of any length",
        "unweighted": "HodgeRank, with every pair that met weighing the same",
    }
    ABLATIONS: ClassVar = {"unweighted": "hodge"}
    SETTINGS = WindowSettings
    VARIANT_SETTINGS = ("floor",)
    DESCRIBES_WINDOWS = True
    COMPONENT = "component"
    EVIDENCE_NEEDED = "two runners with `beaten_lengths`"

    @classmethod
    def settings_of(cls, rating: str) -> set[str]:
        return super().settings_of(rating) - {"global": set(), "local": {"passes"}}.get(
            rating, {"floor", "passes"}
        )

    @property
    def window_days(self) -> float:
        return self.settings.window_days

    @property
    def decay_days(self) -> float:
        return self.settings.decay_days

    @property
    def parameters(self) -> RatingParameters:
        return RatingParameters.model_validate({"ratings": self.ratings, **dict(self.settings)})

    def counted_runs(self, runs: "pd.DataFrame") -> np.ndarray:
        race, has_margin = runs["race_id"].factorize()[0], ~np.isnan(performances(runs))
        return has_margin & (np.bincount(race, has_margin) > 1)[race]

    def day_inputs(self, calendar: "Calendar") -> list[DayInputs]:
        """A day depends on who runs, and on who met whom in its window with what performances, but not on odds."""
        cards, results, pairs = _daily_digests(calendar)
        starts, sizes = (
            calendar.window_starts(self.window_days),
            calendar.window_sums(pairs, self.window_days),
        )
        return [
            DayInputs(cards[today] + "".join(results[start:today]), int(sizes[today]))
            for today, start in enumerate(starts)
        ]

    def rate(self, job: RatingJob) -> RatedDays:
        return self.rate_variants([self], job)[0]

    @classmethod
    def rate_variants(cls, raters: Sequence[Self], job: RatingJob) -> list[RatedDays]:
        from hodgerank.ratings.windows.daily import rate_days

        if job.complexes and job.solver.rank == 0:
            raters[0]._write_complexes(job, job.complexes)
        days, solved = job.days, []
        try:
            solving = rate_days(job.history, days, [each.parameters for each in raters], job.solver)
            for day in tracked(solving, "Rating days", total=len(days)):
                solved.append(day)
        except Exception:
            log.error(
                "rank %d stopped at the window of %s",
                job.solver.rank,
                days[min(len(solved), len(days) - 1)],
            )
            raise
        bounded = np.array([raters[0]._harmonic_share(job, day) for day in days])
        shares = dict(
            zip(
                ("harmonic_share", "harmonic_share_low", "harmonic_share_high"),
                bounded.T,
                strict=True,
            )
        )
        return [
            RatedDays(
                {
                    column: np.concatenate([day.runners[column] for day in rated])
                    for column in rated[0].runners
                },
                {column: [day.summary[column] for day in rated] for column in rated[0].summary}
                | shares,
            )
            for rated in zip(*solved, strict=True)
        ]

    def _write_complexes(self, job: RatingJob, folder: Path) -> None:
        from hodgerank.ratings.windows.complexes import window_complex, write_complex

        names = read_horses(job.history)
        for day in tracked(job.days, "Storing windows"):
            horses, whole = window_complex(job.history, day, self.parameters)
            write_complex(folder / f"{day}.h5", day, names[horses], whole, self.parameters)

    def _harmonic_share(self, job: RatingJob, day: date) -> tuple[float, float, float]:
        if job.solver.rank != 0 or day not in job.harmonic_days:
            return np.nan, np.nan, np.nan
        from hodgerank.ratings.windows.harmonic import window_share  # SciPy is slow to import

        return window_share(job.history, day, self.parameters)


@functools.lru_cache(maxsize=1)  # the candidates of a search share one calendar
def _daily_digests(calendar: "Calendar") -> tuple[Sequence[str], Sequence[str], np.ndarray]:
    """Return for each day a digest of its runners, a digest of its results, and the number of pairs compared."""
    import pandas as pd

    from hodgerank.ratings.calendar import digest

    horse = pd.util.hash_pandas_object(calendar.runs["horse"], index=False).to_numpy()
    race, performance = pd.factorize(calendar.runs["race_id"])[0], performances(calendar.runs)
    cards, results, pairs = [], [], []
    for day, rows in zip(calendar.days, calendar.rows, strict=True):
        compared = rows.start + np.flatnonzero(~np.isnan(performance[rows]))
        fields = np.unique(race[compared], return_counts=True)[1]
        cards.append(digest(np.sort(horse[rows])))
        # A day on which nobody was compared leaves every window as it was.
        results.append(
            digest(day, fields, horse[compared], performance[compared]) if len(compared) else ""
        )
        pairs.append(fields @ (fields - 1) // 2)
    return cards, results, np.array(pairs)
