"""Refusing a factor that gives the result away."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables.header import column_key
from hodgerank.market.features import market_feature
from hodgerank.market.logit import log_softmax
from hodgerank.market.races import Dates, Races, dated
from hodgerank.ratings.factors import CROSS, factor_columns, levels, named_columns, numbers
from hodgerank.ratings.form.parameters import FormParameters

# Matched against a column's `column_key`.
RESULT_NAMES = re.compile(
    r"""
    won|win|winner|placed?|result|outcome|rank|fin|(fin|final|finish|finishing)?(pos|position|place|order)(text|num)?
    |(ovr|overall|total|dist|distance)?(btn|beaten)(by|lengths|distance)?|lengths?(behind|beaten)?|lbw|margins?
    |rpr|ts|topspeed|racingpostrating|prize(money|won)?|winnings
    |(finish|finishing|win|winning|run)?(time|secs|seconds)\d*|sec(tional)?s?(times?)?\d*
    |(sec(tion(al)?)?|split)\d+(time|pos|position|margin)?|(section|split)(s|times?)\d*|(last|final)\d+[mf](time)?
    |(official|final|overall)time|(finish|finishing|win|winning|run)time(s|secs?|seconds)|pla|plc|placing
    |(position|behind)sec\d*|(running|inrunning|call)pos(itions?)?\d*|(inrunning|race)?comments?
    |(win|place|decimal|final|starting)?(odds|price)|dec|[bi]?sp|betfairsp|(is)?fav(ou?rite)?|(ip|pre)(min|max|vol)|(morning)?wap
    |(win|place)(dividend|combination)\d*
    """,
    re.VERBOSE,
)
USUAL_MARKET = 0.15  # the R² to beat where the odds are missing or poor
FAR_BETTER = 0.1  # in R²
BEYOND_LUCK = 8.0  # in log-likelihood
SAME_AS_ODDS = 0.99  # a correlation of ranks within races
SAME_AS_STOPPING = 0.7  # a correlation with not finishing
FEWEST_RACES = 20


def check_factors(runs: pd.DataFrame, parameters: FormParameters, train: Dates) -> None:
    """Raise unless every factor can be known before the race, by its name and by how it does on the training dates."""
    for name in (name.strip() for factor in parameters.factors for name in factor.split(CROSS)):
        if RESULT_NAMES.fullmatch(column_key(name)):
            raise InputError(
                f"`factors` names `{name}`, which tells a race's result or its odds: leave it out. If yours is "
                "known before the race, as the time of the off is, give the column another name"
            )
    rows, alone = dated(runs, train), {name: [name] for name in named_columns(runs, parameters.factors)}
    for name, columns in (alone | factor_columns(runs, parameters.factors)).items():
        _check_factor(name, columns, rows)


def _check_factor(name: str, columns: list[str], rows: pd.DataFrame) -> None:
    races, level = Races.of(rows), levels(rows, columns)
    # A column may be filled in for only some years, and the rest must not dilute it.
    tells = (races.max(level) > -races.max(-level)) & (races.sum(rows["won"].to_numpy()) > 0)
    if not tells.any():
        return
    rows, level, races = rows[races.spread(tells)], level[races.spread(tells)], Races.of_sizes(races.size[tells])
    won, odds = rows["won"].to_numpy(), rows["odds"].to_numpy(float)
    value = numbers(rows[columns[0]]) if len(columns) == 1 else np.full(len(rows), np.nan)
    if _ranks_like(value, odds, races):
        raise InputError(f"`factors` names `{name}`, which ranks the runners as the race's own odds do: leave it out")
    if _marks_non_finishers(level, np.isnan(numbers(rows["position"])), races):
        raise InputError(
            f"`factors` names `{name}`, which tells the runners that did not finish, as by an empty cell. It must come "
            "from the result: leave it out"
        )

    chance = -np.log(races.size).sum()
    market = races.sum(won * market_feature(odds, races))
    priced = ~np.isnan(market)
    market_r2 = 1 + market[priced].sum() / np.log(races.size[priced]).sum() if priced.any() else 0.0
    r2 = 1 - max(_loglik(groups, won, races) for groups in _groupings(level, value, races)) / chance
    if r2 - max(market_r2, USUAL_MARKET) > max(FAR_BETTER, BEYOND_LUCK / -chance):
        market_does = f"the odds reach {market_r2:.2f}" if priced.any() else "betting markets reach about 0.2"
        raise InputError(
            f"`factors` names `{name}`, which alone picks the training races' winners with an R² of {r2:.2f}, where "
            f"{market_does}. It must come from the result: leave it out"
        )


def _ranks_like(value: np.ndarray, odds: np.ndarray, races: Races) -> bool:
    own, market = (races.centred(races.ranks(values)) for values in (value, odds))
    both = ~np.isnan(own + market)
    own, market = own[both], market[both]
    alike = abs(own @ market) > SAME_AS_ODDS * np.sqrt((own @ own) * (market @ market))
    return bool(alike and both[races.start].sum() >= FEWEST_RACES)


def _marks_non_finishers(level: np.ndarray, stopped: np.ndarray, races: Races) -> bool:
    """Ruling out a few runners picks winners worse than the market does, yet beside it would show a false edge."""
    share = np.bincount(level + 1) / len(level)
    covariance = np.bincount(level + 1, stopped) / len(level) - share * stopped.mean()
    alike = np.abs(covariance) > SAME_AS_STOPPING * np.sqrt(share * (1 - share) * stopped.var())
    return bool(alike.any() and np.count_nonzero(races.sum(stopped)) >= FEWEST_RACES)


def _groupings(level: np.ndarray, value: np.ndarray, races: Races) -> Iterator[np.ndarray]:
    """Ways to group the runners: by level, and by a number's rank in the race from either end. Missing is a group."""
    yield level + 1
    yield (level >= 0).astype(int)
    if not np.isnan(value).all():
        for sign in (1, -1):
            yield np.nan_to_num(races.ranks(sign * value, "min")).astype(int)


def _loglik(groups: np.ndarray, won: np.ndarray, races: Races) -> float:
    """Of the winners, when each half of the races is forecast by how its groups did against chance in the other."""
    half = races.numbers() % 2
    cells, size = 2 * groups + half, 2 * groups.max() + 2
    wins, due = (np.bincount(cells, each, size) for each in (won, races.spread(1 / races.size)))
    strength = np.log((wins + 1) / (due + 1))[cells ^ 1]
    return max(float(won @ log_softmax(sharpness * strength, races)) for sharpness in (0.5, 1, 2))
