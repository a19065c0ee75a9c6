"""The two kinds of rating job, and which settings each looks at. Every job reads this, so it imports nothing heavy."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Literal

from hodgerank.io.fingerprints import fingerprint
from hodgerank.market.names import RANK
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.windows.parameters import FORM, RATINGS, RatingParameters
from hodgerank.settings import Settings

if TYPE_CHECKING:
    from hodgerank.config import Config

Kind = Literal["windows", "form"]  # the thesis's ratings are solved together, on each day's window


class Rater(Settings):
    """One kind of rating at one choice of its settings."""

    parameters: RatingParameters | FormParameters
    bare: bool = False  # for a search only: without the complexes and harmonic shares that the study itself wants

    @property
    def kind(self) -> Kind:
        return "form" if isinstance(self.parameters, FormParameters) else "windows"

    @property
    def key(self) -> str:
        return fingerprint(self.in_use)

    @property
    def in_use(self) -> dict[str, object]:
        """The settings without those that none of its ratings looks at."""
        settings = self.parameters.model_dump() | ({"bare": True} if self.bare else {})
        if isinstance(self.parameters, FormParameters):
            return {name: value for name, value in settings.items() if name not in FormParameters.FIT_ONLY}
        unused = set(RatingParameters.model_fields).difference(*map(settings_of, self.parameters.ratings))
        used = {name: value for name, value in settings.items() if name not in unused}
        return used | {"ratings": sorted(self.parameters.ratings)}


def settings_of(rating: str) -> set[str]:
    """The settings that can change a rating."""
    if rating == FORM:
        return set(FormParameters.model_fields)
    ignored = {"global": set(), "local": {"passes"}}.get(rating.removesuffix(RANK), {"floor", "passes"})
    return set(RatingParameters.model_fields) - {"ratings", *ignored}


def fit_settings(config: "Config") -> dict[str, object]:
    """The settings of `form` that change its fit, but no rating."""
    return {name: getattr(config, name) for name in sorted(FormParameters.FIT_ONLY) if FORM in config.ratings}


def kind_of(rating: str) -> Kind:
    return "form" if rating == FORM else "windows"


def raters_of(config: "Config") -> dict[Kind, Rater]:
    """The windows are solved even for `form` alone: they give the components, and the table of windows."""
    thesis = tuple(rating for rating in config.ratings if rating != FORM) or ("hodge",)
    raters: dict[Kind, Rater] = {
        "windows": Rater(parameters=config.group(RatingParameters).model_copy(update={"ratings": thesis}))
    }
    if FORM in config.ratings:
        raters["form"] = Rater(parameters=config.group(FormParameters))
    return raters


def modelled_ratings(config: "Config") -> list[str]:
    """The ratings that get models."""
    return in_order([*config.ratings, *(rating + RANK for rating in config.ranked)])


def in_order(ratings: Collection[str]) -> list[str]:
    """A fixed order, so that `local` is always tested over `hodge`, and a rank over its rating."""
    return [name for suffix in ("", RANK) for rating in RATINGS if (name := rating + suffix) in ratings]
