"""What the models and their features are called."""

from collections.abc import Sequence

MARKET = "market"
ODDS = "odds"
UNIFORM = "uniform"  # every runner of a race has the same chance: the zero of R²
RANK = "_rank"  # after a rating, for its rank in the race


def beside_odds(rating: str) -> str:
    return f"{ODDS}+{rating}"


def model_features(ratings: Sequence[str]) -> dict[str, list[str]]:
    beside = {beside_odds(rating): [MARKET, rating] for rating in ratings}
    return {ODDS: [MARKET]} | beside | {rating: [rating] for rating in ratings}
