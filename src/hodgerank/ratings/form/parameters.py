"""The settings on which `form` and its forecast depend."""

from typing import Annotated

from pydantic import Field

from hodgerank.contests.column_lists import ONE_OR_MORE, AfterRaceColumns
from hodgerank.settings import Settings


class _Factors(Settings):
    factors: Annotated[tuple[str, ...], Field(max_length=32), ONE_OR_MORE] = Field(
        (),
        description="Columns of the results that `form` allows for, such as "
        "`[jockey, trainer, draw*course]`. They must be known before the race.",
    )


class FormParameters(_Factors):
    """The rater's settings."""

    after_race: AfterRaceColumns = ()
    ridge: float = Field(
        0.25,
        ge=0.01,
        le=1e6,
        description="`form` counts each horse as having had this many average runs.",
    )
    factor_ridge: float = Field(
        20.0, ge=0.01, le=1e6, description="The same for each level of a factor."
    )
    margin_scale: float = Field(
        4.0,
        ge=0.01,
        le=1e6,
        description="`form` counts margins in full up to about this many lengths, then ever less.",
    )
    form_decay_days: float = Field(
        360.0,
        ge=1,
        le=36_500,
        description="The longer decay time of `form`. The shorter is a twelfth of it.",
    )
    form_window_days: int = Field(
        1095, ge=1, le=36_500, description="`form` uses the races aged 1 to this many days."
    )


class ForecastParameters(_Factors):
    """The forecaster's settings."""

    market_share: float = Field(
        0.75,
        ge=0,
        le=1,
        description="How far `form` learns from the odds of its training races, "
        "rather than from their results.",
    )
