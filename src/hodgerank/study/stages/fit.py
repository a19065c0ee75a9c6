"""The stage from ratings to fitted models and their forecasts of the holdout."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from hodgerank.contests.history import read_runs
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import load_tables, store_tables
from hodgerank.market.models import evaluate_models
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.races import Dates, check_periods, count_left_out, dated, usable_runs
from hodgerank.market.walk_forward import fold_starts, rows_before
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.windows.parameters import FORM
from hodgerank.study.raters import in_order
from hodgerank.study.stages.first_stage import walk_form_forward, with_columns, with_ranks
from hodgerank.study.stages.outputs import write_table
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
    form: FormParameters | None = None,
    refit_days: int | None = None,
) -> None:
    """Write `fit.h5` and the tables of models, coefficients, comparisons and residuals into `folder`.

    `form` is needed where it is among `names`.
    """
    simulated, names = holds_simulated(history), in_order(names)
    runs = read_runs(history)
    check_periods(runs, train, holdout)
    periods = {"train": dated(runs, train), "holdout": dated(runs, holdout)}
    usable = pd.concat([period[usable_runs(period)] for period in periods.values()], ignore_index=True)
    rows = with_ranks(with_ratings(usable, ratings, names), names)
    refits = refit_dates(dated(usable, holdout), holdout, refit_days)

    first_stage = {}
    if form and FORM in names:
        from hodgerank.ratings.form.rating import EVIDENCE

        training = dated(usable, train)
        folds, after_training = fold_starts(training), training["date"].max().date() + timedelta(1)
        strength, models = walk_form_forward(rows, [*folds, after_training, *refits], form)
        kept = [(pd.Timestamp(day), model.model_dump_json()) for day, model in models.items() if day not in folds]
        first_stage = {"first_stage": pd.DataFrame(kept, columns=["before", "model"])}
        rows = rows.assign(**{FORM: strength, "unrated": rows[EVIDENCE[0]] == 0})
    else:
        rows = rows.assign(unrated=rows[names].isna().all(axis=1))

    used = {"train": dated(rows[[*COLUMNS, *names, "unrated"]], train), "holdout": dated(rows, holdout)}
    forecasts = [name for name in names if name == FORM]
    tables = evaluate_models(used["train"], used["holdout"], names, bootstrap, forecasts, refits)._asdict()
    parameters = {
        "simulated": simulated,
        "ratings": names,
        "train": [day.isoformat() for day in train],
        "holdout": [day.isoformat() for day in holdout],
        "refit_days": refit_days,
    }
    counts = [{"period": name} | period_counts(used[name]) | count_left_out(periods[name]) for name in periods]
    stored = tables | first_stage | {"holdout": used["holdout"][COLUMNS], "periods": pd.DataFrame(counts)}
    store_tables(folder / "fit.h5", "fit", parameters | bootstrap.model_dump(), stored)
    for name in ("models", "coefficients", "comparisons", "residuals"):
        write_table(tables[name], folder / f"{name}.csv", simulated)


def with_ratings(runs: pd.DataFrame, source: Path, names: Sequence[str]) -> pd.DataFrame:
    tables = load_tables(source, "ratings", "ratings", *([FORM] if FORM in names else []))[1]
    rated = tables["ratings"].drop(columns="date")
    rated = runs[RUNNER].merge(with_columns(rated, tables[FORM]) if FORM in names else rated, on=RUNNER)
    if len(rated) != len(runs):
        raise InputError(f"{source} does not hold one row for each runner of the history: run the study again")
    # The copy joins the stored columns into blocks: pandas warns of a frame in over a hundred pieces.
    return with_columns(runs, rated.drop(columns=[*RUNNER, "component"])).copy()


def refit_dates(runs: pd.DataFrame, holdout: Dates, every: int | None) -> list[date]:
    """Every so many days, and after the last, for `predict`; but only if races were run since the fit before."""
    if every is None:
        return []
    first, end = holdout[0], min(holdout[1], runs["date"].max().date()) + timedelta(1)
    days = [*(first + timedelta(offset) for offset in range(every, (end - first).days, every)), end]
    rows = rows_before(runs, days)
    return [day for day, now, earlier in zip(days, rows, [0, *rows], strict=False) if now > earlier]


def period_counts(runs: pd.DataFrame) -> dict[str, int]:
    return {
        "days": runs["date"].nunique(),
        "races": runs["race_id"].nunique(),
        "runners": len(runs),
        "unrated": int(runs["unrated"].sum()),
    }
