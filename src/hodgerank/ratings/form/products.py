"""The passes over the contests that form the normal equations, and multiply by their matrix."""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.prefetch import prefetch
from hodgerank.numerics.jit.simd import Width, aligned_zeros, full_like, load, store
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.design import Design, Problems


class ContestShare:
    """This rank's share of the contests from `first` on, with weights in the precision `dtype`."""

    def __init__(
        self, design: Design, problems: Problems, first: int, dtype: type, solver: Solver
    ) -> None:
        start, stop = solver.share(len(problems.weight) - first)
        low = first + start
        high = first + stop
        self._design = design
        self._start = design.start[low : high + 1]
        self._weight = np.asarray(problems.weight[low:high], dtype)
        self._width = problems.width
        self._of_sums = problems.of_sums
        largest_field = np.diff(design.start).max(initial=0)
        self._fits = aligned_zeros((largest_field, len(self._width)), dtype)

    def add_rhs(self, problems: Problems, rhs: np.ndarray) -> None:
        """Add these contests' part of the right-hand side to `rhs`."""
        design = self._design
        columns, of_lane = np.unique(problems.column, return_inverse=True)
        has_column = np.equal.outer(np.arange(len(columns)), of_lane).astype(float)
        flows = problems.flows.take(columns, axis=1)
        _add_flows(self._start, design.merged, self._weight, flows, has_column, rhs, self._width)
        _distribute(design.combinations, design.offsets[-1], rhs, self._width)

    def add_scales(self, scales: np.ndarray) -> None:
        """Add these contests' part of a diagonal that no one term's part of the matrix exceeds."""
        unknowns = self._design.unknowns
        _add_scales(self._start, unknowns, self._weight, self._of_sums, scales, self._width)

    def add_product(self, x: np.ndarray, sums: np.ndarray) -> None:
        """Add these contests' part of the product with `x` to `sums`."""
        merged = self._design.merged
        combinations = self._design.combinations
        first_combination = self._design.offsets[-1]
        terms = (0,) * merged.shape[1]
        _combine(combinations, first_combination, x, self._width)
        _apply_contests(
            self._start,
            merged,
            self._weight,
            self._of_sums,
            terms,
            x,
            self._fits,
            sums,
            self._width,
        )
        _distribute(combinations, first_combination, sums, self._width)


@compiled
def _add_flows(
    start: np.ndarray,
    unknowns: np.ndarray,
    weight: np.ndarray,
    flows: np.ndarray,
    has_column: np.ndarray,
    rhs: np.ndarray,
    width: Width,
) -> None:
    """Add each entry's weighted flow to its unknowns. `has_column` is columns by lanes."""
    for contest in range(len(weight)):
        w = load(weight, contest, width)
        for entry in range(np.uint64(start[contest]), np.uint64(start[contest + 1])):
            flow = full_like(w, 0.0)
            for column in range(len(has_column)):
                flow = flow + full_like(w, flows[entry, column]) * load(has_column, column, width)
            for term in range(unknowns.shape[1]):
                unknown = unknowns[entry, term]
                store(rhs, unknown, load(rhs, unknown, width) + w * flow)


@compiled
def _add_scales(
    start: np.ndarray,
    unknowns: np.ndarray,
    weight: np.ndarray,
    of_sums: bool,
    scales: np.ndarray,
    width: Width,
) -> None:
    """Add each contest's weight to its competitors, and twice its diagonal to its levels."""
    in_contest = np.zeros(len(scales), np.int32)  # how many of a contest's entries have each level
    for contest in range(len(weight)):
        w = load(weight, contest, width)
        first = np.uint64(start[contest])
        end = np.uint64(start[contest + 1])
        size = start[contest + 1] - start[contest]
        share = 2 / size
        for entry in range(first, end):
            competitor = unknowns[entry, 0]
            store(scales, competitor, load(scales, competitor, width) + w)
            for term in range(1, unknowns.shape[1]):
                in_contest[unknowns[entry, term]] += 1
        for entry in range(first, end):
            for term in range(1, unknowns.shape[1]):
                # For m entries at one level the diagonal is m - m²/n, or for sums m²/n. The first
                # of them adds it all.
                level = unknowns[entry, term]
                count = in_contest[level]
                partners = count if of_sums else size - count
                own = full_like(w, count * partners * share)
                store(scales, level, load(scales, level, width) + w * own)
                in_contest[level] = 0


@compiled
def _apply_contests(
    start: np.ndarray,
    unknowns: np.ndarray,
    weight: np.ndarray,
    of_sums: bool,
    terms: Width,
    x: np.ndarray,
    fits: np.ndarray,
    sums: np.ndarray,
    width: Width,
) -> None:
    """Add the contests' part of the product with `x` to `sums`.

    The tuple `terms` lets the inner loops unroll.
    """
    # Unsigned indices spare each look-up a test for counting from the end.
    flat = unknowns.reshape(-1)
    stride = np.uint64(len(terms))
    for contest in range(len(weight)):
        first = np.uint64(start[contest])
        end = np.uint64(start[contest + 1])
        w = load(weight, contest, width)
        total = full_like(w, 0.0)
        for entry in range(first, end):
            prefetch(sums, flat[entry * stride], width)
            fit = load(x, flat[entry * stride], width)
            for term in range(1, len(terms)):
                fit = fit + load(x, flat[entry * stride + np.uint64(term)], width)
            store(fits, entry - first, fit)
            total = total + fit
        mean = total * full_like(w, 1 / (end - first))
        for entry in range(first, end):
            pull = w * (mean if of_sums else load(fits, entry - first, width) - mean)
            for term in range(len(terms)):
                unknown = flat[entry * stride + np.uint64(term)]
                store(sums, unknown, load(sums, unknown, width) + pull)


@compiled
def _combine(combinations: np.ndarray, first: int, x: np.ndarray, width: Width) -> None:
    """Set each combination's row of `x` to the sum of its unknowns."""
    for row, unknowns in enumerate(combinations):
        total = load(x, unknowns[0], width)
        for unknown in unknowns[1:]:
            total = total + load(x, unknown, width)
        store(x, first + row, total)


@compiled
def _distribute(combinations: np.ndarray, first: int, sums: np.ndarray, width: Width) -> None:
    """Move each combination's row of `sums` to all its unknowns."""
    for row, unknowns in enumerate(combinations):
        total = load(sums, first + row, width)
        store(sums, first + row, full_like(total, 0.0))
        for unknown in unknowns:
            store(sums, unknown, load(sums, unknown, width) + total)
