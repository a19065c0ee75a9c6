"""A conditional logit with one hidden layer.

An outcome's strength is `x·linear + activation(x·inner + bias)·outer`.
"""

from typing import NamedTuple, Self

import numpy as np

from hodgerank.numerics.jit.decorator import compiled


class Network(NamedTuple):
    linear: np.ndarray
    inner: np.ndarray  # inputs by hidden units
    bias: np.ndarray
    outer: np.ndarray

    @classmethod
    def without_hidden_units(cls, linear: np.ndarray) -> Self:
        return cls(linear, np.empty((len(linear), 0)), np.empty(0), np.empty(0))

    def strength(self, x: np.ndarray) -> np.ndarray:
        hidden, _ = activation(x @ self.inner + self.bias)
        return x @ self.linear + hidden @ self.outer

    def mean_slopes(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Return each input's mean slope between two rows of inputs: the integrated gradients."""
        low = start @ self.inner + self.bias
        high = end @ self.inner + self.bias
        # This is the activation's rise from `low` to `high`, over their difference.
        slope = (1 + (low + high) / (np.hypot(low, 1) + np.hypot(high, 1))) / 2
        return self.linear + (slope * self.outer) @ self.inner.T

    def reordered(self, order: np.ndarray) -> Self:
        """Return the same network, for inputs that are taken in another order."""
        return self._replace(linear=self.linear[order], inner=self.inner[order])


@compiled
def activation(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a smooth `max(x, 0)` and its slope. A corner would magnify rounding errors."""
    root = np.sqrt(x * x + np.float32(1))
    height = (x + root) * np.float32(0.5)
    return height, height / root
