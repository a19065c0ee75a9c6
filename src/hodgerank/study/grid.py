"""The candidates of a search, and the models that judge them. Needs no results, so a bad grid is refused at once."""

import json
from itertools import product
from typing import Any

from hodgerank.config import Config, load_config
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.errors import InputError
from hodgerank.market.names import MARKET, Models
from hodgerank.ratings.registry import settings_of


def candidate_configs(config: Config) -> list[Config]:
    """Return a config for each combination of the values that `search` lists. The last key varies fastest."""
    search, shared = config.search or {}, config.model_dump(mode="json")
    configs = []
    for values in product(*search.values()):
        settings = dict(zip(search, values, strict=True))
        try:
            configs.append(load_config(shared | settings))
        except InputError as error:
            cause = str(error).removeprefix("bad config: ")
            raise InputError(
                f"bad config: in `search`, at {described(settings)}: {cause}"
            ) from None
    tried = [described(searched_settings(each)) for each in configs]
    for settings_text in tried:
        if tried.count(settings_text) > 1:
            raise InputError(
                f"bad config: `search` lists a value twice, so {settings_text} would be tried twice"
            )
    return configs


def read_options(config: Config) -> ReadOptions:
    """Return the settings for reading the results, whose `after_race` has the columns of every candidate."""
    names = (name for each in (config, *candidate_configs(config)) for name in each.after_race)
    return config.group(ReadOptions).model_copy(update={"after_race": tuple(dict.fromkeys(names))})


def searched_settings(config: Config) -> dict[str, Any]:
    values = config.model_dump(mode="json")
    return {key: values[key] for key in config.search or ()}


def described(settings: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} {json.dumps(value, default=str, ensure_ascii=False)}"
        for key, value in settings.items()
    )


def judging_models(config: Config) -> Models:
    """Return the models whose mean validation R² chooses the winner. Each must depend on one rating."""
    searched = set(config.search or ())
    models = {
        name: features
        for name, features in config.model_features.items()
        if len({*features} - {MARKET}) == 1
    }
    names = config.search_by or [
        rating for rating in config.ratings if settings_of(rating) & searched
    ]
    for name in names:
        if name not in models:
            raise InputError(
                f"bad config: `search_by` names `{name}`, but the models are {', '.join(models)}"
            )
    for key in sorted(searched.difference(*(settings_of(models[name][-1]) for name in names))):
        judges = "`search_by`" if config.search_by else "`ratings`"
        raise InputError(
            f"bad config: `search` lists `{key}`, which changes nothing in {judges} "
            f"({', '.join(config.search_by or config.ratings)})"
        )
    return {name: features for name, features in models.items() if name in names}
