"""Estimate the chances of a place by Harville's formula with a discount for each place after the first.

Harville (1973) gives each place to one of the runners left, in proportion to its chance of winning. That flatters
favourites, so for each later place the chances are raised to a fitted power, as by Lo and Bacon-Shone (1994).
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.calibration import binned_residuals
from hodgerank.market.logit import fit_logit, log_softmax
from hodgerank.market.races import Races

PLACES = (2, 3, 4)
FEWEST_RACES = 50  # to fit a discount
LARGEST_FIELD = 60  # the work grows with the cube of the field
CELLS_AT_ONCE = 1_000_000
BINS = 10
TINY = 1e-100


def placed_shares(position: np.ndarray, races: Races) -> np.ndarray:
    """Return each runner's share of a finish in the first 1, 2, 3 and 4, shape (4, runners).

    `position` is NaN for a runner with no place. Dead-heaters divide the places that they cover. Shares are NaN
    throughout a race whose positions do not fill those places, or in which no runner could miss them.

    >>> placed_shares(np.array([1, 2, 2, np.nan]), Races.of_sizes(np.array([4])))
    array([[1. , 0. , 0. , 0. ],
           [1. , 0.5, 0.5, 0. ],
           [1. , 1. , 1. , 0. ],
           [nan, nan, nan, nan]])
    """
    position = np.nan_to_num(position, nan=np.inf).clip(max=PLACES[-1] + 1).astype(int)
    key, first = races.numbers() * (PLACES[-1] + 2) + position, np.array([1, *PLACES])
    shares = np.clip((first - position[:, None] + 1) / np.bincount(key)[key, None], 0, 1)
    known = np.isclose(races.sum(shares), first) & (races.size[:, None] > first)
    return np.where(races.spread(known), shares, np.nan).T


def fit_discounts(log_chance: np.ndarray, shares: np.ndarray, races: Races) -> np.ndarray:
    """Fit the power for each of `PLACES` by maximum likelihood. It is NaN where the races cannot tell it.

    Args:
        log_chance: The log of each runner's chance of winning, NaN throughout a race with no forecast.
        shares: The result of `placed_shares`.
        races: The races of those runners.
    """
    discounts = np.full(len(PLACES), np.nan)
    for k, (ahead, took) in enumerate(zip(shares, np.diff(shares, axis=0), strict=False)):
        clear = races.sum((ahead % 1 != 0) | np.isnan(took + log_chance)) == 0
        left = races.spread(clear) & (ahead == 0)
        if clear.sum() >= FEWEST_RACES:
            with suppress(InputError):  # the forecasts never differ, or always name the runner
                rest = Races.of_sizes(races.size[clear] - k - 1)
                (discounts[k],) = fit_logit(
                    pd.DataFrame({"chance": log_chance[left]}), took[left], rest
                ).estimate
    return discounts


def place_chances(
    chance: np.ndarray, discounts: Sequence[float] | np.ndarray, races: Races
) -> np.ndarray:
    """Return each runner's chance of finishing in the first 2, 3 and 4, shape (3, runners).

    A chance is NaN if it needs a discount that is, or if the field is over `LARGEST_FIELD`.

    >>> place_chances(np.array([0.5, 0.3, 0.2]), [1, 1, 1], Races.of_sizes(np.array([3]))).round(4)
    array([[0.8393, 0.675 , 0.4857],
           [1.    , 1.    , 1.    ],
           [1.    , 1.    , 1.    ]])
    """
    log_chance = np.log(np.maximum(chance, TINY))
    weights = np.maximum(
        [np.exp(log_softmax(power * log_chance, races)) for power in (1, *discounts)], TINY
    )
    found = np.full(weights.shape, np.nan)
    for size in np.unique(races.size[races.size <= LARGEST_FIELD]).tolist():
        rows = np.arange(size)[:, None] + races.start[races.size == size]
        for some in np.array_split(rows, 1 + rows.size * size**2 // (6 * CELLS_AT_ONCE), axis=1):
            found[:, some] = _in_first_places(weights[:, some])
    return found[1:]


def _in_first_places(weights: np.ndarray) -> np.ndarray:
    """Sum over the sets of runners that may fill the earlier places. Both arrays are (places, runners, races)."""
    places, size, races = weights.shape
    found, filled, so_far = np.ones(weights.shape), np.ones((1, races)), np.zeros((size, races))
    for place, weight in enumerate(weights[: size - 1]):
        outside = _sets(size, place)[0]
        scaled = filled / (outside @ weight)
        found[place] = so_far = so_far + weight * (outside.T @ scaled)
        if place < places - 1:
            _, members, without = _sets(size, place + 1)
            filled = np.einsum("skr,skr->sr", scaled[without], weight[members])
    return np.minimum(found, 1)


@lru_cache(maxsize=2 * len(PLACES) * LARGEST_FIELD)
def _sets(size: int, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each set of `count` runners: who is outside it, its members, and the index of the set without each."""
    sets = list(combinations(range(size), count))
    smaller = {
        members: index for index, members in enumerate(combinations(range(size), max(count - 1, 0)))
    }
    members, outside = np.array(sets, int), np.ones((len(sets), size))
    np.put_along_axis(outside, members, 0, axis=1)
    return (
        outside,
        members,
        np.array([[smaller[each[:k] + each[k + 1 :]] for k in range(count)] for each in sets]),
    )


def place_calibration(
    chance: np.ndarray, discounts: np.ndarray, shares: np.ndarray, races: Races
) -> pd.DataFrame:
    """Return one model's rows of `places.csv`, from its chances of winning and the runners' `placed_shares`."""
    tables = []
    forecasts = place_chances(chance, discounts, races)
    for places, discount, forecast, placed in zip(
        PLACES, discounts, forecasts, shares[1:], strict=True
    ):
        known = ~np.isnan(forecast + placed)
        bins = binned_residuals(forecast[known], placed[known], min(BINS, known.sum()))
        tables.append(pd.DataFrame({"places": places, "discount": discount, **bins}))
    return pd.concat(tables).rename(columns={"win_rate": "place_rate"})
