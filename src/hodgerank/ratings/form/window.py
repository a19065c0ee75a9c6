"""One day's least-squares problem: the scores of horses and factors, from the races before that day."""

import numpy as np
import pandas as pd

from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.form.record import Cards, Record
from hodgerank.ratings.form.system import Problem, race_means, solve_ridge
from hodgerank.solvers.interface import Solver

DECAYS = {"long": 1.0, "short": 1 / 12}  # as shares of `form_decay_days`


class Windows:
    """The arrays that the problems of all days share."""

    def __init__(self, record: Record, parameters: FormParameters) -> None:
        self.record, self.parameters = record, parameters
        races = record.races
        self.start, self.day = np.append(races.start, len(record.flow)), record.past.day[races.start]
        self.race = races.numbers()
        self.lanes = [f"{flow}_{decay}" for decay in DECAYS for flow in record.flows]
        self.flow = np.tile(np.nan_to_num(record.flow), len(DECAYS))
        self.weight = np.tile(~np.isnan(record.flow[races.start]) * list(record.flows.values()), len(DECAYS))
        self.decay_days = parameters.form_decay_days * np.array(list(DECAYS.values()))
        level = record.past.level
        self.varies = np.logical_or.reduceat(level != level[races.spread(races.start)], races.start)


class Window:
    """The solved window of one day.

    Unknowns are numbered as they first appear in it, so nothing outside it changes even the rounding.
    """

    def __init__(self, windows: Windows, day: int, solver: Solver) -> None:
        parameters = windows.parameters
        self.day, self.first_day = day, day - parameters.form_window_days
        races = slice(*np.searchsorted(windows.day, [self.first_day, day]))
        runs = slice(windows.start[races.start], windows.start[races.stop])
        past = windows.record.past.take(runs)
        # A factor that is the same throughout every race, such as the going, cancels out.
        self.continuous = windows.record.continuous(runs)
        self._solved = np.flatnonzero(windows.varies[races].any(axis=0) & ~self.continuous)
        codes, self._levels = zip(*map(pd.factorize, self._terms(past)), strict=True)
        sizes = [len(levels) for levels in self._levels]
        self._offsets = np.cumsum(sizes) - sizes
        ageing = np.exp((windows.day[races, None] - day) / windows.decay_days)
        problem = Problem(
            start=windows.start[races.start : races.stop + 1] - runs.start,
            unknowns=(np.column_stack(codes) + self._offsets).astype(np.uint32),
            weight=windows.weight[races] * np.repeat(ageing, len(windows.record.flows), axis=1),
            flow=windows.flow[runs],
            ridge=np.repeat([parameters.ridge] + [parameters.factor_ridge] * len(self._solved), sizes),
        )
        # A last row of zeros serves all that the window has not seen.
        self._scores = np.vstack([solve_ridge(problem, solver), np.zeros(len(windows.lanes))])
        self._problem, self._first_run, self._race = problem, runs.start, windows.race[runs] - races.start
        self._evidence = np.column_stack(
            [np.bincount(codes[0], each[self._race], sizes[0] + 1) for each in (np.ones(len(ageing)), *ageing.T)]
        )

    def _terms(self, cards: Cards) -> list[np.ndarray]:
        return [cards.horse, *(cards.level[:, factor] for factor in self._solved)]

    def look_up(self, cards: Cards) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the runners' scores by lane, their factors' by factor and lane, and their plain and decayed runs."""
        found = [
            pd.Index(levels).get_indexer(term) for levels, term in zip(self._levels, self._terms(cards), strict=True)
        ]
        effects = np.zeros((*cards.level.shape, self._scores.shape[1]))
        for factor, codes, offset in zip(self._solved, found[1:], self._offsets[1:], strict=True):
            effects[:, factor] = self._scores[np.where(codes < 0, -1, codes + offset)]
        return self._scores[found[0]], effects, self._evidence[found[0]]

    def surprises(self, runs: np.ndarray) -> np.ndarray:
        """Return the residuals of those runs of the record's `past`, as an array of runs by lanes."""
        problem, runs = self._problem, runs - self._first_run
        fit = self._scores[problem.unknowns[runs]].sum(axis=1)
        strength = race_means(problem.start, problem.unknowns, self._scores, self._race[runs])
        return problem.flow[runs] - (fit - strength)
