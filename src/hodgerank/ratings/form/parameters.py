"""The settings on which `form` depends."""

from pydantic import Field, field_validator

from hodgerank.settings import Settings

FEATURE = "form."  # starts the name of each feature, and of no column of a user's file
OF_MATCH, OF_DRAW = "match.", "match.draw."  # follow that, for the features of a match's sides and of its draw


class FormParameters(Settings):
    factors: tuple[str, ...] = Field(
        (),
        max_length=32,
        description="Columns of the results that `form` allows for, such as `[jockey, trainer, draw*course]`. "
        "They must be known before the race.",
    )
    after_race: tuple[str, ...] = Field(
        (),
        max_length=16,
        description="Columns of numbers that are known only after the race, such as `[rpr, time_s]`. "
        "`form` uses those of earlier days alone.",
    )
    ridge: float = Field(
        0.25, ge=0.01, le=1e6, description="`form` counts each horse as having had this many average runs."
    )
    factor_ridge: float = Field(20.0, ge=0.01, le=1e6, description="The same for each level of a factor.")
    margin_scale: float = Field(
        4.0, ge=0.01, le=1e6, description="`form` counts margins in full up to about this many lengths, then ever less."
    )
    form_decay_days: float = Field(
        360.0, ge=1, le=36_500, description="The longer decay time of `form`. The shorter is a twelfth of it."
    )
    form_window_days: int = Field(1095, ge=1, le=36_500, description="`form` uses the races aged 1 to this many days.")
    market_share: float = Field(
        0.75,
        ge=0,
        le=1,
        description="How far `form` learns from the odds of its training races, rather than from their results.",
    )

    @field_validator("factors", "after_race", mode="before")
    @classmethod
    def _accept_one_or_none(cls, value: object) -> object:
        if isinstance(value, list | tuple) and any(isinstance(name, bool) for name in value):
            raise ValueError('needs quotes around a name such as "off" or "no", which YAML takes for false')
        return () if value is None else [value] if isinstance(value, str) else value
