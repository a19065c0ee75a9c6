"""Gather the batches into the tables of ratings and of windows."""

import numpy as np
import pandas as pd

from hodgerank.contests.history import read_runs
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import store_tables
from hodgerank.market.races import dated
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.windows.parameters import FORM
from hodgerank.study.plan import Plan
from hodgerank.study.stages.batch_files import RatedBatch, read_batch
from hodgerank.study.stages.outputs import write_table
from hodgerank.study.stored_history import holds_simulated


def gather_ratings(plan: Plan) -> None:
    """`plan` is settled. All the features of `form` are stored too, a row for each row of the ratings."""
    raters = plan.candidates[0].raters
    history = read_runs(plan.history)[["date", "race_id", "horse"]]
    runs = pd.concat([dated(history, period) for period in (plan.train, plan.holdout)], ignore_index=True)
    windows = joined([batch.windows for batch in planned_parts(plan, raters["windows"], runs)])
    unwanted = ["fingerprint", "complex", *([] if plan.harmonic_days else ["harmonic_share"])]

    ratings = runs.join(stored_ratings(plan, raters["windows"], runs))
    ratings["component"] = ratings["component"].astype("Int64").mask(ratings["component"] < 0)
    features = {FORM: stored_ratings(plan, raters["form"], runs)} if "form" in raters else {}
    ratings = ratings.assign(**{name: table[name] for name, table in features.items()})
    tables = {
        "ratings": ratings[[*runs.columns, "component", *plan.config["ratings"]]],
        "windows": windows.drop(columns=unwanted).sort_values("date"),
    }
    used = [key for rater in raters.values() for key, _ in plan.raters[rater].parameters]
    parameters = {key: plan.config[key] for key in used if key not in FormParameters.FIT_ONLY}
    store_tables(plan.original("ratings.h5"), "ratings", parameters, tables | features)
    simulated = holds_simulated(plan.history)
    for name, table in tables.items():
        write_table(table, plan.original(f"{name}.csv"), simulated)


def stored_ratings(plan: Plan, rater: str, runs: pd.DataFrame) -> pd.DataFrame:
    """The rater's columns for `runs`, which are whole days of the history, on their index."""
    runners = joined([batch.runners for batch in planned_parts(plan, rater, runs)])
    if plan.raters[rater].kind == "form":  # its fingerprints cover the order of a day's runners
        runners = runners[runners["date"].isin(runs["date"])].sort_values("date", kind="stable")
    else:
        runners = runs[["date", "horse"]].merge(runners.drop_duplicates(["date", "horse"])).drop(columns="horse")
    return runners.drop(columns="date").set_axis(runs.index)


def planned_parts(plan: Plan, rater: str, runs: pd.DataFrame) -> list[RatedBatch]:
    """The rater's batches that hold the days of `runs`."""
    days = set(runs["date"].drop_duplicates().dt.date)
    names = [name for name, batch in plan.batches.items() if batch.rater == rater and days & batch.days.keys()]
    if missing := days.difference(*(plan.batches[name].days for name in names)):
        raise InputError(f"the plan has no batch for {min(missing)} at the chosen settings: run the study again")
    return [planned_part(plan, name) for name in names]


def planned_part(plan: Plan, name: str) -> RatedBatch:
    """The days that the plan takes from a batch, whose file may also hold days that have gone stale."""
    path = plan.batch_file(name)
    windows, runners = read_batch(path)
    planned = plan.batches[name].days
    windows = windows[np.isin(windows["fingerprint"], np.array(list(planned.values()), "S"))]
    if len(windows) != len(planned):
        raise InputError(f"{path} lacks days that were planned for it: run the study again")
    return RatedBatch(windows, runners[np.isin(runners["date"], windows["date"])])


def joined(tables: list[np.ndarray]) -> pd.DataFrame:
    columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0].dtype.names or ()}
    dates = columns.pop("date").astype("datetime64[D]")
    decoded = {name: np.strings.decode(column) for name, column in columns.items() if column.dtype.kind == "S"}
    return pd.DataFrame({"date": dates} | columns | decoded)
