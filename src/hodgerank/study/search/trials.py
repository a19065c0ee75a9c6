"""The search's job: score one rater's ratings by walking forward inside the training dates."""

import logging
from pathlib import Path

import pandas as pd

from hodgerank.contests.history import read_runs
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import load_tables, store_tables
from hodgerank.market.models import validate
from hodgerank.market.names import model_features
from hodgerank.market.races import dated, usable_runs
from hodgerank.market.walk_forward import Sample, fold_starts
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.windows.parameters import FORM
from hodgerank.study.plan import Layout, Plan
from hodgerank.study.stages.first_stage import walk_form_forward, with_columns, with_ranks
from hodgerank.study.stages.gather import stored_ratings
from hodgerank.study.stored_history import check_history

log = logging.getLogger(__name__)

KIND = "trial"


def score_trial(plan: Plan, name: str) -> None:
    if name not in plan.trials:
        raise InputError(f"the plan has no trial named {name!r}")
    trial = plan.trials[name]
    parameters = plan.raters[trial.rater].parameters.model_copy(update=trial.settings)
    ratings = list(dict.fromkeys(trial.models.values()))
    check_history(plan)
    runs = dated(read_runs(plan.history), plan.train)
    rows = with_columns(runs, stored_ratings(plan, trial.rater, runs))[usable_runs(runs)]
    if isinstance(parameters, FormParameters):
        rows = rows.assign(**{FORM: walk_form_forward(rows, fold_starts(rows), parameters)[0]})
    models = {model: model_features(ratings)[model] for model in trial.models}
    logliks = validate(Sample([with_ranks(rows, ratings)], ratings, [FORM]), rows, models)
    check_history(plan)
    store_tables(plan.trial_file(name), KIND, parameters.model_dump(mode="json"), {"logliks": logliks})


def read_trial(path: Path) -> pd.DataFrame:
    """A row for each scored race: its date, and its log-likelihood under each model and under `uniform`."""
    return load_tables(path, KIND, "logliks")[1]["logliks"]


def is_scored(layout: Layout, name: str) -> bool:
    """A damaged file is deleted, so that Snakemake makes it again."""
    if not (path := layout.trial_file(name)).exists():
        return False
    try:
        read_trial(path)
    except InputError as error:
        log.warning("%s. It will be made again.", str(error).rstrip("."))
        path.unlink()
        return False
    return True
