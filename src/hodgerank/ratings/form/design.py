"""The design matrix of `form`, and products with it, for several problems at once, one in each SIMD lane."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.numerics.jit.arrays import Index
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.prefetch import LOOKAHEAD, peek, prefetch
from hodgerank.numerics.jit.simd import Width, aligned_zeros, full_like, load, store, to_double
from hodgerank.numerics.solvers.interface import Solver

RUNS_PER_COMBINATION = 32  # the fewest, on average, at which it pays to merge terms


class Design(NamedTuple):
    """Which unknowns each run has. The races are in order of date."""

    start: np.ndarray  # race `r` has the runs `start[r]:start[r + 1]`
    unknowns: np.ndarray  # runs by terms
    offsets: np.ndarray  # term `t` has the unknowns `offsets[t]:offsets[t + 1]`
    # To shorten the products, one column of `merged` stands for several terms that have few levels. Its values are rows
    # after the unknowns, and row `offsets[-1] + c` holds the sum of the unknowns `combinations[c]`.
    merged: np.ndarray
    combinations: np.ndarray


def make_design(start: np.ndarray, codes: Sequence[np.ndarray]) -> Design:
    """Return the design in which each term's levels are numbered from 0 by its array (runs,) in `codes`."""
    sizes = np.array([each.max(initial=-1) + 1 for each in codes])
    offsets = np.append(0, sizes.cumsum())
    unknowns = np.column_stack(
        [(each + offset).astype(Index) for each, offset in zip(codes, offsets, strict=False)]
    )
    terms: list[int] = []
    combination = np.zeros(len(unknowns), int)
    for term in np.argsort(sizes):
        finer, seen = pd.factorize(combination * sizes[term] + codes[term])
        if len(seen) * RUNS_PER_COMBINATION >= len(unknowns):
            break
        terms, combination = [*terms, term], finer
    if len(terms) < 2:
        return Design(start, unknowns, offsets, unknowns, unknowns[:0])
    example = np.empty(combination.max() + 1, int)
    example[combination] = np.arange(len(combination))
    merged = np.column_stack(
        [np.delete(unknowns, terms, axis=1), (offsets[-1] + combination).astype(Index)]
    )
    return Design(
        start,
        unknowns,
        offsets,
        np.ascontiguousarray(merged),
        unknowns[example].take(terms, axis=1),
    )


class Problems(NamedTuple):
    """What differs between the lanes, whose number is a power of two."""

    weight: np.ndarray  # races by lanes
    ridge: np.ndarray  # terms by lanes
    flows: np.ndarray  # runs by flows, centred in each race
    column: np.ndarray  # each lane's column of `flows`


class RaceShare:
    """This rank's share of the races from `first` on, with weights in the precision `dtype`."""

    def __init__(
        self, design: Design, weight: np.ndarray, first: int, dtype: type, solver: Solver
    ) -> None:
        low, high = (
            first + (len(weight) - first) * rank // solver.size
            for rank in (solver.rank, solver.rank + 1)
        )
        self._design, self._start = design, design.start[low : high + 1]
        self._weight, self._width = np.asarray(weight[low:high], dtype), (0,) * weight.shape[1]
        self._fits = aligned_zeros((np.diff(design.start).max(initial=0), weight.shape[1]), dtype)

    def assemble(self, problems: Problems, rhs: np.ndarray, diagonal: np.ndarray) -> None:
        unknowns = self._design.unknowns
        _assemble(
            self._start,
            unknowns,
            self._weight,
            problems.flows,
            problems.column,
            rhs,
            diagonal,
            self._width,
        )

    def add_product(self, x: np.ndarray, sums: np.ndarray) -> None:
        _, _, offsets, merged, combinations = self._design
        _combine(combinations, offsets[-1], x, self._width)
        _apply_races(
            self._start,
            merged,
            self._weight,
            (0,) * merged.shape[1],
            x,
            self._fits,
            sums,
            self._width,
        )
        _distribute(combinations, offsets[-1], sums, self._width)


@compiled
def centred_fits(
    design: Design,
    scores: np.ndarray,
    runs: np.ndarray,
    races: np.ndarray,
    lanes: np.ndarray,
    width: Width,
) -> np.ndarray:
    """Return the fit of each of `runs` less the mean fit of its race, in its lane of `scores` (unknowns by lanes)."""
    start, unknowns = design.start, design.unknowns
    means, known, fits = (
        np.empty((len(start), len(width))),
        np.zeros(len(start), np.bool_),
        np.empty(len(runs)),
    )
    for at, race in enumerate(races):
        if not known[race]:
            total = full_like(load(means, race, width), 0.0)
            for run in range(start[race], start[race + 1]):
                for term in range(unknowns.shape[1]):
                    total = total + to_double(load(scores, unknowns[run, term], width))
            store(means, race, total * full_like(total, 1 / (start[race + 1] - start[race])))
            known[race] = True
        fits[at] = -means[race, lanes[at]]
        for term in range(unknowns.shape[1]):
            fits[at] += scores[unknowns[runs[at], term], lanes[at]]
    return fits


@compiled
def _assemble(
    start: np.ndarray,
    unknowns: np.ndarray,
    weight: np.ndarray,
    flows: np.ndarray,
    column: np.ndarray,
    rhs: np.ndarray,
    diagonal: np.ndarray,
    width: Width,
) -> None:
    """Add the races' parts of the right-hand side and of the diagonal."""
    in_race, of_column = np.zeros(len(rhs), np.int32), np.zeros((flows.shape[1], len(width)))
    for lane in range(len(width)):
        of_column[column[lane], lane] = 1
    for race in range(len(weight)):
        w, share = load(weight, race, width), 1 / (start[race + 1] - start[race])
        for run in range(start[race], start[race + 1]):
            flow = full_like(w, 0.0)
            for each in range(len(of_column)):
                flow = flow + full_like(w, flows[run, each]) * load(of_column, each, width)
            for term in range(unknowns.shape[1]):
                unknown = unknowns[run, term]
                store(rhs, unknown, load(rhs, unknown, width) + w * flow)
                in_race[unknown] += 1
        for run in range(start[race], start[race + 1]):
            for term in range(unknowns.shape[1]):
                # The first of the m runners at one level adds m - m²/n, and the others nothing.
                unknown = unknowns[run, term]
                own = full_like(
                    w, in_race[unknown] * (start[race + 1] - start[race] - in_race[unknown]) * share
                )
                store(diagonal, unknown, load(diagonal, unknown, width) + w * own)
                in_race[unknown] = 0


@compiled
def _apply_races(
    start: np.ndarray,
    unknowns: np.ndarray,
    weight: np.ndarray,
    terms: Width,
    x: np.ndarray,
    fits: np.ndarray,
    sums: np.ndarray,
    width: Width,
) -> None:
    """Add the races' part of the product with `x` to `sums`. The tuple `terms` lets the inner loops unroll."""
    # Unsigned indices spare each look-up a test for counting from the end.
    flat, stride = unknowns.reshape(-1), np.uint64(len(terms))
    for race in range(len(weight)):
        first, end = np.uint64(start[race]), np.uint64(start[race + 1])
        w = load(weight, race, width)
        total = full_like(w, 0.0)
        for run in range(first, end):
            later = peek(flat, (run + np.uint64(LOOKAHEAD)) * stride)
            prefetch(x, later, width)
            prefetch(sums, later, width)
            fit = load(x, flat[run * stride], width)
            for term in range(1, len(terms)):
                fit = fit + load(x, flat[run * stride + np.uint64(term)], width)
            store(fits, run - first, fit)
            total = total + fit
        mean = total * full_like(w, 1 / (end - first))
        for run in range(first, end):
            pull = w * (load(fits, run - first, width) - mean)
            for term in range(len(terms)):
                unknown = flat[run * stride + np.uint64(term)]
                store(sums, unknown, load(sums, unknown, width) + pull)


@compiled
def _combine(combinations: np.ndarray, first: int, x: np.ndarray, width: Width) -> None:
    for row, unknowns in enumerate(combinations):
        total = load(x, unknowns[0], width)
        for unknown in unknowns[1:]:
            total = total + load(x, unknown, width)
        store(x, first + row, total)


@compiled
def _distribute(combinations: np.ndarray, first: int, sums: np.ndarray, width: Width) -> None:
    for row, unknowns in enumerate(combinations):
        total = load(sums, first + row, width)
        store(sums, first + row, full_like(total, 0.0))
        for unknown in unknowns:
            store(sums, unknown, load(sums, unknown, width) + total)
