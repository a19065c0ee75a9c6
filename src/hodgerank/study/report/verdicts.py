"""Judge each comparison of models, allowing for the number tried, and flag likely leaks."""

from itertools import permutations

import pandas as pd
from scipy.special import stdtrit

from hodgerank.market.names import MARKET, Models, beside_odds, ratings_in, tested_pairs
from hodgerank.contests.usable import enough_for_verdict
from hodgerank.ratings.registry import rater_of, rating_behind
from hodgerank.study.report.formats import number

BETTER, WORSE, UNCLEAR, UNKNOWN = "better", "worse", "could be chance", "too few races to say"
PERHAPS_BETTER, PERHAPS_WORSE = (f"seems {way}, but could be chance" for way in (BETTER, WORSE))
LEAK = "likely a leak"
LARGEST_PUBLISHED_GAIN = 0.018  # in R² over the odds: Benter (1994), in Hong Kong


def verdict(low: float, high: float, joint_low: float, joint_high: float) -> str:
    """Judge a gain by its 95% interval, and by the wider one that allows for the other gains tried."""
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
    """Return whether to compare two ratings. An ablation is compared only with the rating that it alters.

    >>> [are_rivals("local_rank", "local"), are_rivals("unweighted", "local"), are_rivals("form", "local")]
    [True, False, True]
    """
    altered = [rater_of(name).ABLATIONS.get(name, rating_behind(name)) for name in (first, second)]
    return altered in ([first, second], [first, first], [second, second])


def judged(comparisons: pd.DataFrame, models: Models, periods: pd.DataFrame) -> pd.DataFrame:
    """Add a verdict to each comparison.

    Args:
        comparisons: The table of `comparisons.csv`.
        models: The features of the study's models.
        periods: The `races` and `days` of the training dates and of the holdout.

    Returns:
        The table indexed by model and baseline, with `question`, `joint_low`, `joint_high` and `verdict`. An interval
        is joint over the rows of its question: whether a model's last `term` adds to the rest ("adds"), or whether a
        rating beats another ("rivals"). `with_odds` says whether the baseline has the odds.
    """
    questions = dict.fromkeys(tested_pairs(models), "adds")
    for first, second in permutations(ratings_in(models), 2):
        if are_rivals(first, second):
            questions = (
                dict.fromkeys(
                    [(first, second), (beside_odds(first), beside_odds(second))], "rivals"
                )
                | questions
            )
    table = comparisons.set_index(["model", "baseline"], drop=False)
    question = pd.Series([questions.get(pair, "other") for pair in table.index], table.index)
    extra = (
        question.map(question.value_counts()).map(
            lambda tries: widening(tries, periods["days"].iloc[-1])
        )
        - 1
    )
    gain, low, high = (table[name] for name in ("delta_r2", "delta_r2_low", "delta_r2_high"))
    joint_low, joint_high = low - extra * (gain - low).abs(), high + extra * (high - gain).abs()
    enough = all(map(enough_for_verdict, periods["races"], periods["days"]))
    verdicts = list(map(verdict, low, high, joint_low, joint_high)) if enough else UNKNOWN
    table["term"] = [models[model][-1] for model in table["model"]]
    table["with_odds"] = [MARKET in models.get(baseline, ()) for baseline in table["baseline"]]
    return table.assign(
        question=question, joint_low=joint_low, joint_high=joint_high, verdict=verdicts
    )


def likely_leaks(gains: pd.DataFrame) -> pd.Series:
    """Flag the `judged` gains over the odds that are too large to believe of real results, however few the races."""
    beside = (gains["question"] == "adds") & gains["with_odds"]
    return beside & (gains["delta_r2"] > LARGEST_PUBLISHED_GAIN) & (gains["delta_r2_low"] > 0)


def leak_warning(rating: str, gain: float, column: str | None) -> str:
    """Say that a rating's gain is too large to believe, and name the column that is the likeliest cause."""
    return (
        f"The {rating} rating's gain of {number(gain, '.3f')} is likely a leak, since the largest published is "
        f"{LARGEST_PUBLISHED_GAIN}: check that {f'the column “{column}”' if column else 'all that it uses'} "
        "was known before each race."
    )
