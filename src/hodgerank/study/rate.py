"""The rating job: solve one batch of windows and store its runners' ratings."""

import logging
import os
import socket
from collections.abc import Sequence
from datetime import date

import numpy as np

from hodgerank.errors import InputError
from hodgerank.racing.history import read_horses, read_span
from hodgerank.racing.windows import RatedDay, rate_days
from hodgerank.solvers import open_solver
from hodgerank.study.batch_files import Columns, file_stamp, write_batch
from hodgerank.study.plan import Plan
from hodgerank.study.stored_history import check_history

log = logging.getLogger(__name__)


def rate_batch(plan: Plan, name: str) -> None:
    """Collective: every rank calls it, and the first writes the batch's file."""
    if name not in plan.batches:
        raise InputError(f"the plan has no batch named {name!r}")
    days = list(plan.batches[name].days)
    node = os.environ.get("SLURMD_NODENAME") or socket.gethostname()
    complexes = plan.complexes if plan.keep_complexes else None
    with open_solver(plan.solver, plan.ranks) as solver:
        log.info(
            "rank %d of %d on %s: rating %s to %s with %s",
            solver.rank,
            solver.size,
            node,
            days[0],
            days[-1],
            solver.name,
        )
        check_history(plan)
        rated, stamps = [], []
        try:
            for day in rate_days(plan.history, days, plan.parameters, solver, complexes):
                rated.append(day)
                stamps.append(file_stamp(plan.complex_file(day.day)) if complexes else "")
        except Exception:
            log.error("rank %d stopped at the window of %s", solver.rank, days[min(len(rated), len(days) - 1)])
            raise
        if solver.rank != 0:
            return
        windows: Columns = {
            "date": [str(day.day) for day in rated],
            **{column: [day.summary[column] for day in rated] for column in rated[0].summary},
            "harmonic_share": [share_if_chosen(plan, day.day) for day in rated],
            "node": [node] * len(rated),
            "ranks": [solver.size] * len(rated),
            "fingerprint": [plan.batches[name].days[day.day] for day in rated],
            "complex": stamps,
        }
        runners = runner_columns(plan, rated)
        check_history(plan)  # a job can outlive a killed Snakemake, and the next run may store other results
        write_batch(plan.batch_file(name), plan.parameters, windows, runners)


def share_if_chosen(plan: Plan, day: date) -> float:
    if day not in plan.harmonic_days:
        return np.nan
    from hodgerank.racing.harmonic import harmonic_share  # SciPy is slow to import

    return harmonic_share(plan.history, day, plan.parameters)


def runner_columns(plan: Plan, rated: Sequence[RatedDay]) -> dict[str, np.ndarray]:
    """Runners go by date and name, which outlast the history's numbering."""
    span = read_span(plan.history, rated[0].day, rated[-1].day)
    dates = np.repeat(span.day, np.diff(span.start)).astype("datetime64[D]")
    running = np.isin(dates, np.array([day.day for day in rated], "datetime64[D]"))
    return {
        "date": dates[running].astype("S10"),
        "horse": read_horses(plan.history)[span.horse[running]].astype(str),
        **{column: np.concatenate([day.runners[column] for day in rated]) for column in rated[0].runners},
    }
