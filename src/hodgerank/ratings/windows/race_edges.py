"""Turn races into edges: find the pairs of horses that met in a span of days, and their weights and flows."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from numpy.typing import DTypeLike

from hodgerank.contests.history import Span
from hodgerank.numerics.jit.arrays import Index, group_by, take
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.laplacian.batched_graph import Cliques, local_edges
from hodgerank.numerics.laplacian.daily_updates import EdgeUpdate
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.numerics.topology.complex import tails_of

EPOCH = date(1970, 1, 1)  # day number 0
SORTED_RACES = 2048  # sorted by size, so that loops are predictable, in runs that keep their horses in the cache


class RaceEdges:
    """The pairs that met in `span` before `last_day`, a day number. A window is a range of the span's races.

    Weights decay over `decay_days`, and are those of `last_day`. On any other day they are all larger by one factor,
    which changes no score, so an edge changes only when one of its races enters or leaves the window.

    Attributes:
        horses: The horse at each vertex, of shape (vertices,).
        vertex_of: Each horse's vertex, or -1.
        starts: The row pointers of all the edges, as in `Complex`.
        heads: The heads of this rank's `local_edges`.
    """

    def __init__(self, span: Span, last_day: int, decay_days: float, solver: Solver) -> None:
        races = int(np.searchsorted(span.day, last_day))
        compared = np.flatnonzero(~np.isnan(span.performance[: span.start[races]])).astype(Index)
        race, horse = take(tails_of(span.start), compared), take(span.horse, compared).view(Index)
        self.vertex_of = np.full(span.horse.max(initial=-1) + 1, -1, np.int32)
        self._race_starts = np.searchsorted(race, np.arange(races + 1, dtype=Index)).astype(Index)
        self.horses = _breadth_first_order(self._race_starts, race, horse, len(self.vertex_of))
        self.vertex_of[self.horses] = np.arange(len(self.horses))

        # Sorted by vertex within each race, a run's higher opponents are the runs that follow it.
        self._vertex = take(self.vertex_of, horse).view(Index)
        del horse
        _sort_races(self._race_starts, self._vertex, compared)
        self._performance = take(span.performance, compared)
        del compared
        run_starts, runs = group_by(self._vertex, len(self.horses))
        race = take(race, runs)
        self._race_weight = np.exp((span.day[:races] - last_day) / decay_days)
        fields = np.diff(self._race_starts).astype(int)
        capacity = int(fields @ (fields - 1)) // 2
        self.starts, heads = _find_pairs(
            run_starts, runs, race, self._race_starts, self._vertex, capacity
        )
        self._local_starts, local = local_edges(self.starts, solver)
        self.heads, self._solver = heads[local].copy(), solver
        # Of the runs listed by vertex, with their races, a rank needs only those of its own tails.
        first, last = run_starts[np.searchsorted(self.starts, [local.start, local.stop])]
        own = (
            np.clip(run_starts, first, last) - first,
            runs[first:last].copy(),
            race[first:last].copy(),
        )
        self._runs = (*own, self._race_starts, self._vertex)

    def update(self, old: range, new: range) -> EdgeUpdate:
        """Return this rank's edges that differ between the window `old` and the window `new`, which is no earlier."""
        touched = np.zeros(len(self.horses), bool)
        kept = range(new.start, max(new.start, old.stop))
        for first, last in ((old.start, min(old.stop, new.start)), (kept.stop, new.stop)):
            touched[self._vertex[self._race_starts[first] : self._race_starts[last]]] = True
        starts = self._local_starts
        tails = np.flatnonzero(touched & (starts[1:] > starts[:-1]))
        capacity = int((starts[tails + 1] - starts[tails]).sum())
        update = EdgeUpdate(np.empty(capacity, Index), np.empty(capacity), np.empty(capacity))
        windows = (old.start, old.stop, new.start, new.stop)
        count = _measure_pairs(
            *self._runs,
            self._performance,
            self._race_weight,
            starts,
            self.heads,
            tails,
            windows,
            *update,
        )
        return EdgeUpdate(*(values[:count] for values in update))

    def cliques(self, windows: Sequence[range], dtype: DTypeLike) -> Cliques | None:
        """Return this rank's races, weighted for each of the `windows`, or None if the fields are small."""
        if 2 * len(self._vertex) > self.starts[-1]:
            return None
        fields, solver = np.diff(self._race_starts).astype(int), self._solver
        races = np.array_split(np.arange(windows[0].start, windows[-1].stop), solver.size)[
            solver.rank
        ]
        races = races[fields[races] > 1]
        races = races[np.lexsort((fields[races], races // SORTED_RACES))]
        starts = np.append(0, np.cumsum(fields[races]))
        runs = np.arange(starts[-1]) + np.repeat(
            self._race_starts[races] - starts[:-1], fields[races]
        )
        first, stop = np.transpose([(window.start, window.stop) for window in windows])
        weight = self._race_weight[races, None].astype(dtype) * (
            (first <= races[:, None]) & (races[:, None] < stop)
        )
        return Cliques(starts.astype(Index), self._vertex[runs], weight)


@compiled
def _sort_races(race_starts: np.ndarray, vertex: np.ndarray, run: np.ndarray) -> None:
    """Sort `vertex` within each race, by insertion, and `run` along with it."""
    for race in range(len(race_starts) - 1):
        for last in range(race_starts[race] + 1, race_starts[race + 1]):
            at, own_vertex, own_run = last, vertex[last], run[last]
            while at > race_starts[race] and vertex[at - 1] > own_vertex:
                vertex[at], run[at] = vertex[at - 1], run[at - 1]
                at -= 1
            vertex[at], run[at] = own_vertex, own_run


@compiled
def _breadth_first_order(
    race_starts: np.ndarray, race: np.ndarray, horse: np.ndarray, horses: int
) -> np.ndarray:
    """Order the horses breadth first from the oldest race, so that those who met lie near each other in memory."""
    run_starts, own_runs = group_by(horse, horses)
    queue, queued, opened = (
        np.empty(horses, Index),
        np.zeros(horses, np.bool_),
        np.zeros(len(race_starts), np.bool_),
    )
    read = written = 0
    for seed in horse:
        if not queued[seed]:
            queue[written], queued[seed] = seed, True
            written += 1
        while read < written:
            for own in own_runs[run_starts[queue[read]] : run_starts[queue[read] + 1]]:
                if not opened[race[own]]:
                    opened[race[own]] = True
                    for run in range(race_starts[race[own]], race_starts[race[own] + 1]):
                        if not queued[horse[run]]:
                            queue[written], queued[horse[run]] = horse[run], True
                            written += 1
            read += 1
    return queue[:written]


@compiled
def _find_pairs(
    run_starts: np.ndarray,
    runs: np.ndarray,
    races: np.ndarray,
    race_starts: np.ndarray,
    vertex: np.ndarray,
    capacity: int,
) -> tuple[np.ndarray, np.ndarray]:
    vertices, edges = len(run_starts) - 1, np.uint64(0)
    starts, heads, met = (
        np.zeros(vertices + 1, Index),
        np.empty(capacity + 1, Index),
        np.full(vertices, -1, np.int32),
    )
    for tail in range(vertices):
        for at in range(run_starts[tail], run_starts[tail + 1]):
            for other in range(Index(runs[at] + 1), race_starts[races[at] + 1]):
                heads[edges] = vertex[other]
                edges += np.uint64(met[vertex[other]] != tail)
                met[vertex[other]] = tail
        starts[tail + 1] = edges
    return starts, heads[:edges]


@compiled
def _measure_pairs(
    run_starts: np.ndarray,
    runs: np.ndarray,
    races: np.ndarray,
    race_starts: np.ndarray,
    vertex: np.ndarray,
    performance: np.ndarray,
    race_weight: np.ndarray,
    starts: np.ndarray,
    heads: np.ndarray,
    tails: np.ndarray,
    windows: tuple[int, int, int, int],
    edges: np.ndarray,
    weight: np.ndarray,
    flow: np.ndarray,
) -> int:
    """Sum each changed pair's races afresh, so that no rounding carries over from day to day."""
    total, moment = np.zeros(len(starts)), np.zeros(len(starts))
    changed, count = np.zeros(len(starts), np.bool_), 0
    for tail in tails:
        for at in range(run_starts[tail], run_starts[tail + 1]):
            run, race = runs[at], races[at]
            was_in, is_in = windows[0] <= race < windows[1], windows[2] <= race < windows[3]
            w = race_weight[race] if is_in else 0.0
            for other in range(Index(run + 1), race_starts[race + 1]):
                total[vertex[other]] += w
                moment[vertex[other]] += w * (performance[other] - performance[run])
                changed[vertex[other]] |= was_in != is_in
        for edge in range(starts[tail], starts[tail + 1]):
            head = heads[edge]
            if changed[head]:
                edges[count], weight[count], flow[count] = (
                    edge,
                    total[head],
                    moment[head] / total[head],
                )
                count += 1
            total[head], moment[head], changed[head] = 0.0, 0.0, False
    return count
