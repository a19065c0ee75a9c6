"""The features that a model knows of each outcome."""

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.market.names import MARKET

# Together these are about five standard deviations of a normal feature.
USUAL_SHARE = 0.999
USUAL_MARGIN = 1.5


def market_feature(odds: np.ndarray, books: Groups) -> np.ndarray:
    """Return the log of the chance that decimal odds imply, without the bookmaker's margin."""
    total = books.sum(1 / odds)
    return -np.log(odds * books.spread(total))


def centred_rating(rating: np.ndarray, groups: Groups) -> np.ndarray:
    """Subtract the mean of each group's rated rows. An unrated row (NaN) is average, and gets 0."""
    rated = ~np.isnan(rating)
    total = groups.sum(np.where(rated, rating, 0))
    mean = total / np.maximum(groups.sum(rated), 1)
    return np.where(rated, rating - groups.spread(mean), 0)


def centred_in_groups(rating: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """Subtract the mean of the rated rows that agree in all the `groups`. NaN stays NaN."""
    means = pd.Series(rating).groupby(groups).transform("mean")
    return rating - means.to_numpy()


def rank_in_groups(rating: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """Rank the rated rows that agree in all the `groups`, from 1 for the lowest.

    Equals share their mean rank.

    >>> rank_in_groups(np.array([0.2, np.nan, 7.0, 0.2, -1.0]), [np.array([0, 0, 0, 0, 1])])
    array([1.5, nan, 3. , 1.5, 1. ])
    """
    rounded = rating.round(3)  # a solver's last digits must not break ties
    return pd.Series(rounded).groupby(groups).rank().to_numpy()


def book_features(outcomes: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that a model's coefficients multiply, on the index of the outcomes.

    These are the market's feature, and the others with 0 for NaN. Ratings come centred on their
    contest, so 0 is average.

    Args:
        outcomes: Whole books, with `book` and `odds`.
        features: The same rows, with a column for each rating, correction and term.
    """
    books = Groups.of(outcomes["book"])
    market = market_feature(outcomes["odds"].to_numpy(float), books)
    columns = {MARKET: market, **features.astype(float).fillna(0)}
    return pd.DataFrame(columns, outcomes.index)


def usual_limits(centred: pd.DataFrame) -> pd.DataFrame:
    """Return one row: for each centred feature, the size that these rows hardly ever exceed."""
    sizes = centred.abs()
    usual = sizes[sizes > 0].quantile([USUAL_SHARE])
    return USUAL_MARGIN * usual.reset_index(drop=True)
