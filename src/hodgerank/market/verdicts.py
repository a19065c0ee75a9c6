"""Judge each comparison of models, allowing for the number tried.

The table of comparisons, the report and `predict` all take their verdicts from `judged`.
"""

from collections.abc import Collection

import pandas as pd
from scipy.special import stdtrit

from hodgerank.contests.usable import enough_for_verdict
from hodgerank.market.names import MARKET, Models

# The verdicts, as templates for `Sport.say`.
BETTER = "better"
PERHAPS_BETTER = "seems better, but could be chance"
NEGLIGIBLE = "negligible"
MENDS_ODDS = "explained by a bias in the odds"
UNCLEAR = "could be chance"
PERHAPS_WORSE = "seems worse, but could be chance"
WORSE = "worse"
UNKNOWN = "too few {contests} to say"
LEAK = "likely a leak"

# The questions. Luck has a chance in each comparison that asks the same one.
ADDS = "adds"  # whether a model's last term adds to the rest
RIVALS = "rivals"  # whether one rating beats another
OTHER = "other"

SMALLEST_GAIN = 2.0  # in the holdout's total log-likelihood; the thesis's is over 3
LARGEST_PUBLISHED_GAIN = 0.018  # in R² over the odds: Benter (1994), in Hong Kong

Pairs = Collection[tuple[str, str]]  # each of a model and its baseline


def judged(
    comparisons: pd.DataFrame,
    models: Models,
    periods: pd.DataFrame,
    tested: Pairs,
    rivals: Pairs = (),
    simulated: bool = False,
    markets: int = 1,
) -> pd.DataFrame:
    """Add a verdict to each comparison.

    Args:
        comparisons: A table from `with_twins_gains`.
        models: The features of the study's models.
        periods: The `contests` and `days` of the training dates and of the holdout.
        tested: The comparisons that ask whether a model's last term adds to the rest.
        rivals: Those that ask whether one rating beats another.
        simulated: Whether the results are simulated, so that no gain is too large to believe.
        markets: The number of the study's markets, in each of which luck has as many chances.

    Returns:
        The table with `verdict`, and with these: the model's last `term`; `with_odds`, which says
        whether the baseline has the odds; the `question`; and `joint_low` and `joint_high`, the
        ends of an interval that is joint over the rows of that question.
    """
    table = comparisons.copy()
    table["term"] = [models[model][-1] for model in table["model"]]
    table["with_odds"] = [MARKET in models.get(baseline, ()) for baseline in table["baseline"]]
    questions = dict.fromkeys(rivals, RIVALS) | dict.fromkeys(tested, ADDS)
    pairs = zip(table["model"], table["baseline"], strict=True)
    table["question"] = [questions.get(pair, OTHER) for pair in pairs]

    holdout_days = periods["days"].iloc[-1]
    tries = markets * table["question"].map(table["question"].value_counts())
    extra_width = tries.map(lambda count: widening(count, holdout_days)) - 1
    gain = table["delta_r2"]
    low = table["delta_r2_low"]
    high = table["delta_r2_high"]
    table["joint_low"] = low - extra_width * (gain - low).abs()
    table["joint_high"] = high + extra_width * (high - gain).abs()

    if all(map(enough_for_verdict, periods["contests"], periods["days"])):
        table["verdict"] = table.apply(_verdict, axis=1)
    else:
        table["verdict"] = UNKNOWN
    if not simulated:
        table.loc[_likely_leaks(table), "verdict"] = LEAK
    return table


def widening(tries: int, days: int) -> float:
    """Return Bonferroni's factor on a 95% interval, so that all of `tries` intervals hold at once.

    >>> widening(1, 90), round(widening(5, 1000), 2), round(widening(5, 20), 2)
    (1.0, 1.32, 1.37)
    """
    return float(stdtrit(days - 1, 0.025 / tries) / stdtrit(days - 1, 0.025))


def _verdict(gain: pd.Series) -> str:
    """Judge a gain by its size, its 95% interval, and the wider one that allows for other tries."""
    is_above_zero = gain["delta_r2_low"] > 0
    is_below_zero = gain["delta_r2_high"] < 0
    if not (is_above_zero or is_below_zero):
        return UNCLEAR
    if abs(gain["delta_loglik"]) < SMALLEST_GAIN:
        return NEGLIGIBLE
    if is_above_zero and _only_mends_odds(gain):
        return MENDS_ODDS
    if is_above_zero:
        return BETTER if gain["joint_low"] > 0 else PERHAPS_BETTER
    return WORSE if gain["joint_high"] < 0 else PERHAPS_WORSE


def _only_mends_odds(gain: pd.Series) -> bool:
    """Say whether most of a gain is gone between the models' twins, and no clear one is left."""
    is_mostly_gone = gain["twin_loglik"] < gain["delta_loglik"] / 2
    is_clear = gain["twin_low"] > 0 and gain["twin_loglik"] >= SMALLEST_GAIN
    return is_mostly_gone and not is_clear


def _likely_leaks(gains: pd.DataFrame) -> pd.Series:
    """Flag the gains over the odds that are too large to believe of real results.

    A gain is flagged even where there are too few contests for any other verdict.
    """
    is_over_odds = (gains["question"] == ADDS) & gains["with_odds"]
    is_too_large = gains["delta_r2"] > LARGEST_PUBLISHED_GAIN
    is_sure = (gains["delta_r2_low"] > 0) & (gains["verdict"] != MENDS_ODDS)
    return is_over_odds & is_too_large & is_sure
