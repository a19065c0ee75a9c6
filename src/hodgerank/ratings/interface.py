"""The interface through which the study, the search and `predict` use any rating.

A job that solves one window imports this module, so it does not import pandas.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from hodgerank.contests.history import Dates, History
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from hodgerank.ratings.calendar import Calendar

Columns = Mapping[str, Any]  # arrays of one length, by name; a DataFrame will do
OwnSettings = TypeVar("OwnSettings", bound=Settings)

# A further column with a meaning: two ratings can be compared only where it is equal. 0 is the
# largest component, and -1 stands for none.
COMPONENT = "component"
# Another: the standard deviation of the rating, from which the standings get their intervals.
SD = "sd"
# A feature with a meaning: an entry's chance of winning. A draw has what its entries leave of 1.
PROBABILITY = "probability"


class RatingJob(NamedTuple):
    """The days to rate, and the history that has their cards and all earlier results."""

    history: History
    days: Sequence[date]  # in ascending order; each has a contest
    solver: Solver
    outdir: Path | None = None  # where a rater may keep files that its settings ask for


class RatedDays(NamedTuple):
    """What a rater gives. The first two have a row for each entry of the days, in their order."""

    entries: Columns  # each rating, and any further numbers, such as `sd`, which users also get
    features: Columns = MappingProxyType({})  # `PROBABILITY`, or what its forecaster needs
    days: Columns = MappingProxyType({})  # figures on each day's solve, for `windows.csv`


def stretch_start(day: date, every_days: int) -> date:
    """Return the first of the days that share a day's fit. They are fixed; weeks start on Monday.

    >>> stretch_start(date(2024, 5, 19), 7), stretch_start(date(2024, 5, 19), 1)
    (datetime.date(2024, 5, 13), datetime.date(2024, 5, 19))
    """
    number = day.toordinal()
    return date.fromordinal(number - (number - 1) % every_days)


class Rater(ABC, Generic[OwnSettings]):
    """A method of rating competitors, at one choice of its settings.

    A subclass sets `KIND`, `RATINGS` and `SETTINGS`, and defines `rate`. The other methods suit any
    rating that is computed from earlier days' results.

    Args:
        ratings: The names of the ratings to compute, out of `RATINGS`.
        settings: An instance of `SETTINGS`.
    """

    KIND: str  # names its files; where the user names the ratings, each is a kind of its own
    RATINGS: ClassVar[Mapping[str, str]]  # each name, with a phrase for `Sport.say`
    SETTINGS: ClassVar[type[Settings]] = Settings  # its fields become keys of the config
    NAMED_IN: ClassVar[str | None] = None  # the config key in which users name its ratings, if any
    THREAD_SAFE: ClassVar[bool] = True  # whether one process may rate several batches at once

    # Whether it can compare the sides of a match only through chains of results; see `links.py`.
    NEEDS_LINKS: ClassVar[bool] = False
    SHRINKS: ClassVar[bool] = True  # whether it keeps one with few results near the average
    # Whether it solves a complex for each day, which `keep_complexes` and `harmonic_days` need.
    SOLVES_WINDOWS: ClassVar[bool] = False

    def __init__(self, ratings: Sequence[str], settings: OwnSettings) -> None:
        self.ratings = tuple(ratings)
        self.settings = settings

    @classmethod
    def create(cls, ratings: Sequence[str], config: Mapping[str, Any]) -> list[Self]:
        """Make the raters that compute some ratings, with their settings out of `config`."""
        settings: Any = cls.SETTINGS.taken_from(config)
        return [cls(ratings, settings)]

    @abstractmethod
    def rate(self, job: RatingJob) -> RatedDays:
        """Rate each day's entries from the results of earlier days, and from its own card.

        An entry that cannot be rated gets NaN. All MPI ranks call this together, and only the first
        rank's result is used.
        """

    @classmethod
    def rate_variants(cls, raters: Sequence[Self], job: RatingJob) -> list[RatedDays]:
        """Rate by several raters that differ only in `shared_settings`."""
        return [rater.rate(job) for rater in raters]

    @classmethod
    def shared_settings(cls) -> set[str]:
        """Name the settings whose values `rate_variants` can try together, sharing the work."""
        return set()

    @classmethod
    def settings_of(cls, rating: str) -> set[str]:
        """Name the settings that can change one of the ratings."""
        return set(cls.SETTINGS.model_fields)

    @classmethod
    def describe(cls, rating: str) -> str:
        """Say in a phrase what one of the ratings is, as a template for `Sport.say`."""
        return cls.RATINGS[rating]

    @classmethod
    def simplifies(cls, rating: str) -> str | None:
        """Name the rating of which this one omits a part, if any. That is then its only rival."""
        return None

    @property
    def window_days(self) -> float:
        """The age in days of the oldest result that a day's ratings use."""
        return math.inf

    @property
    def decay_days(self) -> float:
        """The age in days at which a result counts 1/e as much as a new one."""
        return math.inf

    @property
    def every_days(self) -> int:
        """The length of the stretches of days that share one fit; see `stretch_start`."""
        return 1

    @property
    def is_repeatable(self) -> bool:
        """Whether its settings say all that it does, so that a later run may reuse its batches."""
        return True

    def optional_columns(self, history: History) -> list[str]:
        """List the further columns of the results that it may read from a card that has them."""
        return []

    def card_columns(self, history: History) -> list[str]:
        """List the further columns of the results that a card must have too."""
        return []

    def result_columns(self, history: History) -> list[str]:
        """List the further columns that are known only afterwards, and read from earlier days."""
        return []

    def inputs(self, history: History) -> pd.DataFrame | None:
        """Return all that `rate` reads, with a row for each entry, or None for the whole history.

        A study rates a day again only if this has changed, on that day or before.
        """
        return None

    def daily_pairs(self, calendar: Calendar) -> np.ndarray:
        """Estimate each day's time and memory, as that of a HodgeRank window of so many pairs."""
        return np.zeros(len(calendar.days))

    def time_trial(self, history: History, days: Sequence[date]) -> float | None:
        """Try it on a few of a study's days, and return the seconds that a fit takes.

        By default None, and then `daily_pairs` gives the cost.
        """
        return None

    def check(self, history: History, periods: Sequence[Dates]) -> None:
        """Raise `InputError` if these results cannot be rated. Models are fitted on `periods`."""

    def check_modelled(self, history: History, period: str) -> None:
        """Raise `InputError` if what the models use of `train` or `holdout` can show nothing."""

    def counted_entries(self, history: History) -> np.ndarray:
        """Flag the entries that are evidence for later ratings."""
        sizes = history.sizes
        return np.repeat(history.has_winner & (sizes > 1), sizes)

    def evidence_needed(self) -> str:
        """Say what `counted_entries` asks of a contest, as a template for `Sport.say`."""
        return "two {entrants} and a winner"

    def unrated(self, rated: pd.DataFrame) -> np.ndarray:
        """Flag the entries of which nothing is known, given the columns that `rate` gave."""
        return rated[list(self.ratings)].isna().all(axis=1).to_numpy()

    def standings(self, history: History, day: date) -> dict[str, pd.DataFrame] | None:
        """Rate everyone as of `day`, which follows all the history.

        Returns:
            For `competitor`, and any other column whose values it rates, a table like the `entries`
            of `rate`, indexed by those values as text. By default None, and then the study calls
            `rate` on a card that lists every competitor.
        """
        return None

    def measurements(self, history: History, day: date) -> dict[str, pd.Series]:
        """Say what each result shows of its competitor, for the intervals of the standings.

        A rater that gives the column `SD` needs none of this.

        Returns:
            For `competitor`, and any other key of `standings`, a value for some of the history's
            entries: the strength shown in that contest alone, up to a constant for the contest.
        """
        return {}
