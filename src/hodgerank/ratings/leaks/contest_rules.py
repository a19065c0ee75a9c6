"""The rules on how a column differs between contests, which the rules on entries cannot see.

Each returns its reason for refusing the column, in the sport's words, or None.
"""

import numpy as np
import pandas as pd

from hodgerank.contests.groups import ROUNDING
from hodgerank.contests.markets.win import draw_prices
from hodgerank.ratings.leaks.sample import FEWEST_CONTESTS, Sample, level_means

# The largest correlations that an honest column has.
WITH_DRAWS_BEYOND_ODDS = 0.1
WITH_DRAWS = 0.6
WITH_UPSETS = 0.2


def tells_draws(sample: Sample, level: np.ndarray) -> str | None:
    """Find a column that tells where first place was shared, given each contest's level from 0."""
    winners_share = sample.contests.max(sample.history.entries["won"].to_numpy())
    drawn = winners_share < 1
    if min(drawn.sum(), (~drawn).sum()) < FEWEST_CONTESTS:
        return None

    chance = 1 / draw_prices(sample.history)
    limit = WITH_DRAWS if np.isnan(chance).all() else WITH_DRAWS_BEYOND_ODDS
    surprise = drawn - np.nan_to_num(chance, nan=drawn.mean())
    surprise -= surprise.mean()
    r, error = _correlation(_means(level, surprise), surprise)
    if r <= limit + 3 * error:
        return None
    template = (
        "tells which {contests} were drawn or tied (correlation {r:.2f}). It must come from the "
        "result: leave it out"
    )
    return sample.history.sport.say(template, r=r)


def tells_upsets(sample: Sample, level: np.ndarray, number: np.ndarray) -> str | None:
    """Find a column that tells how surprising the winner was.

    Args:
        sample: The contests.
        level: Each contest's level in the column, from 0.
        number: Each contest's value in it, or NaN for a word.
    """
    if len(sample.contests) < FEWEST_CONTESTS or not sample.priced:
        return None

    # The winner's log chance, less what the odds expected of it.
    excess = sample.history.entries["won"].to_numpy() - np.exp(sample.log_chance)
    surprise = sample.contests.sum(excess * sample.log_chance)
    surprise -= surprise.mean()
    rank = pd.Series(number).rank().to_numpy()
    for feature in (_means(level, surprise), rank):
        r, error = _correlation(feature, surprise)
        if abs(r) > WITH_UPSETS + 3 * error:
            return (
                f"tells how well the winner was backed (correlation {abs(r):.2f} beyond the odds). "
                "It must come from the result: leave it out"
            )
    return None


def _means(level: np.ndarray, result: np.ndarray) -> np.ndarray:
    return level_means(level, np.arange(len(level)), result)


def _correlation(feature: np.ndarray, result: np.ndarray) -> tuple[float, float]:
    """Return the correlation where the feature is known, and its standard error, or two zeros."""
    known = ~np.isnan(feature)
    x = feature[known]
    y = result[known]
    if len(x) == 0 or x.std() * y.std() <= ROUNDING:
        return 0.0, 0.0
    return np.corrcoef(x, y)[0, 1], 1 / np.sqrt(len(x))
