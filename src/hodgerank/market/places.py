"""Estimate the chances of a place by Harville's formula, with a discount for each later place.

Harville (1973) gives each place to one of the entries left, in proportion to its chance of winning.
That flatters favourites, so for each place after the first the chances are raised to a fitted
power, as by Lo and Bacon-Shone (1994).
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.errors import InputError
from hodgerank.market.calibration import binned_residuals
from hodgerank.market.logit import fit_logit, log_softmax

PLACES = (2, 3, 4)
FEWEST_CONTESTS = 50  # to fit a discount
USUAL = 0.7  # about the discount in horse racing
LARGEST_FIELD = 60  # the work grows with the cube of the field
CELLS_AT_ONCE = 1_000_000
BINS = 10
TINY = 1e-100


def placed_shares(place: np.ndarray, contests: Groups) -> np.ndarray:
    """Return each entry's share of a finish in the first 1, 2, 3 and 4, shape (4, entries).

    `place` is NaN for an entry with none. Those in a dead heat divide the places that they cover.
    Shares are NaN throughout a contest that does not fill those places, or in which nobody could
    miss them.

    >>> placed_shares(np.array([1, 2, 2, np.nan]), Groups.of_sizes(np.array([4])))
    array([[1. , 0. , 0. , 0. ],
           [1. , 0.5, 0.5, 0. ],
           [1. , 1. , 1. , 0. ],
           [nan, nan, nan, nan]])
    """
    unplaced = PLACES[-1] + 1
    place = np.nan_to_num(place, nan=np.inf).clip(max=unplaced).astype(int)
    contest_and_place = contests.numbers() * (unplaced + 1) + place
    sharing = np.bincount(contest_and_place)[contest_and_place]

    counts = np.array([1, *PLACES])
    places_left = counts - place[:, None] + 1
    shares = np.clip(places_left / sharing[:, None], 0, 1)
    known = np.isclose(contests.sum(shares), counts) & (contests.size[:, None] > counts)
    return np.where(contests.spread(known), shares, np.nan).T


def fit_discounts(log_chance: np.ndarray, shares: np.ndarray, contests: Groups) -> np.ndarray:
    """Fit the power for each of `PLACES` by maximum likelihood, or NaN if the results cannot tell.

    Args:
        log_chance: The log of each entry's chance of winning, or NaN throughout a contest.
        shares: The result of `placed_shares`.
        contests: The contests of those entries.
    """
    discounts = np.full(len(PLACES), np.nan)
    for number, place in enumerate(PLACES):
        ahead = shares[number]
        took_place = shares[number + 1] - ahead
        unclear = (ahead % 1 != 0) | np.isnan(took_place + log_chance)
        clear = ~contests.any(unclear)
        if clear.sum() < FEWEST_CONTESTS:
            continue
        left = contests.spread(clear) & (ahead == 0)
        rest = Groups.of_sizes(contests.size[clear] - (place - 1))
        # The fit starts from a usual power, which saves a third of its steps.
        features = pd.DataFrame({"change": log_chance[left], "usual": USUAL * log_chance[left]})
        with suppress(InputError):  # the forecasts never differ, or are always right
            fit = fit_logit(features, took_place[left], rest, fixed=["usual"])
            discounts[number] = USUAL + fit.estimate[0]
    return discounts


def place_chances(
    chance: np.ndarray, discounts: Sequence[float] | np.ndarray, contests: Groups
) -> np.ndarray:
    """Return each entry's chance of finishing in the first 2, 3 and 4, shape (3, entries).

    A chance is NaN if it needs a discount that is, or if the field is over `LARGEST_FIELD`.

    >>> place_chances(np.array([0.5, 0.3, 0.2]), [1, 1, 1], Groups.of_sizes(np.array([3]))).round(4)
    array([[0.8393, 0.675 , 0.4857],
           [1.    , 1.    , 1.    ],
           [1.    , 1.    , 1.    ]])
    """
    log_chance = np.log(np.maximum(chance, TINY))
    log_weights = [log_softmax(power * log_chance, contests) for power in (1, *discounts)]
    weights = np.maximum(np.exp(log_weights), TINY)

    found = np.full(weights.shape, np.nan)
    sizes = np.unique(contests.size[contests.size <= LARGEST_FIELD])
    for size in sizes.tolist():
        rows = np.arange(size)[:, None] + contests.start[contests.size == size]
        batches = 1 + rows.size * size**2 // (6 * CELLS_AT_ONCE)
        for batch in np.array_split(rows, batches, axis=1):
            found[:, batch] = _in_first_places(weights[:, batch])
    return found[1:]


def _in_first_places(weights: np.ndarray) -> np.ndarray:
    """Sum over the sets of entries that may fill the earlier places.

    The argument and the result have shape (places, entries, contests).
    """
    places, size, contests = weights.shape
    found = np.ones(weights.shape)
    filled = np.ones((1, contests))  # the chance that each set fills the places so far
    so_far = np.zeros((size, contests))
    for place, weight in enumerate(weights[: size - 1]):
        outside = _sets(size, place).outside
        scaled = filled / (outside @ weight)
        so_far = so_far + weight * (outside.T @ scaled)
        found[place] = so_far
        if place < places - 1:
            larger = _sets(size, place + 1)
            filled = np.einsum("skc,skc->sc", scaled[larger.without], weight[larger.members])
    return np.minimum(found, 1)


class _Sets(NamedTuple):
    """Each array has a row for each set of so many entries."""

    outside: np.ndarray  # 1 for each entry that is not in it
    members: np.ndarray
    without: np.ndarray  # for each member, the index of the smaller set that lacks it


@lru_cache(maxsize=2 * len(PLACES) * LARGEST_FIELD)
def _sets(size: int, count: int) -> _Sets:
    sets = list(combinations(range(size), count))
    members = np.array(sets, int)
    outside = np.ones((len(sets), size))
    np.put_along_axis(outside, members, 0, axis=1)

    smaller_sets = combinations(range(size), max(count - 1, 0))
    index_of = {smaller: index for index, smaller in enumerate(smaller_sets)}
    without = []
    for each in sets:
        without.append([index_of[each[:left] + each[left + 1 :]] for left in range(count)])
    return _Sets(outside, members, np.array(without))


def place_calibration(
    chance: np.ndarray, discounts: np.ndarray, shares: np.ndarray, contests: Groups
) -> pd.DataFrame:
    """Return one model's rows of `places.csv`, from its chances to win and the `placed_shares`."""
    forecasts = place_chances(chance, discounts, contests)
    tables = []
    for number, places in enumerate(PLACES):
        forecast = forecasts[number]
        placed = shares[number + 1]
        known = ~np.isnan(forecast + placed)
        bins = binned_residuals(forecast[known], placed[known], min(BINS, known.sum()))
        tables.append(pd.DataFrame({"places": places, "discount": discounts[number], **bins}))
    return pd.concat(tables).rename(columns={"win_rate": "place_rate"})
