"""The runs as arrays, sorted by name within each race so that their order cannot leak the result."""

import re
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from hodgerank.contests.sport import RACING, Sport
from hodgerank.market.races import Races
from hodgerank.ratings.factors import factor_columns, find_columns, is_continuous, levels, numbers
from hodgerank.ratings.form.flows import (
    AFTER_RACE_TRUST,
    FLOWS,
    MATCH_FLOWS,
    match_flows,
    match_length,
    measure,
    race_flows,
    standard_scores,
)
from hodgerank.ratings.form.parameters import FormParameters

ID = r"(_|constructor|circuit|team)id$"  # a column whose numbers measure nothing
BANDS = 2  # for each unit of a measurement's log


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

    def __init__(
        self, runs: pd.DataFrame, parameters: FormParameters, sport: Sport = RACING
    ) -> None:
        self.matches = sport.matches
        factors = factor_columns(
            runs, [*parameters.factors, *["home"] * (self.matches and "home" in runs)]
        )
        self.factors = list(factors)

        day = runs["date"].to_numpy("datetime64[D]").astype(np.int64)
        race, (horse, names) = pd.factorize(runs["race_id"])[0], pd.factorize(runs["horse"])
        # Most files list a race in its finishing order.
        row = np.lexsort((np.argsort(np.argsort(np.asarray(names, str)))[horse], race, day))
        runs, day = runs.iloc[row], day[row]
        start = np.flatnonzero(np.diff(day, prepend=0) | np.diff(race[row], prepend=-1))
        races = Races(start, np.diff(start, append=len(runs)))

        level, value = (
            np.empty((len(runs), len(factors)), np.int32),
            np.full((len(runs), len(factors)), np.nan),
        )
        for factor, columns in enumerate(factors.values()):
            level[:, factor] = levels(runs, columns)
            if len(columns) == 1 and (sport.is_racing or not re.search(ID, columns[0])):
                value[:, factor] = numbers(runs[columns[0]])
        # A match's own measurements, such as rankings, are taken in logs, and in bands as levels.
        banded = [
            self.matches and len(each) == 1 and runs[each[0]].dtype == float
            for each in factors.values()
        ]
        value[:, banded] = np.log1p(np.maximum(value[:, banded], 0))
        level[:, banded] = np.nan_to_num(np.round(BANDS * value[:, banded]), nan=-1)
        weight, distance = (measure(runs, name) for name in ("weight_lb", "distance_m"))
        self.cards = Cards(
            row, day, horse[row], races.spread(races.size), weight, np.log(distance), level, value
        )

        finished = ~np.isnan(numbers(runs["position"])) | runs["beaten_lengths"].notna().to_numpy()
        has_result = (races.sum(finished) > 0) & (races.size > 1)
        ran = races.spread(has_result)
        self.past, self.races = self.cards.take(ran), Races.of_sizes(races.size[has_result])
        self.won, self.finished = runs["won"].to_numpy(float)[ran], finished[ran]
        after_race = find_columns(runs, parameters.after_race, "after_race")
        self.after_race = {f"after.{name}": numbers(runs[name])[ran] for name in after_race}
        if self.matches:
            flows, flow = MATCH_FLOWS, match_flows(runs, races, parameters.margin_scale)
            further = [self.races.centred(values) for values in self.after_race.values()]
            self.length = match_length(runs)[np.argsort(row)]  # by row of the table
            odds, draw_odds = (np.log(measure(runs, name)[ran]) for name in ("odds", "draw_odds"))
            self.draw_support = (
                odds - self.races.centred(odds) - draw_odds
            )  # its log chance less the sides' mean
        else:
            flows, flow = FLOWS, race_flows(runs, races, parameters.margin_scale)
            further = [standard_scores(values, self.races) for values in self.after_race.values()]
        self.flows = flows | dict.fromkeys(
            self.after_race, AFTER_RACE_TRUST
        )  # each one's weight against the ridge
        self.flow = np.column_stack([flow[ran], *further])
        self.shown = int(np.isnan(self.flow[:, 0]).all())  # the flow whose scores users see
        # A player's ranking or a driver's car holds much of the strength, so the score alone would mislead.
        self._of_competitor = [
            not sport.is_racing and name != "home" and len(factors[name]) == 1 for name in factors
        ]
        self._numbers = [
            np.unique(values[: 0 if is_banded else None], return_inverse=True)
            for values, is_banded in zip(self.past.value.T, banded, strict=True)
        ]

        self._by_horse = np.argsort(self.past.horse, kind="stable")
        self._keys = _key(self.past.horse, self.past.day)[self._by_horse]

    def rating(self, scores: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Return the score to show, given those of `Window.look_up`: that of the margins, or else of the places."""
        return (scores + effects[:, np.flatnonzero(self._of_competitor)].sum(axis=1))[:, self.shown]

    def continuous(self, runs: slice) -> np.ndarray:
        """Return whether each factor is a measurement, with no levels, to judge by those runs of `past` alone."""
        found = np.zeros(len(self.factors), bool)
        for factor, (values, codes) in enumerate(self._numbers):
            if len(values) > 1:
                counts = np.bincount(codes[runs], minlength=len(values))
                seen = (counts > 0) & ~np.isnan(values)
                found[factor] = is_continuous(values[seen], counts[seen])
        return found

    def latest_runs(
        self, horse: np.ndarray, first_day: np.ndarray, last_day: np.ndarray, most: int
    ) -> np.ndarray:
        """Return each horse's last `most` runs of those days as rows of `past`, the latest first, padded with -1."""
        low, high = (
            np.searchsorted(self._keys, _key(horse, day)) for day in (first_day, last_day + 1)
        )
        at = high[:, None] - 1 - np.arange(most)
        latest, found = np.full(at.shape, -1), at >= low[:, None]
        latest[found] = self._by_horse[at[found]]
        return latest


def _key(horse: np.ndarray, day: np.ndarray) -> np.ndarray:
    return horse.astype(np.int64) * 2**32 + day
