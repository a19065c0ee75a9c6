"""Values on edges that change from step to step, and their table with a lane for each step."""

import numpy as np

from hodgerank.jit.decorator import compiled
from hodgerank.jit.simd import Width, aligned_zeros, filled, if_above, load, store
from hodgerank.topology.complex import Index, put, take
from hodgerank.topology.triangles import NO_EDGE


class Track:
    """A value on each edge: what it was before the steps, and what each step set."""

    def __init__(self, before: np.ndarray, lanes: int) -> None:
        self._before, self._lanes = before, lanes
        self._log: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def record(self, step: int, edges: np.ndarray, values: np.ndarray) -> None:
        from_then_on = (np.arange(self._lanes)[None] >= step).astype(self._before.dtype)
        self._log.append((from_then_on, edges.astype(Index), values.astype(self._before.dtype)))

    def steady(self, chosen: np.ndarray) -> np.ndarray:
        """The values of edges that no step has set."""
        return take(self._before, chosen)

    def by_step(self, chosen: np.ndarray) -> np.ndarray:
        """A row for each chosen edge, and a column for each step."""
        table = aligned_zeros((len(chosen), self._lanes), self._before.dtype)
        rows, width = np.full(len(self._before), NO_EDGE, Index), (0,) * self._lanes
        put(rows, chosen, np.arange(len(chosen), dtype=Index))
        _spread(self.steady(chosen), table, width)
        for entry in self._log:
            _set_lanes(*entry, rows, table, width)
        return table


@compiled
def _spread(values: np.ndarray, table: np.ndarray, width: Width) -> None:
    for row in range(len(values)):
        store(table, row, load(values, row, width))


@compiled
def _set_lanes(
    which: np.ndarray, edges: np.ndarray, values: np.ndarray, rows: np.ndarray, table: np.ndarray, width: Width
) -> None:
    lanes = load(which, 0, width)
    for each, edge in enumerate(edges):
        row = rows[edge]
        if row != NO_EDGE:
            store(table, row, if_above(lanes, filled(lanes, 0), filled(lanes, values[each]), load(table, row, width)))
