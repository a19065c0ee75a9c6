"""The settings on which `form` depends."""

from pydantic import Field, field_validator

from hodgerank.settings import Settings


class FormParameters(Settings):
    factors: tuple[str, ...] = Field(
        (),
        max_length=32,
        description="Columns of the results that `form` allows for, such as `[jockey, trainer, draw*course]`. "
        "They must be known before the race.",
    )
    ridge: float = Field(
        0.5,
        ge=0.01,
        le=1e6,
        description="`form` counts each horse as having had this many average runs.",
    )
    factor_ridge: float = Field(20.0, ge=0.01, le=1e6, description="The same for each level of a factor.")
    margin_scale: float = Field(
        4.0, ge=0.01, le=1e6, description="`form` counts margins in full up to about this many lengths, then ever less."
    )
    form_decay_days: float = Field(
        240.0,
        ge=1,
        le=36_500,
        description="The longer decay time of `form`. The shorter is a quarter of it.",
    )
    form_window_days: int = Field(1095, ge=1, le=36_500, description="`form` uses the races aged 1 to this many days.")

    @field_validator("factors", mode="before")
    @classmethod
    def _accept_one_or_none(cls, value: object) -> object:
        return () if value is None else [value] if isinstance(value, str) else value
