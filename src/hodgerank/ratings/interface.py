"""The interface through which the study, the search and `predict` use any rating.

Every job imports the raters, so a rater's module imports pandas and compiled code only inside its methods.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from hodgerank.numerics.solvers.interface import Solver
from hodgerank.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from hodgerank.contests.sport import Sport
    from hodgerank.ratings.calendar import Calendar

Columns = Mapping[str, Any]  # arrays or lists of one length, by name
FIT_THREADS = 2  # the most calls of `Rater.fit` that run at once; each takes its own memory
OwnSettings = TypeVar("OwnSettings", bound=Settings)


class RatingJob(NamedTuple):
    """The days to rate, in ascending order, and the stored history that holds their cards and all earlier results."""

    history: Path
    days: Sequence[date]
    solver: Solver
    complexes: Path | None = None  # the folder for each window's complex, if they are kept
    harmonic_days: Collection[date] = ()


class RatedDays(NamedTuple):
    """The result of a rating job."""

    runners: (
        Columns  # each rating and any further features, for the days' runs in the history's order
    )
    days: Columns = MappingProxyType({})  # figures on each day's solve


class DayInputs(NamedTuple):
    """What one day's ratings depend on, and what they cost."""

    digest: str  # changes whenever the data behind the ratings does
    pairs: int  # the cost in time and memory, as that of a HodgeRank window with this many pairs


class Rater(ABC, Generic[OwnSettings]):
    """A method of rating competitors, at one choice of its settings.

    A subclass sets `KIND`, `RATINGS` and `SETTINGS`, and defines `rate`. The other defaults suit any rating that is
    computed from earlier days' results.

    Args:
        ratings: The names of the ratings to compute, out of `RATINGS`.
        settings: An instance of `SETTINGS`.
    """

    KIND: ClassVar[str]
    RATINGS: ClassVar[Mapping[str, str]]  # each name, with a description for the report
    ABLATIONS: ClassVar[
        Mapping[str, str]
    ] = {}  # ratings that omit part of another, which is their only rival
    SETTINGS: ClassVar[type[Settings]]  # its fields become keys of the config, and can be searched
    FIT_SETTINGS: ClassVar[Collection[str]] = ()  # those that change `fit`, but not `rate`
    VARIANT_SETTINGS: ClassVar[
        Collection[str]
    ] = ()  # raters that differ only in these share a job: `rate_variants`
    FITS_FORECAST: ClassVar[bool] = (
        False  # whether the models use `forecast` in place of the rating itself
    )
    DESCRIBES_WINDOWS: ClassVar[bool] = (
        False  # whether every study runs it, for `windows.csv` and the complexes
    )
    COMPONENT: ClassVar[str | None] = (
        None  # a column of `rate`: ratings are comparable only where it is equal
    )
    EVIDENCE_NEEDED: ClassVar[str] = (
        "two runners and a winner"  # what `counted_runs` asks of a race
    )
    PAIRS_PER_RUN: ClassVar[float] = (
        0  # the cost of each run in a day's window, in the unit of `DayInputs.pairs`
    )

    def __init__(self, ratings: Sequence[str], settings: OwnSettings) -> None:
        self.ratings, self.settings = tuple(ratings), settings

    @classmethod
    def describe(cls, rating: str) -> str:
        """Say in a phrase what one of the ratings is."""
        return cls.RATINGS[rating]

    @classmethod
    def settings_of(cls, rating: str) -> set[str]:
        """Return the names of the settings that can change one of the ratings."""
        return set(cls.SETTINGS.model_fields)

    @property
    def window_days(self) -> float:
        """The age in days of the oldest result that a day's ratings use."""
        return math.inf

    @property
    def decay_days(self) -> float:
        """The age in days at which a result counts 1/e as much as a new one."""
        return math.inf

    def card_columns(self, runs: "pd.DataFrame") -> list[str]:
        """Return the columns of the results, beyond the native ones, that a card must have too."""
        return []

    def result_columns(self, runs: "pd.DataFrame") -> list[str]:
        """Return the further columns that are known only after a race, and so are read from earlier days alone."""
        return []

    def check_modelled(self, runs: "pd.DataFrame", period: str) -> None:
        """Raise `InputError` if these runs, all that the models use of `train` or `holdout`, could show nothing."""

    def check(self, runs: "pd.DataFrame", periods: Sequence[tuple[date, date]]) -> None:
        """Raise `InputError` if these results cannot be rated. Models will be fitted on the `periods`."""

    def counted_runs(self, runs: "pd.DataFrame") -> np.ndarray:
        """Return whether each run is evidence for later ratings: by default, if its race has rivals and a result."""
        race = runs["race_id"].factorize()[0]
        return ((np.bincount(race) > 1) & (np.bincount(race, runs["won"]) > 0))[race]

    def day_inputs(self, calendar: "Calendar") -> list[DayInputs]:
        """Describe each day of the calendar. By default a day depends on its card and on all of every earlier day."""
        runs = calendar.window_sums(np.diff(calendar.starts), self.window_days)
        digests = calendar.card_and_past_digests
        return [
            DayInputs(digest, int(self.PAIRS_PER_RUN * size))
            for digest, size in zip(digests, runs, strict=True)
        ]

    @abstractmethod
    def rate(self, job: RatingJob) -> RatedDays:
        """Rate each day's runners from earlier days' results and its own card. All MPI ranks call this together.

        A runner that cannot be rated gets NaN. Only the first rank's result is used.
        """

    @classmethod
    def rate_variants(cls, raters: Sequence[Self], job: RatingJob) -> list[RatedDays]:
        """Return each rater's `rate(job)`. They differ only in `VARIANT_SETTINGS`, so a subclass can share the work."""
        return [rater.rate(job) for rater in raters]

    def standings(
        self, runs: "pd.DataFrame", day: "pd.Timestamp", sport: "Sport"
    ) -> dict[str, "pd.DataFrame"]:
        """Rate everyone as of `day`, which follows all the `runs`.

        Returns:
            For `horse` and any other column whose values it rates, a table of its ratings, indexed by those values.
        """
        import pandas as pd

        from hodgerank.ratings.in_memory import rate_card

        horses = runs["horse"].unique().astype(str)
        entries = np.arange(len(horses) + len(horses) % 2)  # in races of two, which every sport has
        card = pd.DataFrame(
            {
                "date": day,
                "race_id": entries // 2,
                "horse": horses[entries % len(horses)],
                "won": 0.0,
            }
        )
        rated = rate_card(runs, card, [self], sport)[: len(horses)].set_axis(horses)
        table = rated[[*self.ratings, *filter(None, [self.COMPONENT])]]
        return {"horse": table[~self.unrated(rated)]}

    def unrated(self, rows: "pd.DataFrame") -> np.ndarray:
        """Return whether nothing is known of each runner. `rows` has the columns of `rate`."""
        return rows[list(self.ratings)].isna().all(axis=1).to_numpy()

    def fit(self, rows: "pd.DataFrame") -> str:
        """Fit the forecast on whole races, with the columns of the history and of `rate`, and return it as JSON."""
        raise NotImplementedError

    def forecast(self, fitted: str, rows: "pd.DataFrame") -> Columns:
        """Apply the result of `fit` to later races. Return each rating as a log chance, up to a constant a race.

        A further column, named as the rating and `CORRECTION`, takes its place in the models that have the odds. It
        is what to add to the log chances by the odds alone, and is used at its own size.
        """
        raise NotImplementedError

    def explain(self, fitted: str, rows: "pd.DataFrame", column: str) -> "pd.DataFrame":
        """Split a column of `forecast` into parts that add up to it, but for a constant a race. Name each its cause."""
        import pandas as pd

        return pd.DataFrame({self.KIND: self.forecast(fitted, rows)[column]}, rows.index)
