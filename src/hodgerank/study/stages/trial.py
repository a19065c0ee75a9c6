"""The search's job: score one rater's ratings by walking forward inside the training dates."""

from pathlib import Path

import pandas as pd

from hodgerank.contests.history import read_runs, read_sport
from hodgerank.contests.outcomes import outcome_table
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import load_tables, store_tables
from hodgerank.market.names import ratings_in
from hodgerank.market.races import dated
from hodgerank.contests.usable import usable_runs
from hodgerank.market.walk_forward import Sample, fold_starts, validate
from hodgerank.study.model_inputs import walk_forward, with_columns, with_features
from hodgerank.study.plan import Plan
from hodgerank.study.selection import modelled_runs
from hodgerank.study.stages.gather import planned_batches, ratings_of
from hodgerank.study.stored_history import check_history

KIND = "trial"


def score_trial(plan: Plan, name: str) -> None:
    """Run the plan's trial of that name, and store each validation race's log-likelihoods."""
    if name not in plan.trials:
        raise InputError(f"the plan has no trial named {name!r}")
    trial = plan.trials[name]
    rater, ratings = plan.raters[trial.rater].create(**trial.settings), ratings_in(trial.models)
    check_history(plan)
    runs = dated(read_runs(plan.history), plan.train)
    rows = with_columns(runs, ratings_of(runs, planned_batches(plan, trial.rater, runs)))
    rows = modelled_runs(rows, plan.config["only"], plan.config["baseline"])
    rows = outcome_table(rows[usable_runs(rows)], read_sport(plan.history))
    rows = with_features(walk_forward(rows, [rater], fold_starts(rows))[0], ratings)
    logliks = validate(
        Sample([rows], ratings, ratings if rater.FITS_FORECAST else ()), rows, trial.models
    )
    check_history(plan)
    store_tables(
        plan.trial_file(name), KIND, rater.settings.model_dump(mode="json"), {"logliks": logliks}
    )


def read_trial(path: Path) -> pd.DataFrame:
    """Read a row for each scored race: its date, and its log-likelihood under each model and under `uniform`."""
    return load_tables(path, KIND, "logliks")[1]["logliks"]
