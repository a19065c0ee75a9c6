"""The candidates of a search, and the models that judge them. Needs no results, so a bad grid is refused at once."""

import json
from itertools import product
from typing import Any

from hodgerank.config import Config, load_config
from hodgerank.errors import InputError
from hodgerank.market.names import ODDS, model_features
from hodgerank.study.raters import modelled_ratings, settings_of


def candidate_configs(config: Config) -> list[Config]:
    """A config for each combination of the values that `search` lists. The last key varies fastest."""
    search, shared = config.search or {}, config.model_dump(mode="json")
    configs = []
    for values in product(*search.values()):
        settings = dict(zip(search, values, strict=True))
        try:
            configs.append(load_config(shared | settings))
        except InputError as error:
            cause = str(error).removeprefix("bad config: ")
            raise InputError(f"bad config: in `search`, at {described(settings)}: {cause}") from None
    tried = [described(searched_settings(each)) for each in configs]
    for settings_text in tried:
        if tried.count(settings_text) > 1:
            raise InputError(f"bad config: `search` lists a value twice, so {settings_text} would be tried twice")
    return configs


def searched_settings(config: Config) -> dict[str, Any]:
    values = config.model_dump(mode="json")
    return {key: values[key] for key in config.search or ()}


def described(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key} {json.dumps(value, default=str, ensure_ascii=False)}" for key, value in settings.items())


def judging_models(config: Config) -> dict[str, str]:
    """The models whose mean R² chooses the winner, each with its rating."""
    searched = set(config.search or ())
    rating_of = {model: features[-1] for model, features in model_features(modelled_ratings(config)).items()}
    del rating_of[ODDS]
    models = config.search_by or [rating for rating in config.ratings if settings_of(rating) & searched]
    for model in models:
        if model not in rating_of:
            raise InputError(f"bad config: `search_by` names `{model}`, but the models are {', '.join(rating_of)}")
    for key in sorted(searched.difference(*(settings_of(rating_of[model]) for model in models))):
        judges = "`search_by`" if config.search_by else "`ratings`"
        raise InputError(
            f"bad config: `search` lists `{key}`, which changes nothing in {judges} "
            f"({', '.join(config.search_by or config.ratings)})"
        )
    return {model: rating for model, rating in rating_of.items() if model in models}
