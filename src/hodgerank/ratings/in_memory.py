"""Rating some days of a table of runs in this process, outside the workflow."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from hodgerank.contests.history import write_history
from hodgerank.contests.reading import Results
from hodgerank.contests.sport import Sport
from hodgerank.ratings.interface import Rater, RatingJob
from hodgerank.ratings.model_inputs import with_columns
from hodgerank.solvers import SolverName, open_solver

SOLVER: SolverName = "scipy"  # one process needs no MPI, and PETSc would take over the caller's signals


def rate_runs(runs: pd.DataFrame, days: Sequence[date], raters: Sequence[Rater], sport: Sport) -> pd.DataFrame:
    """Return the runs of the `days`, on their own index, with each rater's columns added.

    Args:
        runs: The whole history, in the order run.
        days: Days on which it has races, in ascending order.
        raters: The raters to apply.
        sport: The sport of the runs.
    """
    rows = runs[runs["date"].isin(pd.to_datetime(days))]
    with TemporaryDirectory() as folder, open_solver(SOLVER) as solver:
        results = Results(runs.reset_index(drop=True), pd.DataFrame(), sport=sport)
        write_history(results, path := Path(folder, "history.h5"), {})
        for rater in raters:
            rows = with_columns(rows, pd.DataFrame(rater.rate(RatingJob(path, days, solver)).runners, rows.index))
    return rows
