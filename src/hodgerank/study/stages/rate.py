"""The rating job: solve one batch of windows and store its runners' ratings."""

import logging
import os
import socket
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np

from hodgerank.contests.history import read_horses, read_runs, read_span
from hodgerank.errors import InputError
from hodgerank.progress import tracked
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.windows.daily import RatedDay, rate_days
from hodgerank.ratings.windows.parameters import RatingParameters
from hodgerank.settings import Settings
from hodgerank.solvers import open_solver
from hodgerank.solvers.interface import Solver
from hodgerank.study.plan import Plan
from hodgerank.study.stages.batch_files import Columns, file_stamp, write_batch
from hodgerank.study.stored_history import check_history

log = logging.getLogger(__name__)


def rate_batch(plan: Plan, name: str) -> None:
    """Collective: every rank calls it, and the first writes the batch's file."""
    if name in plan.waiting:
        plan = plan.settled()
        if name not in plan.batches:
            leave_empty(plan, name)
            return
    if name not in plan.batches:
        raise InputError(f"the plan has no batch named {name!r}")
    batch = plan.batches[name]
    days, rater = list(batch.days), plan.raters[batch.rater]
    node = os.environ.get("SLURMD_NODENAME") or socket.gethostname()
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
        if isinstance(rater.parameters, FormParameters):
            figures, runners = rate_form_days(plan.history, days, rater.parameters, solver)
        else:
            figures, runners = rate_windows(plan, days, rater.parameters, rater.bare, solver)
        if solver.rank != 0:
            return
        windows: Columns = {
            "date": [str(day) for day in days],
            **figures,
            "node": [node] * len(days),
            "ranks": [solver.size] * len(days),
            "fingerprint": list(batch.days.values()),
        }
        check_history(plan)  # a job can outlive a killed Snakemake, and the next run may store other results
        write_batch(plan.batch_file(name), rater.parameters, windows, runners)


def leave_empty(plan: Plan, name: str) -> None:
    """The winner's days were rated by an earlier run, but Snakemake wants this job's file."""
    with open_solver(plan.solver, plan.ranks) as solver:
        if solver.rank == 0:
            no_days = {column: np.empty(0, "S1") for column in ("date", "fingerprint", "complex")}
            write_batch(plan.batch_file(name), Settings(), no_days, no_days)


def rate_form_days(
    history: Path, days: list[date], parameters: FormParameters, solver: Solver
) -> tuple[Columns, Columns]:
    """The columns of the days, and of their runners in the history's order."""
    from hodgerank.ratings.form.rating import rate_form

    runs = read_runs(history)
    rated = rate_form(runs[runs["date"] <= np.datetime64(days[-1])], days, parameters, solver)
    dates = runs["date"].to_numpy("datetime64[D]")[rated.index].astype("S10")
    return {"complex": [""] * len(days)}, {"date": dates} | {name: rated[name].to_numpy() for name in rated}


def rate_windows(
    plan: Plan, days: list[date], parameters: RatingParameters, bare: bool, solver: Solver
) -> tuple[Columns, Columns]:
    """The columns of the days and of their runners, on the first rank."""
    complexes = plan.complexes if plan.keep_complexes and not bare else None
    rated, stamps = [], []
    try:
        for day in tracked(
            rate_days(plan.history, days, parameters, solver, complexes), "Rating days", total=len(days)
        ):
            rated.append(day)
            stamps.append(file_stamp(plan.complex_file(day.day)) if complexes else "")
    except Exception:
        log.error("rank %d stopped at the window of %s", solver.rank, days[min(len(rated), len(days) - 1)])
        raise
    if solver.rank != 0:
        return {}, {}
    figures: Columns = {
        **{column: [day.summary[column] for day in rated] for column in rated[0].summary},
        "harmonic_share": [np.nan if bare else share_if_chosen(plan, day, parameters) for day in days],
        "complex": stamps,
    }
    return figures, runner_columns(plan, rated)


def share_if_chosen(plan: Plan, day: date, parameters: RatingParameters) -> float:
    if day not in plan.harmonic_days:
        return np.nan
    from hodgerank.ratings.windows.harmonic import harmonic_share  # SciPy is slow to import

    return harmonic_share(plan.history, day, parameters)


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
