"""The stage that rates one batch of days."""

import os
import socket
from pathlib import Path

import numpy as np

from hodgerank.contests.history import History
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.interface import RatedDays, RatingJob
from hodgerank.study.plan import Batch


def node_name() -> str:
    return os.environ.get("SLURMD_NODENAME") or socket.gethostname()


def rate_batch(history: History, batch: Batch, solver: Solver, outdir: Path) -> list[RatedDays]:
    """Rate a batch's days by each of its raters. Every MPI rank calls this.

    Args:
        history: The results.
        batch: The days and the raters.
        solver: The open solver.
        outdir: The study's folder, for any files that a rater's settings ask for.
    """
    raters = [recipe.create() for recipe in batch.raters]
    variants = raters[0].rate_variants(raters, RatingJob(history, batch.days, solver, outdir))

    days = len(batch.days)
    dates = {"date": np.array(batch.days, "datetime64[s]")}
    origin = {
        "node": [node_name()] * days,
        "ranks": [solver.size] * days,
        "solver": [solver.name] * days,
    }
    return [
        rated._replace(days={**dates, **rated.days, **origin}) if rated.days else rated
        for rated in variants
    ]
