"""The lists of raters and of forecasters, and look-ups by the name of a rating."""

from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from hodgerank.ratings import column, elo, forecasts, form, windows
from hodgerank.ratings.forecaster import Forecaster
from hodgerank.ratings.functions.rater import FunctionRater
from hodgerank.ratings.functions.settings import Functions, parameter_named
from hodgerank.ratings.interface import Rater
from hodgerank.settings import Settings

RATERS: tuple[type[Rater], ...] = (
    windows.WindowRater,
    elo.EloRater,
    form.FormRater,
    column.ColumnRater,
    forecasts.ChanceRater,
    FunctionRater,
)
FORECASTERS: tuple[type[Forecaster], ...] = (form.FormForecaster,)

RATINGS = {name: rater for rater in RATERS for name in rater.RATINGS}
KINDS = {rater.KIND for rater in RATERS if not rater.NAMED_IN}
RANK = "_rank"  # follows a rating's name, for its rank in the contest

if TYPE_CHECKING:

    class RatingSettings(Functions, forecasts.Forecasts): ...

else:
    _BUILT_IN = [*(rater for rater in RATERS if not rater.NAMED_IN), *FORECASTERS]
    _GROUPS = [each.SETTINGS for each in _BUILT_IN if each.SETTINGS is not Settings]

    class RatingSettings(Functions, forecasts.Forecasts, *reversed(_GROUPS)):
        """The settings of all raters and forecasters."""


def rating_behind(feature: str) -> str:
    """Return the rating whose rank a feature is, or else the feature.

    >>> rating_behind("hodge_rank"), rating_behind("world_rank")
    ('hodge', 'world_rank')
    """
    rating = feature.removesuffix(RANK)
    return rating if rating in RATINGS else feature


def rater_of(feature: str, config: Mapping[str, Any] = MappingProxyType({})) -> type[Rater]:
    """Return the class that computes a rating. A name that none has is a column of the results.

    Args:
        feature: The rating, or its rank.
        config: The settings, in which users name ratings of their own.
    """
    for rater in RATERS:
        if rater.NAMED_IN and feature in config.get(rater.NAMED_IN, ()):
            return rater
    return RATINGS.get(rating_behind(feature), column.ColumnRater)


def kind_of(feature: str, kinds: Collection[str]) -> str:
    """Say which of the `kinds` of a study's raters computes a rating, or its rank."""
    is_named_by_user = feature in kinds and feature not in KINDS
    return feature if is_named_by_user else rater_of(feature).KIND


def description(feature: str, config: Mapping[str, Any]) -> str:
    """Say in a phrase what a rating, or its rank, is, as a template for `Sport.say`."""
    rating = rating_behind(feature)
    if rating == feature:
        return rater_of(rating, config).describe(rating)
    return "the {entrant}'s rank in its {contest} by " + rating


def settings_of(feature: str, config: Mapping[str, Any] = MappingProxyType({})) -> set[str]:
    """Name the settings that can change a rating, or its forecasts."""
    rating = rating_behind(feature)
    settings = rater_of(rating, config).settings_of(rating)
    for forecaster in FORECASTERS:
        if rating == forecaster.RATING:
            settings |= set(forecaster.SETTINGS.model_fields)
    return settings


def parameters_of(rating: str, keys: Collection[str]) -> set[str]:
    """Pick out of a search's keys those, such as `kick.drift`, that are a function's parameters."""
    names = {key: parameter_named(key) for key in keys}
    return {key for key, named in names.items() if named and named[0] == rating}


def in_order(features: Collection[str]) -> list[str]:
    """Sort ratings as the registry lists them, then their ranks, and then the user's columns.

    So `local` is always tested against `hodge`, and a rank against its rating.
    """
    ranks = [rating + RANK for rating in RATINGS]
    built_in = [name for name in (*RATINGS, *ranks) if name in features]
    columns = [name for name in features if name not in built_in]
    return built_in + columns


def with_forecaster(ratings: Collection[str]) -> list[str]:
    """List those of the ratings that have a forecaster."""
    fitted = {forecaster.RATING for forecaster in FORECASTERS}
    return [name for name in in_order(ratings) if name in fitted]


def lead_rating(ratings: Collection[str]) -> str:
    """Choose the rating to show where there is room for one. No result has a say."""
    candidates = with_forecaster(ratings) or in_order(ratings)
    return candidates[0]


def make_raters(ratings: Collection[str], config: Mapping[str, Any]) -> list[Rater]:
    """Create the raters that compute `ratings`, each with its own settings out of `config`."""
    wanted = dict.fromkeys(map(rating_behind, ratings))
    raters = []
    for rater in RATERS:
        names = [name for name in wanted if rater_of(name, config) is rater]
        if names:
            raters += rater.create(names, config)
    return raters


def make_forecasters(
    ratings: Collection[str], config: Mapping[str, Any], market: str
) -> list[Forecaster]:
    """Create the forecasters that the ratings have in a market, with settings out of `config`."""
    return [
        forecaster(forecaster.SETTINGS.taken_from(config))
        for forecaster in FORECASTERS
        if forecaster.RATING in ratings and market == forecaster.MARKET
    ]
