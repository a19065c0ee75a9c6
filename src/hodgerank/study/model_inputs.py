"""Turning the raters' columns into the features of the models."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import pairwise

import pandas as pd
from threadpoolctl import threadpool_info, threadpool_limits

from hodgerank.market.features import centred_in_groups, rank_in_groups
from hodgerank.market.names import with_corrections
from hodgerank.market.races import Races
from hodgerank.market.walk_forward import rows_before
from hodgerank.progress import tracked
from hodgerank.ratings.interface import FIT_THREADS, Rater
from hodgerank.ratings.registry import rater_of, rating_behind


def with_columns(runs: pd.DataFrame, rated: pd.DataFrame) -> pd.DataFrame:
    """Join `rated` on the index. Its columns replace any of the user's of the same name, which `form` often is."""
    # The copy joins the columns into blocks: pandas warns of a frame in over a hundred pieces.
    return runs.drop(columns=rated.columns, errors="ignore").join(rated.copy())


def walk_forward(
    rows: pd.DataFrame, raters: Sequence[Rater], starts: Sequence[date]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Replace each rating that fits a forecast by that forecast, made out of sample.

    Args:
        rows: Whole races in the order run, with the columns of the history and of each rater.
        raters: The study's raters. Those that fit no forecast are passed over.
        starts: The days on which the forecast is fitted again, on all the rows before.

    Returns:
        The rows, with NaN for a forecast before the first start; and a table of the fits, with the columns `before`
        (the start), `kind` (the rater's) and `model` (its JSON).
    """
    stretches = list(pairwise([*rows_before(rows, starts), len(rows)]))
    fits = []
    for rater in (rater for rater in raters if rater.FITS_FORECAST):
        models, forecasts = zip(*_fit_and_forecast(rater, rows, stretches), strict=True)
        fits += [
            (pd.Timestamp(day), rater.KIND, model)
            for day, model in zip(starts, models, strict=True)
        ]
        rows = with_columns(rows, pd.concat(forecasts))
    return rows, pd.DataFrame(fits, columns=["before", "kind", "model"])


def _fit_and_forecast(
    rater: Rater, rows: pd.DataFrame, stretches: Sequence[tuple[int, int]]
) -> list[tuple[str, pd.DataFrame | None]]:
    """Forecast each stretch of rows by a fit on all before it. The threads that BLAS may use run a fit each instead."""

    def fit(start: int, stop: int) -> tuple[str, pd.DataFrame | None]:
        model, later = rater.fit(rows.iloc[:start]), rows.iloc[start:stop]
        return model, pd.DataFrame(rater.forecast(model, later), later.index) if len(
            later
        ) else None

    threads = min([FIT_THREADS, *(library["num_threads"] for library in threadpool_info())])
    # An OpenMP build of BLAS keeps a limit for each thread.
    with (
        threadpool_limits(1),
        ThreadPoolExecutor(threads, initializer=threadpool_limits, initargs=(1,)) as pool,
    ):
        # The longest fits go first, so that the threads end together.
        fitted = pool.map(fit, *zip(*reversed(stretches), strict=True))
        return list(tracked(fitted, f"Fitting {rater.KIND}", len(stretches)))[::-1]


def with_features(rows: pd.DataFrame, ratings: Sequence[str]) -> pd.DataFrame:
    """Centre each rating on the runners with which it can be compared: those of the same race and component.

    A name such as `hodge_rank` gets the runner's rank among those, centred likewise. Unrated runners stay NaN.
    """
    race, features = Races.of(rows).numbers(), {}
    for name in ratings:
        component = rater_of(name).COMPONENT
        groups = [race, rows[component].to_numpy(float, na_value=-1)] if component else [race]
        values = rows[rating := rating_behind(name)].to_numpy(float)
        features[name] = centred_in_groups(
            values if name == rating else rank_in_groups(values, groups), groups
        )
    for name in with_corrections(ratings, rows)[len(ratings) :]:
        features[name] = centred_in_groups(rows[name].to_numpy(float), [race])
    return rows.assign(**features)
