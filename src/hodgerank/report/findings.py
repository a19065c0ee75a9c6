"""What the comparisons allow one to say, in plain words."""

import math
from collections.abc import Sequence

import pandas as pd

from hodgerank.market.models import ODDS, beside_odds
from hodgerank.report.formats import in_words

BETTER, WORSE, UNCLEAR, UNKNOWN = "better", "worse", "could be chance", "too few days to say"


def verdict(low: float, high: float) -> str:
    """Read a 95% interval of a gain."""
    if math.isnan(low):
        return UNKNOWN
    return BETTER if low > 0 else WORSE if high < 0 else UNCLEAR


def judged(comparisons: pd.DataFrame) -> pd.DataFrame:
    verdicts = list(map(verdict, comparisons["delta_r2_low"], comparisons["delta_r2_high"]))
    return comparisons.assign(verdict=verdicts).set_index(["model", "baseline"], drop=False)


def headline(comparisons: pd.DataFrame, ratings: Sequence[str]) -> str:
    """Did the ratings add to the market, and could that be chance? Takes `judged` comparisons."""
    verdicts = {rating: comparisons.loc[(beside_odds(rating), ODDS), "verdict"] for rating in ratings}
    if UNKNOWN in verdicts.values():
        return "The holdout has too few race days to say whether the ratings added to the market."
    if set(verdicts.values()) == {UNCLEAR}:
        return "The ratings added nothing to the market that can be told from chance."
    outcomes = {
        BETTER: "added to the market, by more than chance readily explains",
        UNCLEAR: "added nothing to the market that can be told from chance",
        WORSE: "made the forecasts worse than the odds alone, by more than chance readily explains",
    }
    sentences = []
    for kind, outcome in outcomes.items():
        if names := [rating for rating in ratings if verdicts[rating] == kind]:
            sentences.append(f"The {in_words(names)} rating{'s' * (len(names) > 1)} {outcome}.")
    return " ".join(sentences)
