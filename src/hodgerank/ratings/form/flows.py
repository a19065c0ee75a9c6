"""The flows of `form`: measures of each runner, relative to the others in its race."""

import numpy as np
import pandas as pd

from hodgerank.market.features import centred_rating
from hodgerank.market.names import CLOSING
from hodgerank.market.races import Races, offered_odds
from hodgerank.ratings.factors import numbers

# Each flow's weight against the ridge. The market and the handicapper are less noisy than a result.
FLOWS = {"margin": 1.0, "place": 1.0, "market": 4.0, "weight": 4.0}
MATCH_FLOWS = {name: FLOWS[name] for name in ("margin", "place", "market")}
AFTER_RACE_TRUST = 1.0
CLOSE_FINISH = (
    0.02  # added to the variance of a race's margins, so that a blanket finish is not blown up
)
POUNDS = 10.0  # the unit of the weight flow


def race_flows(runs: pd.DataFrame, races: Races, margin_scale: float) -> np.ndarray:
    """Return runs by `FLOWS`, centred in each race, and NaN in a race that lacks one. Non-finishers come last."""
    place, beaten = numbers(runs["position"]), runs["beaten_lengths"].to_numpy(float)
    place = np.where(
        np.isnan(place), races.spread(np.fmax(_largest(place, races), races.size)), place
    )
    beaten = np.where(np.isnan(beaten), races.spread(_largest(beaten, races)), beaten)
    margin = races.centred(-np.log1p(beaten / margin_scale))
    variance = races.spread(races.sum(margin**2) / races.size)
    margin = np.where(variance > 1e-20, margin / np.sqrt(variance + CLOSE_FINISH), np.nan)
    odds, weight = offered_odds(runs, races), measure(runs, "weight_lb")
    return np.column_stack(
        [margin, *map(races.centred, (-np.log(place), -np.log(odds), weight / POUNDS))]
    )


def match_flows(runs: pd.DataFrame, races: Races, margin_scale: float) -> np.ndarray:
    """Return runs by `MATCH_FLOWS`, centred in each match. The market is taken at the close, where that is known."""
    length, closing = match_length(runs), measure(runs, CLOSING)
    margin = -np.log1p(runs["beaten_lengths"].to_numpy() / (margin_scale * length))
    odds = np.where(np.isnan(closing), runs["odds"], closing)
    return races.centred(np.column_stack([margin, runs["won"], -np.log(odds) / np.sqrt(length)]))


def match_length(runs: pd.DataFrame) -> np.ndarray:
    """Return `best_of` over 3, or 1. The better player's log odds grow about as its square root."""
    length = measure(runs, "best_of") / 3
    return np.where(length > 0, length, 1.0)


def measure(runs: pd.DataFrame, name: str) -> np.ndarray:
    """Return the numbers of a column that not every sport has, or NaN."""
    if name not in runs:
        return np.full(len(runs), np.nan)
    return runs[name].to_numpy() if runs[name].dtype == float else numbers(runs[name])


def standard_scores(values: np.ndarray, races: Races) -> np.ndarray:
    """Return z-scores within races. A missing value counts as average, and a race with no two that differ is NaN."""
    centred = centred_rating(values, races)
    differ = _largest(values, races) > -_largest(-values, races)
    return centred / races.spread(
        np.where(differ, np.sqrt(races.sum(centred**2) / races.size), np.nan)
    )


def _largest(values: np.ndarray, races: Races) -> np.ndarray:
    return np.fmax.reduceat(values, races.start)
