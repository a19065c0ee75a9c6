"""Fill in the settings whose defaults depend on the sport, or on what its results hold."""

from collections.abc import Collection
from datetime import date
from typing import Any

from hodgerank.config import Config, load_config
from hodgerank.contests.history import Dates, History
from hodgerank.contests.sport import WITH_FORECAST
from hodgerank.contests.usable import has_odds
from hodgerank.errors import InputError
from hodgerank.market.names import ELO, ODDS
from hodgerank.ratings.factors import CROSS, find_columns, has_column
from hodgerank.ratings.leaks import telling_columns
from hodgerank.ratings.registry import RatingSettings, settings_of
from hodgerank.study.functions import with_withheld
from hodgerank.study.grid import read_options
from hodgerank.study.planning.periods import with_periods

COLUMN_LISTS = ("factors", "after_race")


def with_dates_and_defaults(config: Config, history: History) -> Config:
    """Fill in the dates, and then the defaults, which may depend on no day after the training."""
    dated = with_periods(with_defaults(config, history), history)
    dates = {"train": dated.train, "holdout": dated.holdout}
    return with_defaults(config.model_copy(update=dates), history)


def with_defaults(config: Config, history: History) -> Config:
    """Return the config with its `baseline` settled, and the sport's values for unset settings.

    Raises:
        InputError: If the config asks for odds that the results lack.
    """
    given = config.model_dump(mode="json", exclude_unset=True)
    # Odds that start in the holdout get an error, since a study without them would surprise.
    priced = has_odds(_until(history, config.holdout))
    history = _until(history, config.train)
    if config.baseline == ODDS and not priced:
        raise InputError(
            "`baseline` is odds, but the results have none: name their column under `columns`"
        )
    baseline = config.baseline or (ODDS if priced else ELO)

    defaults = dict(history.sport.defaults)
    if baseline == ELO or history.entries["margin"].isna().all():
        defaults.setdefault("ratings", WITH_FORECAST)
    ratings = list((defaults | given).get("ratings", config.ratings))
    if "ratings" not in given:
        ratings += config.functions
    ratings += [name for name in config.forecasts if name not in ratings]
    if baseline == ELO and ELO not in ratings:
        ratings.append(ELO)
    factors = given.get("factors", [])
    if history.sport.two_sided and "score" in (*factors, *ratings):
        raise InputError(
            "`score` is part of a match's result, so it can be neither a rating nor a factor"
        )

    idle = idle_settings(ratings, config)
    defaults = _applicable(defaults, idle, history, {*factors, *config.after_race})
    return load_config(defaults | given | {"baseline": baseline, "ratings": ratings})


def _until(history: History, period: Dates | None) -> History:
    """Return the contests up to the end of a period, or all if it is unset or there are none."""
    earlier = history.between(date.min, period[1]) if period else history
    return history if earlier.contests.empty else earlier


def with_cards_checked(config: Config, history: History, dates: Dates) -> Config:
    """Keep off the functions' cards the columns of `after_race`, and those that leak on `dates`."""
    if not config.functions.keys() & set(config.ratings):
        return config
    after_race = find_columns(history, read_options(config).after_race, "after_race")
    return with_withheld(config, [*after_race, *telling_columns(history, dates)])


def idle_settings(ratings: Collection[str], config: Config) -> set[str]:
    """Name the ratings' settings that change none of these ratings."""
    used = set().union(*(settings_of(rating, dict(config)) for rating in ratings))
    return set(RatingSettings.model_fields) - used


def _applicable(
    defaults: dict[str, Any], idle: set[str], history: History, named: set[str]
) -> dict[str, Any]:
    """Drop the `idle` defaults, and columns that are missing or that the user `named`."""
    kept = {key: value for key, value in defaults.items() if key not in idle}
    for key in kept.keys() & COLUMN_LISTS:
        unnamed = [name for name in kept[key] if name not in named]
        kept[key] = [name for name in unnamed if _has_all(history, name.split(CROSS))]
    return kept


def _has_all(history: History, columns: list[str]) -> bool:
    return all(has_column(history, column) for column in columns)
