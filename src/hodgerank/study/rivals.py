"""Decide which of a study's ratings are judged against each other."""

from itertools import permutations

from hodgerank.market.names import Models, beside_odds, ratings_in
from hodgerank.ratings.registry import rater_of, rating_behind


def rival_pairs(models: Models) -> list[tuple[str, str]]:
    """Pair the models of any two ratings that are rivals, both alone and beside the odds."""
    pairs = []
    for first, second in permutations(ratings_in(models), 2):
        if are_rivals(first, second):
            pairs += [(first, second), (beside_odds(first), beside_odds(second))]
    return pairs


def are_rivals(first: str, second: str) -> bool:
    """Say whether to compare two ratings. A rank or an ablation meets only the rating behind it.

    >>> are_rivals("local_rank", "local"), are_rivals("form", "local")
    (True, True)
    >>> are_rivals("unweighted", "hodge"), are_rivals("unweighted", "local")
    (True, False)
    """
    origins = (_origin(first), _origin(second))
    are_both_original = origins == (first, second)
    is_one_from_the_other = origins in ((first, first), (second, second))
    return are_both_original or is_one_from_the_other


def _origin(rating: str) -> str:
    """Name the rating that this one simplifies or ranks, or else the rating itself."""
    return rater_of(rating).simplifies(rating) or rating_behind(rating)
