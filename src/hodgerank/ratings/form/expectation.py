"""Features from earlier results less what the odds expected, for competitors and factors' levels.

They are differences of results and odds, which a strong ridge could not find among the two kinds of
feature.
"""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.ratings.form.careers import last, shrunk_mean
from hodgerank.ratings.form.features import Batch, Features
from hodgerank.ratings.form.window import DECAYS, Windows

# What exceeds expectation: the win, and the share of rivals beaten. A level is drawn to zero with
# the weight of this many entries.
LEVEL_PRIORS = {"wins": 200.0, "rivals": 100.0}
CAREER_PRIOR = 5.0
DISCOUNT = 0.75  # the chances of winning, raised to this power, tell who finishes ahead of whom


class Expectation:
    """How far each past entry beat its odds. That is NaN in a contest without odds."""

    def __init__(self, windows: Windows) -> None:
        self._windows = windows
        record = windows.record
        contests = record.contests
        place = record.flow[:, record.flow_names.index("place")].copy()
        support = np.exp(record.flow[:, record.flow_names.index("market")])
        chance = support / contests.spread(contests.sum(support))
        rivals = _rivals_beyond_expectation(windows.start, place, chance**DISCOUNT)
        self._excess = np.column_stack([record.won - chance, rivals])
        # The sums of the last column count the entries.
        self._summands = np.column_stack([np.nan_to_num(self._excess), np.ones(len(rivals))])

    def features(self, batch: Batch) -> Features:
        """Yield the features of a batch's cards. A continuous factor has no levels, so zeros."""
        careers = batch.careers
        excesses = careers.of(self._excess)
        for kind, name in enumerate(LEVEL_PRIORS):
            excess = excesses[:, :, kind]
            yield f"last_excess_{name}", last(excess)
            yield f"recent_excess_{name}", careers.recent(excess)
            yield f"lasting_excess_{name}", shrunk_mean(excess, careers.by_age, CAREER_PRIOR)

        sums = self._sums(batch)
        counts = sums[..., -1]
        for number, factor in enumerate(batch.record.factors):
            yield f"{factor.name}.evidence", np.log1p(counts[:, number, 0])
            for speed, decay in enumerate(DECAYS):
                for kind, (name, prior) in enumerate(LEVEL_PRIORS.items()):
                    mean = sums[:, number, speed, kind] / (counts[:, number, speed] + prior)
                    yield f"{factor.name}.excess_{name}_{decay}", mean

    def _sums(self, batch: Batch) -> np.ndarray:
        """Sum over each card's window at its levels, as cards by factors by decays by summands."""
        cards = batch.cards
        first_day = batch.days[0]
        earliest, _ = self._windows.span(first_day, first_day)
        latest, _ = self._windows.span(batch.days[-1], batch.days[-1])
        # The contests that are in every day's window are summed once.
        common = slice(latest.start, earliest.stop)
        sums = self._sums_over(common, first_day, cards.level, batch)
        sums *= self._ageing(cards.day - first_day)[:, None, :, None]

        for day in batch.days:
            own, _ = self._windows.span(day, day)
            today = cards.day == day
            older = slice(own.start, common.start)
            newer = slice(common.stop, own.stop)
            sums[today] += self._sums_over(older, day, cards.level[today], batch)
            sums[today] += self._sums_over(newer, day, cards.level[today], batch)
        return sums

    def _sums_over(self, contests: slice, day: int, levels: np.ndarray, batch: Batch) -> np.ndarray:
        """Sum over some contests, as aged on a day, at the levels of some cards."""
        windows = self._windows
        return _level_sums(
            windows.start[contests.start : contests.stop + 1],
            windows.varies[contests] & ~batch.window.continuous,
            self._ageing(day - windows.day[contests]),
            windows.record.past.level,
            self._summands,
            levels,
        )

    def _ageing(self, ages: np.ndarray) -> np.ndarray:
        """Return the weight of each age, at each of `DECAYS`."""
        decay_days = self._windows.parameters.form_decay_days * np.array(list(DECAYS.values()))
        return np.exp(-ages[:, None] / decay_days)


@compiled
def _rivals_beyond_expectation(
    start: np.ndarray, result: np.ndarray, strength: np.ndarray
) -> np.ndarray:
    excess = np.zeros(len(result))
    for contest in range(len(start) - 1):
        first = start[contest]
        end = start[contest + 1]
        for entry in range(first, end):
            for rival in range(first, end):
                ahead = (1 + np.sign(result[entry] - result[rival])) / 2
                expected = strength[entry] / (strength[entry] + strength[rival])
                excess[entry] += ahead - expected
            excess[entry] /= end - first - 1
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
    """Sum the three values at each wanted level, at two decays, where the factor varies."""
    found = np.zeros((len(wanted), level.shape[1], 2, 3))
    for factor in range(level.shape[1]):
        contests = np.flatnonzero(varies[:, factor])
        if not len(contests) or not len(wanted):
            continue
        # Level `l` has the row `l + 1`, and all the levels above the wanted ones share the last.
        last_row = wanted[:, factor].max() + 2
        sums = np.zeros((last_row + 1, 2, 3))
        for contest in contests:
            for entry in range(start[contest], start[contest + 1]):
                row = min(level[entry, factor] + 1, last_row)
                for decay in range(2):
                    for kind in range(3):
                        sums[row, decay, kind] += ageing[contest, decay] * values[entry, kind]
        for card in range(len(wanted)):
            row = wanted[card, factor] + 1
            for decay in range(2):
                for kind in range(3):
                    found[card, factor, decay, kind] = sums[row, decay, kind]
    return found
