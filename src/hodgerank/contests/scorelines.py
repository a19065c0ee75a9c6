"""The two scores of a match, and the chances of every pair of them."""

from typing import NamedTuple

import numpy as np

from hodgerank.contests.history import History

LOW_TOTAL = 12  # a sport whose matches total less is low-scoring, as football and ice hockey are


def has_scores(history: History) -> bool:
    """Say whether contests have two sides, of which the one that scores more wins."""
    sport = history.sport
    return sport.two_sided and not sport.in_sets and "score" in history.entries


def final_scores(history: History) -> np.ndarray:
    """Return the scores, as matches by sides. They are NaN in a match that was not played out."""
    scores = history.entries["score"].where(history.entries["margin"].notna())
    pairs = scores.to_numpy(float).reshape(-1, 2)
    return np.where(np.isnan(pairs).any(axis=1, keepdims=True), np.nan, pairs)


def is_low_scoring(history: History) -> bool:
    """Say whether the matches of a history that `has_scores` average less than `LOW_TOTAL`."""
    return bool(2 * history.entries["score"].mean() < LOW_TOTAL)


class Distribution(NamedTuple):
    """The chances of a whole number, such as the margin, in each of some matches."""

    values: np.ndarray  # consecutive and ascending
    chances: np.ndarray  # matches by values

    @property
    def mean(self) -> np.ndarray:
        return self.chances @ self.values


class Scorelines(NamedTuple):
    """The chance of each pair of scores, in each of some matches.

    >>> match = Scorelines(np.array([0, 1]), np.array([[[0.1, 0.2], [0.3, 0.4]]]))
    >>> match.margins().values, match.margins().chances
    (array([-1,  0,  1]), array([[0.2, 0.5, 0.3]]))
    >>> match.totals().values, match.totals().chances
    (array([0, 1, 2]), array([[0.1, 0.5, 0.4]]))
    """

    scores: np.ndarray  # consecutive and ascending
    chances: np.ndarray  # matches by the first side's scores by the second's

    def margins(self) -> Distribution:
        """Return the distribution of the first side's lead."""
        return _of_sum(self.chances[:, :, ::-1], lowest=self.scores[0] - self.scores[-1])

    def totals(self) -> Distribution:
        """Return the distribution of the two scores together."""
        return _of_sum(self.chances, lowest=2 * self.scores[0])


def _of_sum(chances: np.ndarray, lowest: int) -> Distribution:
    """Add up the cells whose row and column have the same sum."""
    matches, size, _ = chances.shape
    sums = np.zeros((matches, 2 * size - 1))
    for row in range(size):
        sums[:, row : row + size] += chances[:, row]
    return Distribution(lowest + np.arange(2 * size - 1), sums)
