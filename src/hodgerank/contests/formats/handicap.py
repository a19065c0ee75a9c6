"""Convert margins to performances, allowing for any weight carried."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

METRES_PER_FURLONG = 201.168
FURLONGS = [5, 6, 7, 8, 9, 10, 11, 13, 14, 15]
POUNDS_PER_LENGTH = [3, 2.5, 2, 2, 1.75, 1.75, 1.5, 1.5, 1.25, 1]


def pounds_per_length(distance_m: np.ndarray) -> np.ndarray:
    """Return the weight that costs a horse one length over that distance."""
    return np.interp(distance_m / METRES_PER_FURLONG, FURLONGS, POUNDS_PER_LENGTH)


def performances(runs: "pd.DataFrame") -> np.ndarray:
    """Return each run's weight carried, in lengths, less its margin; NaN for a run with no margin.

    A race that lacks its distance, or the weight of a runner with a margin, gets no allowance for weight.
    """
    beaten = runs["beaten_lengths"].to_numpy(float)
    if "weight_lb" not in runs:
        return -beaten
    allowance = runs["weight_lb"].to_numpy(float) / pounds_per_length(runs["distance_m"].to_numpy(float))
    race = runs["race_id"].factorize()[0]
    unadjusted = np.bincount(race, np.isnan(allowance) & ~np.isnan(beaten)) > 0
    return np.where(unadjusted[race], 0.0, allowance) - beaten
