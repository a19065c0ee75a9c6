"""Refuse a column that cannot have been known before the race.

Each test correlates something that a model derives from the column with the part of the results that the odds do not
explain. A real edge has such a correlation too, so the tests look for the marks that only a leak leaves.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables.header import column_key
from hodgerank.market.features import market_feature
from hodgerank.market.races import ROUNDING, Dates, Races, dated
from hodgerank.contests.usable import has_odds, usable_runs
from hodgerank.ratings.factors import CROSS, factor_columns, levels, named_columns, numbers

USE_LATER = "move it to `after_race`, whose numbers are used from earlier days alone"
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
    |(win|place|decimal|final|starting|paid|closing)?(odds|price)|dec|[bi]?sp|betfairsp|(is)?fav(ou?rite)?|(ip|pre)(min|max|vol)|(morning)?wap
    |(closing|paid)?(draw)?odds|completed|sets|[fh]tr|shots(ontarget)?|corners
    |(win|place)(dividend|combination)\d*
    """,
    re.VERBOSE,
)
# Correlations. In Hong Kong and Britain honest columns stay under 0.06, and an edge of Benter's size is near 0.1.
TELLS_RESULT = 0.3
LEVEL_TELLS_RESULT = 0.6  # a market that overlooked jockeys altogether would leave 0.4
IS_RESULT = (
    0.9  # without odds to allow for, an honest column can reach this: a starting grid has 0.7
)
FLAGS_RESULT = 0.2  # for a yes or no: whether the cell is empty, or has changed
TELLS_DRAW = 0.1  # beyond the draw's odds
FOLLOWS_RESULT = 0.04
ORDERS_LOSERS = 0.06
LEADS_AND_FADES = 0.025
HABIT = 0.15  # between a horse's consecutive runs, which a draw lacks
SAME_AS_ODDS = 0.99
SAME_AS_CAREER = 0.995  # true ability stays under this, since results are noisy
FEWEST_RACES, FEWEST_CAREERS = 10, 50


class Link(NamedTuple):
    """A correlation within races, with its z-score from the races as independent units."""

    r: float
    z: float

    def exceeds(self, r: float, z: float = 4.0) -> bool:
        return abs(self.r) > r and abs(self.z) > z


class Outcomes:
    """The usable races of some dates, and the part of each result that the odds do not explain."""

    def __init__(self, runs: pd.DataFrame, dates: Dates) -> None:
        rows = dated(runs, dates)
        self.rows = rows = rows[usable_runs(rows)]
        self.races = races = Races.of(rows)
        self.race, by_horse = (
            races.numbers(),
            pd.Series(np.arange(len(rows))).groupby(pd.factorize(rows["horse"])[0]),
        )
        self.earlier = by_horse.shift(fill_value=-1).to_numpy()
        self.priced = has_odds(rows)
        market = (
            market_feature(rows["odds"].to_numpy(float), races)
            if self.priced
            else np.zeros(len(rows))
        )
        self.market = self.ranked(market)
        position, won = numbers(rows["position"]), rows["won"].to_numpy(float)
        place = self.ranked(-np.nan_to_num(position, nan=np.inf))
        known = np.column_stack([market, np.exp(market), self.market])
        last = place == -races.spread(races.max(-place))
        self.won, self.place, self.last = (
            self._unexplained(result, known) for result in (won, place, last)
        )
        self.stopped = races.centred(np.isnan(position))  # too rare to regress on the odds
        self.losers_place = self._unexplained(place, np.column_stack([known, won]))

    def _unexplained(self, result: np.ndarray, known: np.ndarray) -> np.ndarray:
        result, known = self.races.centred(result), self.races.centred(known)
        return (result - known @ np.linalg.lstsq(known, result)[0]).round(9)

    def ranked(self, values: np.ndarray) -> np.ndarray:
        """Return ranks within races as shares of the field, centred on zero. NaN stays NaN."""
        ranks = self.races.ranks(values)
        return (ranks - 0.5) / self.races.spread(
            np.maximum(self.races.sum(~np.isnan(ranks)), 1)
        ) - 0.5

    def before(self, values: np.ndarray) -> np.ndarray:
        """Return each horse's value at its previous run, or NaN."""
        return np.append(values, np.nan)[self.earlier]

    def link(self, feature: np.ndarray, result: np.ndarray) -> Link:
        """Correlate two arrays over the races in which the feature varies, so that empty years do not dilute it."""
        rows = np.flatnonzero(~np.isnan(feature + result))
        race, x, y = self.race[rows], feature[rows], result[rows]
        x = (x - np.bincount(race, x)[race] / np.bincount(race)[race]).round(9)
        products, y = np.bincount(race, x * y), y[np.bincount(race, x != 0)[race] > 0]
        if len(products := products[products != 0]) < FEWEST_RACES:
            return Link(0.0, 0.0)
        error = max(products.std(ddof=1) * np.sqrt(len(products)), ROUNDING)
        return Link(products.sum() / np.sqrt((x @ x) * (y @ y)), products.sum() / error)


class Derived:
    """What a model derives from a column, or from the crossing of several. Each array has shape (runners,)."""

    def __init__(self, outcomes: Outcomes, columns: Sequence[str]) -> None:
        self.outcomes, self.level = outcomes, levels(outcomes.rows, columns) + 1
        self.number = (
            numbers(outcomes.rows[columns[0]])
            if len(columns) == 1
            else np.full(len(self.level), np.nan)
        )
        value = self.number
        if np.isnan(
            value
        ).all():  # words, such as grades, are put in the order in which the market holds them
            favour = np.bincount(self.level, outcomes.market) / np.maximum(
                np.bincount(self.level), 1
            )
            value = np.where(self.level > 0, favour[self.level], np.nan)
        self.rank = self.number if np.isnan(self.number).all() else outcomes.ranked(self.number)
        self.change = pd.Series(value - outcomes.before(value)).rank(pct=True).to_numpy()
        self.changed = np.minimum(np.abs(self.level - outcomes.before(self.level)), 1)

    def links(self, result: np.ndarray) -> dict[str, tuple[Link, float]]:
        """Return each feature's link with a result, and the largest correlation that an honest column can have."""
        features = {
            "its value": (self.rank, TELLS_RESULT),
            "whether it is missing": (self.level == 0, FLAGS_RESULT),
            "its level": (
                _level_scores(self.level, self.outcomes.race, result),
                LEVEL_TELLS_RESULT,
            ),
            "its change since the last run": (self.change, TELLS_RESULT),
            "whether it has changed since the last run": (self.changed, FLAGS_RESULT),
        }
        links = {
            name: (self.outcomes.link(feature, result), limit)
            for name, (feature, limit) in features.items()
        }
        # Ability that the market overlooks goes with the horse's last result about as well as with today's.
        today, last = (
            links["its value"][0],
            self.outcomes.link(self.rank, self.outcomes.before(result)),
        )
        if last.r * today.r > 0.7 * today.r**2:
            links["its value"] = today, LEVEL_TELLS_RESULT
        return links


def check_columns(runs: pd.DataFrame, columns: Sequence[str], dates: Dates, setting: str) -> None:
    """Check that some columns can be known before the race, by their names and by how they follow the results.

    Args:
        runs: The results in the order run, with `date`, `race_id`, `horse`, `position`, `won` and `odds`.
        columns: Names of columns of `runs`, which may hold numbers or words.
        dates: The first and last day to test on.
        setting: The config key that names the columns, for the error.

    Raises:
        InputError: Naming the first column that fails, and why.
    """
    check_names(_unless_rankings(runs, columns), setting)
    _check_values(runs, {name: [name] for name in columns}, dates, setting)


def check_factors(runs: pd.DataFrame, factors: Sequence[str], train: Dates) -> None:
    """Apply the tests of `check_columns` to each column that the `factors` name, and to each crossing."""
    names = [name.strip() for factor in factors for name in factor.split(CROSS)]
    check_names(_unless_rankings(runs, names), "factors")
    alone = {name: [name] for name in named_columns(runs, factors)}
    _check_values(runs, alone | factor_columns(runs, factors), train, "factors")


def strongest_column(runs: pd.DataFrame, columns: Sequence[str], dates: Dates) -> str:
    """Return the column that gains most beside the odds on those dates, by a score test of all derived from it."""
    outcomes = Outcomes(runs, dates)
    return max(
        columns,
        key=lambda c: max(
            abs(link.z) for link, _ in Derived(outcomes, [c]).links(outcomes.won).values()
        ),
    )


def check_race_column(runs: pd.DataFrame, levels: pd.Categorical, name: str, setting: str) -> None:
    """Refuse a column of whole races, with each run's value in `levels`, that tells how surprising the winner was."""
    rows = runs[usable := usable_runs(runs)]
    _check_draws(rows, levels.codes[usable].astype(int), name, setting)
    if len(races := Races.of(rows)) < FEWEST_RACES or not has_odds(rows):
        return
    market = market_feature(rows["odds"].to_numpy(float), races)
    surprise = races.sum((rows["won"].to_numpy() - np.exp(market)) * market)
    surprise, level = surprise - surprise.mean(), levels.codes[usable][races.start].astype(int)
    number = numbers(pd.Series(levels.categories))[level]
    for feature in (
        _level_scores(level, np.arange(len(races)), surprise),
        pd.Series(number).rank().to_numpy(),
    ):
        r, error = _correlation(feature[known := ~np.isnan(feature)], surprise[known])
        if abs(r) > FLAGS_RESULT + 3 * error:
            raise InputError(
                f"`{setting}` names `{name}`, which tells how well the winner was backed (correlation {abs(r):.2f} "
                "beyond the odds). It must come from the result: leave it out"
            )


def _check_draws(rows: pd.DataFrame, level: np.ndarray, name: str, setting: str) -> None:
    """Refuse a column that tells which matches were drawn. The other tests see only what differs between the sides."""
    races = Races.of(rows)
    drawn = rows["won"].to_numpy()[races.start] == 0.5
    if (races.size != 2).any() or min(drawn.sum(), (~drawn).sum()) < FEWEST_RACES:
        return
    chance = (
        1 / rows["draw_odds"].to_numpy()[races.start]
        if "draw_odds" in rows
        else np.full(len(races), np.nan)
    )
    limit = LEVEL_TELLS_RESULT if np.isnan(chance).all() else TELLS_DRAW
    surprise = drawn - np.nan_to_num(chance, nan=drawn.mean())
    surprise -= surprise.mean()
    r, error = _correlation(
        _level_scores(level[races.start], np.arange(len(races)), surprise), surprise
    )
    if r > limit + 3 * error:
        raise InputError(
            f"`{setting}` names `{name}`, which tells which matches were drawn (correlation {r:.2f}). It must come "
            "from the result: leave it out"
        )


def _correlation(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """Return the correlation of two arrays and its standard error, or zeros if either is constant."""
    return (
        (np.corrcoef(x, y)[0, 1], len(x) ** -0.5)
        if len(x) and x.std() * y.std() > ROUNDING
        else (0.0, 0.0)
    )


def _level_scores(level: np.ndarray, race: np.ndarray, result: np.ndarray) -> np.ndarray:
    """Score each level by the other half of the races, or a level with one run would know its own result."""
    cell, size = 2 * level + race % 2, 2 * level.max() + 2
    return (np.bincount(cell, result, size) / (np.bincount(cell, minlength=size) + 1))[cell ^ 1]


def _unless_rankings(runs: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Drop `rank` if every contest has two sides. It is then a ranking and no place, so its values alone are tested."""
    return [
        name for name in names if column_key(name) != "rank" or (Races.of(runs).size != 2).any()
    ]


def check_names(names: Sequence[str], setting: str) -> None:
    """Raise InputError for a column whose name says that it holds a result or a price."""
    for name in names:
        if RESULT_NAMES.fullmatch(column_key(name)):
            raise InputError(
                f"`{setting}` names `{name}`, which tells a race's result or its odds: {USE_LATER}. If yours is "
                "known before the race, as its starting time is, give the column another name"
            )


def _check_values(
    runs: pd.DataFrame, named: dict[str, list[str]], dates: Dates, setting: str
) -> None:
    if not named:
        return
    outcomes = Outcomes(runs, dates)
    tests = (_copies_odds, _early_position, _saved_afterwards, _tells_result, _later_position)
    for name, columns in named.items():
        if len(columns) == 1 and _sums_up_career(runs, columns[0]):
            raise InputError(
                f"`{setting}` names `{name}`, which is a mean or total of all a competitor's results, later ones "
                "included. Compute it for each run from earlier days alone"
            )
        column = Derived(outcomes, columns)
        _check_draws(outcomes.rows, column.level, name, setting)
        for test in tests if outcomes.priced else [_is_result]:
            if fault := test(column, outcomes):
                raise InputError(f"`{setting}` names `{name}`, which {fault}")


def _sums_up_career(runs: pd.DataFrame, column: str) -> bool:
    """Find a column that never changes for a competitor, and ranks them just as their whole careers do."""
    values = pd.Series(numbers(runs[column]), runs.index).groupby(runs["horse"], observed=True)
    if (values.count() > 1).sum() < FEWEST_CAREERS or values.nunique().max() > 1:
        return False
    place = numbers(runs["position"])
    results = runs.filter(["won", "beaten_lengths"]).assign(
        place=place, first=place == 1, placed=place <= 3
    )
    by_horse = results.groupby(runs["horse"], observed=True)
    careers = pd.concat(
        [by_horse.mean(), by_horse.sum(), values.first()], axis=1, ignore_index=True
    )
    return bool(
        (careers.corr("spearman", FEWEST_CAREERS).iloc[-1, :-1].abs() > SAME_AS_CAREER).any()
    )


def _copies_odds(column: Derived, outcomes: Outcomes) -> str | None:
    if outcomes.link(column.rank, outcomes.market).exceeds(SAME_AS_ODDS):
        return "ranks the runners as the race's own odds do: leave it out"
    return None


def _saved_afterwards(column: Derived, outcomes: Outcomes) -> str | None:
    """Find a rating that takes in today's result and keeps it.

    The change in an honest rating follows the last run's result. The change in a tip with a real edge follows today's,
    but goes as strongly against the last run's, since that tip has lapsed. A leak does neither.
    """
    links = [
        (
            outcomes.link(column.change, result),
            outcomes.link(column.change, outcomes.before(result)),
        )
        for result in (outcomes.place, outcomes.won)
    ]
    today, last = max(links, key=lambda pair: abs(pair[0].r))
    if not today.exceeds(FOLLOWS_RESULT):
        return None
    kept = last.r / today.r > -0.5 + 2 / abs(today.z)  # by two standard errors
    if kept and all(earlier.r / today.r < 0.6 for _, earlier in links):
        return (
            "was saved after its race: its change since a horse's last run follows today's result (correlation "
            f"{today.r:.2f} beyond the odds) and not the last run's ({last.r:.2f}). Use its value from before the "
            f"race, or {USE_LATER}"
        )
    return None


def _tells_result(column: Derived, outcomes: Outcomes) -> str | None:
    results = {
        "winners": outcomes.won,
        "finishing order": outcomes.place,
        "runners that did not finish": outcomes.stopped,
    }
    found = [
        (abs(link.r), told, feature)
        for told, result in results.items()
        for feature, (link, limit) in column.links(result).items()
        if link.exceeds(limit)
        and abs(link.r) * (1 - 2 / abs(link.z)) > limit  # by two standard errors
    ]
    if not found:
        return None
    r, told, feature = max(found)
    return (
        f"tells the {told} by {feature} (correlation {r:.2f} beyond the odds, where a large real edge has 0.1). "
        f"It must come from the result: {USE_LATER}"
    )


def _is_result(column: Derived, outcomes: Outcomes) -> str | None:
    links = (
        link
        for result in (outcomes.won, outcomes.place)
        for link, _ in column.links(result).values()
    )
    if any(link.exceeds(IS_RESULT) for link in links):
        return f"all but gives the result, so it must come from it: {USE_LATER}"
    return None


def _early_position(column: Derived, outcomes: Outcomes) -> str | None:
    """Find early leaders: they beat their odds by less than a real edge may, but also come last more often."""
    won, last = (outcomes.link(column.rank, result) for result in (outcomes.won, outcomes.last))
    habit = (
        outcomes.link(column.rank, outcomes.before(column.rank)).r > HABIT
    )  # as a style of running is
    if (
        habit
        and won.exceeds(LEADS_AND_FADES, 3)
        and last.exceeds(LEADS_AND_FADES, 3)
        and won.r * last.r > 0
    ):
        return (
            "looks like an early position or sectional time: the runners that it favours both win and come last more "
            f"often than their odds allow. If so, {USE_LATER}"
        )
    return None


def _later_position(column: Derived, outcomes: Outcomes) -> str | None:
    """Find a column that numbers the runners from 1, as a draw does, but recurs between runs and orders the losers."""
    if (
        outcomes.link(column.rank, outcomes.losers_place).exceeds(ORDERS_LOSERS)
        and outcomes.link(column.rank, outcomes.before(column.rank)).r > HABIT
        and np.mean(
            (outcomes.races.ranks(column.number, "min") == column.number)[~np.isnan(column.number)]
        )
        > 0.8
    ):
        return (
            "looks like a position during the race: it numbers the runners from 1, and tells their finishing order "
            f"beyond the odds. If so, {USE_LATER}; if it is a ranking made before the race, give the scores behind it"
        )
    return None
