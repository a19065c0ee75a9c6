"""The runs as arrays, sorted by name within each race so that their order cannot leak the result."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from hodgerank.market.races import Races
from hodgerank.ratings.factors import factor_columns, find_columns, is_continuous, levels, numbers
from hodgerank.ratings.form.flows import AFTER_RACE_TRUST, FLOWS, race_flows, standard_scores
from hodgerank.ratings.form.parameters import FormParameters


class Cards(NamedTuple):
    """What is known of each run before the race."""

    row: np.ndarray  # in the table of runs
    day: np.ndarray  # since 1970
    horse: np.ndarray
    field: np.ndarray
    weight: np.ndarray
    log_distance: np.ndarray
    level: np.ndarray  # runs by factors; -1 where missing
    value: np.ndarray  # runs by factors; NaN where the level is not a number

    def take(self, chosen: np.ndarray | slice) -> Self:
        return type(self)(*(column[chosen] for column in self))


class Record:
    """Every runner's card, and the races that have been run."""

    def __init__(self, runs: pd.DataFrame, parameters: FormParameters) -> None:
        factors = factor_columns(runs, parameters.factors)
        self.factors = list(factors)

        day = runs["date"].to_numpy("datetime64[D]").astype(np.int64)
        race, (horse, names) = pd.factorize(runs["race_id"])[0], pd.factorize(runs["horse"])
        # Most files list a race in its finishing order.
        row = np.lexsort((np.argsort(np.argsort(np.asarray(names, str)))[horse], race, day))
        runs, day = runs.iloc[row], day[row]
        start = np.flatnonzero(np.diff(day, prepend=0) | np.diff(race[row], prepend=-1))
        races = Races(start, np.diff(start, append=len(runs)))

        level, value = np.empty((len(runs), len(factors)), np.int32), np.full((len(runs), len(factors)), np.nan)
        for factor, columns in enumerate(factors.values()):
            level[:, factor] = levels(runs, columns)
            if len(columns) == 1:
                value[:, factor] = numbers(runs[columns[0]])
        weight, distance = (runs[name].to_numpy(float) for name in ("weight_lb", "distance_m"))
        self.cards = Cards(row, day, horse[row], races.spread(races.size), weight, np.log(distance), level, value)

        finished = ~np.isnan(numbers(runs["position"])) | runs["beaten_lengths"].notna().to_numpy()
        has_result = (races.sum(finished) > 0) & (races.size > 1)
        ran = races.spread(has_result)
        self.past, self.races = self.cards.take(ran), Races.of_sizes(races.size[has_result])
        self.won, self.finished = runs["won"].to_numpy(float)[ran], finished[ran]
        after_race = find_columns(runs, parameters.after_race, "after_race")
        self.after_race = {f"after.{name}": numbers(runs[name])[ran] for name in after_race}
        self.flows = FLOWS | dict.fromkeys(self.after_race, AFTER_RACE_TRUST)  # each one's weight against the ridge
        self.flow = np.column_stack(
            [race_flows(runs, races, parameters.margin_scale)[ran]]
            + [standard_scores(values, self.races) for values in self.after_race.values()]
        )
        self._numbers = [np.unique(values, return_inverse=True) for values in self.past.value.T]

        self._by_horse = np.argsort(self.past.horse, kind="stable")
        self._keys = _key(self.past.horse, self.past.day)[self._by_horse]

    def continuous(self, runs: slice) -> np.ndarray:
        """Return whether each factor is a measurement, with no levels, to judge by those runs of `past` alone."""
        found = np.zeros(len(self.factors), bool)
        for factor, (values, codes) in enumerate(self._numbers):
            if len(values) > 1:
                counts = np.bincount(codes[runs], minlength=len(values))
                seen = (counts > 0) & ~np.isnan(values)
                found[factor] = is_continuous(values[seen], counts[seen])
        return found

    def latest_runs(self, horse: np.ndarray, first_day: np.ndarray, last_day: np.ndarray, most: int) -> np.ndarray:
        """Return each horse's last `most` runs of those days as rows of `past`, the latest first, padded with -1."""
        low, high = (np.searchsorted(self._keys, _key(horse, day)) for day in (first_day, last_day + 1))
        at = high[:, None] - 1 - np.arange(most)
        latest, found = np.full(at.shape, -1), at >= low[:, None]
        latest[found] = self._by_horse[at[found]]
        return latest


def _key(horse: np.ndarray, day: np.ndarray) -> np.ndarray:
    return horse.astype(np.int64) * 2**32 + day
