"""The rating job: rate one batch of days and store its runners' ratings."""

import logging
import os
import socket
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np

from hodgerank.contests.history import read_horses, read_span
from hodgerank.errors import InputError
from hodgerank.numerics.solvers import open_solver
from hodgerank.ratings.interface import Columns, RatingJob
from hodgerank.study.plan import Plan
from hodgerank.study.stages.batch_files import file_stamp, write_batch
from hodgerank.study.stored_history import check_history

log = logging.getLogger(__name__)


def run_rating_job(plan: Plan, name: str) -> None:
    """Run the plan's rating job of that name. Every MPI rank calls this, and the first writes the batch's file."""
    if name not in plan.batches | plan.waiting:
        raise InputError(f"the plan has no batch named {name!r}")
    batch = (plan.settled() if name in plan.waiting else plan).batches.get(name)
    node = os.environ.get("SLURMD_NODENAME") or socket.gethostname()
    with open_solver(plan.solver, plan.ranks) as solver:
        if (
            batch is None
        ):  # an earlier run rated these days for the search's winner, but Snakemake wants a file
            if solver.rank == 0:
                no_days = {
                    column: np.empty(0, "S1") for column in ("date", "fingerprint", "complex")
                }
                write_batch(plan.batch_file(name), {}, no_days, no_days)
            return
        days, variants = sorted(set(batch.days)), [plan.raters[key] for key in batch.fingerprints]
        where = f"rank {solver.rank} of {solver.size} on {node}"
        log.info("%s: rating %s to %s with %s", where, days[0], days[-1], solver.name)
        check_history(plan)
        raters, job = (
            [variant.create() for variant in variants],
            RatingJob(plan.history, days, solver),
        )
        if raters[0].DESCRIBES_WINDOWS and not variants[0].search_only:
            job = job._replace(
                complexes=plan.complexes if plan.keep_complexes else None,
                harmonic_days=plan.harmonic_days,
            )
        rated = raters[0].rate_variants(raters, job)
        if solver.rank != 0:
            return
        windows = {
            "date": [str(day) for day in batch.days],
            **stacked([each.days for each in rated]),
            "complex": [
                file_stamp(plan.complex_file(day)) if job.complexes else "" for day in batch.days
            ],
            "node": [node] * len(batch.days),
            "ranks": [solver.size] * len(batch.days),
            "solver": [solver.name] * len(batch.days),
            "fingerprint": [key for each in batch.fingerprints.values() for key in each.values()],
        }
        names = runner_names(plan.history, days)
        runners = stacked([{**names, **each.runners} for each in rated])
        varied = {
            key: [each.settings[key] for each in variants]
            for key in raters[0].VARIANT_SETTINGS
            if variants[1:]
        }
        parameters = {"ratings": variants[0].ratings} | variants[0].settings | varied
        check_history(
            plan
        )  # a job can outlive a killed Snakemake, and the next run may store other results
        write_batch(plan.batch_file(name), parameters, windows, runners)


def stacked(tables: Sequence[Columns]) -> Columns:
    return {column: np.concatenate([table[column] for table in tables]) for column in tables[0]}


def runner_names(history: Path, days: Sequence[date]) -> Columns:
    """Return the date and the name of each runner of the days. These stay valid when the history is renumbered."""
    span = read_span(history, days[0], days[-1])
    dates = np.repeat(span.day, np.diff(span.start)).astype("datetime64[D]")
    running = np.isin(dates, np.array(days, "datetime64[D]"))
    return {
        "date": dates[running].astype("S10"),
        "horse": read_horses(history)[span.horse[running]].astype(str),
    }
