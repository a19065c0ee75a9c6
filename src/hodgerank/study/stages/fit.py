"""The stage that fits the models on the training races and scores them on the holdout."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.config import Config
from hodgerank.contests.history import read_runs, read_sport
from hodgerank.contests.outcomes import outcome_table
from hodgerank.contests.tables import write_table
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import load_tables, store_tables
from hodgerank.market.features import usual_limits
from hodgerank.market.models import evaluate_models, stacked
from hodgerank.market.names import DRAW, TERMS, ratings_in, with_corrections
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.places import fit_discounts, place_calibration, placed_shares
from hodgerank.market.races import Dates, Races, dated
from hodgerank.contests.usable import check_periods, count_left_out, usable_runs
from hodgerank.market.walk_forward import fold_starts, rows_before
from hodgerank.ratings.factors import numbers
from hodgerank.ratings.interface import Rater
from hodgerank.study.model_inputs import walk_forward, with_columns, with_features
from hodgerank.study.selection import modelled_runs
from hodgerank.study.stored_history import holds_simulated

RUNNER = ["race_id", "horse"]
COLUMNS = ["date", *RUNNER, "won", "odds"]
UNRATED = "is unrated"  # no user's column has a space in its name


def fit_models(history: Path, ratings: Path, folder: Path, config: Config) -> None:
    """Write `fit.h5` and the tables of models, coefficients, comparisons, residuals and places into `folder`.

    Args:
        history: The stored results.
        ratings: The `ratings.h5` of the stage before.
        folder: Where to write.
        config: The study's settings, with `train` and `holdout` filled in.
    """
    (train, holdout), raters, models = config.periods, config.raters, config.model_features
    simulated, names = holds_simulated(history), ratings_in(models)
    runs, sport = (
        modelled_runs(read_runs(history), config.only, config.baseline),
        read_sport(history),
    )
    check_periods(runs, train, holdout)
    periods = {"train": dated(runs, train), "holdout": dated(runs, holdout)}
    usable = pd.concat(
        [period[usable_runs(period)] for period in periods.values()], ignore_index=True
    )
    rows = with_ratings(usable, ratings, raters)
    rows = outcome_table(
        rows.assign(**{UNRATED: np.all([rater.unrated(rows) for rater in raters], axis=0)}), sport
    )

    training, refits = (
        dated(usable, train),
        refit_dates(dated(usable, holdout), holdout, config.refit_days),
    )
    after_training = training["date"].max().date() + timedelta(1)
    rows, first_stage = walk_forward(
        rows, raters, [*fold_starts(training), after_training, *refits]
    )
    rows = with_features(rows, names).filter(
        [*COLUMNS, "position", UNRATED, *TERMS, *with_corrections(names, rows)]
    )
    used = {"train": dated(rows, train), "holdout": dated(rows, holdout)}
    forecasts = [name for rater in raters if rater.FITS_FORECAST for name in rater.ratings]
    bootstrap = config.group(BootstrapParameters)
    tables = evaluate_models(
        used["train"], used["holdout"], models, bootstrap, forecasts, refits
    )._asdict()
    tables |= place_tables(
        used["train"], tables.pop("fitted"), used["holdout"], tables["probabilities"]
    )

    parameters = {"simulated": simulated, "ratings": names, "models": models}
    parameters |= (
        config.model_dump(mode="json", include={"train", "holdout", "refit_days", "only"})
        | bootstrap.model_dump()
    )
    counts = [
        {"period": name} | period_counts(used[name]) | count_left_out(periods[name])
        for name in periods
    ]
    further = {
        "holdout": used["holdout"][COLUMNS],
        "periods": pd.DataFrame(counts),
        "first_stage": first_stage[first_stage["before"] >= pd.Timestamp(after_training)],
        "limits": usual_limits(used["train"][with_corrections(names, rows)]),
    }
    store_tables(folder / "fit.h5", "fit", parameters, tables | further)
    for name in ("models", "coefficients", "comparisons", "residuals", "places"):
        write_table(tables[name], folder / f"{name}.csv", simulated, sport)


def place_tables(
    train: pd.DataFrame, log_chances: pd.DataFrame, holdout: pd.DataFrame, chances: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Fit each model's `discounts` on the training runs, and tabulate its calibration for `places` on the holdout."""
    placed = (
        1 if (numbers(train["position"]) > 2).any() else np.nan
    )  # matches, and winners alone, tell no places
    earlier, later = (
        (placed_shares(placed * numbers(runs["position"]), races := Races.of(runs)), races)
        for runs in (train, holdout)
    )
    discounts = {
        model: fit_discounts(values.to_numpy(), *earlier) for model, values in log_chances.items()
    }
    places = {
        model: place_calibration(chances[model].to_numpy(), discounts[model], *later)
        for model in chances
    }
    return {"discounts": pd.DataFrame(discounts), "places": stacked(places)}


def with_ratings(runs: pd.DataFrame, source: Path, raters: Sequence[Rater]) -> pd.DataFrame:
    """Add the ratings and features that are stored in `source` to some runs of the study's days."""
    kinds = [rater.KIND for rater in raters if rater.FITS_FORECAST]
    rated, *features = load_tables(source, "ratings", "ratings", *kinds)[1].values()
    for table in features:
        rated = with_columns(rated, table)
    rated = runs[RUNNER].merge(rated.drop(columns="date"), on=RUNNER)
    if len(rated) != len(runs):
        raise InputError(
            f"{source} does not hold one row for each runner of the history: run the study again"
        )
    return with_columns(runs, rated.drop(columns=RUNNER))


def refit_dates(runs: pd.DataFrame, holdout: Dates, every: int | None) -> list[date]:
    """List a day every so many days of the holdout, and one after it for `predict`, if races ran since the last."""
    if every is None:
        return []
    first, end = holdout[0], min(holdout[1], runs["date"].max().date()) + timedelta(1)
    days = [*(first + timedelta(offset) for offset in range(every, (end - first).days, every)), end]
    rows = rows_before(runs, days)
    return [day for day, now, earlier in zip(days, rows, [0, *rows], strict=False) if now > earlier]


def period_counts(outcomes: pd.DataFrame) -> dict[str, int]:
    runs = outcomes[outcomes["horse"] != DRAW]
    return {
        "days": runs["date"].nunique(),
        "races": runs["race_id"].nunique(),
        "runners": len(runs),
        "unrated": int(runs[UNRATED].sum()),
    }
