"""Simulate a history of horse racing."""

from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.weight_scale import pounds_per_length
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
# Weights, in pounds.
BOTTOM_WEIGHT, LEVEL_WEIGHT, TOP_WEIGHT = 112, 126, 135
# The starts of the names that mark a history as simulated.
RACE_PREFIX = "sim-"
HORSE_PREFIX = "Simulated "


class Runs(NamedTuple):
    """A value for each run, in order of day and race."""

    day: np.ndarray  # since the first
    race_of_day: np.ndarray
    horse: np.ndarray
    ability: np.ndarray


def simulate(
    seed: int = 0,
    first_day: date = date(2020, 1, 1),
    years: float = 4,
    horses: int = 600,
    days_a_week: int = 2,
    runs_a_year: float = 6,
) -> pd.DataFrame:
    """Return seeded results in the native format.

    Horses debut and retire, have an ability that drifts, and mostly meet their own class. Half the
    races are handicaps, and there are non-finishers and dead heats. The market sees ability through
    noise, and takes an over-round of 17%.

    Args:
        seed: The seed of the random numbers.
        first_day: The first race day.
        years: The length of the history.
        horses: The number in training at any time; a newcomer replaces each that retires.
        days_a_week: The number of race days in a week.
        runs_a_year: A horse's mean number of runs in a year.
    """
    _check_range("seed", seed, 0, 2**64)
    _check_range("the year of first_day", first_day.year, 1700, 2100)
    _check_range("years", years, 0.01, 100)
    _check_range("horses", horses, 20, 1_000_000)
    _check_range("days_a_week", days_a_week, 1, 7)
    _check_range("runs_a_year", runs_a_year, 1, 50)
    all_days = np.arange(round(years * 365.25))
    days = all_days[all_days * days_a_week % 7 < days_a_week]
    runners_a_day = max(round(horses * runs_a_year / (52.18 * days_a_week)), FIELD_SIZES[0])
    total = len(days) * runners_a_day
    if total > MAX_RUNS:
        raise InputError(f"that would be {total:,} runs; the limit is {MAX_RUNS:,}")

    rng = np.random.default_rng(seed)
    years_a_day = 7 / days_a_week / 365.25
    drift_a_run = YEARLY_DRIFT / np.sqrt(runs_a_year)
    runs = _enter_horses(rng, days, horses, runners_a_day, years_a_day, drift_a_run)
    races = Groups.of(runs.day * runners_a_day + runs.race_of_day)
    order, results = _run_races(rng, races, runs.ability)

    dates = np.datetime64(first_day) + runs.day
    race_days = dates[races.start].astype(str)
    race_numbers = runs.race_of_day[races.start] + 1
    pairs = zip(race_days, race_numbers, strict=True)
    race_ids = [f"{RACE_PREFIX}{day}-{number:02}" for day, number in pairs]
    horse_numbers, horse_codes = np.unique(runs.horse, return_inverse=True)
    names = [f"{HORSE_PREFIX}{number + 1}" for number in horse_numbers]
    identifiers = {
        "date": dates.astype("datetime64[s]"),
        "race_id": pd.Categorical.from_codes(races.numbers(), race_ids),
        "horse": pd.Categorical.from_codes(horse_codes[order], names),
    }
    return pd.DataFrame(identifiers | results, copy=False)


def is_simulated(history: History) -> bool:
    """Say whether the simulator named every contest and competitor of a history."""
    contests = history.contests["contest_id"].cat.categories
    competitors = history.entries["competitor"].cat.categories
    if not contests.str.startswith(RACE_PREFIX).all():
        return False
    return bool(competitors.str.startswith(HORSE_PREFIX).all())


def _check_range(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{name} must be from {least} to {most}, not {value}")


def _enter_horses(
    rng: np.random.Generator,
    days: np.ndarray,
    horses: int,
    runners_a_day: int,
    years_a_day: float,
    drift_a_run: float,
) -> Runs:
    """Choose each day's runners from a changing population, and divide them by class."""
    number = np.arange(horses)
    ability = rng.normal(0, ABILITY, horses)
    cards = []
    for day in days:
        retired = np.flatnonzero(rng.random(horses) < years_a_day / CAREER_YEARS)
        number[retired] = number.max() + 1 + np.arange(len(retired))
        ability[retired] = rng.normal(0, ABILITY, len(retired))

        entered = rng.choice(horses, runners_a_day, replace=False)
        ability[entered] += rng.normal(0, drift_a_run, runners_a_day)
        apparent_class = ability[entered] + rng.normal(0, CLASS_ERROR, runners_a_day)
        entered = entered[np.argsort(apparent_class)]
        race_of_day = _fields(rng, runners_a_day)
        cards.append(
            Runs(np.full(len(entered), day), race_of_day, number[entered], ability[entered])
        )
    return Runs(*map(np.concatenate, zip(*cards, strict=True)))


def _fields(rng: np.random.Generator, runners: int) -> np.ndarray:
    """Assign a day's runners to races. The last race takes any remainder."""
    smallest, largest = FIELD_SIZES
    ends = np.cumsum(rng.integers(smallest, largest + 1, runners // smallest + 1))
    return np.searchsorted(ends[ends <= runners - smallest], np.arange(runners), side="right")


def _run_races(
    rng: np.random.Generator, races: Groups, ability: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray | pd.Categorical]]:
    """Return the runs' finishing order, and the columns of their results in that order."""
    runs = len(ability)
    distance = races.spread(rng.choice(DISTANCES_M, len(races)))
    pounds = pounds_per_length(distance)
    weight = _weights(rng, races, ability, pounds)
    expected = ability - weight / pounds
    odds = _odds(rng, races, expected)

    run = expected + rng.normal(0, LUCK, runs)
    stopped = rng.random(runs) < NON_FINISHERS
    stopped &= races.spread(races.any(~stopped))
    order = np.argsort(races.numbers() * 1e3 + np.where(stopped, 400, -run))
    run = run[order]
    stopped = stopped[order]

    place = np.arange(runs) - races.spread(races.start) + 1
    has_dead_heat = races.spread(rng.random(len(races)) < DEAD_HEATS)
    place[(place == 2) & has_dead_heat] = 1
    behind_winner = np.round(races.spread(run[races.start]) - run, 2)
    beaten = np.where(place == 1, 0, np.maximum(behind_winner, 0.01))
    positions = ["PU", *map(str, range(1, place.max() + 1))]
    return order, {
        "position": pd.Categorical.from_codes(np.where(stopped, 0, place), positions),
        "beaten_lengths": np.where(stopped, np.nan, beaten),
        "weight_lb": weight[order],
        "distance_m": distance,
        "odds": odds[order],
    }


def _weights(
    rng: np.random.Generator, races: Groups, ability: np.ndarray, pounds: np.ndarray
) -> np.ndarray:
    """Return the weights carried, given the `pounds` that cost each runner a length."""
    assessed = ability + rng.normal(0, HANDICAPPER_ERROR, len(ability))
    behind_best = races.spread(races.max(assessed)) - assessed
    handicap = np.clip(TOP_WEIGHT - pounds * behind_best, BOTTOM_WEIGHT, TOP_WEIGHT)
    is_handicap = races.spread(rng.random(len(races)) < 0.5)
    return np.where(is_handicap, np.round(handicap), LEVEL_WEIGHT).astype(int)


def _odds(rng: np.random.Generator, races: Groups, expected: np.ndarray) -> np.ndarray:
    perceived = expected + rng.normal(0, MARKET_ERROR, len(expected))
    strength = np.exp(MARKET_SLOPE * perceived)
    chance = strength / races.spread(races.sum(strength))
    # Where the favourite is too short to bear its share of the over-round, the others bear it.
    backed = np.minimum(OVER_ROUND * chance, 0.95)
    shortfall = (OVER_ROUND - races.sum(backed)) / (races.size - 1)
    implied = np.minimum(backed + races.spread(shortfall), 0.95)
    return np.minimum(np.round(1 / implied, 2), 501)
