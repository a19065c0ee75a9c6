"""The design matrix of `form`, and the problems that share it, one in each SIMD lane."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.numerics.jit.arrays import Index
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.simd import Width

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


@compiled
def numbered(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number some levels, which are -1 or more, from 0 in the order in which they first come.

    Returns:
        Their numbers, and a table that has the number of level `l` at `l + 1`. It has -1 for a
        level that never comes, and ends with one.
    """
    highest = levels.max() if len(levels) else -1
    table = np.full(highest + 3, -1)
    codes = np.empty_like(levels)
    count = 0
    for entry, level in enumerate(levels):
        if table[level + 1] < 0:
            table[level + 1] = count
            count += 1
        codes[entry] = table[level + 1]
    return codes, table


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
