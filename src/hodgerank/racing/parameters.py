"""The settings on which a window's ratings depend."""

from typing import Literal

from pydantic import Field

from hodgerank.settings import Settings

Rating = Literal["hodge", "local", "global"]


class RatingParameters(Settings):
    ratings: tuple[Rating, ...] = Field(
        ("hodge", "local"), min_length=1, description="The ratings to compute. Each is fitted alone and beside the odds."
    )
    window_days: int = Field(1095, ge=1, description="A day's window holds the races aged 1 to this many days.")
    decay_days: float = Field(180.0, gt=0, description="A race of age `d` days weighs `exp(-d / decay_days)`.")
    floor: float = Field(1.0, gt=0, description="Re-weighting counts any smaller inconsistency as this many lengths.")
    passes: int = Field(1, ge=1, description="How many times `global` re-weights.")
