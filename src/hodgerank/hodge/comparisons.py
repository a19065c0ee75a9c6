"""Weigh pairs by their age, and check that their weights and margins are within the solver's range."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.pairs import Pairs, PairsOptions, PairsSource, read_pairs

if TYPE_CHECKING:
    from hodgerank.topology.complex import Complex

MOST_ORDERS = 200  # of magnitude, between the heaviest row and the lightest
MARGINS = 1e-30, 1e30  # the range of the largest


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
        from hodgerank.topology.complex import Complex  # Numba is slow to import, and the default model needs none

        a, b = self.pairs.a.view(np.uint32), self.pairs.b.view(np.uint32)
        return Complex.from_comparisons(len(self.items), b, a, self.pairs.margin, self.weight)

    @property
    def tolerance(self) -> float:
        """The bound on a score's error: 1e-8 of the largest margin, and under 2e-5 where double precision allows."""
        largest = self.largest or 1.0
        return max(min(1e-8 * largest, 2e-5), 1e-12 * largest)


def read_comparisons(source: PairsSource, decay_days: float | None, options: PairsOptions) -> Comparisons:
    check_decay(decay_days, options.get("date"))
    return weigh(read_pairs(source, with_dates=decay_days is not None, **options), decay_days)


def weigh(pairs: Pairs, decay_days: float | None) -> Comparisons:
    """Apply the decay, and scale the weights to lie around 1."""
    if (largest := float(max(pairs.margin.max(), -pairs.margin.min()))) and not MARGINS[0] <= largest <= MARGINS[1]:
        raise InputError(f"the largest margin is {largest:g}: change the unit so that it is between 1e-30 and 1e30")
    weight, decay, remedy = pairs.weight, np.broadcast_to(1.0, len(pairs.a)), "leave out the lightest rows"
    if decay_days is not None:
        if pairs.date is None:
            raise InputError("decay_days needs dates, but there is no column named date")
        decay = np.exp((pairs.date - pairs.date.max()) / np.timedelta64(1, "D") / decay_days)
        weight, remedy = weight * decay, "leave out the oldest rows, or raise decay_days"
    lightest, heaviest = float(weight.min()), float(weight.max())
    if lightest < 1e-300 or heaviest > 1e300 or heaviest / lightest > 10.0**MOST_ORDERS:
        raise InputError(
            f"the weights run from {lightest:.3g} to {heaviest:.3g}, but must lie within 1e±300 and within "
            f"{MOST_ORDERS} orders of magnitude of each other: {remedy}"
        )
    unit = 2.0 ** round((np.log2(lightest) + np.log2(heaviest)) / 2)  # a power of two rounds nothing
    return Comparisons(pairs, weight if unit == 1 else weight / unit, unit, decay, largest)


def check_decay(decay_days: float | None, date: str | None) -> None:
    check_needs("decay_days", decay_days is not None, date=date)
    if decay_days is not None and not decay_days > 0:
        raise InputError(f"decay_days must be above zero, not {decay_days}")


def check_count(name: str, value: int, least: int) -> None:
    if not isinstance(value, int | np.integer) or isinstance(value, bool) or value < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value}")


def check_needs(name: str, value: object, /, **dependents: object) -> None:
    """Refuse any of `dependents` that is not None or False, while the setting `name` is off."""
    for dependent, given in dependents.items():
        if given is not None and given is not False and not value:
            raise InputError(f"{dependent} has no effect without {name}")
