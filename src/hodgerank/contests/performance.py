"""The thesis's performance figure: a result, allowing for weight carried and home ground."""

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.weight_scale import pounds_per_length

HOME_PRIOR = 20  # the home advantage starts from this many level matches


def performances(rows: pd.DataFrame) -> np.ndarray:
    """Return each entry's weight carried, in lengths, less its margin; NaN if it has no margin.

    A race that lacks its distance, or the weight of a runner with a margin, gets no allowance for
    weight. In results with no margins at all, the log of the place stands for the margin. A side at
    home gives up the mean margin of the home sides on earlier days.

    Args:
        rows: Whole contests in time order, with `contest`, `date`, `place` and `margin`. They may
            have `home`, or `weight` in pounds and `distance` in metres.
    """
    contests = Groups.of(rows["contest"])
    margin = rows["margin"].to_numpy(float)
    if np.isnan(margin).all():
        margin = np.log(rows["place"].to_numpy(float))
    if "home" in rows:
        at_home = rows["home"].to_numpy() == 1
        margin = margin + at_home * _home_advantage(margin, at_home, rows["date"], contests)
    if "weight" not in rows or "distance" not in rows:
        return -margin

    distance = rows["distance"].to_numpy(float)
    allowance = rows["weight"].to_numpy(float) / pounds_per_length(distance)
    unadjusted = contests.any(np.isnan(allowance) & ~np.isnan(margin))
    return np.where(contests.spread(unadjusted), 0.0, allowance) - margin


def _home_advantage(
    margin: np.ndarray, at_home: np.ndarray, dates: pd.Series, matches: Groups
) -> np.ndarray:
    """Return for each entry the mean lead by which the home sides won on earlier days."""
    rivals_margin = matches.spread(matches.sum(margin)) - margin
    lead = rivals_margin - margin
    known = at_home & ~np.isnan(lead)
    total = np.append(0, np.cumsum(np.where(known, lead, 0)))
    count = np.append(0, np.cumsum(known))
    first_of_day = np.searchsorted(dates.to_numpy(), dates.to_numpy())
    return (total / (count + HOME_PRIOR))[first_of_day]
