"""Measure scores against one item, or against their component's mean."""

from typing import NamedTuple

import numpy as np

from hodgerank.pairwise.hodge.model.covariance import Covariance


class Reference(NamedTuple):
    """The default measures every score against its component's mean."""

    item: int = 0
    linked: np.ndarray = np.empty(0, np.intp)
    """The items that are measured against `item`: those of its component."""

    @classmethod
    def at(cls, item: int, component: np.ndarray) -> "Reference":
        return cls(item, np.flatnonzero(component == component[item]))

    def measure(self, unknowns: np.ndarray) -> np.ndarray:
        """Subtract the reference's value, along the last axis."""
        measured = unknowns.copy()
        measured[..., self.linked] -= unknowns[..., [self.item]]
        return measured

    def variances(self, covariance: Covariance) -> np.ndarray:
        """Return the variances of the measured unknowns."""
        variances = covariance.variances
        if len(self.linked):
            same = np.full(len(self.linked), self.item)
            variances[self.linked] = covariance.of_differences(self.linked, same)
            variances[self.item] = 0
        return variances

    def lesser(self, values: np.ndarray) -> np.ndarray:
        """Lower each linked item's value to the reference's, if that is smaller."""
        lesser = values.copy()
        lesser[self.linked] = np.minimum(values[self.linked], values[self.item])
        return lesser
