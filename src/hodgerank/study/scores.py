"""Forecast the two scores of matches, so that they agree with a rating's chances of a win.

The fit of the market on who wins does this once. Every market with lines then takes its chances.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import Dates, History
from hodgerank.contests.markets import LINE_MARKETS, MARKETS
from hodgerank.contests.markets.interface import LINE
from hodgerank.contests.names import WIN
from hodgerank.contests.scorelines import Scorelines, final_scores, has_scores
from hodgerank.market.features import book_features
from hodgerank.market.line_chances import chance_above
from hodgerank.market.logit import log_softmax
from hodgerank.ratings.forecaster import Forecaster, RatedMatches
from hodgerank.ratings.rated import Ratings
from hodgerank.study.model_inputs import (
    chance_features,
    feature_table,
    forecast_features,
    forecaster_inputs,
    latest_fit,
    stored_fit,
    with_dates,
)
from hodgerank.study.trust import Trust, discounted

EXPECTED = ["expected_margin", "expected_total"]
# For each market with lines, the chance of a match's first outcome: the first side, or the over.
SUMMARY = [*EXPECTED, *LINE_MARKETS]
USER_COLUMNS = ["date", "contest_id", "margin", EXPECTED[0], "total", EXPECTED[1]]


class WinFits(NamedTuple):
    """The tables of these names that `fit_models` describes."""

    first_stage: pd.DataFrame
    fits: pd.DataFrame


def score_tables(
    forecasters: Sequence[Forecaster],
    history: History,
    rated: Ratings,
    trust: Trust,
    win_fits: WinFits,
    holdout: Dates,
) -> dict[str, pd.DataFrame]:
    """Walk forward over the days of the first stage's fits, with a forecaster that gives scores.

    Args:
        forecasters: Those of the market on who wins. At most one gives scores.
        history: The contests of both periods.
        rated: Their ratings.
        trust: That of their outcomes in the market on who wins.
        win_fits: The fits of that market, with those of the training dates' folds.
        holdout: The dates that `scores` shows.

    Returns:
        `scores`, which users get; `score_summaries`, with the `contest`, `rating` and `SUMMARY` of
        each match that has a forecast; and `score_fits`, which is like `first_stage`. They are
        empty if nothing forecasts the scores.
    """
    summaries = []
    fits = []
    days = np.unique(win_fits.first_stage["before"])
    scorers = forecasters if has_scores(history) else ()
    for forecaster in scorers:
        data = rated_matches(forecaster, history, rated, trust, win_fits)
        fit_number = latest_fit(days, history.contests["date"])
        for number, day in enumerate(days):
            fitted = forecaster.fit_scores(data.select(fit_number < number))
            if fitted is None:
                continue
            if day >= win_fits.fits["before"].min():
                fits.append((day, forecaster.RATING, fitted))
            until_next_fit = data.select(fit_number == number)
            for part, scorelines in forecasts(forecaster, fitted, until_next_fit):
                summaries.append(summary(part, scorelines).assign(rating=forecaster.RATING))

    none = pd.DataFrame({**dict.fromkeys(SUMMARY, np.empty(0)), "rating": np.empty(0, str)})
    table = pd.concat(summaries) if summaries else none
    return {
        "scores": _beside_results(history.during(holdout), table),
        "score_summaries": table.reset_index(names="contest"),
        "score_fits": pd.DataFrame(fits, columns=["before", "rating", "model"]),
    }


def rated_matches(
    forecaster: Forecaster, history: History, rated: Ratings, trust: Trust, win_fits: WinFits
) -> RatedMatches:
    """Give every match the chances of the model that has just the forecaster's rating.

    That model is first fitted after the training, so earlier matches get the first stage's chances.
    Those before any fit get the first's. They serve only to be fitted on.
    """
    outcomes = with_dates(history, history.market(WIN))
    name = forecaster.RATING
    days = np.unique(win_fits.first_stage["before"])
    before = days[np.maximum(latest_fit(days, outcomes["date"]), 0)]
    parts = []
    for day, own in outcomes.groupby(before):
        fitted = stored_fit(forecaster, win_fits.first_stage, day)
        data = forecaster_inputs(forecaster, history, own, rated)
        parts.append(forecast_features(forecaster, fitted, data))
    features = feature_table(history, outcomes, rated, [name], MARKETS[WIN], [pd.concat(parts)])
    known = book_features(outcomes, discounted(features, outcomes, trust))

    strength = known[name].to_numpy(copy=True)
    for day, fit in win_fits.fits[win_fits.fits["model"] == name].groupby("before"):
        rows = before == day
        strength[rows] = known.loc[rows, fit["feature"]].to_numpy() @ fit["estimate"].to_numpy()
    chance = np.exp(log_softmax(strength, Groups.of(outcomes["book"])))

    is_side = outcomes["entry"].to_numpy() >= 0
    chances = np.zeros((len(history.contests), 3))
    chances[:, [0, 2]] = chance[is_side].reshape(-1, 2)
    if history.sport.draws:
        chances[:, 1] = chance[~is_side]
    table = forecaster_inputs(forecaster, history, outcomes, rated).rated
    return RatedMatches(history, table, chances)


def forecasts(
    forecaster: Forecaster, fitted: str, data: RatedMatches
) -> Iterator[tuple[History, Scorelines]]:
    """Yield the matches a few at a time, with the distribution of their scores."""
    position = np.arange(len(data.chances))
    if not len(position):
        return
    start = 0
    for scorelines in forecaster.forecast_scores(fitted, data):
        stop = start + len(scorelines.chances)
        yield data.history.select((position >= start) & (position < stop)), scorelines
        start = stop


def summary(history: History, scorelines: Scorelines) -> pd.DataFrame:
    """Return the `SUMMARY` of each match. A chance is NaN where the match has no such line."""
    columns = [scorelines.margins().mean, scorelines.totals().mean]
    for name, market in LINE_MARKETS.items():
        distribution, threshold = market.first_bet(scorelines, _first_lines(history, name))
        columns.append(chance_above(distribution, threshold))
    return pd.DataFrame(np.column_stack(columns), history.contests.index, SUMMARY)


def _first_lines(history: History, market: str) -> np.ndarray:
    first_outcomes = history.market(market).iloc[::2]
    return first_outcomes.set_index("contest")[LINE].reindex(history.contests.index).to_numpy(float)


def line_forecasts(
    summaries: pd.DataFrame, outcomes: pd.DataFrame, market: str
) -> dict[str, pd.DataFrame]:
    """Return, by rating, the features of some books that stand for the chances in `summaries`.

    Args:
        summaries: A table like `score_summaries`.
        outcomes: Whole books of the market.
        market: Its name. One without lines gets nothing.
    """
    if market not in LINE_MARKETS:
        return {}
    tables = {}
    for rating, own in summaries.groupby("rating", observed=True):
        first = own.set_index("contest")[market].reindex(outcomes["contest"].iloc[::2]).to_numpy()
        chance = np.column_stack([first, 1 - first]).ravel()
        tables[rating] = pd.DataFrame(chance_features(rating, chance, outcomes), outcomes.index)
    return tables


def _beside_results(holdout: History, summaries: pd.DataFrame) -> pd.DataFrame:
    """Return the table `scores`."""
    table = holdout.contests[["date", "contest_id"]].assign(margin=np.nan, total=np.nan)
    if len(summaries):
        first, second = final_scores(holdout).T
        table = table.assign(margin=first - second, total=first + second)
    return table.join(summaries[EXPECTED], how="inner")[USER_COLUMNS].reset_index(drop=True)
