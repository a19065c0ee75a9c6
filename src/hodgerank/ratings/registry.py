"""The list of raters, and look-ups by the name of a rating."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from hodgerank.market.names import RANK
from hodgerank.ratings import elo, form, windows
from hodgerank.ratings.interface import Rater
from hodgerank.settings import Settings

RATERS: tuple[type[Rater], ...] = (
    windows.WindowRater,
    elo.EloRater,
    form.FormRater,
)
KINDS = {rater.KIND: rater for rater in RATERS}
RATINGS = {name: rater for rater in RATERS for name in rater.RATINGS}

if TYPE_CHECKING:

    class RatingSettings(Settings): ...

else:

    class RatingSettings(*(rater.SETTINGS for rater in reversed(RATERS))):
        """The settings of all raters."""


def rater_of(rating: str) -> type[Rater]:
    """Return the class that computes a rating, or the rating behind a rank such as `hodge_rank`."""
    return RATINGS[rating.removesuffix(RANK)]


def description(rating: str) -> str:
    """Say in a phrase what a rating is."""
    if rating.endswith(RANK):
        return f"the runner's rank in its race by {rating.removesuffix(RANK)}"
    return RATINGS[rating].RATINGS[rating]


def settings_of(rating: str) -> set[str]:
    """Return the names of the settings that can change a rating."""
    return rater_of(rating).settings_of(rating.removesuffix(RANK))


def in_order(ratings: Collection[str]) -> list[str]:
    """Sort ratings so that `local` is always tested against `hodge`, and a rank against its rating."""
    return [name for suffix in ("", RANK) for rating in RATINGS if (name := rating + suffix) in ratings]


def lead_rating(ratings: Collection[str]) -> str:
    """Choose the rating to show where there is room for one: a fitted forecast, else the first. No result has a say."""
    return max(in_order(ratings), key=lambda name: rater_of(name).FITS_FORECAST)


def make_raters(ratings: Collection[str], config: Mapping[str, Any]) -> list[Rater]:
    """Create the raters that compute `ratings`, each with its own settings out of `config`."""
    wanted = dict.fromkeys(name.removesuffix(RANK) for name in ratings)
    return [
        rater(names, rater.SETTINGS(**{key: config[key] for key in rater.SETTINGS.model_fields if key in config}))
        for rater in RATERS
        if (names := [name for name in wanted if rater_of(name) is rater])
    ]
