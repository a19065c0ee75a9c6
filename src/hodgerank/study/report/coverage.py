"""Account for every race of the history, and find the gaps in its dates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

LONGEST_BREAK = pd.Timedelta(days=21)
PERIODS = ["warm-up", "train", "between", "holdout", "after"]
LEFT_OUT = "left out: "


def period_table(
    dates: pd.Series, study: Mapping[str, Any], modelled: pd.DataFrame
) -> pd.DataFrame:
    """Return the table of `periods.csv`, in which `races` is the sum of `used`, `only_rated` and those left out.

    `dates` has the date of each race of the history, and `modelled` the fit's counts for `train` and `holdout`.
    """
    starts = np.array([*study["train"], *study["holdout"]], "datetime64[D]") + [0, 1, 0, 1]  # noqa: RUF005
    by_period = dates.groupby(np.searchsorted(starts, dates.to_numpy("datetime64[D]"), "right"))
    table = by_period.agg(first_date="min", last_date="max", races="size").rename(
        index=PERIODS.__getitem__
    )
    counts = (
        modelled.set_index("period")
        .reindex(table.index, fill_value=0)
        .rename(columns={"races": "used"})
    )
    left_out = counts.drop(columns=["used", "days", "runners", "unrated"]).add_prefix(LEFT_OUT)
    only_rated = table["races"] - counts["used"] - left_out.sum(axis=1)
    parts = [
        table,
        counts["used"],
        only_rated.rename("only_rated"),
        left_out,
        counts[["days", "runners", "unrated"]],
    ]
    return pd.concat(parts, axis=1).rename_axis("period").reset_index()


def gaps(dates: pd.Series) -> pd.DataFrame:
    """Return the `first` and `last` day, and the number of `days`, of each unusually long stretch with no result."""
    days, one = dates.drop_duplicates().sort_values(), pd.Timedelta(days=1)
    steps = days.diff()
    table = pd.DataFrame(
        {"first": days.shift() + one, "last": days - one, "days": steps.dt.days - 1}
    )
    return table[steps > max(LONGEST_BREAK, 3 * steps.median())]
