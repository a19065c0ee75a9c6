"""Turn contests into edges: the pairs that met in a span of days, with their weights and flows."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from numpy.typing import DTypeLike

from hodgerank.contests.history import Span
from hodgerank.numerics.jit.arrays import Index, group_by, put, take
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.laplacian.batched_graph import Cliques, local_edges
from hodgerank.numerics.laplacian.daily_updates import EdgeUpdate
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.numerics.topology.complex import tails_of

EPOCH = date(1970, 1, 1)
# Cliques are sorted by size, so that loops are predictable, but only this many at a time, so that
# their vertices stay in the cache.
SORTED_CLIQUES = 2048


def day_number(day: date) -> int:
    """Number a day as `Span.day` does."""
    return (day - EPOCH).days


class ContestEdges:
    """The pairs that met in `span` before `last_day`. A window is a range of the span's contests.

    Weights decay over `decay_days`, and are those of `last_day`, which is a `day_number`. On any
    other day they are all larger by one factor, which changes no score. So an edge changes only
    when one of its contests enters or leaves the window.

    Attributes:
        competitors: The competitor at each vertex, of shape (vertices,).
        vertex_of: Each competitor's vertex, or -1.
        starts: The row pointers of all the edges, as in `Complex`.
        heads: The heads of this rank's `local_edges`.
    """

    def __init__(self, span: Span, last_day: int, decay_days: float, solver: Solver) -> None:
        contests = int(np.searchsorted(span.day, last_day))
        self._contest_weight = np.exp((span.day[:contests] - last_day) / decay_days)

        # From here on, an entry is one that has a performance.
        past_performance = span.performance[: span.start[contests]]
        compared = np.flatnonzero(~np.isnan(past_performance)).astype(Index)
        contest = take(tails_of(span.start), compared)
        competitor = take(span.competitor, compared).view(Index)
        contest_starts = np.searchsorted(contest, np.arange(contests + 1, dtype=Index))
        self._contest_starts = contest_starts.astype(Index)
        del contest_starts

        count = span.competitor.max(initial=-1) + 1
        self.competitors = _by_last_entry(competitor, count)
        self.vertex_of = np.full(count, -1, np.int32)
        self.vertex_of[self.competitors] = np.arange(len(self.competitors))

        # Sorted by vertex within each contest, an entry's higher rivals are the entries after it.
        self._vertex = take(self.vertex_of, competitor).view(Index)
        del competitor
        _sort_contests(self._contest_starts, self._vertex, compared)
        self._performance = take(span.performance, compared)
        del compared

        entry_starts, entries = group_by(self._vertex, len(self.competitors))
        contest = take(contest, entries)
        sizes = self._sizes()
        most_pairs = int(sizes @ (sizes - 1)) // 2
        self.starts, heads = _find_pairs(
            entry_starts, entries, contest, self._contest_starts, self._vertex, most_pairs
        )
        self._local_starts, local = local_edges(self.starts, solver)
        self.heads = heads[local].copy()

        # Of the entries listed by vertex, a rank needs only those of its own tails.
        first, last = entry_starts[np.searchsorted(self.starts, [local.start, local.stop])]
        self._own_starts = np.clip(entry_starts, first, last) - first
        self._own_entries = entries[first:last].copy()
        self._own_contests = contest[first:last].copy()

    def update(self, old: range, new: range) -> EdgeUpdate:
        """Return this rank's edges that differ between two windows. `new` is no earlier."""
        leaving = range(old.start, min(old.stop, new.start))
        entering = range(max(new.start, old.stop), new.stop)
        touched = np.zeros(len(self.competitors), bool)
        for contests in (leaving, entering):
            first = self._contest_starts[contests.start]
            stop = self._contest_starts[contests.stop]
            touched[self._vertex[first:stop]] = True

        starts = self._local_starts
        tails = np.flatnonzero(touched & (starts[1:] > starts[:-1]))
        capacity = int((starts[tails + 1] - starts[tails]).sum())
        edges = np.empty(capacity, Index)
        weight = np.empty(capacity)
        flow = np.empty(capacity)
        count = _measure_pairs(
            self._own_starts,
            self._own_entries,
            self._own_contests,
            self._contest_starts,
            self._vertex,
            self._performance,
            self._contest_weight,
            starts,
            self.heads,
            tails,
            (old.start, old.stop, new.start, new.stop),
            edges,
            weight,
            flow,
        )
        return EdgeUpdate(edges[:count], weight[:count], flow[:count])

    def cliques(self, windows: Sequence[range], dtype: DTypeLike) -> Cliques | None:
        """Return the contests, weighted for each window, or None if they are small."""
        if 2 * len(self._vertex) > self.starts[-1]:
            return None
        sizes = self._sizes()
        contests = np.arange(windows[0].start, windows[-1].stop)
        contests = contests[sizes[contests] > 1]
        contests = contests[np.lexsort((sizes[contests], contests // SORTED_CLIQUES))]

        starts = np.append(0, np.cumsum(sizes[contests]))
        shift = self._contest_starts[contests] - starts[:-1]
        entries = np.arange(starts[-1]) + np.repeat(shift, sizes[contests])

        first = np.array([window.start for window in windows])
        stop = np.array([window.stop for window in windows])
        in_window = (first <= contests[:, None]) & (contests[:, None] < stop)
        weight = self._contest_weight[contests, None].astype(dtype) * in_window
        return Cliques(starts.astype(Index), self._vertex[entries], weight)

    def _sizes(self) -> np.ndarray:
        return np.diff(self._contest_starts).astype(int)


def _by_last_entry(competitor: np.ndarray, count: int) -> np.ndarray:
    """Order the competitors by their last entry, so that those of one period lie near in memory."""
    entries = np.arange(len(competitor), dtype=Index)
    last_entry = np.zeros(count, Index)
    put(last_entry, competitor, entries)
    return competitor[take(last_entry, competitor) == entries]


@compiled
def _sort_contests(contest_starts: np.ndarray, vertex: np.ndarray, entry: np.ndarray) -> None:
    """Sort `vertex` within each contest, by insertion, and `entry` along with it."""
    for contest in range(len(contest_starts) - 1):
        for last in range(contest_starts[contest] + 1, contest_starts[contest + 1]):
            own_vertex = vertex[last]
            own_entry = entry[last]
            at = last
            while at > contest_starts[contest] and vertex[at - 1] > own_vertex:
                vertex[at] = vertex[at - 1]
                entry[at] = entry[at - 1]
                at -= 1
            vertex[at] = own_vertex
            entry[at] = own_entry


@compiled
def _find_pairs(
    entry_starts: np.ndarray,
    entries: np.ndarray,
    contests: np.ndarray,
    contest_starts: np.ndarray,
    vertex: np.ndarray,
    capacity: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the row pointers and heads of the edges, given the entries listed by vertex."""
    vertices = len(entry_starts) - 1
    starts = np.zeros(vertices + 1, Index)
    heads = np.empty(capacity + 1, Index)
    last_tail = np.full(vertices, -1, np.int32)  # that met each vertex
    edges = np.uint64(0)
    for tail in range(vertices):
        for at in range(entry_starts[tail], entry_starts[tail + 1]):
            for other in range(Index(entries[at] + 1), contest_starts[contests[at] + 1]):
                # A repeated head is written too, and then overwritten, which saves a branch.
                head = vertex[other]
                heads[edges] = head
                edges += np.uint64(last_tail[head] != tail)
                last_tail[head] = tail
        starts[tail + 1] = edges
    return starts, heads[:edges]


@compiled
def _measure_pairs(
    entry_starts: np.ndarray,
    entries: np.ndarray,
    contests: np.ndarray,
    contest_starts: np.ndarray,
    vertex: np.ndarray,
    performance: np.ndarray,
    contest_weight: np.ndarray,
    starts: np.ndarray,
    heads: np.ndarray,
    tails: np.ndarray,
    windows: tuple[int, int, int, int],
    edges: np.ndarray,
    weight: np.ndarray,
    flow: np.ndarray,
) -> int:
    """Write each changed edge of the `tails` to the last three arrays, and return their number.

    A pair's contests are summed afresh, so that no rounding carries over from day to day.
    """
    old_start, old_stop, new_start, new_stop = windows
    total = np.zeros(len(starts))
    moment = np.zeros(len(starts))
    changed = np.zeros(len(starts), np.bool_)
    count = 0
    for tail in tails:
        for at in range(entry_starts[tail], entry_starts[tail + 1]):
            entry = entries[at]
            contest = contests[at]
            was_in = old_start <= contest < old_stop
            is_in = new_start <= contest < new_stop
            own_weight = contest_weight[contest] if is_in else 0.0
            for other in range(Index(entry + 1), contest_starts[contest + 1]):
                head = vertex[other]
                total[head] += own_weight
                moment[head] += own_weight * (performance[other] - performance[entry])
                changed[head] |= was_in != is_in
        for edge in range(starts[tail], starts[tail + 1]):
            head = heads[edge]
            if changed[head]:
                edges[count] = edge
                weight[count] = total[head]
                flow[count] = moment[head] / total[head]
                count += 1
            total[head] = 0.0
            moment[head] = 0.0
            changed[head] = False
    return count
