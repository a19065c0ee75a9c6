"""The training and holdout dates: filled in where unset, and checked against the results."""

from datetime import timedelta

import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.races import check_periods, dated, usable_runs
from hodgerank.market.walk_forward import validation_starts
from hodgerank.study.plan import Period

DAY = timedelta(days=1)
YEAR = pd.DateOffset(years=1)


def study_periods(runs: pd.DataFrame, train: Period | None, holdout: Period | None) -> tuple[Period, Period]:
    """Unset, the last year of the results is the holdout and the first only warms up the ratings."""
    first, last = runs["date"].min(), runs["date"].max()
    if holdout is None:
        if train and train[1] >= last.date():
            raise InputError(f"`train` leaves no day for the holdout: the results end on {last.date()}")
        last_year = (last - YEAR).date() + DAY
        holdout = (max(last_year, train[1] + DAY) if train else last_year, last.date())
    if train is None:
        if (warm := (first + YEAR).date()) >= holdout[0]:
            raise InputError(
                f"no day is left to train on between the year that warms up the ratings (from {first.date()}) "
                f"and the holdout ({holdout[0]} to {holdout[1]}): set `train` and `holdout` in the config"
            )
        train = (warm, holdout[0] - DAY)
    check_periods(runs, train, holdout)
    return train, holdout


def check_folds(runs: pd.DataFrame, train: Period) -> None:
    period = dated(runs, train)
    if not validation_starts(period[usable_runs(period)]):
        raise InputError(
            f"`train` ({train[0]} to {train[1]}) has too few race days to walk forward in, "
            "as `form` and `search` do: train on more days"
        )
