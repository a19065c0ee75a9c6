"""The stage from ratings to fitted models and their forecasts of the holdout."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.models import evaluate_models
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.races import Dates, check_periods, count_left_out, dated, usable_runs
from hodgerank.racing.history import read_runs
from hodgerank.racing.parameters import Rating
from hodgerank.stored_tables import load_tables, store_tables
from hodgerank.study.outputs import write_table
from hodgerank.study.stored_history import holds_simulated

RUNNER = ["race_id", "horse"]
COLUMNS = ["date", *RUNNER, "won", "odds"]


def fit_models(
    history: Path,
    ratings: Path,
    folder: Path,
    *,
    names: Sequence[str],
    train: Dates,
    holdout: Dates,
    bootstrap: BootstrapParameters,
) -> None:
    """Write `fit.h5` and the tables of models, coefficients, comparisons and residuals into `folder`."""
    simulated = holds_simulated(history)
    runs = read_runs(history)[COLUMNS]
    check_periods(runs, train, holdout)
    names = sorted(set(names), key=get_args(Rating).index)  # so that `local` is always tested over `hodge`
    rated = load_tables(ratings, "ratings", "ratings")[1]["ratings"][[*RUNNER, *names]]

    used, periods = {}, []
    for name, dates in {"train": train, "holdout": holdout}.items():
        period = dated(runs, dates)
        used[name] = with_ratings(period[usable_runs(period)], rated, ratings)
        periods.append({"period": name} | period_counts(used[name], names) | count_left_out(period))

    tables = evaluate_models(used["train"], used["holdout"], names, bootstrap)._asdict()
    parameters = {
        "simulated": simulated,
        "ratings": names,
        "train": [day.isoformat() for day in train],
        "holdout": [day.isoformat() for day in holdout],
    }
    stored = tables | {"holdout": used["holdout"][COLUMNS], "periods": pd.DataFrame(periods)}
    store_tables(folder / "fit.h5", "fit", parameters | bootstrap.model_dump(), stored)
    for name in ("models", "coefficients", "comparisons", "residuals"):
        write_table(tables[name], folder / f"{name}.csv", simulated)


def with_ratings(runs: pd.DataFrame, rated: pd.DataFrame, source: Path) -> pd.DataFrame:
    joined = runs.merge(rated, on=RUNNER)
    if len(joined) != len(runs):
        raise InputError(f"{source} does not hold one row for each runner of the history: run the study again")
    return joined


def period_counts(runs: pd.DataFrame, ratings: list[str]) -> dict[str, int]:
    return {
        "days": runs["date"].nunique(),
        "races": runs["race_id"].nunique(),
        "runners": len(runs),
        "unrated": int(runs[ratings].isna().all(axis=1).sum()),
    }
