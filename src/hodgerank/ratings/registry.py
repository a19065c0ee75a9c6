"""The list of raters, and look-ups by the name of a rating."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from hodgerank.ratings import column, elo, form, windows
from hodgerank.ratings.interface import Rater
from hodgerank.settings import Settings

RANK = "_rank"  # follows a rating's name, for its rank in the race
RATERS: tuple[type[Rater], ...] = (
    windows.WindowRater,
    elo.EloRater,
    form.FormRater,
    column.ColumnRater,
)
KINDS = {rater.KIND: rater for rater in RATERS}
RATINGS = {name: rater for rater in RATERS for name in rater.RATINGS}

if TYPE_CHECKING:

    class RatingSettings(Settings): ...

else:

    class RatingSettings(*(rater.SETTINGS for rater in reversed(RATERS))):
        """The settings of all raters."""


def rating_behind(feature: str) -> str:
    """Return the rating whose rank a feature is, or else the feature. A user's column may well end in `_rank`.

    >>> rating_behind("hodge_rank"), rating_behind("world_rank")
    ('hodge', 'world_rank')
    """
    return rating if (rating := feature.removesuffix(RANK)) in RATINGS else feature


def rater_of(feature: str) -> type[Rater]:
    """Return the class that computes a rating. A name that none has is a column of the results."""
    return RATINGS.get(rating_behind(feature), column.ColumnRater)


def description(feature: str) -> str:
    """Say in a phrase what a rating, or its rank, is."""
    rating = rating_behind(feature)
    return (
        rater_of(rating).describe(rating)
        if rating == feature
        else f"the runner's rank in its race by {rating}"
    )


def settings_of(feature: str) -> set[str]:
    """Return the names of the settings that can change a rating."""
    return rater_of(feature).settings_of(rating_behind(feature))


def in_order(features: Collection[str]) -> list[str]:
    """Sort ratings so that `local` is always tested against `hodge`, a rank against its rating, and columns last."""
    built_in = [
        name for suffix in ("", RANK) for rating in RATINGS if (name := rating + suffix) in features
    ]
    return list(dict.fromkeys([*built_in, *features]))


def lead_rating(ratings: Collection[str]) -> str:
    """Choose the rating to show where there is room for one: a fitted forecast, else the first. No result has a say."""
    return max(in_order(ratings), key=lambda name: rater_of(name).FITS_FORECAST)


def make_raters(ratings: Collection[str], config: Mapping[str, Any]) -> list[Rater]:
    """Create the raters that compute `ratings`, each with its own settings out of `config`."""
    wanted = dict.fromkeys(map(rating_behind, ratings))
    return [
        rater(
            names,
            rater.SETTINGS(
                **{key: config[key] for key in rater.SETTINGS.model_fields if key in config}
            ),
        )
        for rater in RATERS
        if (names := [name for name in wanted if rater_of(name) is rater])
    ]
