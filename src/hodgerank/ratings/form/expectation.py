"""Features from earlier results less what the odds expected of them, for competitors and for the levels of factors.

They are differences of results and odds, which a strong ridge could not find among the two kinds of feature.
"""

from itertools import product

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.ratings.form.features import Careers, Features, shrunk_mean
from hodgerank.ratings.form.record import Cards
from hodgerank.ratings.form.window import DECAYS, Windows

# What exceeds expectation: the win, and the share of rivals beaten. A level is drawn to zero by this many runs.
LEVEL_PRIORS = {"wins": 200.0, "rivals": 100.0}
CAREER_PRIOR = 5.0
DISCOUNT = 0.75  # the odds of winning, raised to this power, tell who finishes ahead of whom


class Expectation:
    """How far each run of a record beat its odds. That is NaN in a race without odds."""

    def __init__(self, windows: Windows) -> None:
        self._windows, record, races = windows, windows.record, windows.record.races
        place, market = (
            record.flow[:, list(record.flows).index(name)] for name in ("place", "market")
        )
        chance = np.exp(market) / races.spread(races.sum(np.exp(market)))
        rivals = _rivals_beyond_expectation(windows.start, place.copy(), chance**DISCOUNT)
        self._excess = np.column_stack([record.won - chance, rivals])
        self._counted = np.column_stack([np.nan_to_num(self._excess), np.ones(len(rivals))])

    def features(self, careers: Careers, cards: Cards, continuous: np.ndarray) -> Features:
        """Yield the features of the runners on `cards`. The `continuous` factors have no levels, and get zeros."""
        for name, excess in zip(
            LEVEL_PRIORS, np.moveaxis(careers.of(self._excess), 2, 0), strict=True
        ):
            yield f"last_excess_{name}", np.nan_to_num(excess[:, 0])
            yield f"recent_excess_{name}", careers.recent(excess)
            yield f"lasting_excess_{name}", shrunk_mean(excess, careers.by_age, CAREER_PRIOR)
        sums = np.empty((*cards.level.shape, len(DECAYS), self._counted.shape[1]))
        windows = self._windows
        decay_days = windows.parameters.form_decay_days * np.array(list(DECAYS.values()))
        for day in np.unique(cards.day):
            races, today = windows.span(day, day)[0], cards.day == day
            sums[today] = _level_sums(
                windows.start[races.start : races.stop + 1],
                windows.varies[races] & ~continuous,
                np.exp((windows.day[races, None] - day) / decay_days),
                windows.record.past.level,
                self._counted,
                cards.level[today],
            )
        for at, factor in enumerate(windows.record.factors):
            yield f"{factor}.evidence", np.log1p(sums[:, at, 0, -1])
            for (lane, decay), (kind, name) in product(enumerate(DECAYS), enumerate(LEVEL_PRIORS)):
                total = sums[:, at, lane]
                yield (
                    f"{factor}.excess_{name}_{decay}",
                    total[:, kind] / (total[:, -1] + LEVEL_PRIORS[name]),
                )


@compiled
def _rivals_beyond_expectation(
    start: np.ndarray, result: np.ndarray, strength: np.ndarray
) -> np.ndarray:
    excess = np.zeros(len(result))
    for race in range(len(start) - 1):
        for run in range(start[race], start[race + 1]):
            for rival in range(start[race], start[race + 1]):
                ahead = (1 + np.sign(result[run] - result[rival])) / 2
                excess[run] += ahead - strength[run] / (strength[run] + strength[rival])
            excess[run] /= start[race + 1] - start[race] - 1
    return excess


@compiled
def _level_sums(
    start: np.ndarray,
    varies: np.ndarray,
    ageing: np.ndarray,
    level: np.ndarray,
    values: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    """Sum the runs' three values at each wanted level, at two decays, over the races in which the factor varies."""
    found = np.zeros((len(wanted), level.shape[1], 2, 3))
    for factor in range(level.shape[1]):
        races = np.flatnonzero(varies[:, factor])
        if not len(races):
            continue
        other = (
            wanted[:, factor].max() + 2
        )  # a row for all levels above the wanted ones; missing, -1, has row 0
        sums = np.zeros((other + 1, 2, 3))
        for race in races:
            for run in range(start[race], start[race + 1]):
                row = min(level[run, factor] + 1, other)
                for decay in range(2):
                    for kind in range(3):
                        sums[row, decay, kind] += ageing[race, decay] * values[run, kind]
        for runner in range(len(wanted)):
            for decay in range(2):
                for kind in range(3):
                    found[runner, factor, decay, kind] = sums[
                        wanted[runner, factor] + 1, decay, kind
                    ]
    return found
