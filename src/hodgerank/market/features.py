"""The features that a model knows of each runner. All arrays have a value for each runner."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.market.names import MARKET, TERMS, with_corrections
from hodgerank.market.races import Races

USUAL_SHARE, USUAL_MARGIN = (
    0.999,
    1.5,
)  # together about five standard deviations of a normal feature


def market_feature(odds: np.ndarray, races: Races) -> np.ndarray:
    """Return the log of the chance that the decimal odds imply, with the bookmaker's margin taken out."""
    return -np.log(odds * races.spread(races.sum(1 / odds)))


def centred_rating(rating: np.ndarray, races: Races) -> np.ndarray:
    """Subtract the mean of each race's rated runners. An unrated runner (NaN) counts as average, and gets 0."""
    rated = ~np.isnan(rating)
    mean = races.sum(np.where(rated, rating, 0)) / np.maximum(races.sum(rated), 1)
    return np.where(rated, rating - races.spread(mean), 0)


def centred_in_groups(rating: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """Subtract the mean of the rated runners that agree in all the `groups`. NaN stays NaN."""
    return rating - pd.Series(rating).groupby(groups).transform("mean").to_numpy()


def rank_in_groups(rating: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """Rank the rated runners that agree in all the `groups`, from 1 for the lowest. Equals share their mean rank.

    >>> rank_in_groups(np.array([0.2, np.nan, 7.0, 0.2, -1.0]), [np.array([0, 0, 0, 0, 1])])
    array([1.5, nan, 3. , 1.5, 1. ])
    """
    return (
        pd.Series(rating.round(3)).groupby(groups).rank().to_numpy()
    )  # a solver's last digits must not break ties


def race_features(runs: pd.DataFrame, races: Races, ratings: Sequence[str]) -> pd.DataFrame:
    """Return a table of the market's feature and of the `ratings` and their corrections, centred in each race."""
    centred = {
        name: centred_rating(runs[name].to_numpy(float), races)
        for name in with_corrections(ratings, runs)
    }
    terms = {name: runs[name].fillna(0).to_numpy() for name in TERMS if name in runs}
    return pd.DataFrame({MARKET: market_feature(runs["odds"].to_numpy(), races)} | centred | terms)


def usual_limits(centred: pd.DataFrame) -> pd.DataFrame:
    """Return one row: for each centred feature, the size that these rows hardly ever exceed."""
    sizes = centred.abs()
    return USUAL_MARGIN * sizes[sizes > 0].quantile([USUAL_SHARE])
