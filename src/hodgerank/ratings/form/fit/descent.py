"""Fit the `Network` by stochastic gradient descent."""

from typing import NamedTuple

import numpy as np

from hodgerank.contests.groups import Groups
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.ratings.form.fit.network import Network, activation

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
TILE_ROWS = 64  # so many are copied together, so that both sides of the copy stay in the cache


class Examples(NamedTuple):
    """Whole books. An input that never varies within one is held, and multiplied, once for each."""

    own: np.ndarray  # outcomes by the inputs that vary
    shared: np.ndarray  # books by the others
    target: np.ndarray  # each outcome's chance
    books: Groups

    def take(self, chosen: np.ndarray) -> "Examples":
        """Return some of the books."""
        books = Groups.of_sizes(self.books.size[chosen])
        shifts = books.spread(self.books.start[chosen] - books.start)
        rows = np.arange(len(shifts)) + shifts
        return Examples(self.own.take(rows, axis=0), self.shared[chosen], self.target[rows], books)


def fit_network(x: np.ndarray, target: np.ndarray, books: Groups) -> Network:
    """Fit standardised `x` (outcomes by inputs) to chances that sum to 1 in each book."""
    varies = _varies(x, books.start, books.size)
    own = _cells(x, np.arange(len(x)), np.flatnonzero(varies))
    shared = _cells(x, books.start, np.flatnonzero(~varies))
    examples = Examples(own, shared, target, books)

    order = np.argsort(~varies, kind="stable")
    fits = [_descend(examples, order, seed) for seed in range(STARTS)]
    averaged = Network(
        linear=np.mean([fit.linear for fit in fits], axis=0),
        inner=np.hstack([fit.inner for fit in fits]),
        bias=np.hstack([fit.bias for fit in fits]),
        outer=np.hstack([fit.outer for fit in fits]) / STARTS,
    )
    return averaged.reordered(np.argsort(order))


def gradient(network: Network, batch: Examples) -> Network:
    """Return the gradient of the books' mean cross-entropy from the target chances.

    The network's inputs are the batch's own ones, and then the shared.
    """
    count = batch.own.shape[1]
    start = batch.books.start
    size = batch.books.size
    of_outcomes = batch.own @ network.inner[:count]
    of_books = batch.shared @ network.inner[count:] + network.bias
    hidden, slope = _activate(of_outcomes, of_books, start, size)
    strength = batch.own @ network.linear[:count] + hidden @ network.outer

    error = _errors(strength, batch.target, start, size)
    by_outcome, by_book = _hidden_errors(error, network.outer, slope, start, size)
    linear = np.zeros_like(network.linear)  # a shared input adds the same to all of a book
    linear[:count] = error @ batch.own
    inner = np.concatenate([batch.own.T @ by_outcome, batch.shared.T @ by_book])
    return Network(linear, inner, by_book.sum(axis=0), error @ hidden)


def _descend(examples: Examples, order: np.ndarray, seed: int) -> Network:
    """Minimise by Adam with decoupled weight decay, at a learning rate that falls to zero."""
    rng = np.random.default_rng(seed)
    network = _random_network(len(order), rng).reordered(order)
    batches = _random_batches(len(examples.books), rng)
    means = [np.zeros(part.size, np.float32) for part in network]
    squares = [np.zeros(part.size, np.float32) for part in network]
    for step, chosen in enumerate(batches, 1):
        slopes = gradient(network, examples.take(chosen))
        rate = LEARNING_RATE * min(step / WARM_UP_STEPS, 1) * (1 - step / len(batches))
        bias_correction = (1 - (1 - SQUARE_RATE) ** step) ** 0.5 / (1 - (1 - MEAN_RATE) ** step)
        for part, slope, mean, square in zip(network, slopes, means, squares, strict=True):
            _adam_step(part.ravel(), slope.ravel(), mean, square, rate, bias_correction)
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


@compiled
def _varies(x: np.ndarray, start: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Flag each column that differs within some book."""
    varies = np.zeros(x.shape[1], np.bool_)
    for column in range(x.shape[1]):
        for book, first in enumerate(start):
            for row in range(first + 1, first + size[book]):
                varies[column] |= x[row, column] != x[first, column]
            if varies[column]:
                break
    return varies


@compiled
def _cells(x: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Copy some rows and columns of `x`, row by row and in single precision."""
    cells = np.empty((len(rows), len(columns)), np.float32)
    for first in range(0, len(rows), TILE_ROWS):
        for column in range(len(columns)):
            for row in range(first, min(first + TILE_ROWS, len(rows))):
                cells[row, column] = x[rows[row], columns[column]]
    return cells


@compiled
def _activate(
    of_outcomes: np.ndarray, of_books: np.ndarray, start: np.ndarray, size: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the network's `activation` of the sum of those parts, and its slope."""
    hidden = np.empty_like(of_outcomes)
    slope = np.empty_like(of_outcomes)
    for book, first in enumerate(start):
        for row in range(first, first + size[book]):
            for unit in range(hidden.shape[1]):
                total = of_outcomes[row, unit] + of_books[book, unit]
                hidden[row, unit], slope[row, unit] = activation(total)
    return hidden, slope


@compiled
def _errors(
    strength: np.ndarray, target: np.ndarray, start: np.ndarray, size: np.ndarray
) -> np.ndarray:
    """Return the slope of the mean cross-entropy in each outcome's strength."""
    error = np.empty_like(strength)
    for book, first in enumerate(start):
        rows = range(first, first + size[book])
        strongest = strength[first]
        for row in rows:
            strongest = max(strongest, strength[row])
        total = 0.0
        for row in rows:
            error[row] = np.exp(strength[row] - strongest)
            total += error[row]
        for row in rows:
            error[row] = (error[row] / total - target[row]) / len(start)
    return error


@compiled
def _hidden_errors(
    error: np.ndarray, outer: np.ndarray, slope: np.ndarray, start: np.ndarray, size: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Carry the errors back to the hidden units. Return them by outcome, and summed by book."""
    by_outcome = np.empty_like(slope)
    by_book = np.zeros((len(start), len(outer)), slope.dtype)
    for book, first in enumerate(start):
        for row in range(first, first + size[book]):
            own_error = error[row]
            for unit in range(len(outer)):
                carried = own_error * outer[unit] * slope[row, unit]
                by_outcome[row, unit] = carried
                by_book[book, unit] += carried
    return by_outcome, by_book


@compiled
def _adam_step(
    weights: np.ndarray,
    slopes: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    rate: float,
    bias_correction: float,
) -> None:
    single = np.float32  # a double constant would halve the speed
    for at in range(len(weights)):
        means[at] += single(MEAN_RATE) * (slopes[at] - means[at])
        squares[at] += single(SQUARE_RATE) * (slopes[at] * slopes[at] - squares[at])
        direction = single(bias_correction) * means[at] / (np.sqrt(squares[at]) + single(EPSILON))
        weights[at] -= single(rate) * (single(WEIGHT_DECAY) * weights[at] + direction)
