"""Features from the `after_race` columns of earlier runs: as they stand, and against a par, as a speed figure is."""

import numpy as np
import pandas as pd

from hodgerank.ratings.form.features import RUN_DECAY, Careers, Features
from hodgerank.ratings.form.record import Cards
from hodgerank.ratings.form.window import Windows

VENUE = [
    "course",
    "surface",
    "race_type",
]  # those that the results have tell one par from another, with the distance
VARIANT_PRIOR = 2.0  # a day's variant is drawn to zero with the weight of this many races
FURTHEST = 4.0  # in usual deviations within a race; a runner that was eased down says little more
EXTREMES_OF = 6  # latest runs


class AfterRace:
    """The `after_race` columns of the past runs. `runs` is the table that the record was made from."""

    def __init__(self, windows: Windows, runs: pd.DataFrame) -> None:
        self._windows, self._race, record = windows, windows.race, windows.record
        races, venue = (
            runs.iloc[record.past.row[record.races.start]],
            list(runs.columns.intersection(VENUE)),
        )
        races = races if "distance_m" in races else races.assign(distance_m=0)
        self._track, self._meeting = (
            races.groupby([key, *venue], dropna=False, observed=True).ngroup().to_numpy()
            for key in ("distance_m", "date")
        )
        values = pd.DataFrame(record.after_race, range(len(self._race)))
        self._medians = values.groupby(self._race).median()
        self._deviations = (
            (values - self._medians.to_numpy()[self._race]).abs().groupby(self._race).median()
        )

    def features(self, careers: Careers, cards: Cards) -> Features:
        """Yield the features of the runners on `cards`, whose earlier runs are `careers`."""
        race = np.nan_to_num(careers.of(self._race), nan=-1).astype(int)
        for name, column in self._windows.record.after_race.items():
            values, pars = careers.of(column), np.empty((3, *race.shape))
            for day in np.unique(cards.day):
                pars[:, cards.day == day] = self._pars(name, day)[:, race[cards.day == day]]
            median, unit, race_figure = pars
            figure = race_figure + np.clip((values - median) / unit, -FURTHEST, FURTHEST)
            for kind, table in {"value": values, "figure": figure}.items():
                weights = ~np.isnan(table) * RUN_DECAY ** np.arange(table.shape[1])
                total = np.where(weights.any(axis=1), weights.sum(axis=1), np.nan)
                yield f"last_{name}_{kind}", table[:, 0]
                yield f"recent_{name}_{kind}", np.nansum(table * weights, axis=1) / total
                yield f"highest_{name}_{kind}", np.fmax.reduce(table[:, :EXTREMES_OF], axis=1)
                yield f"lowest_{name}_{kind}", np.fmin.reduce(table[:, :EXTREMES_OF], axis=1)
            yield f"recent_{name}_race_figure", careers.recent(race_figure)
            yield f"last_{name}_missing", np.isnan(values[:, 0]) & (race[:, 0] >= 0)

    def _pars(self, name: str, day: int) -> np.ndarray:
        """Return each race's median, its track's usual deviation, and the median's figure, by the window of `day`.

        The shape is (3, races + 1). Races outside the window, and the last column, are NaN.
        """
        window = self._windows.span(day, day)[0]
        track, median = self._track[window], self._medians[name].to_numpy()[window]
        unit = _group_means(self._deviations[name].to_numpy()[window], track)
        unit[unit == 0] = np.nan
        figure = np.clip((median - _group_means(median, track)) / unit, -3 * FURTHEST, 3 * FURTHEST)
        pars = np.full((3, len(self._track) + 1), np.nan)
        pars[:, window] = (
            median,
            unit,
            figure - _group_means(figure, self._meeting[window], VARIANT_PRIOR),
        )
        return pars


def _group_means(values: np.ndarray, group: np.ndarray, prior: float = 0.0) -> np.ndarray:
    given = ~np.isnan(values)
    return (
        np.bincount(group, np.where(given, values, 0))
        / np.maximum(np.bincount(group, given) + prior, 1)
    )[group]
