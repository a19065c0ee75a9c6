"""Turn ratings into the models' features, for the fit, the search and `predict` alike.

A table of features is on the index of some outcomes, and apart from them, since a user's rating may
have any name. It has a column for each rating, for what stands for it beside the odds, and for
each of the market's terms. NaN stands for an outcome of which a rating says nothing.
"""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_info, threadpool_limits

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets.interface import Market
from hodgerank.contests.names import WIN
from hodgerank.market.features import centred_in_groups, market_feature, rank_in_groups
from hodgerank.market.names import BLEND, CORRECTION, MARKET, Models
from hodgerank.market.walk_forward import rows_before
from hodgerank.progress import tracked
from hodgerank.ratings.chances import LEAST_CHANCE
from hodgerank.ratings.forecaster import FIT_THREADS, Forecaster, RatedOutcomes
from hodgerank.ratings.interface import COMPONENT, PROBABILITY
from hodgerank.ratings.rated import Ratings
from hodgerank.ratings.registry import kind_of, rater_of, rating_behind


class WalkedForward(NamedTuple):
    """Forecasts that were made out of sample, and the fits that made them."""

    forecasts: list[pd.DataFrame]  # for each forecaster, a table like that of `forecast_features`
    fits: pd.DataFrame  # `before` (a day), `kind` (the rater's), and `model` (the fit as JSON)


def with_dates(history: History, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Return the outcomes with their contests' `date` and `contest_id`."""
    contests = history.contests[["date", "contest_id"]].loc[outcomes["contest"]]
    return outcomes.assign(date=contests["date"].array, contest_id=contests["contest_id"].array)


def contests_of(history: History, outcomes: pd.DataFrame) -> History:
    """Return the history of just the contests that have some of the outcomes."""
    return history.select(history.contests.index.isin(outcomes["contest"]))


def earlier_outcomes(history: History, market: str, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Return a market's outcomes of the days before some others, which have their `date`."""
    is_earlier = history.contests["date"] < outcomes["date"].min()
    own = history.market(market)
    return own[own["contest"].isin(history.contests.index[is_earlier])]


def models_in(market: Market, models: Models, pricing: Collection[str]) -> Models:
    """Choose those of a study's models that can forecast a market.

    A chance at a line takes a forecast of the scores, which the ratings in `pricing` give. Any
    other rating can only say whether the line favours a side too much, so it needs the odds.
    """
    if not market.SETS_LINES:
        return models
    chosen = {}
    for model, features in models.items():
        gives_chances = set(features) <= {MARKET, *pricing}
        if gives_chances or (MARKET in features and market.BACKS_ENTRANTS):
            chosen[model] = features
    return chosen


def feature_table(
    history: History,
    outcomes: pd.DataFrame,
    rated: Ratings,
    names: Sequence[str],
    market: Market,
    forecasts: Sequence[pd.DataFrame] = (),
) -> pd.DataFrame:
    """Return the table of features of some outcomes.

    Args:
        history: A history that has their contests.
        outcomes: Whole books of `market`.
        rated: Ratings of at least all the entries of those contests.
        names: The ratings, and ranks such as `hodge_rank`, that the models use.
        market: It turns the entries' values into the outcomes', and adds its terms.
        forecasts: Tables from `forecast_features` or `line_forecasts`, which take the place of
            their ratings.
    """
    history = contests_of(history, outcomes)
    columns = {}
    for forecast in forecasts:
        for name, values in forecast.reindex(outcomes.index).items():
            columns[name] = values.to_numpy()
    for name in names:
        own = rated[kind_of(name, rated)].features
        if PROBABILITY in own and market.NAME == WIN:
            columns |= chance_features(name, _by_outcome(own[PROBABILITY], outcomes), outcomes)
        elif name not in columns:
            by_entry = centred_entries(history, rated, name)
            columns[name] = market.feature(by_entry, history, outcomes)
    columns.update(market.terms(history, outcomes))
    return pd.DataFrame(columns, outcomes.index)


def _by_outcome(by_entry: pd.Series, outcomes: pd.DataFrame) -> np.ndarray:
    """Give each outcome its entry's chance of winning, and a draw what is left."""
    books = Groups.of(outcomes["book"])
    is_entry = outcomes["entry"].to_numpy() >= 0
    chance = by_entry.reindex(outcomes["entry"]).to_numpy(float)
    left_for_draw = 1 - books.sum(np.where(is_entry, chance, 0))
    return np.where(is_entry, chance, books.spread(left_for_draw))


def chance_features(name: str, chance: np.ndarray, outcomes: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return the centred log chances, and the same with the odds' in each book that has none."""
    books = Groups.of(outcomes["book"])
    own = books.centred(np.log(np.maximum(chance, LEAST_CHANCE)))
    by_odds = books.centred(market_feature(outcomes["odds"].to_numpy(float), books))
    return {name: own, name + BLEND: np.where(np.isnan(own), by_odds, own)}


def centred_entries(history: History, rated: Ratings, name: str) -> pd.Series:
    """Centre each entry's rating on those with which it can be compared. NaN stays NaN.

    Those are the entries of the same contest, and of the same component if the rater has any. A
    name such as `hodge_rank` gets the entry's rank among them, centred likewise.
    """
    index = history.entries.index
    table = rated[kind_of(name, rated)].entries
    groups = [history.entries["contest"].to_numpy()]
    if COMPONENT in table:
        groups.append(table[COMPONENT].loc[index].to_numpy(float, na_value=-1))

    rating = rating_behind(name)
    values = table[rating].loc[index].to_numpy(float)
    if name != rating:
        values = rank_in_groups(values, groups)
    return pd.Series(centred_in_groups(values, groups), index)


def forecaster_inputs(
    forecaster: Forecaster, history: History, outcomes: pd.DataFrame, rated: Ratings
) -> RatedOutcomes:
    """Return what a forecaster takes of some books. The arguments are as in `feature_table`."""
    history = contests_of(history, outcomes)
    table = rated[_kind_of(forecaster)].table
    return RatedOutcomes(history, outcomes, table.loc[history.entries.index])


def forecast_features(forecaster: Forecaster, fitted: str, data: RatedOutcomes) -> pd.DataFrame:
    """Apply a fit. Return the forecast, named as its rating, and its correction, both centred."""
    forecast = forecaster.forecast(fitted, data)
    books = [data.outcomes["book"].to_numpy()]
    alone = centred_in_groups(np.asarray(forecast.alone, float), books)
    correction = centred_in_groups(np.asarray(forecast.correction, float), books)
    columns = {forecaster.RATING: alone, forecaster.RATING + CORRECTION: correction}
    return pd.DataFrame(columns, data.outcomes.index)


def latest_fit(days: np.ndarray, dates: pd.Series) -> np.ndarray:
    """Give each date the position of the last of the fits' days that is not later, or else -1."""
    return np.searchsorted(days, dates, "right") - 1


def stored_fit(forecaster: Forecaster, fits: pd.DataFrame, before: pd.Timestamp) -> str:
    """Find a forecaster's fit on the books before a day, in a table like `WalkedForward.fits`."""
    is_wanted = (fits["before"] == before) & (fits["kind"] == _kind_of(forecaster))
    return fits["model"][is_wanted].item()


def walk_forward(
    forecasters: Sequence[Forecaster],
    history: History,
    outcomes: pd.DataFrame,
    rated: Ratings,
    starts: Sequence[date],
) -> WalkedForward:
    """Fit each forecaster on the books before each start, and forecast those until the next.

    The other arguments are as in `feature_table`. Books before the first start get no forecast.
    """
    forecasts = []
    fits = []
    for forecaster in forecasters:
        data = forecaster_inputs(forecaster, history, outcomes, rated)
        results = _fit_and_forecast(forecaster, data, starts)
        forecasts.append(pd.concat([forecast for _, forecast in results]))
        for day, (fitted, _) in zip(starts, results, strict=True):
            fits.append((pd.Timestamp(day), _kind_of(forecaster), fitted))
    return WalkedForward(forecasts, pd.DataFrame(fits, columns=["before", "kind", "model"]))


def _kind_of(forecaster: Forecaster) -> str:
    return rater_of(forecaster.RATING).KIND


def _fit_and_forecast(
    forecaster: Forecaster, data: RatedOutcomes, starts: Sequence[date]
) -> list[tuple[str, pd.DataFrame | None]]:
    """Return the fit at each start, and its forecasts, if any books come before the next."""
    contests = data.history.contests
    firsts = rows_before(contests["date"], starts)
    ends = [*firsts[1:], len(contests)]

    def fit(first: int, end: int) -> tuple[str, pd.DataFrame | None]:
        fitted = forecaster.fit(_stretch(data, 0, first))
        if first == end:
            return fitted, None
        return fitted, forecast_features(forecaster, fitted, _stretch(data, first, end))

    # The threads that BLAS may use run a fit each instead. An OpenMP build has a limit in each.
    blas_threads = [library["num_threads"] for library in threadpool_info()]
    threads = min([FIT_THREADS, *blas_threads])
    with (
        threadpool_limits(1),
        ThreadPoolExecutor(threads, initializer=threadpool_limits, initargs=(1,)) as pool,
    ):
        # The longest fits go first, so that the threads end together.
        running = pool.map(fit, reversed(firsts), reversed(ends))
        results = list(tracked(running, f"Fitting {forecaster.RATING}", len(starts)))
    results.reverse()
    return results


def _stretch(data: RatedOutcomes, first: int, end: int) -> RatedOutcomes:
    """Take the contests at the positions from `first` to `end`, without copying their rows."""
    history = data.history
    contests = history.contests.iloc[first:end]

    def rows_of(table: pd.DataFrame) -> pd.DataFrame:
        start = table["contest"].searchsorted(contests.index[0])
        stop = table["contest"].searchsorted(contests.index[-1], "right")
        return table.iloc[start:stop]

    entries = rows_of(history.entries)
    of_all_markets = history.outcomes[history.outcomes["contest"].isin(contests.index)]
    selected = History(contests, entries, of_all_markets, history.sport)
    rated = data.rated.loc[entries.index[0] : entries.index[-1]]
    return RatedOutcomes(selected, rows_of(data.outcomes), rated)
