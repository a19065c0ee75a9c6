"""A conditional logit with one hidden layer.

An outcome's strength is `x·linear + activation(x·inner + bias)·outer`.
"""

from typing import NamedTuple, Self

import numpy as np

from hodgerank.contests.groups import Groups
from hodgerank.market.logit import log_softmax

HIDDEN_UNITS = 48  # of each start
STARTS = 3  # fits from different seeded starts, which are averaged
EPOCHS = 12
BATCHES = 40  # in an epoch, where that gives batches of a size between the next two
FEWEST_BOOKS = 4
MOST_BOOKS = 48
LEARNING_RATE = 4e-3
WARM_UP_STEPS = 30
WEIGHT_DECAY = 0.3
# Adam's running means of the gradient and of its square move this share of the way in each step.
MEAN_RATE = 0.1
SQUARE_RATE = 0.01
EPSILON = 1e-4


class Network(NamedTuple):
    linear: np.ndarray
    inner: np.ndarray  # inputs by hidden units
    bias: np.ndarray
    outer: np.ndarray

    @classmethod
    def without_hidden_units(cls, linear: np.ndarray) -> Self:
        return cls(linear, np.empty((len(linear), 0)), np.empty(0), np.empty(0))

    def strength(self, x: np.ndarray) -> np.ndarray:
        hidden, _ = _activation(x @ self.inner + self.bias)
        return x @ self.linear + hidden @ self.outer

    def mean_slopes(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Return each input's mean slope between two rows of inputs: the integrated gradients."""
        low = start @ self.inner + self.bias
        high = end @ self.inner + self.bias
        # This is the activation's rise from `low` to `high`, over their difference.
        slope = (1 + (low + high) / (np.hypot(low, 1) + np.hypot(high, 1))) / 2
        return self.linear + (slope * self.outer) @ self.inner.T

    def gradient(self, x: np.ndarray, target: np.ndarray, books: Groups) -> "Network":
        """Return the gradient of the books' mean cross-entropy from the `target` chances."""
        hidden, slope = _activation(x @ self.inner + self.bias)
        chance = np.exp(log_softmax(x @ self.linear + hidden @ self.outer, books))
        error = ((chance - target) / len(books)).astype(x.dtype)
        hidden_error = np.outer(error, self.outer) * slope
        return Network(error @ x, x.T @ hidden_error, hidden_error.sum(axis=0), error @ hidden)


def _activation(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a smooth `max(x, 0)` and its slope. A corner would magnify rounding errors."""
    root = np.sqrt(x * x + 1)
    height = (x + root) / 2
    return height, height / root


def fit_network(x: np.ndarray, target: np.ndarray, books: Groups) -> Network:
    """Fit standardised `x` (outcomes by inputs) to chances that sum to 1 in each book."""
    x = np.ascontiguousarray(x, np.float32)
    fits = [_descend(x, target, books, seed) for seed in range(STARTS)]
    return Network(
        linear=np.mean([fit.linear for fit in fits], axis=0),
        inner=np.hstack([fit.inner for fit in fits]),
        bias=np.hstack([fit.bias for fit in fits]),
        outer=np.hstack([fit.outer for fit in fits]) / STARTS,
    )


def _descend(x: np.ndarray, target: np.ndarray, books: Groups, seed: int) -> Network:
    """Minimise by Adam with decoupled weight decay, at a learning rate that falls to zero."""
    rng = np.random.default_rng(seed)
    network = _random_network(x.shape[1], rng)
    batches = _random_batches(len(books), rng)
    means = [np.zeros_like(part) for part in network]
    squares = [np.zeros_like(part) for part in network]
    for step, chosen in enumerate(batches, 1):
        batch = Groups.of_sizes(books.size[chosen])
        rows = np.arange(batch.size.sum()) + batch.spread(books.start[chosen] - batch.start)
        gradient = network.gradient(x[rows], target[rows], batch)

        rate = LEARNING_RATE * min(step / WARM_UP_STEPS, 1) * (1 - step / len(batches))
        bias_correction = (1 - (1 - SQUARE_RATE) ** step) ** 0.5 / (1 - (1 - MEAN_RATE) ** step)
        for part, slope, mean, square in zip(network, gradient, means, squares, strict=True):
            mean += MEAN_RATE * (slope - mean)
            square += SQUARE_RATE * (slope * slope - square)
            direction = bias_correction * mean / (np.sqrt(square) + EPSILON)
            part -= rate * (WEIGHT_DECAY * part + direction)
    return network


def _random_network(inputs: int, rng: np.random.Generator) -> Network:
    inner = rng.normal(0, 0.5, (inputs, HIDDEN_UNITS)) / np.sqrt(inputs)
    outer = rng.normal(0, 0.5, HIDDEN_UNITS) / np.sqrt(HIDDEN_UNITS)
    return Network(
        linear=np.zeros(inputs, np.float32),
        inner=inner.astype(np.float32),
        bias=np.zeros(HIDDEN_UNITS, np.float32),
        outer=outer.astype(np.float32),
    )


def _random_batches(books: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Return the books of each step, through all the epochs."""
    size = np.clip(books // BATCHES, FEWEST_BOOKS, MOST_BOOKS)
    count = max(books // size, 1)
    batches = []
    for _ in range(EPOCHS):
        batches += np.array_split(rng.permutation(books), count)
    return batches
