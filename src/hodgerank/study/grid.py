"""The candidates of a search, and the models that judge them.

Nothing here needs the results, so a bad grid is refused at once.
"""

import json
from datetime import date, timedelta
from itertools import product
from typing import Any

from hodgerank.config import BadConfig, Config, load_config
from hodgerank.contests.reading.options import ReadOptions, StudyReadOptions
from hodgerank.market.names import MARKET, Models
from hodgerank.ratings.functions.settings import searched_value, with_searched
from hodgerank.ratings.registry import parameters_of, settings_of


def candidate_configs(config: Config) -> list[Config]:
    """Return a config for each combination of the searched values. The last key varies fastest."""
    search = config.search or {}
    shared = config.model_dump(mode="json")
    configs = {}
    for values in product(*search.values()):
        settings = dict(zip(search, values, strict=True))
        try:
            candidate = load_config(with_searched(shared, settings))
        except BadConfig as error:
            raise BadConfig(f"in `search`, at {described(settings)}: {error.reason}") from None
        tried = described(searched_settings(candidate))
        if tried in configs:
            raise BadConfig(f"`search` lists a value twice, so {tried} would be tried twice")
        configs[tried] = candidate
    return list(configs.values())


def read_options(config: Config) -> ReadOptions:
    """Return the settings for reading the results. `after_race` has every candidate's columns."""
    names = [name for each in (config, *candidate_configs(config)) for name in each.after_race]
    added = {"after_race": tuple(dict.fromkeys(names)), "trained_until": _trained_until(config)}
    return StudyReadOptions.taken_from(dict(config) | added)


def _trained_until(config: Config) -> date:
    """Return the last day of training, as far as the config tells it."""
    if config.train:
        return config.train[1]
    if config.holdout and config.holdout[0] > date.min:
        return config.holdout[0] - timedelta(days=1)
    return date.max


def searched_settings(config: Config) -> dict[str, Any]:
    values = config.model_dump(mode="json")
    return {key: searched_value(values, key) for key in config.search or ()}


def searched_for(feature: str, config: Config) -> set[str]:
    """Name the searched settings that can change a rating, or its forecasts."""
    searched = set(config.search or ())
    return (searched & settings_of(feature)) | parameters_of(feature, searched)


def described(settings: dict[str, Any]) -> str:
    """Write settings out for a message."""
    texts = {
        key: json.dumps(value, default=str, ensure_ascii=False) for key, value in settings.items()
    }
    return ", ".join(f"{key} {text}" for key, text in texts.items())


def judging_models(config: Config) -> Models:
    """Return the models whose mean validation R² chooses the winner. Each has just one rating."""
    searched = set(config.search or ())
    models = {
        name: features
        for name, features in config.model_features.items()
        if len(set(features) - {MARKET}) == 1
    }
    affected = [rating for rating in config.ratings if searched_for(rating, config)]
    names = config.search_by or affected
    for name in names:
        if name not in models:
            raise BadConfig(f"`search_by` names `{name}`, but the models are {', '.join(models)}")

    unjudged = searched.difference(*(searched_for(models[name][-1], config) for name in names))
    if unjudged:
        key = "search_by" if config.search_by else "ratings"
        raise BadConfig(
            f"`search` lists `{min(unjudged)}`, which changes nothing in `{key}` "
            f"({', '.join(getattr(config, key))})"
        )
    return {name: features for name, features in models.items() if name in names}
