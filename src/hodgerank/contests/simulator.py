"""Simulate a history of horse racing."""

from datetime import date

import numpy as np
import pandas as pd

from hodgerank.contests.formats.handicap import pounds_per_length
from hodgerank.contests.history import History
from hodgerank.errors import InputError

MAX_RUNS = 20_000_000
FIELD_SIZES = (5, 12)
DISTANCES_M = [1000, 1200, 1400, 1600, 2000, 2400, 3200]
CAREER_YEARS = 2.2
OVER_ROUND = 1.17
MARKET_SLOPE = 0.27  # log-odds per length, roughly calibrated to LUCK and MARKET_ERROR
NON_FINISHERS = 0.02
DEAD_HEATS = 0.004
# Standard deviations, in lengths.
ABILITY = 6.0
YEARLY_DRIFT = 2.0
LUCK = 4.0
CLASS_ERROR = 5.0
HANDICAPPER_ERROR = 3.0
MARKET_ERROR = 2.0


def simulate(
    seed: int = 0,
    first_day: date = date(2020, 1, 1),
    years: float = 4,
    horses: int = 600,
    days_a_week: int = 2,
    runs_a_year: float = 6,
) -> pd.DataFrame:
    """Return seeded results in the native format.

    Horses debut and retire, have an ability that drifts, and mostly meet their own class. Half the races are handicaps,
    and there are non-finishers and dead heats. The market sees ability through noise, and takes an over-round of 17%.

    Args:
        seed: The seed of the random numbers.
        first_day: The first race day.
        years: The length of the history.
        horses: The number in training at any time; a newcomer replaces each that retires.
        days_a_week: The number of race days in a week.
        runs_a_year: A horse's mean number of runs in a year.
    """
    for name, value, least, most in [
        ("seed", seed, 0, 2**64),
        ("the year of first_day", first_day.year, 1700, 2100),
        ("years", years, 0.01, 100),
        ("horses", horses, 20, 1_000_000),
        ("days_a_week", days_a_week, 1, 7),
        ("runs_a_year", runs_a_year, 1, 50),
    ]:
        if not least <= value <= most:
            raise InputError(f"{name} must be from {least} to {most}, not {value}")
    days = np.flatnonzero(np.arange(round(years * 365.25)) * days_a_week % 7 < days_a_week)
    runners_a_day = max(round(horses * runs_a_year / (52.18 * days_a_week)), FIELD_SIZES[0])
    if len(days) * runners_a_day > MAX_RUNS:
        raise InputError(
            f"that would be {len(days) * runners_a_day:,} runs; the limit is {MAX_RUNS:,}"
        )

    rng = np.random.default_rng(seed)
    number, ability = np.arange(horses), rng.normal(0, ABILITY, horses)
    years_a_day = 7 / days_a_week / 365.25
    cards = []
    for day in days:
        retired = np.flatnonzero(rng.random(horses) < years_a_day / CAREER_YEARS)
        number[retired] = number.max() + 1 + np.arange(len(retired))
        ability[retired] = rng.normal(0, ABILITY, len(retired))
        entered = rng.choice(horses, runners_a_day, replace=False)
        ability[entered] += rng.normal(0, YEARLY_DRIFT / np.sqrt(runs_a_year), runners_a_day)
        entered = entered[np.argsort(ability[entered] + rng.normal(0, CLASS_ERROR, runners_a_day))]
        cards.append(
            (
                np.full(runners_a_day, day),
                _fields(rng, runners_a_day),
                number[entered],
                ability[entered],
            )
        )
    run_day, race_of_day, horse, run_ability = map(np.concatenate, zip(*cards, strict=True))

    starts = np.flatnonzero(np.diff(run_day * runners_a_day + race_of_day, prepend=-1))
    race = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(horse)))
    dates = np.datetime64(first_day) + run_day
    race_ids = [
        f"sim-{day}-{n + 1:02}"
        for day, n in zip(dates[starts].astype(str), race_of_day[starts], strict=True)
    ]
    numbers, horse_codes = np.unique(horse, return_inverse=True)
    order, results = _run_races(rng, race, starts, run_ability)
    return pd.DataFrame(
        {
            "date": dates.astype("datetime64[s]"),
            "race_id": pd.Categorical.from_codes(race, race_ids),
            "horse": pd.Categorical.from_codes(
                horse_codes[order], [f"Simulated {n + 1}" for n in numbers]
            ),
            **results,
        },
        copy=False,
    )


def _fields(rng: np.random.Generator, runners: int) -> np.ndarray:
    """Assign a day's runners to races. The last race takes any remainder."""
    smallest, largest = FIELD_SIZES
    ends = np.cumsum(rng.integers(smallest, largest + 1, runners // smallest + 1))
    return np.searchsorted(ends[ends <= runners - smallest], np.arange(runners), side="right")


def _run_races(
    rng: np.random.Generator, race: np.ndarray, starts: np.ndarray, ability: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray | pd.Categorical]]:
    """Return the runs' finishing order, and the columns of their results in that order."""
    runs, races = len(race), len(starts)
    distance = rng.choice(DISTANCES_M, races)[race]
    pounds = pounds_per_length(distance)
    assessed = ability + rng.normal(0, HANDICAPPER_ERROR, runs)
    handicap = np.clip(
        135 - pounds * (np.maximum.reduceat(assessed, starts)[race] - assessed), 112, 135
    )
    weight = np.where((rng.random(races) < 0.5)[race], np.round(handicap), 126).astype(int)
    expected = ability - weight / pounds

    strength = np.exp(MARKET_SLOPE * (expected + rng.normal(0, MARKET_ERROR, runs)))
    chance = strength / np.add.reduceat(strength, starts)[race]
    # A bookmaker takes the over-round from the others where the favourite is too short to bear its share.
    backed = np.minimum(OVER_ROUND * chance, 0.95)
    shortfall = (OVER_ROUND - np.add.reduceat(backed, starts)) / (np.bincount(race) - 1)
    odds = np.minimum(np.round(1 / np.minimum(backed + shortfall[race], 0.95), 2), 501)

    run = expected + rng.normal(0, LUCK, runs)
    stopped = rng.random(runs) < NON_FINISHERS
    stopped &= ~np.logical_and.reduceat(stopped, starts)[race]
    order = np.argsort(race * 1e3 + np.where(stopped, 400, -run))
    run, stopped = run[order], stopped[order]
    place = np.arange(runs) - starts[race] + 1
    place[(place == 2) & (rng.random(races) < DEAD_HEATS)[race]] = 1
    beaten = np.where(place == 1, 0, np.maximum(np.round(run[starts][race] - run, 2), 0.01))
    positions = ["PU", *map(str, range(1, place.max() + 1))]
    return order, {
        "position": pd.Categorical.from_codes(np.where(stopped, 0, place), positions),
        "beaten_lengths": np.where(stopped, np.nan, beaten),
        "weight_lb": weight[order],
        "distance_m": distance,
        "odds": odds[order],
    }


def is_simulated(history: History) -> bool:
    """Say whether the simulator named every contest and competitor of a history."""
    contests = history.contests["contest_id"].cat.categories
    competitors = history.entries["competitor"].cat.categories
    return bool(
        contests.str.startswith("sim-").all() and competitors.str.startswith("Simulated ").all()
    )
