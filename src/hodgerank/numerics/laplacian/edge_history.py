"""Record values on edges that change from step to step, and tabulate them by step."""

import numpy as np

from hodgerank.numerics.jit.arrays import Index, put, take
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.simd import Width, aligned_empty, full_like, load, store, where_greater
from hodgerank.numerics.laplacian.circulation import NO_EDGE


class EdgeHistory:
    """An initial value for each edge, and a log of the values that each step sets."""

    def __init__(self, initial: np.ndarray, batch_size: int) -> None:
        self._initial = initial
        self._batch_size = batch_size
        self._log: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def record(self, step: int, edges: np.ndarray, values: np.ndarray) -> None:
        from_then_on = (np.arange(self._batch_size)[None] >= step).astype(self._initial.dtype)
        self._log.append((from_then_on, edges.astype(Index), values.astype(self._initial.dtype)))

    def initial(self, chosen: np.ndarray) -> np.ndarray:
        """Return the values of the `chosen` edges before the first step."""
        return take(self._initial, chosen)

    def by_step(self, chosen: np.ndarray) -> np.ndarray:
        """Return the `chosen` edges' values after each step, of shape (len(chosen), batch_size)."""
        table = aligned_empty((len(chosen), self._batch_size), self._initial.dtype)
        rows = np.full(len(self._initial), NO_EDGE, Index)
        width = (0,) * self._batch_size
        put(rows, chosen, np.arange(len(chosen), dtype=Index))
        _broadcast(self.initial(chosen), table, width)
        for entry in self._log:
            _set_lanes(*entry, rows, table, width)
        return table


@compiled
def _broadcast(values: np.ndarray, table: np.ndarray, width: Width) -> None:
    for row in range(len(values)):
        store(table, row, load(values, row, width))


@compiled
def _set_lanes(
    which: np.ndarray,
    edges: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    table: np.ndarray,
    width: Width,
) -> None:
    mask = load(which, 0, width)
    for each, edge in enumerate(edges):
        row = rows[edge]
        if row != NO_EDGE:
            new = full_like(mask, values[each])
            old = load(table, row, width)
            store(table, row, where_greater(mask, full_like(mask, 0), new, old))
