"""Convert results to performances, allowing for any weight carried and for playing at home."""

from typing import TYPE_CHECKING

import numpy as np

from hodgerank.contests.formats.handicap import pounds_per_length

if TYPE_CHECKING:
    import pandas as pd

HOME_PRIOR = 20  # the home advantage starts from this many level matches


def _home_advantage(runs: "pd.DataFrame", beaten: np.ndarray) -> np.ndarray:
    """Return for each run of some matches the mean margin by which home sides won on earlier days."""
    lead = beaten.reshape(-1, 2)[:, ::-1].ravel() - beaten
    known, day = (runs["home"].to_numpy() == 1) & ~np.isnan(lead), runs["date"].to_numpy()
    total, count = (np.r_[0, np.cumsum(values)] for values in (np.where(known, lead, 0), known))
    return (total / (count + HOME_PRIOR))[np.searchsorted(day, day)]


def performances(runs: "pd.DataFrame") -> np.ndarray:
    """Return each run's weight carried, in lengths, less its margin; NaN for a run with no margin.

    A race that lacks its distance, or the weight of a runner with a margin, gets no allowance for weight. In
    results with no margins at all, the log of the place stands for the margin. A side at home gives up the mean
    margin of the home sides on earlier days.
    """
    beaten = runs["beaten_lengths"].to_numpy(float)
    if np.isnan(beaten).all():
        codes, places = runs["position"].factorize()
        beaten = np.log(
            [*(int(place) if str(place).isdecimal() else np.nan for place in places), np.nan]
        )[codes]
    if (
        "home" in runs and runs["home"].dtype == float
    ):  # only in matches are further columns numbers
        beaten = beaten + _home_advantage(runs, beaten) * (runs["home"].to_numpy() == 1)
    if "weight_lb" not in runs:
        return -beaten
    allowance = runs["weight_lb"].to_numpy(float) / pounds_per_length(
        runs["distance_m"].to_numpy(float)
    )
    race = runs["race_id"].factorize()[0]
    unadjusted = np.bincount(race, np.isnan(allowance) & ~np.isnan(beaten)) > 0
    return np.where(unadjusted[race], 0.0, allowance) - beaten
