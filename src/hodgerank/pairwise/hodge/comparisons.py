"""Weigh pairs by their age, and check that their weights and margins are within the solver's range."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.checks import check_needs
from hodgerank.pairwise.readers.pairs import Pairs, PairsOptions, PairsSource, read_pairs

if TYPE_CHECKING:
    from hodgerank.numerics.topology.complex import Complex

MAX_ORDERS = 200  # of magnitude, between the heaviest row and the lightest
MARGIN_RANGE = 1e-30, 1e30  # for the largest margin


class ComparisonOptions(PairsOptions, total=False):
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
        from hodgerank.numerics.topology.complex import (
            Complex,  # Numba is slow to import, and the default model needs none
        )

        a, b = self.pairs.a.view(np.uint32), self.pairs.b.view(np.uint32)
        return Complex.from_comparisons(len(self.items), b, a, self.pairs.margin, self.weight)

    @property
    def tolerance(self) -> float:
        """The bound on a score's error: 1e-8 of the largest margin, and under 2e-5 where double precision allows."""
        largest = self.largest or 1.0
        return max(min(1e-8 * largest, 2e-5), 1e-12 * largest)

    def find_edges(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return the complex's edge between each item of `a` and that of `b`, or -1 if they never met."""
        heads, starts = self.complex.heads, self.complex.starts
        numbers = sp.csr_array((np.arange(len(heads)) + 1, heads, starts), (len(self.items),) * 2)
        return numbers.sorted_indices()[np.minimum(a, b), np.maximum(a, b)] - 1


def read_comparisons(source: PairsSource, options: ComparisonOptions) -> Comparisons:
    columns: dict[str, Any] = dict(options)
    check_decay(decay_days := columns.pop("decay_days", None), options.get("date"))
    return weigh(read_pairs(source, with_dates=decay_days is not None, **columns), decay_days)


def weigh(pairs: Pairs, decay_days: float | None) -> Comparisons:
    """Apply the decay, and scale the weights to lie around 1."""
    if (largest := float(max(pairs.margin.max(), -pairs.margin.min()))) and not MARGIN_RANGE[
        0
    ] <= largest <= MARGIN_RANGE[1]:
        raise InputError(
            f"the largest margin is {largest:g}: change the unit so that it is between 1e-30 and 1e30"
        )
    weight, decay, remedy = (
        pairs.weight,
        np.broadcast_to(1.0, len(pairs.a)),
        "leave out the lightest rows",
    )
    if decay_days is not None:
        if pairs.date is None:
            raise InputError("decay_days needs dates, but there is no column named date")
        decay = np.exp((pairs.date - pairs.date.max()) / np.timedelta64(1, "D") / decay_days)
        weight, remedy = weight * decay, "leave out the oldest rows, or raise decay_days"
    lightest, heaviest = float(weight.min()), float(weight.max())
    if lightest < 1e-300 or heaviest > 1e300 or heaviest / lightest > 10.0**MAX_ORDERS:
        raise InputError(
            f"the weights run from {lightest:.3g} to {heaviest:.3g}, but must lie within 1e±300 and within "
            f"{MAX_ORDERS} orders of magnitude of each other: {remedy}"
        )
    unit = 2.0 ** round(
        (np.log2(lightest) + np.log2(heaviest)) / 2
    )  # a power of two rounds nothing
    return Comparisons(pairs, weight if unit == 1 else weight / unit, unit, decay, largest)


def check_decay(decay_days: float | None, date: str | None) -> None:
    check_needs("decay_days", decay_days is not None, date=date)
    if decay_days is not None and not decay_days > 0:
        raise InputError(f"decay_days must be above zero, not {decay_days}")
