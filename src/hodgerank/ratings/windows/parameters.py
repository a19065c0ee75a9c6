"""The settings on which a window's ratings depend."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from hodgerank.settings import Settings

# A fifth of the promised 1e-4, so that any two ways of running a study also agree within that.
TOLERANCE = 2e-5
MAX_DECAYS = 100


class Weighting(Settings):
    """Which contests a window holds, and how much each pair in it weighs."""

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
                f"window_days is over {MAX_DECAYS} times decay_days, so the oldest results would "
                "weigh under 1e-43: shorten the window"
            )
        return self


class WindowSettings(Weighting):
    """The rater's keys in the config."""

    keep_complexes: bool = Field(
        False, description="Also write each window's complex to `outdir/complexes`."
    )


class RatingParameters(Weighting):
    """The weighting together with the ratings to solve for, as a stored complex records them."""

    ratings: tuple[Literal["hodge", "local", "global", "unweighted"], ...] = Field(
        ("hodge", "local"), min_length=1
    )

    @classmethod
    def of(cls, ratings: Sequence[str], weighting: Weighting) -> Self:
        return cls.taken_from(dict(weighting) | {"ratings": ratings})
