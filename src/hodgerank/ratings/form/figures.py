"""Features from the `after_race` columns of earlier entries, as they stand and against a par.

A value against its par is a figure, as in a speed figure.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.ratings.form.careers import RECENCY, highest
from hodgerank.ratings.form.entries import SortedEntries
from hodgerank.ratings.form.features import Batch, Features
from hodgerank.ratings.form.window import Windows

VENUE = ("course", "surface", "race_type")  # the results may have any of these columns
VARIANT_PRIOR = 2.0  # a meeting's variant is drawn to zero with the weight of this many contests
FURTHEST = 4.0  # in usual deviations within a contest; one who gave up tells little more
EXTREMES_OF = 6  # latest entries


class Venues(NamedTuple):
    """Two ways to group the past contests, each as a number for every contest."""

    track: np.ndarray  # by venue and distance; each has its own par
    meeting: np.ndarray  # by venue and day; each has its own variant, as the ground changes


class Figures:
    """One of the columns, given its `values` for the record's past entries."""

    def __init__(self, name: str, values: np.ndarray, venues: Venues, windows: Windows) -> None:
        self._name = name
        self._values = values
        self._venues = venues
        self._windows = windows
        contest = windows.contest
        self._medians = _medians(values, contest)
        self._deviations = _medians(np.abs(values - self._medians[contest]), contest)

    def features(self, batch: Batch) -> Features:
        """Yield the features of a batch's cards."""
        careers = batch.careers
        contest = np.nan_to_num(careers.of(self._windows.contest), nan=-1).astype(int)
        pars = np.empty((3, *contest.shape))
        for day in np.unique(batch.cards.day):
            today = batch.cards.day == day
            pars[:, today] = self._pars(day)[:, contest[today]]
        median, unit, contest_figure = pars

        values = careers.of(self._values)
        figures = contest_figure + np.clip((values - median) / unit, -FURTHEST, FURTHEST)
        yield from _summaries(f"{self._name}_value", values)
        yield from _summaries(f"{self._name}_figure", figures)
        yield f"recent_{self._name}_contest_figure", careers.recent(contest_figure)
        has_entry = contest[:, 0] >= 0
        yield f"last_{self._name}_missing", has_entry & np.isnan(values[:, 0])

    def _pars(self, day: int) -> np.ndarray:
        """Return each contest's median, its track's usual deviation, and the median's figure.

        They come from the window of `day`, and have the shape (3, contests + 1). Contests outside
        the window, and the last column, are NaN.
        """
        window, _ = self._windows.span(day, day)
        track = self._venues.track[window]
        median = self._medians[window]
        unit = _group_means(self._deviations[window], track)
        unit[unit == 0] = np.nan
        par = _group_means(median, track)
        figure = np.clip((median - par) / unit, -3 * FURTHEST, 3 * FURTHEST)
        variant = _group_means(figure, self._venues.meeting[window], VARIANT_PRIOR)

        pars = np.full((3, len(self._medians) + 1), np.nan)
        pars[:, window] = median, unit, figure - variant
        return pars


def figures_of(
    columns: Mapping[str, np.ndarray], entries: SortedEntries, windows: Windows
) -> list[Figures]:
    """Prepare the figures of some columns, which have a value for each of the `entries`."""
    known = entries.history.columns
    venue = [name for name in VENUE if name in known]
    track = [*venue, "distance"] if "distance" in known else venue
    contests = entries.of_past_contests(["date", *track])
    venues = Venues(_group_numbers(contests[track]), _group_numbers(contests[["date", *venue]]))
    is_past = windows.record.is_past
    return [Figures(name, values[is_past], venues, windows) for name, values in columns.items()]


def _group_numbers(table: pd.DataFrame) -> np.ndarray:
    """Number the distinct rows of a table."""
    if table.columns.empty:
        return np.zeros(len(table), int)
    return table.groupby(list(table), dropna=False, observed=True).ngroup().to_numpy()


def _summaries(name: str, table: np.ndarray) -> Features:
    weights = ~np.isnan(table) * RECENCY
    total_weight = np.where(weights.any(axis=1), weights.sum(axis=1), np.nan)
    latest = table[:, :EXTREMES_OF]
    yield f"last_{name}", table[:, 0]
    yield f"recent_{name}", np.nansum(table * weights, axis=1) / total_weight
    yield f"highest_{name}", highest(latest)
    yield f"lowest_{name}", np.fmin.reduce(latest, axis=1)


def _medians(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    return pd.Series(values).groupby(group).median().to_numpy()


def _group_means(values: np.ndarray, group: np.ndarray, prior: float = 0.0) -> np.ndarray:
    """Give each value the mean of its group, without NaNs, drawn to zero by the weight `prior`."""
    given = ~np.isnan(values)
    totals = np.bincount(group, np.where(given, values, 0))
    counts = np.bincount(group, given)
    means = totals / np.maximum(counts + prior, 1)
    return means[group]
