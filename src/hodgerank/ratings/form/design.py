"""The design matrix of `form`, and products with it, for one problem in each SIMD lane."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.numerics.jit.arrays import Index
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.prefetch import LOOKAHEAD, peek, prefetch
from hodgerank.numerics.jit.simd import Width, aligned_zeros, full_like, load, store, to_double
from hodgerank.numerics.solvers.interface import Solver

ENTRIES_PER_COMBINATION = 32  # the fewest, on average, at which it pays to merge terms


class Design(NamedTuple):
    """Which unknowns each entry has. The contests are in order of date."""

    start: np.ndarray  # contest `r` has the entries `start[r]:start[r + 1]`
    unknowns: np.ndarray  # entries by terms
    offsets: np.ndarray  # term `t` has the unknowns `offsets[t]:offsets[t + 1]`
    # To shorten the products, one column of `merged` stands for several terms that have few levels.
    # Its values are rows after the unknowns, and row `offsets[-1] + c` holds the sum of the
    # unknowns `combinations[c]`.
    merged: np.ndarray
    combinations: np.ndarray

    @property
    def rows(self) -> int:
        """The length of a vector, with its rows for the combinations."""
        return self.offsets[-1] + len(self.combinations)


def make_design(start: np.ndarray, codes: Sequence[np.ndarray]) -> Design:
    """Return the design of some terms. Each array in `codes` numbers the entries' levels from 0."""
    sizes = np.array([levels.max(initial=-1) + 1 for levels in codes])
    offsets = np.append(0, sizes.cumsum())
    columns = [(levels + offsets[term]).astype(Index) for term, levels in enumerate(codes)]
    unknowns = np.column_stack(columns)

    terms, combination = _terms_to_merge(codes, sizes)
    if len(terms) < 2:
        return Design(start, unknowns, offsets, unknowns, unknowns[:0])

    example = np.empty(combination.max() + 1, int)  # an entry that has each combination
    example[combination] = np.arange(len(combination))
    combinations = unknowns[example].take(terms, axis=1)
    unmerged = np.delete(unknowns, terms, axis=1)
    merged = np.column_stack([unmerged, (offsets[-1] + combination).astype(Index)])
    return Design(start, unknowns, offsets, np.ascontiguousarray(merged), combinations)


def _terms_to_merge(codes: Sequence[np.ndarray], sizes: np.ndarray) -> tuple[list[int], np.ndarray]:
    """Choose the terms with the fewest levels, and number each entry's combination of those."""
    entries = len(codes[0])
    too_many = entries / ENTRIES_PER_COMBINATION
    terms = []
    combination = np.zeros(entries, int)
    for term in np.argsort(sizes):
        if sizes[term] >= too_many:
            break
        finer, seen = pd.factorize(combination * sizes[term] + codes[term])
        if len(seen) >= too_many:
            break
        terms.append(term)
        combination = finer
    return terms, combination


class Problems(NamedTuple):
    """What differs between the lanes, whose number is a power of two."""

    weight: np.ndarray  # contests by lanes
    ridge: np.ndarray  # terms by lanes
    flows: np.ndarray  # entries by flows, centred in each contest
    column: np.ndarray  # each lane's column of `flows`
    of_sums: bool = False  # fit each contest's mean instead; all its entries have that as flow

    @property
    def width(self) -> Width:
        """The number of lanes, as the length of a tuple, so that compiled code knows it."""
        return (0,) * len(self.column)


class ContestShare:
    """This rank's share of the contests from `first` on, with weights in the precision `dtype`."""

    def __init__(
        self, design: Design, problems: Problems, first: int, dtype: type, solver: Solver
    ) -> None:
        count = len(problems.weight) - first
        low = first + count * solver.rank // solver.size
        high = first + count * (solver.rank + 1) // solver.size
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


def mean_residuals(design: Design, problems: Problems, scores: np.ndarray) -> np.ndarray:
    """Return each lane's weighted mean of flow less fit, or NaN if it has no contest."""
    total_weight = np.diff(design.start) @ problems.weight
    contest_flows = np.add.reduceat(problems.flows, design.start[:-1])
    flows = (contest_flows.T @ problems.weight)[problems.column, np.arange(len(problems.column))]
    fits = _weighted_fits(design.start, design.unknowns, problems.weight, scores, problems.width)
    return (flows - fits) / np.where(total_weight > 0, total_weight, np.nan)


@compiled
def _weighted_fits(
    start: np.ndarray, unknowns: np.ndarray, weight: np.ndarray, scores: np.ndarray, width: Width
) -> np.ndarray:
    """Return each lane's sum of the entries' fits, times the weights of their contests."""
    sums = np.zeros((1, len(width)))
    total = load(sums, 0, width)
    for contest in range(len(weight)):
        w = load(weight, contest, width)
        for entry in range(start[contest], start[contest + 1]):
            for term in range(unknowns.shape[1]):
                total = total + w * to_double(load(scores, unknowns[entry, term], width))
    store(sums, 0, total)
    return sums[0]


@compiled
def centred_fits(
    design: Design,
    scores: np.ndarray,
    entries: np.ndarray,
    contests: np.ndarray,
    lanes: np.ndarray,
    width: Width,
) -> np.ndarray:
    """Return each entry's fit less its contest's mean, by its lane of `scores`."""
    start = design.start
    unknowns = design.unknowns
    means = np.empty((len(start), len(width)))
    known = np.zeros(len(start), np.bool_)
    fits = np.empty(len(entries))
    for at, contest in enumerate(contests):
        if not known[contest]:
            total = full_like(load(means, contest, width), 0.0)
            for entry in range(start[contest], start[contest + 1]):
                for term in range(unknowns.shape[1]):
                    total = total + to_double(load(scores, unknowns[entry, term], width))
            size = start[contest + 1] - start[contest]
            store(means, contest, total * full_like(total, 1 / size))
            known[contest] = True
        fits[at] = -means[contest, lanes[at]]
        for term in range(unknowns.shape[1]):
            fits[at] += scores[unknowns[entries[at], term], lanes[at]]
    return fits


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
            later = peek(flat, (entry + np.uint64(LOOKAHEAD)) * stride)
            prefetch(x, later, width)
            prefetch(sums, later, width)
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
