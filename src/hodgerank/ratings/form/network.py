"""A conditional logit with smooth non-linear terms: strength is `x·linear + ramp(x·inner + bias)·outer`."""

from typing import NamedTuple

import numpy as np

from hodgerank.market.logit import log_softmax
from hodgerank.market.races import Races

RAMPS = 48  # of each start
STARTS = 3  # fits from different random starts, which are averaged
PASSES = 12
BATCH_RACES = (4, 48)  # the fewest and the most
BATCHES = 40  # in a pass, where that gives batches of such a size
RATE = 4e-3
WARM_UP_STEPS = 30
WEIGHT_DECAY = 0.3


class Network(NamedTuple):
    linear: np.ndarray
    inner: np.ndarray  # inputs by ramps
    bias: np.ndarray
    outer: np.ndarray

    def strength(self, x: np.ndarray) -> np.ndarray:
        return x @ self.linear + _ramp(x @ self.inner + self.bias)[0] @ self.outer

    def mean_slopes(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Return each input's mean slope on the line between two rows of inputs: the integrated gradients."""
        low, high = (x @ self.inner + self.bias for x in (start, end))
        slope = (
            1 + (low + high) / (np.hypot(low, 1) + np.hypot(high, 1))
        ) / 2  # the ramp's rise over its run
        return self.linear + (slope * self.outer) @ self.inner.T

    def gradient(self, x: np.ndarray, target: np.ndarray, races: Races) -> "Network":
        """Return the gradient of the races' mean cross-entropy from the `target` chances."""
        height, slope = _ramp(x @ self.inner + self.bias)
        chance = np.exp(log_softmax(x @ self.linear + height @ self.outer, races))
        error = ((chance - target) / len(races)).astype(x.dtype)
        inside = np.outer(error, self.outer) * slope
        return Network(error @ x, x.T @ inside, inside.sum(axis=0), error @ height)


def _ramp(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a smooth `max(x, 0)` and its slope. A corner would magnify rounding errors in the inputs."""
    root = np.sqrt(x * x + 1)
    height = (x + root) / 2
    return height, height / root


def fit_network(x: np.ndarray, target: np.ndarray, races: Races) -> Network:
    """Fit standardised `x` (runners by inputs) to `target`, which sums to 1 in each race. The fit is seeded."""
    x = np.ascontiguousarray(x, np.float32)
    linear, inner, bias, outer = zip(
        *(_descend(x, target, races, seed) for seed in range(STARTS)), strict=True
    )
    return Network(
        np.mean(linear, axis=0), np.hstack(inner), np.hstack(bias), np.hstack(outer) / STARTS
    )


def _descend(x: np.ndarray, target: np.ndarray, races: Races, seed: int) -> Network:
    """Minimise by Adam with decoupled weight decay, at a rate that falls to zero."""
    rng, inputs = np.random.default_rng(seed), x.shape[1]
    inner, outer = (
        rng.normal(0, 0.5, (inputs, RAMPS)) / np.sqrt(inputs),
        rng.normal(0, 0.5, RAMPS) / np.sqrt(RAMPS),
    )
    network = Network(
        *(part.astype(x.dtype) for part in (np.zeros(inputs), inner, np.zeros(RAMPS), outer))
    )
    means, squares = ([np.zeros_like(part) for part in network] for _ in range(2))
    count = max(len(races) // np.clip(len(races) // BATCHES, *BATCH_RACES), 1)
    batches = [
        batch for _ in range(PASSES) for batch in np.array_split(rng.permutation(len(races)), count)
    ]
    for step, chosen in enumerate(batches, 1):
        batch = Races.of_sizes(races.size[chosen])
        rows = np.arange(batch.size.sum()) + batch.spread(races.start[chosen] - batch.start)
        rate = RATE * min(step / WARM_UP_STEPS, 1) * (1 - step / len(batches))
        unbiased = (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        gradient = network.gradient(x[rows], target[rows], batch)
        for part, slope, mean, square in zip(network, gradient, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            part -= rate * (WEIGHT_DECAY * part + unbiased * mean / (np.sqrt(square) + 1e-4))
    return network
