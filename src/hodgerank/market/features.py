"""What a model knows of each runner."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.market.names import MARKET
from hodgerank.market.races import Races


def market_feature(odds: np.ndarray, races: Races) -> np.ndarray:
    """The log of the chance that the odds imply, with the bookmaker's margin taken out."""
    return -np.log(odds * races.spread(races.sum(1 / odds)))


def centred_rating(rating: np.ndarray, races: Races) -> np.ndarray:
    """A rating less the mean of the race's rated runners. An unrated runner (NaN) counts as average."""
    rated = ~np.isnan(rating)
    mean = races.sum(np.where(rated, rating, 0)) / np.maximum(races.sum(rated), 1)
    return np.where(rated, rating - races.spread(mean), 0)


def rank_in_race(rating: np.ndarray, races: Races) -> np.ndarray:
    """Each runner's place among the race's rated runners, from 1 for the lowest rated. Equals share their places.

    >>> rank_in_race(np.array([0.2, np.nan, 7.0, 0.2, -1.0]), Races.of_sizes(np.array([4, 1])))
    array([1.5, nan, 3. , 1.5, 1. ])
    """
    return races.ranks(rating.round(3))  # rounded, or a solver's last digits would set equals apart


def race_features(runs: pd.DataFrame, races: Races, ratings: Sequence[str]) -> pd.DataFrame:
    centred = {name: centred_rating(runs[name].to_numpy(float), races) for name in ratings}
    return pd.DataFrame({MARKET: market_feature(runs["odds"].to_numpy(), races)} | centred)
