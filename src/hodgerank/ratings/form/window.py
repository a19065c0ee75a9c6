"""The scores of competitors and factors on a batch of days, each from the window before it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from hodgerank.contests.groups import Groups
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.design import Problems, make_design, numbered
from hodgerank.ratings.form.fitted import centred_fits, mean_residuals
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.form.record import Cards, Record
from hodgerank.ratings.form.system import solve_ridge

LANES = 16  # single-precision numbers in a cache line
DECAYS = {"long": 1.0, "short": 1 / 12}  # as shares of `form_decay_days`
SUM_DECAYS = {"long": 1.0, "middle": 1 / 4, "short": 1 / 12}


class Score(NamedTuple):
    """One least-squares problem, which each day solves on its own window."""

    flow: int  # a column of the record's `flow`
    decay_days: float


class Lane(NamedTuple):
    """What one SIMD lane solves."""

    score: Score
    day: int


class Windows:
    """The arrays that the problems of all days share. They describe the record's past contests.

    Args:
        record: The results.
        parameters: The rater's settings.
        of_sums: Whether the record's flows are each contest's mean, which the sum of its entries'
            scores is to fit, and not the differences within it.

    Attributes:
        start: Contest `c` has the entries `start[c]:start[c + 1]`.
        day: The day of each contest.
        contest: The contest of each entry.
        scores: The problems by name, such as `margin_long`. They start with one for each flow.
        flow: The record's flows, with 0 for NaN.
        flow_weight: Contests by flows, with 0 where a contest lacks the flow.
        varies: Contests by factors: whether the entries differ in their levels.
    """

    def __init__(self, record: Record, parameters: FormParameters, of_sums: bool = False) -> None:
        self.record = record
        self.parameters = parameters
        self.of_sums = of_sums

        contests = record.contests
        self.start = np.append(contests.start, len(record.flow))
        self.day = record.past.day[contests.start]
        self.contest = contests.numbers()

        self.scores = {}
        for decay, share in (SUM_DECAYS if of_sums else DECAYS).items():
            for flow, name in enumerate(record.flow_names):
                self.scores[f"{name}_{decay}"] = Score(flow, share * parameters.form_decay_days)

        self.flow = np.nan_to_num(record.flow)
        has_flow = ~np.isnan(record.flow[contests.start])
        self.flow_weight = np.where(has_flow, record.flow_weights, 0.0)
        level = record.past.level
        self.varies = contests.any(level != contests.spread(level[contests.start]))

    def span(self, first: int, last: int) -> tuple[slice, slice]:
        """Return the contests and the entries in the windows of the days from `first` to `last`."""
        oldest = first - self.parameters.form_window_days
        start, stop = np.searchsorted(self.day, [oldest, last])
        return slice(start, stop), slice(self.start[start], self.start[stop])

    def continuous(self, day: int) -> np.ndarray:
        """Flag each factor that is a measurement, with no levels, in the window of a day."""
        _, entries = self.span(day, day)
        return self.record.continuous(entries)

    def batches(self, days: np.ndarray) -> Iterator[np.ndarray]:
        """Split ascending days into batches whose windows overlap, and agree on `continuous`."""
        for _, group in groupby(days, lambda day: tuple(self.continuous(day))):
            left = np.array(list(group))
            while len(left):
                last_day = left[0] + self.parameters.form_window_days
                count = np.searchsorted(left[:LANES], last_day, "right")
                yield left[:count]
                left = left[count:]


class Window:
    """The solved windows of one of `Windows.batches`, with a SIMD lane for each score and day.

    It solves the given `scores`, or else all those of `windows`.
    """

    def __init__(
        self, windows: Windows, days: np.ndarray, solver: Solver, scores: Sequence[Score] = ()
    ) -> None:
        scores = scores or list(windows.scores.values())
        self._score_count = len(scores)
        self._windows = windows
        self._days = days
        self._contests, self._entries = windows.span(days[0], days[-1])
        self.continuous = windows.continuous(days[0])

        # A factor that is the same throughout every contest, such as the surface, cancels out of
        # differences.
        counts = windows.varies[self._contests].any(axis=0) | windows.of_sums
        self._solved_factors = np.flatnonzero(counts & ~self.continuous)
        terms = self._terms(windows.record.past.take(self._entries))
        codes, self._code_tables = zip(*map(numbered, terms), strict=True)
        start = windows.start[self._contests.start : self._contests.stop + 1]
        self._design = make_design(start - self._entries.start, codes)

        # Lane `s * len(days) + d` is score `s` on day `d`, so the lanes of one solve converge at
        # much the same rate.
        lanes = [Lane(score, day) for score in scores for day in days]
        self._width = LANES if len(lanes) > LANES // 2 else LANES // 2
        while len(lanes) % self._width:
            lanes.append(lanes[-1])

        # Solves by unknowns by lanes. A last row of zeros serves all that no window has seen.
        shape = len(lanes) // self._width, self._design.offsets[-1] + 1, self._width
        self._scores = np.zeros(shape, np.float32)
        self._intercepts = np.zeros((len(self._scores), self._width))
        for solve, solved in enumerate(self._scores):
            own_lanes = lanes[solve * self._width : (solve + 1) * self._width]
            problems = self._problems(own_lanes)
            solved[:-1] = solve_ridge(self._design, problems, solver)
            if windows.of_sums:
                self._intercepts[solve] = mean_residuals(self._design, problems, solved)

    def look_up(self, cards: Cards) -> tuple[np.ndarray, np.ndarray]:
        """Return what the windows say of entries on the batch's days.

        Returns:
            The competitors' scores (entries, scores), and the effects of their factors (entries,
            factors, scores).
        """
        solve, lane = self._lanes(cards.day, self._score_count)
        by_term = []
        for term, wanted in enumerate(self._terms(cards)):
            codes = self._code_tables[term].take(wanted + 1, mode="clip")
            unknown = np.where(codes < 0, -1, codes + self._design.offsets[term])
            by_term.append(self._scores[solve, unknown[:, None], lane].astype(float))

        effects = np.zeros((*cards.level.shape, self._score_count))
        for factor, scores in zip(self._solved_factors, by_term[1:], strict=True):
            effects[:, factor] = scores
        return by_term[0], effects

    def intercepts(self, days: np.ndarray) -> np.ndarray:
        """Return the intercepts of sums, as days by scores. One that has no results is NaN."""
        return self._intercepts[self._lanes(days, self._score_count)]

    def residuals(self, entries: np.ndarray, days: np.ndarray) -> np.ndarray:
        """Return the residuals (entries, flows) of some past entries, each as fitted on its day."""
        residuals = self._windows.flow[entries]
        solve, lane = self._lanes(days, residuals.shape[1])
        own_entries = entries - self._entries.start
        own_contests = self._windows.contest[entries] - self._contests.start
        width = (0,) * self._width
        for number in range(solve.max(initial=0) + 1):
            rows, flows = np.nonzero(solve == number)
            residuals[rows, flows] -= centred_fits(
                self._design,
                self._scores[number],
                own_entries[rows],
                own_contests[rows],
                lane[rows, flows],
                width,
            )
        return residuals

    def evidence(self, cards: Cards) -> np.ndarray:
        """Count the entries in each card's window: plainly, and then at each of `DECAYS`."""
        record = self._windows.record
        parameters = self._windows.parameters
        entries, counts = record.earlier_entries(cards, parameters.form_window_days)
        card = Groups.of_sizes(counts).numbers()
        age = (cards.day[card] - record.past.day[entries]) / parameters.form_decay_days
        decayed = [
            np.bincount(card, np.exp(-age / share), len(counts)) for share in DECAYS.values()
        ]
        return np.column_stack([counts, *decayed])

    def _terms(self, cards: Cards) -> list[np.ndarray]:
        levels = [cards.level[:, factor] for factor in self._solved_factors]
        return [values.astype(np.int64) for values in (cards.competitor, *levels)]

    def _lanes(self, days: np.ndarray, scores: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the solve and the lane of each of the first few scores, as days by scores."""
        day_number = np.searchsorted(self._days, days)
        position = day_number[:, None] + len(self._days) * np.arange(scores)
        return np.divmod(position, self._width)

    def _problems(self, lanes: Sequence[Lane]) -> Problems:
        windows = self._windows
        parameters = windows.parameters
        days = np.array([lane.day for lane in lanes])
        flow = np.array([lane.score.flow for lane in lanes])
        decay_days = np.array([lane.score.decay_days for lane in lanes])

        contest_days, counts = np.unique(windows.day[self._contests], return_counts=True)
        age = days - contest_days[:, None]
        in_window = (age > 0) & (age <= parameters.form_window_days)
        ageing = np.exp(-np.where(in_window, age, np.inf) / decay_days)
        flow_weight = windows.flow_weight[self._contests].take(flow, axis=1)
        weight = np.repeat(ageing, counts, axis=0) * flow_weight

        ridge = np.full((1 + len(self._solved_factors), len(lanes)), parameters.factor_ridge, float)
        ridge[0] = parameters.ridge
        return Problems(weight, ridge, windows.flow[self._entries], flow, windows.of_sums)
