"""Rate a card's runners from the results before each day, and apply the study's fits to those ratings."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from hodgerank.contests.outcomes import outcome_table
from hodgerank.market.features import race_features
from hodgerank.market.names import MARKET, ODDS, TERMS, columns_of
from hodgerank.market.races import Races
from hodgerank.study.prediction.finished_study import FinishedStudy
from hodgerank.progress import progress
from hodgerank.ratings.in_memory import rate_card
from hodgerank.ratings.interface import Rater
from hodgerank.study.model_inputs import with_columns

EVIDENCE = ["runs", "evidence", "days_since_run"]


def rated_outcomes(
    study: FinishedStudy, recent: pd.DataFrame, runners: pd.DataFrame, raters: Sequence[Rater]
) -> pd.DataFrame:
    """Return a row for each runner and draw of the card, with the raters' columns."""
    # The home advantage is estimated from all earlier matches.
    earlier = (
        study.runs[study.runs["date"] < runners["date"].max()] if study.sport.matches else recent
    )
    with progress("Rating the card"):
        return outcome_table(rate_card(earlier, runners, raters, study.sport), study.sport)


def evidence(recent: pd.DataFrame, runners: pd.DataFrame, rater: Rater) -> pd.DataFrame:
    """Return each runner's number of runs that the rater counts, their weight after decay, and its days of rest."""
    own = recent.loc[
        rater.counted_runs(recent) & recent["horse"].isin(runners["horse"]), ["horse", "date"]
    ]
    pairs = (
        runners[["horse", "date"]]
        .reset_index(names="row")
        .merge(own, on="horse", suffixes=("", "_run"))
    )
    pairs["age"] = (pairs["date"] - pairs["date_run"]).dt.days
    pairs = pairs[pairs["age"].between(1, rater.window_days)]
    rows = pairs.assign(weight=np.exp(-pairs["age"] / rater.decay_days)).groupby("row")
    table = pd.concat([rows.size(), rows["weight"].sum(), rows["age"].min()], axis=1, keys=EVIDENCE)
    table = table.reindex(runners.index).fillna({"runs": 0, "evidence": 0})
    return table.astype({"runs": "Int64", "days_since_run": "Int64"})


def by_fit(
    study: FinishedStudy,
    rows: pd.DataFrame,
    function: Callable[[pd.Timestamp, pd.DataFrame], pd.DataFrame],
) -> pd.DataFrame:
    """Group the rows by the latest fit before their day, and join what `function` makes of its date and its rows."""
    dates = np.unique(study.tables["fits"]["before"])
    groups = rows.groupby(dates[np.searchsorted(dates, rows["date"], "right") - 1])
    return pd.concat(
        [function(before, part).set_axis(part.index) for before, part in groups]
    ).sort_index()


def rater_fit(study: FinishedStudy, rater: Rater, before: pd.Timestamp) -> str:
    fits = study.tables["first_stage"]
    return fits["model"][(fits["before"] == before) & (fits["kind"] == rater.KIND)].item()


def with_forecasts(
    study: FinishedStudy, rows: pd.DataFrame, raters: Sequence[Rater]
) -> pd.DataFrame:
    """Replace each rating that fits a forecast by that forecast."""

    def forecast(rater: Rater, before: pd.Timestamp, part: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(rater.forecast(rater_fit(study, rater, before), part))

    for rater in raters:
        if rater.FITS_FORECAST:
            rows = with_columns(rows, by_fit(study, rows, partial(forecast, rater)))
    return rows


def model_terms(
    study: FinishedStudy, rows: pd.DataFrame, rated: pd.DataFrame, split: Sequence[Rater]
) -> pd.DataFrame:
    """Return a column for each term of the rows' `model`. They sum to the log chances, up to a constant for each race.

    The forecast of a rater in `split` becomes a term for each of its causes, from the features in `rated`.
    """
    fits = study.tables["fits"]
    forecasters = {name: rater for rater in split if rater.FITS_FORECAST for name in rater.ratings}

    def terms_of(before: pd.Timestamp, part: pd.DataFrame) -> pd.DataFrame:
        terms = pd.DataFrame(index=part.index)
        for model, used in part.groupby("model"):
            fit = fits[(fits["before"] == before) & (fits["model"] == model)]
            names = fit["feature"].tolist()
            features = race_features(
                used, Races.of(used), sorted(set(names) - {MARKET, *TERMS})
            ).set_axis(used.index)
            for name, column, estimate in zip(
                names, columns_of(names, features), fit["estimate"], strict=True
            ):
                if rater := forecasters.get(name):
                    effects = rater.explain(
                        rater_fit(study, rater, before), rated.loc[used.index], column
                    )
                else:
                    effects = features[column].to_frame(ODDS if name == MARKET else name)
                terms = terms.add(estimate * effects, fill_value=0)
        return terms

    return by_fit(study, rows, terms_of)
