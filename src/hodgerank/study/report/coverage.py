"""Account for every contest of the history, and find the gaps in its dates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.usable import book_faults

ONE_DAY = np.timedelta64(1, "D")
LONGEST_BREAK = pd.Timedelta(days=21)
PERIODS = ["warm-up", "train", "between", "holdout", "after"]
LEFT_OUT = "left out: "
SIZES = ["days", "entrants", "unrated"]  # what the fit counts besides contests


def period_table(
    history: History, study: Mapping[str, Any], modelled: pd.DataFrame
) -> pd.DataFrame:
    """Return the table of `periods.csv`.

    Its `contests` is the sum of `used`, `only_rated` and those left out for each reason. Those are
    counted in every period, so that the rest add up to what reading says can be modelled.

    Args:
        history: All the results, without odds if the models have none.
        study: Has the first and last dates of `train` and of `holdout`.
        modelled: The fit's counts for those two periods.
    """
    dates = history.contests["date"]
    train_first, train_last = np.array(study["train"], "datetime64[D]")
    holdout_first, holdout_last = np.array(study["holdout"], "datetime64[D]")
    starts = [train_first, train_last + ONE_DAY, holdout_first, holdout_last + ONE_DAY]
    period = np.searchsorted(starts, dates.to_numpy("datetime64[D]"), "right")
    table = dates.groupby(period).agg(first_date="min", last_date="max", contests="size")
    faults = pd.DataFrame(book_faults(history))  # the market on who wins has a book a contest
    left_out = faults.groupby(period).sum().add_prefix(LEFT_OUT)

    names = [PERIODS[number] for number in table.index]
    counts = modelled.set_index("period").reindex(names, fill_value=0).set_axis(table.index)
    table.insert(0, "period", names)
    table["used"] = counts["contests"]
    table["only_rated"] = table["contests"] - table["used"] - left_out.sum(axis=1)
    return pd.concat([table, left_out, counts[SIZES]], axis=1).reset_index(drop=True)


def gaps(dates: pd.Series) -> pd.DataFrame:
    """List each unusually long stretch with no result: its `first` and `last` day, and `days`."""
    days = dates.drop_duplicates().sort_values()
    steps = days.diff()
    stretches = pd.DataFrame(
        {"first": days.shift() + ONE_DAY, "last": days - ONE_DAY, "days": steps.dt.days - 1}
    )
    longest_usual = max(LONGEST_BREAK, 3 * steps.median())
    return stretches[steps > longest_usual]
