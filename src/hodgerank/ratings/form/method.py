"""The shape that `form`'s two methods share: one for matches, and one for larger fields."""

from abc import ABC, abstractmethod

import numpy as np

from hodgerank.contests.history import History
from hodgerank.contests.names import result_name
from hodgerank.contests.numbers import numbers
from hodgerank.ratings.factors import find_columns
from hodgerank.ratings.form.entries import Factor, SortedEntries
from hodgerank.ratings.form.features import Batch, Features
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.form.record import Record
from hodgerank.ratings.form.window import Windows


class Method(ABC):
    """What `form` makes of a history: its factors, its flows, and the features of its cards.

    Attributes:
        after_contest: The values of each column in the setting `after_race`, by its flow's name.
    """

    def __init__(self, history: History, parameters: FormParameters) -> None:
        self.parameters = parameters
        self.entries = SortedEntries(history)
        self.after_contest = {}
        for column in find_columns(history, parameters.after_race, "after_race"):
            values = numbers(history.column(column))
            self.after_contest[f"after.{result_name(column)}"] = values[self.entries.order]
        self.record = Record(self.entries, self.factors(), self.flows())
        self.windows = Windows(self.record, parameters)

    @abstractmethod
    def factors(self) -> list[Factor]:
        """Read the factors of `entries`."""

    @abstractmethod
    def flows(self) -> dict[str, np.ndarray]:
        """Measure `entries` against their rivals, as `Record` takes them."""

    @abstractmethod
    def features(self, batch: Batch) -> Features:
        """Yield the features of a batch's cards. The seeded fit depends on their order."""

    def feature_table(self, batch: Batch) -> dict[str, np.ndarray]:
        """Return the features in single precision."""
        return {name: values.astype(np.float32) for name, values in self.features(batch)}
