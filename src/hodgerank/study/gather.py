"""Gather the batches into the tables of ratings and of windows."""

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.racing.history import read_runs
from hodgerank.stored_tables import store_tables
from hodgerank.study.batch_files import RatedBatch, read_batch
from hodgerank.study.outputs import write_table
from hodgerank.study.plan import Plan
from hodgerank.study.stored_history import holds_simulated


def gather_ratings(plan: Plan) -> None:
    batches = [planned_part(plan, name) for name in plan.batches]
    windows = joined([batch.windows for batch in batches]).drop(columns=["fingerprint", "complex"]).sort_values("date")
    if not plan.harmonic_days:
        windows = windows.drop(columns="harmonic_share")
    runners = joined([batch.runners for batch in batches]).drop_duplicates(["date", "horse"])

    runs = read_runs(plan.history)[["date", "race_id", "horse"]]
    ratings = runs.merge(runners, on=["date", "horse"])
    ratings["component"] = ratings["component"].astype("Int64").mask(ratings["component"] < 0)
    tables = {"ratings": ratings[[*runs.columns, "component", *plan.parameters.ratings]], "windows": windows}
    store_tables(plan.original("ratings.h5"), "ratings", plan.parameters.model_dump(mode="json"), tables)
    simulated = holds_simulated(plan.history)
    for name, table in tables.items():
        write_table(table, plan.original(f"{name}.csv"), simulated)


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
