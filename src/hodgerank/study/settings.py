"""The groups of settings that the stages take. `Config` joins them with the rest."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from hodgerank.contests.column_lists import ColumnName
from hodgerank.contests.history import Dates
from hodgerank.contests.names import TABLE_NAMES, WIN, in_any_sport
from hodgerank.market.names import ELO, MARKET, ODDS, UNIFORM, Models, features_of, model_features
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.ratings.forecaster import Forecaster
from hodgerank.ratings.interface import COMPONENT, PROBABILITY, Rater
from hodgerank.ratings.registry import (
    KINDS,
    RANK,
    RATINGS,
    RatingSettings,
    in_order,
    make_forecasters,
    make_raters,
    rating_behind,
    with_forecaster,
)
from hodgerank.settings import Settings
from hodgerank.study.setting_types import ModelName, Period, as_lists

# The study's own tables and models use these names, so no rating may.
RESERVED = {
    *(ODDS, MARKET, UNIFORM, COMPONENT, "date", "model", "data", "unrated"),
    *TABLE_NAMES,
    *in_any_sport("contest_id", "competitor"),
}


class Periods(Settings):
    train: Period | None = Field(
        None,
        description="The first and last day on which the models are fitted. "
        "Unset: from a year after the first race until the holdout.",
    )
    holdout: Period | None = Field(
        None,
        description="The first and last day on which they are scored and bet, after `train`. "
        "Unset: the last year.",
    )

    @property
    def periods(self) -> tuple[Dates, Dates]:
        """The dates of `train` and of `holdout`, once planning has filled them in."""
        assert self.train and self.holdout
        return self.train, self.holdout

    @model_validator(mode="after")
    def refuse_overlap(self) -> Self:
        if self.train and self.holdout and self.holdout[0] <= self.train[1]:
            relation = "comes before" if self.holdout[1] < self.train[0] else "overlaps"
            raise ValueError(
                f"`holdout` ({self.holdout[0]} to {self.holdout[1]}) {relation} `train` "
                f"({self.train[0]} to {self.train[1]}): it must start after the training ends"
            )
        return self


class _RatingNames(Settings):
    ratings: tuple[ColumnName, ...] = Field(
        ("hodge", "local"),
        min_length=1,
        max_length=32,
        description=f"Any of {', '.join(f'`{name}`' for name in RATINGS)}, and [your own]"
        "(own-rating.md): columns of the results, or names in `functions`. "
        "Each is fitted alone and beside the odds.",
    )


class RatingChoice(RatingSettings, _RatingNames):
    """Which ratings to compute, with their settings."""

    @property
    def raters(self) -> list[Rater]:
        """The raters that compute `ratings`."""
        return make_raters(self.ratings, dict(self))

    def forecasters(self, market: str) -> list[Forecaster]:
        """Return the forecasters that `ratings` have in a market."""
        return make_forecasters(self.ratings, dict(self), market)

    @model_validator(mode="after")
    def check_own_names(self) -> Self:
        taken = {*RESERVED, *RATINGS, *KINDS, PROBABILITY}
        for key in ("forecasts", "functions"):
            for name in getattr(self, key):
                is_plain = name.replace("_", "").isalnum()
                if name in taken or rating_behind(name) != name or not is_plain:
                    raise ValueError(f"`{key}` names {name}, which the study uses: choose another")
                taken.add(name)
        return self

    @model_validator(mode="after")
    def check_rating_names(self) -> Self:
        for rating in self.ratings:
            if rating in RESERVED:
                raise ValueError(
                    f"`ratings` lists {rating}, a name that the study uses: "
                    "give your column another"
                )
            behind = rating_behind(rating)
            if behind != rating:
                raise ValueError(
                    f"`ratings` lists {rating}: list {behind} there and under `ranked`"
                )
        return self


class _ModelOptions(Settings):
    markets: tuple[str, ...] = Field(
        (WIN,),
        description="What is modelled and bet on: `win`, and in matches also "
        "[`handicap` and `total`](markets.md).",
    )
    baseline: Literal["odds", "elo"] | None = Field(
        None,
        description="What the ratings are tested against. With `elo`, no model has the odds to "
        "win, and nothing is bet on who wins. Unset: `odds` if the results have any.",
    )
    models: tuple[ModelName, ...] = Field(
        (),
        max_length=32,
        description="Further models, such as `odds+form+my_figure`. "
        "Each is tested against itself less its last term.",
    )
    ranked: tuple[ColumnName, ...] = Field(
        (),
        description="Entries of `ratings` whose rank in the race is also modelled, as `hodge_rank` "
        "and so on. Not `form`, nor your own columns.",
    )
    only: dict[str, tuple[str | bool | int | float | None, ...]] | None = Field(
        None,
        description="Model and bet on only the races with one of these values in each of these "
        "columns, such as `{handicap: 1, surface: [turf, dirt]}`. All races are still rated. "
        "Unset: every race.",
    )
    refit_days: int | None = Field(
        None,
        ge=1,
        le=36_500,
        description="Fit the models again every so many days of the holdout, on all earlier races. "
        "Unset: fit once.",
    )

    @field_validator("only", mode="before")
    @classmethod
    def check_filter(cls, only: object) -> object:
        lists = as_lists(only, "columns with their values, such as `{handicap: 1}`")
        for key, values in lists.items():
            are_plain = all(isinstance(value, str | int | float | None) for value in values)
            if not values or not are_plain:
                raise ValueError(f"should give `{key}` a word or a number, or a list of them")
        return lists or None


class FitSettings(BootstrapParameters, _ModelOptions, RatingChoice, Periods):
    """All that fitting the models depends on."""

    @property
    def features(self) -> list[str]:
        """The ratings and the ranks that models may use."""
        return in_order([*self.ratings, *(rating + RANK for rating in self.ranked)])

    @property
    def model_features(self) -> Models:
        """The features of each of the study's models."""
        return model_features(self.features, self.models, self.baseline or ODDS)

    @model_validator(mode="after")
    def check_ranked(self) -> Self:
        built_in = set(self.ratings) & set(RATINGS)
        rankable = built_in - set(with_forecaster(self.ratings))
        for rating in self.ranked:
            if rating not in rankable:
                raise ValueError(
                    f"`ranked` lists {rating}, but takes only built-in `ratings` "
                    "that fit no forecast"
                )
        return self

    @model_validator(mode="after")
    def check_model_terms(self) -> Self:
        known = {MARKET, *self.features, *self.forecasts}
        for model in self.models:
            terms = features_of(model)
            if self.baseline == ELO and MARKET in terms:
                raise ValueError(f"`models` lists {model}, but this study is without odds")
            for term in terms:
                if term not in known:
                    raise ValueError(
                        f"`models` lists {model}, in which `{term}` is not in `ratings`"
                    )
                if terms.count(term) > 1:
                    raise ValueError(f"`models` lists {model}, in which `{term}` comes twice")
        return self


class BetSettings(StakingParameters, BootstrapParameters):
    """All that placing the bets depends on, beyond the fit."""

    segments: tuple[ColumnName, ...] = Field(
        (),
        max_length=32,
        description="Columns that describe the race, such as `race_type`. "
        "[`segments.csv`](outputs.md#segmentscsv) gives the gain and the return for each of their "
        "values, as it does by year and by band of odds.",
    )
