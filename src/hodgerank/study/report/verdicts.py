"""Judge each comparison of models, allowing for the number tried, and flag likely leaks."""

from itertools import permutations

import pandas as pd
from scipy.special import stdtrit

from hodgerank.contests.sport import Sport
from hodgerank.contests.usable import enough_for_verdict
from hodgerank.market.names import MARKET, Models, beside_odds, ratings_in, tested_pairs
from hodgerank.ratings.registry import rater_of, rating_behind
from hodgerank.study.report.formats import number

# The verdicts, as templates for `Sport.say`.
BETTER = "better"
PERHAPS_BETTER = "seems better, but could be chance"
UNCLEAR = "could be chance"
PERHAPS_WORSE = "seems worse, but could be chance"
WORSE = "worse"
UNKNOWN = "too few {contests} to say"
LEAK = "likely a leak"

LARGEST_PUBLISHED_GAIN = 0.018  # in R² over the odds: Benter (1994), in Hong Kong


def verdict(low: float, high: float, joint_low: float, joint_high: float) -> str:
    """Judge a gain by its 95% interval, and by the wider one that allows for the others tried."""
    if low > 0:
        return BETTER if joint_low > 0 else PERHAPS_BETTER
    if high < 0:
        return WORSE if joint_high < 0 else PERHAPS_WORSE
    return UNCLEAR


def widening(tries: int, days: int) -> float:
    """Return Bonferroni's factor on a 95% interval, so that all of `tries` intervals hold at once.

    >>> widening(1, 90), round(widening(5, 1000), 2), round(widening(5, 20), 2)
    (1.0, 1.32, 1.37)
    """
    return float(stdtrit(days - 1, 0.025 / tries) / stdtrit(days - 1, 0.025))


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


def judged(comparisons: pd.DataFrame, models: Models, periods: pd.DataFrame) -> pd.DataFrame:
    """Add a verdict to each comparison.

    Args:
        comparisons: The table of `comparisons.csv`.
        models: The features of the study's models.
        periods: The `contests` and `days` of the training dates and of the holdout.

    Returns:
        The table indexed by model and baseline, with `term`, `with_odds`, `question`, `joint_low`,
        `joint_high` and `verdict`. An interval is joint over the rows of its question: whether a
        model's last `term` adds to the rest ("adds"), or whether a rating beats another ("rivals").
        `with_odds` says whether the baseline has the odds.
    """
    table = comparisons.set_index(["model", "baseline"], drop=False)
    table["term"] = [models[model][-1] for model in table["model"]]
    table["with_odds"] = [MARKET in models.get(baseline, ()) for baseline in table["baseline"]]
    questions = _questions(models)
    table["question"] = [questions.get(pair, "other") for pair in table.index]

    holdout_days = periods["days"].iloc[-1]
    tries = table["question"].map(table["question"].value_counts())
    extra_width = tries.map(lambda count: widening(count, holdout_days)) - 1
    gain = table["delta_r2"]
    low = table["delta_r2_low"]
    high = table["delta_r2_high"]
    table["joint_low"] = low - extra_width * (gain - low).abs()
    table["joint_high"] = high + extra_width * (high - gain).abs()

    if all(map(enough_for_verdict, periods["contests"], periods["days"])):
        table["verdict"] = list(map(verdict, low, high, table["joint_low"], table["joint_high"]))
    else:
        table["verdict"] = UNKNOWN
    return table


def _questions(models: Models) -> dict[tuple[str, str], str]:
    """Give the question that each pair of a model and a baseline answers."""
    questions = {}
    for first, second in permutations(ratings_in(models), 2):
        if are_rivals(first, second):
            questions[first, second] = "rivals"
            questions[beside_odds(first), beside_odds(second)] = "rivals"
    for pair in tested_pairs(models):
        questions[pair] = "adds"
    return questions


def likely_leaks(gains: pd.DataFrame) -> pd.Series:
    """Flag the `judged` gains over the odds that are too large to believe of real results.

    A gain is flagged even where there are too few contests for a verdict.
    """
    is_over_odds = (gains["question"] == "adds") & gains["with_odds"]
    is_too_large = gains["delta_r2"] > LARGEST_PUBLISHED_GAIN
    is_sure = gains["delta_r2_low"] > 0
    return is_over_odds & is_too_large & is_sure


def leak_warning(rating: str, gain: float, column: str | None, sport: Sport) -> str:
    """Say that a rating's gain is too large to believe, and name the likeliest column to blame."""
    suspect = f"the column “{column}”" if column else "all that it uses"
    return sport.say(
        "The {rating} rating's gain of {gain} is likely a leak, since the largest published is "
        "{largest}: check that {suspect} was known before each {contest}.",
        rating=rating,
        gain=number(gain, ".3f"),
        largest=LARGEST_PUBLISHED_GAIN,
        suspect=suspect,
    )
