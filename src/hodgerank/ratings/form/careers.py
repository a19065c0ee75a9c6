"""The latest entries of the competitors on some cards, and averages over them."""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.ratings.form.record import Cards
from hodgerank.ratings.form.window import Window, Windows

LATEST = 20  # entries of each competitor that are looked at one by one
RECENCY = 0.7 ** np.arange(LATEST)  # their weights in a recent average
RECENT_PRIOR = 0.3  # a recent average is drawn to zero with this weight


class Careers:
    """Tables of cards by earlier entries, with the latest first, and NaN where there is none.

    Attributes:
        age: In days.
        by_age: Each entry's weight, at the longer decay time.
        flow: A table for each of the record's flows, by name.
        residual: Likewise, less what the scores of the card's day would have expected.
    """

    def __init__(self, windows: Windows, window: Window, cards: Cards) -> None:
        record = windows.record
        parameters = windows.parameters
        self._entries, counts = record.earlier_entries(cards, parameters.form_window_days, LATEST)
        self._exists = np.arange(LATEST) < counts[:, None]

        self.age = cards.day[:, None] - self.of(record.past.day)
        self.by_age = np.exp(-self.age / parameters.form_decay_days)

        flows = self.of(record.flow)
        residuals = self._laid_out(window.residuals(self._entries, cards.day.repeat(counts)))
        self.flow = {}
        self.residual = {}
        for number, name in enumerate(record.flow_names):
            flow = flows[:, :, number]
            self.flow[name] = flow
            self.residual[name] = np.where(np.isnan(flow), np.nan, residuals[:, :, number])

    def of(self, values: np.ndarray) -> np.ndarray:
        """Arrange a value for each of the record's past entries as such a table."""
        return self._laid_out(values[self._entries])

    def _laid_out(self, values: np.ndarray) -> np.ndarray:
        table = np.full(self._exists.shape + values.shape[1:], np.nan)
        table[self._exists] = values
        return table

    def recent(self, table: np.ndarray) -> np.ndarray:
        """Average each row, with the most weight on the last few entries."""
        return shrunk_mean(table, RECENCY, RECENT_PRIOR)

    def lasting(self, table: np.ndarray, relevance: np.ndarray | float = 1.0) -> np.ndarray:
        """Average each row, weighting the entries by their age and their `relevance`."""
        return shrunk_mean(table, self.by_age * relevance, 1.0)


def shrunk_mean(table: np.ndarray, weights: np.ndarray, prior: float) -> np.ndarray:
    """Return each row's weighted mean, without its NaNs, drawn to zero by the weight `prior`."""
    return _shrunk_means(table, np.broadcast_to(weights, table.shape), prior)


@compiled
def _shrunk_means(table: np.ndarray, weights: np.ndarray, prior: float) -> np.ndarray:
    means = np.empty(len(table))
    for row in range(len(table)):
        total = 0.0
        total_weight = 0.0
        for column in range(table.shape[1]):
            product = table[row, column] * weights[row, column]
            if not np.isnan(product):
                total += product
                total_weight += weights[row, column]
        means[row] = total / (total_weight + prior)
    return means


def last(table: np.ndarray) -> np.ndarray:
    """Return each row's latest value, or 0 if that is missing."""
    return np.nan_to_num(table[:, 0])


def highest(table: np.ndarray) -> np.ndarray:
    """Return each row's highest value, or NaN if it has none."""
    return np.fmax.reduce(table, axis=1)
