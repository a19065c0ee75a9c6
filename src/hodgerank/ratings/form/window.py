"""The scores of horses and factors on a batch of days, each from the window of races before that day."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.design import Problems, centred_fits, make_design
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.form.record import Cards, Record
from hodgerank.ratings.form.system import solve_ridge

LANES = 16  # single-precision numbers in a cache line
SIMILAR_DAYS = 128  # windows this close share an estimate of their largest eigenvalue
DECAYS = {"long": 1.0, "short": 1 / 12}  # as shares of `form_decay_days`


class Score(NamedTuple):
    """The settings of one least-squares problem, which each day solves on its own window."""

    flow: int  # a column of the record's `flow`
    decay_days: float
    ridge: float
    factor_ridge: float


class Windows:
    """The arrays that the problems of all days share. The first `scores` are one for each flow, in order."""

    def __init__(self, record: Record, parameters: FormParameters) -> None:
        self.record, self.parameters = record, parameters
        races = record.races
        self.start, self.day = (
            np.append(races.start, len(record.flow)),
            record.past.day[races.start],
        )
        self.race = races.numbers()
        self.scores = {
            f"{name}_{decay}": Score(
                flow, share * parameters.form_decay_days, parameters.ridge, parameters.factor_ridge
            )
            for decay, share in DECAYS.items()
            for flow, name in enumerate(record.flows)
        }
        self.eigenvalues: dict[object, float | None] = {}  # for each kind of solve
        self.flow = np.nan_to_num(record.flow)
        self.trust = ~np.isnan(record.flow[races.start]) * list(record.flows.values())
        level = record.past.level
        self.varies = np.logical_or.reduceat(level != level[races.spread(races.start)], races.start)

    def span(self, first: int, last: int) -> tuple[slice, slice]:
        """Return the races and the runs in the windows of the days from `first` to `last`."""
        races = slice(*np.searchsorted(self.day, [first - self.parameters.form_window_days, last]))
        return races, slice(self.start[races.start], self.start[races.stop])

    def batches(self, days: np.ndarray) -> Iterator[np.ndarray]:
        """Split ascending days into batches whose windows mostly overlap, and agree on which factors have levels."""
        for _, group in groupby(
            days, lambda day: tuple(self.record.continuous(self.span(day, day)[1]))
        ):
            left = np.array(list(group))
            while len(left):
                count = np.searchsorted(
                    left[:LANES], left[0] + self.parameters.form_window_days, "right"
                )
                yield left[:count]
                left = left[count:]


class Window:
    """The solved windows of one of `Windows.batches`, with a SIMD lane for each score and day."""

    def __init__(self, windows: Windows, days: np.ndarray, solver: Solver) -> None:
        self._windows, self._days = windows, days
        self._races, self._runs = races, runs = windows.span(days[0], days[-1])
        self.continuous = windows.record.continuous(windows.span(days[0], days[0])[1])
        # A factor that is the same throughout every race, such as the going, cancels out.
        self._solved = np.flatnonzero(windows.varies[races].any(axis=0) & ~self.continuous)
        codes, self._levels = zip(
            *map(pd.factorize, self._terms(windows.record.past.take(runs))), strict=True
        )
        self._design = make_design(windows.start[races.start : races.stop + 1] - runs.start, codes)

        # Lane `s * len(days) + d` is score `s` on day `d`, so the lanes of one solve converge at much the same rate.
        lanes = [(score, day) for score in windows.scores.values() for day in days]
        self._width = width = LANES if len(lanes) > LANES // 2 else LANES // 2
        lanes += lanes[-1:] * (-len(lanes) % width)
        # A last row of zeros serves all that the windows have not seen.
        self._scores = np.zeros(
            (len(lanes) // width, self._design.offsets[-1] + 1, width), np.float32
        )
        for at, scores in enumerate(self._scores):
            own = lanes[at * width : (at + 1) * width]
            kind = (
                frozenset(score for score, _ in own),
                tuple(self._solved),
                days[0] // SIMILAR_DAYS,
            )
            largest = windows.eigenvalues.get(kind)
            scores[:-1], windows.eigenvalues[kind] = solve_ridge(
                self._design, self._problems(own), solver, largest
            )

    def look_up(self, cards: Cards) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return what the windows say of runners on the batch's days.

        Returns:
            The horses' scores (runners, scores), their factors' (runners, factors, scores), and their counts of runs
            (runners, 3): plain, and at each of `DECAYS`.
        """
        solve, lane = self._lanes(cards.day, len(self._windows.scores))
        found = []
        for levels, term, offset in zip(
            self._levels, self._terms(cards), self._design.offsets, strict=False
        ):
            codes = pd.Index(levels).get_indexer(term)[:, None]
            found.append(
                self._scores[solve, np.where(codes < 0, -1, codes + offset), lane].astype(float)
            )
        effects = np.zeros((*cards.level.shape, lane.shape[1]))
        for factor, scores in zip(self._solved, found[1:], strict=True):
            effects[:, factor] = scores
        return found[0], effects, self._evidence(cards)

    def surprises(self, runs: np.ndarray, days: np.ndarray) -> np.ndarray:
        """Return the residuals (runs, flows) of those runs of the record's `past`, each as fitted on its day."""
        surprises = self._windows.flow[runs]
        solve, lane = self._lanes(days, surprises.shape[1])
        runs, races = runs - self._runs.start, self._windows.race[runs] - self._races.start
        for at in range(solve.max(initial=0) + 1):
            rows, flows = np.nonzero(solve == at)
            fits = centred_fits(
                self._design,
                self._scores[at],
                runs[rows],
                races[rows],
                lane[rows, flows],
                (0,) * self._width,
            )
            surprises[rows, flows] -= fits
        return surprises

    def _terms(self, cards: Cards) -> list[np.ndarray]:
        return [cards.horse, *(cards.level[:, factor] for factor in self._solved)]

    def _lanes(self, days: np.ndarray, scores: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the solve and the lane that hold each of the first few scores on each day, as days by scores."""
        return np.divmod(
            np.searchsorted(self._days, days)[:, None] + len(self._days) * np.arange(scores),
            self._width,
        )

    def _problems(self, lanes: list[tuple[Score, int]]) -> Problems:
        windows = self._windows
        scores, days = zip(*lanes, strict=True)
        flow, decay_days, ridge, factor_ridge = map(np.array, zip(*scores, strict=True))
        race_days, counts = np.unique(windows.day[self._races], return_counts=True)
        age = np.array(days) - race_days[:, None]
        ageing = np.exp(
            -np.where((age > 0) & (age <= windows.parameters.form_window_days), age, np.inf)
            / decay_days
        )
        weight = np.repeat(ageing, counts, axis=0) * windows.trust[self._races].take(flow, axis=1)
        ridges = np.array([ridge] + [factor_ridge] * len(self._solved), float)
        return Problems(weight, ridges, windows.flow[self._runs], flow)

    def _evidence(self, cards: Cards) -> np.ndarray:
        record, parameters = self._windows.record, self._windows.parameters
        most = int(np.bincount(record.past.horse[self._runs]).max(initial=0))
        runs = record.latest_runs(
            cards.horse, cards.day - parameters.form_window_days, cards.day - 1, most
        )
        runner = np.nonzero(runs >= 0)[0]
        age = (cards.day[runner] - record.past.day[runs[runs >= 0]]) / parameters.form_decay_days
        weights = None, *(np.exp(-age / share) for share in DECAYS.values())
        return np.column_stack([np.bincount(runner, each, len(runs)) for each in weights])
