"""Apply the rules to the columns that a setting names."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.history import Dates, History
from hodgerank.contests.names import result_name, shown_name
from hodgerank.contests.numbers import numbers
from hodgerank.errors import InputError
from hodgerank.io.tables.header import column_key
from hodgerank.ratings.factors import CROSS, factor_columns, named_columns
from hodgerank.ratings.leaks.contest_rules import tells_draws, tells_upsets
from hodgerank.ratings.leaks.entry_rules import first_fault, sums_up_career
from hodgerank.ratings.leaks.features import Features
from hodgerank.ratings.leaks.names import check_names, is_telling, may_be_price
from hodgerank.ratings.leaks.prices import PriceFinder
from hodgerank.ratings.leaks.sample import Sample

HOLDS_ODDS = (
    "holds odds. If they were taken later than the study's own, they would pass for an edge. "
    "To judge bets by them, give them as closing_odds under `columns`. "
    "If they are known before you bet, as prices of your own are, give their logarithm"
)


def check_columns(
    history: History, columns: Sequence[str], dates: Dates, setting: str, are_chances: bool = False
) -> None:
    """Check that some columns can be known before the contest, by their names and their values.

    Args:
        history: The results.
        columns: The general names of columns, which may hold numbers or words.
        dates: The first and last day to test on.
        setting: The config key that names the columns, for the error.
        are_chances: Whether they are forecasts, which may agree with the odds.

    Raises:
        InputError: Naming the first column that fails, and why.
    """
    _check_entry_names(history, [result_name(column) for column in columns], setting)
    _check_values(history, [[column] for column in columns], dates, setting, are_chances)


def check_factors(history: History, factors: Sequence[str], dates: Dates) -> None:
    """Apply the rules of `check_columns` to each column of the `factors`, and to each crossing."""
    names = [name.strip() for factor in factors for name in factor.split(CROSS)]
    _check_entry_names(history, names, "factors")
    alone = [[column] for column in named_columns(history, factors)]
    crossed = [each for each in factor_columns(history, factors).values() if len(each) > 1]
    _check_values(history, alone + crossed, dates, "factors")


def telling_columns(history: History, dates: Dates) -> list[str]:
    """List the further columns that `check_columns` would refuse, or that may be prices."""
    tests = _ValueTests(history, dates)
    telling = []
    for column in history.further_columns:
        name = result_name(column)
        if may_be_price(name) or _has_telling_name(history, name) or tests.fault([column]):
            telling.append(column)
    return telling


def check_contest_column(history: History, levels: pd.Categorical, name: str, setting: str) -> None:
    """Check that a column which describes whole contests does not tell how they ended.

    Args:
        history: The results.
        levels: The column's value for each contest.
        name: The column, as the user knows it.
        setting: The config key that names it, for the error.

    Raises:
        InputError: If it tells the draws, or how surprising the winner was.
    """
    sample = Sample(history)
    values = pd.Series(levels).set_axis(history.contests.index).loc[sample.history.contests.index]
    level = pd.factorize(values, use_na_sentinel=False)[0]
    fault = tells_draws(sample, level) or tells_upsets(sample, level, numbers(values))
    if fault:
        raise InputError(f"`{setting}` names `{name}`, which {fault}")


def strongest_column(history: History, columns: Sequence[str], dates: Dates) -> str:
    """Return the column that gains most beside the odds, by a score test of each of its features.

    Args:
        history: The results.
        columns: The general names of one column or more.
        dates: The first and last day to test on.
    """
    sample = Sample(history.during(dates))
    strengths = []
    for column in columns:
        correlations = Features(sample, [column]).correlations(sample.won)
        strengths.append(max(abs(each.z) for each in correlations.values()))
    return columns[int(np.argmax(strengths))]


def _has_telling_name(history: History, name: str) -> bool:
    # Between two sides, a `rank` is a world ranking and no place, so only its values are tested.
    is_world_ranking = column_key(name) == "rank" and (history.sizes == 2).all()
    return is_telling(name) and not is_world_ranking


def _check_entry_names(history: History, names: Sequence[str], setting: str) -> None:
    check_names([name for name in names if _has_telling_name(history, name)], setting)


def _check_values(
    history: History,
    crossings: Sequence[Sequence[str]],
    dates: Dates,
    setting: str,
    are_chances: bool = False,
) -> None:
    """Check each of the `crossings`, which lists one column or several."""
    if not crossings:
        return
    tests = _ValueTests(history, dates)
    for columns in crossings:
        fault = tests.fault(columns, are_chances)
        if fault:
            name = CROSS.join(shown_name(column, history.sport) for column in columns)
            raise InputError(f"`{setting}` names `{name}`, which {fault}")


class _ValueTests:
    """The rules on values, ready for any columns of a history on some dates."""

    def __init__(self, history: History, dates: Dates) -> None:
        tested = history.during(dates)
        self._history = history
        self._sample = Sample(tested)
        # Odds that begin after those dates would fool a holdout too. No result helps to find them.
        self._prices = [PriceFinder(tested), PriceFinder(history)]

    def fault(self, columns: Sequence[str], are_chances: bool = False) -> str | None:
        """Return the reason for refusing one column, or the crossing of several, if any."""
        if len(columns) == 1:
            if any(prices.holds_odds(columns[0]) for prices in self._prices):
                return HOLDS_ODDS
            fault = sums_up_career(self._history, columns[0])
            if fault:
                return fault

        sample = self._sample
        if not len(sample.contests):
            return None
        features = Features(sample, columns)
        level_of_contest = features.level[sample.contests.start]
        return tells_draws(sample, level_of_contest) or first_fault(features, are_chances)
