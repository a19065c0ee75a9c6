"""Weigh pairs by their age, and check that their weights and margins suit the solver."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.checks import check_needs
from hodgerank.pairwise.readers.ballots.rankings import SAY_WHY, Ballots
from hodgerank.pairwise.readers.entries import Entries
from hodgerank.pairwise.readers.pairs import Pairs, PairsSource
from hodgerank.pairwise.readers.sources import SourceOptions, read_source

if TYPE_CHECKING:
    from hodgerank.numerics.topology.complex import Complex

MAX_ORDERS = 200  # of magnitude, between the heaviest row and the lightest
MIN_MARGIN, MAX_MARGIN = 1e-30, 1e30  # for the largest margin
TOO_OLD = "leave out the oldest rows, or raise decay_days"


class ComparisonOptions(SourceOptions, total=False):
    decay_days: float | None
    """Weigh a row by `exp(-age / decay_days)`, counting age from the latest date."""


@dataclass(frozen=True)
class Comparisons:
    """One row per comparison: `a` beat `b` by `margin`. `weight` is in multiples of `unit`."""

    pairs: Pairs
    weight: np.ndarray
    unit: float
    decay: np.ndarray
    """The factor by which each row's age lowered its weight."""
    largest: float
    """The size of the largest margin."""

    @property
    def items(self) -> pd.Index:
        return self.pairs.items

    @cached_property
    def complex(self) -> "Complex":
        # Numba is slow to import, and the default model needs none.
        from hodgerank.numerics.topology.complex import Complex

        a = self.pairs.a.view(np.uint32)
        b = self.pairs.b.view(np.uint32)
        return Complex.from_comparisons(len(self.items), b, a, self.pairs.margin, self.weight)

    @property
    def tolerance(self) -> float:
        return tolerance_for(self.largest)

    def find_edges(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return the complex's edge between each `a` and `b`, or -1 if they never met."""
        heads, starts = self.complex.heads, self.complex.starts
        shape = len(self.items), len(self.items)
        numbers = sp.csr_array((np.arange(len(heads)) + 1, heads, starts), shape)
        return numbers.sorted_indices()[np.minimum(a, b), np.maximum(a, b)] - 1


def tolerance_for(largest: float) -> float:
    """Return the bound on a score's error, given the largest margin.

    It is 1e-8 of that margin, and under 2e-5 where double precision allows.
    """
    largest = largest or 1.0
    return max(min(1e-8 * largest, 2e-5), 1e-12 * largest)


def read_comparisons(source: PairsSource, options: ComparisonOptions) -> Comparisons:
    """Read any source as pairs."""
    columns: Any = dict(options)
    decay_days = columns.pop("decay_days", None)
    check_decay(decay_days, options.get("date"))
    found = read_source(source, columns, with_dates=decay_days is not None)
    if isinstance(found, Pairs):
        return weigh(found, decay_days)
    if isinstance(found, Ballots):
        if found.undecided:
            raise InputError(f"some ballots leave items out: {SAY_WHY}")
        return weigh(found.to_pairs()[0], None)
    decay = voters_decay(found, decay_days)
    if found.rated:
        return weigh(found.mean_differences(decay), None)
    return weigh(replace(found.to_ballots(), counts=decay).to_pairs()[0], None)


def weigh(pairs: Pairs, decay_days: float | None) -> Comparisons:
    """Apply the decay, and scale the weights to lie around 1."""
    largest = float(max(pairs.margin.max(), -pairs.margin.min()))
    check_largest(largest, "margin")
    if decay_days is None:
        decay = np.broadcast_to(1.0, len(pairs.a))
        weight = pairs.weight
        _check_weights(weight, "leave out the lightest rows")
    else:
        decay = _decay(pairs.date, decay_days)
        weight = pairs.weight * decay
        _check_weights(weight, TOO_OLD)
    middle = (np.log2(weight.min()) + np.log2(weight.max())) / 2
    unit = 2.0 ** round(middle)  # a power of two rounds nothing
    return Comparisons(pairs, weight if unit == 1 else weight / unit, unit, decay, largest)


def voters_decay(entries: Entries, decay_days: float | None) -> np.ndarray:
    """Return the factor by which each voter's age lowers its weight."""
    if decay_days is None:
        return np.ones(entries.voters)
    decay = _decay(entries.date, decay_days)
    _check_weights(decay, TOO_OLD)
    return decay


def _decay(date: np.ndarray | None, decay_days: float) -> np.ndarray:
    if date is None:
        raise InputError("decay_days needs dates, but there is no column named date")
    age = (date.max() - date) / np.timedelta64(1, "D")
    return np.exp(-age / decay_days)


def _check_weights(weight: np.ndarray, remedy: str) -> None:
    lightest = float(weight.min())
    heaviest = float(weight.max())
    if lightest < 1e-300 or heaviest > 1e300 or heaviest / lightest > 10.0**MAX_ORDERS:
        raise InputError(
            f"the weights run from {lightest:.3g} to {heaviest:.3g}, but must lie within 1e±300 "
            f"and within {MAX_ORDERS} orders of magnitude of each other: {remedy}"
        )


def check_largest(largest: float, what: str) -> None:
    if largest and not MIN_MARGIN <= largest <= MAX_MARGIN:
        raise InputError(
            f"the largest {what} is {largest:g}: change the unit so that it is between 1e-30 and "
            "1e30"
        )


def check_decay(decay_days: float | None, date: str | None) -> None:
    check_needs("decay_days", decay_days is not None, date=date)
    if decay_days is not None and not decay_days > 0:
        raise InputError(f"decay_days must be above zero, not {decay_days}")
