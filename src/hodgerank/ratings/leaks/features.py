"""All that a model can derive from a column, each of which could carry a leak."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.numbers import numbers
from hodgerank.market.features import centred_rating
from hodgerank.ratings.factors import levels
from hodgerank.ratings.leaks.sample import Correlation, Sample, level_means

# The features' names, as messages give them.
VALUE = "its value"
MISSING = "whether it is missing"
LEVEL = "its level"
CHANGE = "its change since the last {entry}"
CHANGED = "whether it has changed since the last {entry}"


class Features:
    """The features of one column, or of the crossing of several, with a value for each entry.

    Attributes:
        level: The number of each distinct value, from 1; 0 where it is missing.
        number: The value. It is NaN for words, and in a crossing.
        rank: The `ranked` number.
        values: Two columns: the value less its contest's mean, and its rank. Missing is 0.
        change: The percentile of the value's change since the competitor's previous entry.
        changed: 1 if the level differs from that entry's, 0 if not, and NaN at a first entry.
    """

    def __init__(self, sample: Sample, columns: Sequence[str]) -> None:
        self.sample = sample
        self.level = levels(sample.history, columns) + 1
        self.number = np.full(len(self.level), np.nan)
        if len(columns) == 1:
            self.number = numbers(sample.history.column(columns[0]))

        if np.isnan(self.number).all():
            self.rank = self.number
            value = self._favour_of_levels()
        else:
            self.rank = sample.ranked(self.number)
            value = self.number
        scales = [centred_rating(each, sample.contests) for each in (value, self.rank)]
        self.values = np.column_stack(scales)
        self.changed = np.minimum(np.abs(self.level - sample.previous(self.level)), 1)
        # A word's favour leaves out its own contest's result, so it varies though the word stays.
        change = (value - sample.previous(value)) * self.changed
        self.change = pd.Series(change).rank(pct=True).to_numpy()

    def _favour_of_levels(self) -> np.ndarray:
        """Put words, such as grades, in order: the market's, or else that of their results."""
        sample = self.sample
        if sample.priced:
            counts = np.maximum(np.bincount(self.level), 1)
            favour = (np.bincount(self.level, sample.favour) / counts)[self.level]
        else:
            favour = level_means(self.level, sample.contest, sample.place)
        return np.where(self.level > 0, favour, np.nan)

    def correlations(self, result: np.ndarray) -> dict[str, Correlation]:
        """Correlate each feature with one of the sample's results."""
        sample = self.sample
        features = {
            VALUE: self.rank,
            MISSING: self.level == 0,
            LEVEL: level_means(self.level, sample.contest, result),
            CHANGE: self.change,
            CHANGED: self.changed,
        }
        return {name: sample.correlation(values, result) for name, values in features.items()}
