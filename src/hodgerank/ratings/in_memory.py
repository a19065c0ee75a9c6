"""Rating some days of a table of runs in this process, outside the workflow."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from hodgerank.contests.history import write_history
from hodgerank.contests.reading import Results
from hodgerank.contests.sport import Sport
from hodgerank.numerics.solvers import SolverName, open_solver
from hodgerank.ratings.factors import level_names, numbers
from hodgerank.ratings.interface import Rater, RatingJob
from hodgerank.ratings.model_inputs import with_columns

SOLVER: SolverName = (
    "scipy"  # one process needs no MPI, and PETSc would take over the caller's signals
)


def rate_runs(
    runs: pd.DataFrame, days: Sequence[date], raters: Sequence[Rater], sport: Sport
) -> pd.DataFrame:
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
            rows = with_columns(
                rows, pd.DataFrame(rater.rate(RatingJob(path, days, solver)).runners, rows.index)
            )
    return rows


def rate_card(
    recent: pd.DataFrame, card: pd.DataFrame, raters: Sequence[Rater], sport: Sport
) -> pd.DataFrame:
    """Rate the card as the study rates any day, from a history to which it is added as races without results.

    Returns:
        The card on its own index, with the columns of the history and those of each rater.
    """
    history = with_card(recent, card).sort_values("date", kind="stable")
    rows = rate_runs(history, sorted(set(card["date"].dt.date)), raters, sport)
    return rows[rows.index >= len(recent)].set_axis(card.index)


def with_card(runs: pd.DataFrame, card: pd.DataFrame) -> pd.DataFrame:
    """Append the card to the runs, in their columns. Races are numbered anew, since a card may reuse an id."""
    past, coming = (pd.factorize(part["race_id"])[0] for part in (runs, card))
    columns: dict[str, object] = {"race_id": pd.Categorical(np.append(past, coming + len(past)))}
    for name in runs.columns.drop("race_id"):
        new = card[name] if name in card else pd.Series(np.nan, card.index)
        if runs[name].dtype == "category":
            known = runs[name].cat.categories
            if new.dtype == float:
                levels = new.dropna().unique()
                new = new.map(dict(zip(levels, level_names(levels), strict=True)))
            kind = pd.CategoricalDtype(
                known.append(pd.Index(new.dropna().unique().tolist()).difference(known))
            )
            columns[name] = pd.concat(
                [runs[name].astype(kind), new.astype(object).astype(kind)], ignore_index=True
            )
        else:  # a card in another layout than the results may hold their numbers as text
            columns[name] = np.append(runs[name], numbers(new) if new.dtype == "category" else new)
    return pd.DataFrame(columns)[list(runs.columns)]
