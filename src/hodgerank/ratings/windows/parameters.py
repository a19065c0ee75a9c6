"""The settings on which a window's ratings depend."""

from typing import Literal, Self

from pydantic import Field, model_validator

from hodgerank.settings import Settings

TOLERANCE = 2e-5  # a fifth of the promised 1e-4, so that any two ways of running a study also agree within that
MAX_DECAYS = 100


class WindowSettings(Settings):
    window_days: int = Field(
        1095,
        ge=1,
        le=36_500,
        description="A day's window holds the races aged 1 to this many days.",
    )
    decay_days: float = Field(
        180.0, gt=0, description="A race of age `d` days weighs `exp(-d / decay_days)`."
    )
    floor: float = Field(
        1.0,
        ge=1e-6,
        description="Re-weighting counts any smaller inconsistency as this many lengths.",
    )
    passes: int = Field(1, ge=1, description="How many times `global` re-weights.")

    @model_validator(mode="after")
    def _weights_stay_in_range(self) -> Self:
        if self.window_days > MAX_DECAYS * self.decay_days:
            raise ValueError(
                f"window_days is over {MAX_DECAYS} times decay_days, so the oldest races would weigh under 1e-43: "
                "shorten the window"
            )
        return self


class RatingParameters(WindowSettings):
    """The settings together with the ratings to solve for, as a stored complex records them."""

    ratings: tuple[Literal["hodge", "local", "global", "unweighted"], ...] = Field(
        ("hodge", "local"), min_length=1
    )
