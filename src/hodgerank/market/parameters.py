"""The settings of the intervals and of the bets, apart so that new stakes refit no model."""

from pydantic import Field

from hodgerank.settings import Settings


class BootstrapParameters(Settings):
    seed: int = Field(0, ge=0, description="Seeds the bootstrap behind every interval.")
    bootstrap: int = Field(
        2000,
        ge=200,
        le=100_000,
        description="How many times the holdout's race days are resampled.",
    )


class StakingParameters(Settings):
    kelly_fraction: float = Field(
        0.5, gt=0, le=1, description="The share of the full Kelly stake that is bet."
    )
    min_book: float = Field(
        1.05,
        ge=1,
        description="No bet in a race whose book, the sum of `1 / odds`, is under this. "
        "For matches: 1.",
    )
    commission: float = Field(
        0.0, ge=0, lt=1, description="The share of a race's net winnings that an exchange keeps."
    )
    min_edge: float = Field(
        0.0,
        ge=0,
        description="A model backs a runner only if its expected return, after commission, is "
        "above this: 0.05 is 5%. At 0, Kelly may also back a poor price as a hedge.",
    )
    max_odds: float | None = Field(
        None, gt=1, description="No bet at decimal `odds` above this. Unset: no limit."
    )
    bank: float = Field(
        1000.0, gt=0, le=1e15, description="The bank before the first race of the holdout."
    )
