"""Fill in the settings whose defaults depend on the sport, or on what its results hold."""

from collections.abc import Collection
from typing import Any

from hodgerank.config import Config, load_config
from hodgerank.contests.history import History
from hodgerank.contests.sport import WITH_FORECAST
from hodgerank.contests.usable import has_odds
from hodgerank.errors import InputError
from hodgerank.market.names import ELO, ODDS
from hodgerank.ratings.factors import CROSS, has_column
from hodgerank.ratings.registry import RatingSettings, settings_of

COLUMN_LISTS = ("factors", "after_race")


def with_defaults(config: Config, history: History) -> Config:
    """Return the config with its `baseline` settled, and the sport's values for unset settings.

    Raises:
        InputError: If the config asks for odds that the results lack.
    """
    given = config.model_dump(mode="json", exclude_unset=True)
    priced = has_odds(history)
    if config.baseline == ODDS and not priced:
        raise InputError(
            "`baseline` is odds, but the results have none: name their column under `columns`"
        )
    baseline = config.baseline or (ODDS if priced else ELO)

    defaults = dict(history.sport.defaults)
    if baseline == ELO or history.entries["margin"].isna().all():
        defaults.setdefault("ratings", WITH_FORECAST)
    ratings = list((defaults | given).get("ratings", config.ratings))
    if baseline == ELO and ELO not in ratings:
        ratings.append(ELO)
    factors = given.get("factors", [])
    if history.sport.two_sided and "score" in (*factors, *ratings):
        raise InputError(
            "`score` is part of a match's result, so it can be neither a rating nor a factor"
        )

    defaults = _applicable(defaults, ratings, history, {*factors, *config.after_race})
    return load_config(defaults | given | {"baseline": baseline, "ratings": ratings})


def idle_settings(ratings: Collection[str]) -> set[str]:
    """Name the ratings' settings that change none of these ratings."""
    used = set().union(*map(settings_of, ratings))
    return set(RatingSettings.model_fields) - used


def _applicable(
    defaults: dict[str, Any], ratings: Collection[str], history: History, named: set[str]
) -> dict[str, Any]:
    """Drop the defaults of other ratings, and columns that are missing or that the user `named`."""
    idle = idle_settings(ratings)
    kept = {key: value for key, value in defaults.items() if key not in idle}
    for key in kept.keys() & COLUMN_LISTS:
        unnamed = [name for name in kept[key] if name not in named]
        kept[key] = [name for name in unnamed if _has_all(history, name.split(CROSS))]
    return kept


def _has_all(history: History, columns: list[str]) -> bool:
    return all(has_column(history, column) for column in columns)
