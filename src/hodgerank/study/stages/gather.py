"""The stage that joins the batches into the tables of ratings and of windows."""

import numpy as np
import pandas as pd

from hodgerank.contests.history import read_runs
from hodgerank.contests.tables import write_table
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import store_tables
from hodgerank.market.races import dated
from hodgerank.study.plan import Plan
from hodgerank.study.stages.batch_files import RatedBatch, read_batch
from hodgerank.study.stored_history import holds_simulated

RUN = ["date", "race_id", "horse"]


def gather_ratings(plan: Plan) -> None:
    """Write `ratings.h5`, `ratings.csv` and `windows.csv`. If the plan has a search, it must be settled.

    For a rater that fits a forecast, `ratings.h5` also holds all its features, in a table named after its kind.
    Its table `unrated` flags the runs of which each rating knew nothing.
    """
    history = read_runs(plan.history, RUN.__contains__)[RUN]
    runs = pd.concat(
        [dated(history, period) for period in (plan.train, plan.holdout)], ignore_index=True
    )
    columns: dict[str, pd.Series] = {}
    unrated: dict[str, np.ndarray] = {}
    features, settings = {}, {"ratings": plan.config["ratings"]}
    for key in plan.candidates[0].raters.values():
        rater, batches = plan.raters[key].create(), planned_batches(plan, key, runs)
        rated = ratings_of(runs, batches)
        columns |= {name: rated[name] for name in rater.ratings}
        unrated |= dict.fromkeys(rater.ratings, rater.unrated(rated))
        settings |= {name: plan.config[name] for name in plan.raters[key].settings}
        if rater.FITS_FORECAST:
            features[rater.KIND] = rated
        if rater.DESCRIBES_WINDOWS:
            component = rated["component"].astype("Int64").mask(rated["component"] < 0)
            windows = pd.DataFrame(joined([batch.windows for batch in batches])).sort_values("date")

    unwanted = [
        "fingerprint",
        "complex",
        *([] if plan.harmonic_days else windows.filter(like="harmonic_share")),
    ]
    tables = {
        "ratings": runs.assign(
            component=component, **{name: columns[name] for name in plan.config["ratings"]}
        ),
        "windows": windows.drop(columns=unwanted),
    }
    features["unrated"] = pd.DataFrame(unrated)[plan.config["ratings"]]
    store_tables(plan.original("ratings.h5"), "ratings", settings, tables | features)
    for name, table in tables.items():
        write_table(table, plan.original(f"{name}.csv"), holds_simulated(plan.history))


def planned_batches(plan: Plan, rater: str, runs: pd.DataFrame) -> list[RatedBatch]:
    """Read the rater's batches that hold the days of `runs`, without any days in them that have gone stale."""
    days = set(runs["date"].drop_duplicates().dt.date)
    own = {name: batch.fingerprints.get(rater, {}) for name, batch in plan.batches.items()}
    wanted = {
        name: fingerprints for name, fingerprints in own.items() if days & fingerprints.keys()
    }
    if missing := days.difference(*wanted.values()):
        raise InputError(
            f"the plan has no batch for {min(missing)} at the chosen settings: run the study again"
        )
    batches = []
    for name, fingerprints in wanted.items():
        batches.append(read_batch(plan.batch_file(name)).select(fingerprints.values()))
        if len(batches[-1].windows) != len(fingerprints):
            raise InputError(
                f"{plan.batch_file(name)} lacks days that were planned for it: run the study again"
            )
    return batches


def ratings_of(runs: pd.DataFrame, batches: list[RatedBatch]) -> pd.DataFrame:
    """Return the batches' columns for `runs`, which are whole days of the history, on their index."""
    runners = joined([batch.runners for batch in batches])
    names = runs["horse"].cat
    stored = _run_keys(runners.pop("date"), names.categories.get_indexer(runners.pop("horse")))
    wanted = _run_keys(runs["date"].to_numpy(), names.codes.to_numpy())
    # A batch may list a day's runners in another order. Stable sorts keep the order of one who runs twice in a day.
    rows = np.flatnonzero(np.isin(stored >> 32, wanted >> 32))
    if len(rows) == len(wanted):
        rows[wanted.argsort(kind="stable")] = rows[stored[rows].argsort(kind="stable")]
    if not np.array_equal(stored[rows], wanted):
        raise InputError(
            "the batches do not hold a row for each runner of the history: run the study again"
        )
    return pd.DataFrame(
        {name: runners.pop(name)[rows] for name in list(runners)}, runs.index, copy=False
    )


def _run_keys(dates: np.ndarray, horses: np.ndarray) -> np.ndarray:
    """Pack each run's day above the number of its competitor."""
    return dates.astype("datetime64[D]").astype(np.int64) << 32 | horses.astype(np.uint32)


def joined(tables: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Stack structured arrays by column, with their dates and text decoded, and NaN where one lacks a column."""
    parts = [{name: table[name] for name in table.dtype.names or ()} for table in tables]
    columns = {
        name: np.concatenate(
            [part[name] if name in part else np.full(len(part["date"]), np.nan) for part in parts]
        )
        for name in max(parts, key=len)
    }
    dates = columns.pop("date").astype("datetime64[D]")
    decoded = {
        name: np.strings.decode(column)
        for name, column in columns.items()
        if column.dtype.kind == "S"
    }
    return {"date": dates} | columns | decoded
