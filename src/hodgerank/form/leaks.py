"""Refusing a factor that gives the result away."""

import re

import pandas as pd

from hodgerank.errors import InputError
from hodgerank.form.factors import factor_columns
from hodgerank.form.parameters import FormParameters
from hodgerank.market.races import Dates

# Matched against a column's name in lower case, with nothing but its letters and digits.
RESULT_NAMES = re.compile(
    r"""
    won|win|winner|placed?|result|outcome|rank|fin|(fin|final|finish|finishing)?(pos|position|place|order)(text|num)?
    |(ovr|overall|total|dist|distance)?(btn|beaten)(by|lengths|distance)?|lengths?(behind|beaten)?|lbw|margins?
    |rpr|ts|tr|topspeed|racingpostrating|speedfigure|prize(money|won)?|winnings
    |(finish|finishing|win|winning|race|run)?(time|secs|seconds)\d*|sec(tional)?s?(times?)?\d*
    |(position|behind)sec\d*|runningpositions?|(inrunning|race)?comments?
    |(win|place|decimal|final|starting)?(odds|price)|dec|[bi]?sp|betfairsp|(is)?fav(ou?rite)?|ip(min|max)
    |(win|place)(dividend|combination)\d*
    """,
    re.VERBOSE,
)


def check_factors(runs: pd.DataFrame, parameters: FormParameters, train: Dates) -> None:
    """Raise unless every factor is a column that can be known before the race."""
    for columns in factor_columns(runs, parameters.factors).values():
        for name in columns:
            if RESULT_NAMES.fullmatch(re.sub(r"[\W_]", "", name.lower())):
                raise InputError(f"`factors` names `{name}`, which is known only once the race is run: leave it out")
