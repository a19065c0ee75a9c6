"""Choose the training and holdout dates where they are unset, and check them against the results."""

from datetime import timedelta

import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.races import Dates, dated
from hodgerank.contests.usable import (
    ENOUGH_DAYS,
    ENOUGH_RACES,
    check_periods,
    enough_for_verdict,
    usable_runs,
)
from hodgerank.market.walk_forward import validation_starts

DAY = timedelta(days=1)
YEAR = pd.DateOffset(years=1)


def study_periods(
    runs: pd.DataFrame, train: Dates | None, holdout: Dates | None
) -> tuple[Dates, Dates]:
    """Return the training and holdout dates, choosing those that are None.

    The last year is the holdout, and the first only warms up the ratings. Where that leaves too few races, or under
    half as many to train on as to score, the last quarter of the usable races is the holdout and the warm-up is at
    most a quarter of the rest.

    Raises:
        InputError: If a period has no usable race, or a period chosen here has too few for a verdict.
    """
    first, last = runs["date"].min(), runs["date"].max()
    if train and not holdout and train[1] >= last.date():
        raise InputError(f"`train` leaves no day for the holdout: the results end on {last.date()}")
    races = runs.loc[usable_runs(runs), ["date", "race_id"]].drop_duplicates("race_id")
    if races.empty or (train and holdout):
        periods = train or (first.date(), last.date()), holdout or (first.date(), last.date())
        check_periods(runs, *periods)
        return periods

    def is_enough(period: Dates) -> bool:
        days = dated(races, period)["date"]
        return enough_for_verdict(len(days), days.nunique())

    last_year, warm = (last - YEAR).date() + DAY, (first + YEAR).date()
    if holdout:
        test = holdout
    elif train:
        test = (max(last_year, train[1] + DAY), last.date())
        test = test if is_enough(test) else (train[1] + DAY, last.date())
    else:
        test = (last_year, last.date())
    fit = train or (warm, test[0] - DAY)
    if not train and not (
        is_enough(fit) and is_enough(test) and 2 * len(dated(races, fit)) >= len(dated(races, test))
    ):
        test = holdout or (races["date"].quantile(0.75).date(), last.date())
        earlier = races["date"][races["date"] < pd.Timestamp(test[0])]
        fit = (
            min(warm, earlier.quantile(0.25).date()) if len(earlier) else first.date(),
            test[0] - DAY,
        )
    for name, given, period in (("train", train, fit), ("holdout", holdout, test)):
        if not given and not is_enough(period):
            days = dated(races, period)["date"]
            raise InputError(
                f"the results are too short to choose `{name}`: it would have {len(days)} usable races on "
                f"{days.nunique()} days, and a verdict needs {ENOUGH_RACES} on {ENOUGH_DAYS}. Add results, or set "
                "both `train` and `holdout`"
            )
    check_periods(runs, fit, test)
    return fit, test


def check_folds(runs: pd.DataFrame, train: Dates) -> None:
    """Raise InputError if the training dates are too few for walk-forward validation."""
    period = dated(runs, train)
    if not validation_starts(period[usable_runs(period)]):
        raise InputError(
            f"`train` ({train[0]} to {train[1]}) has too few race days to walk forward in, "
            "as `form` and `search` do: train on more days"
        )
