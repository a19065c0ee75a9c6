"""Choose the training and holdout dates where they are unset, and check them on the results."""

from datetime import date, timedelta

import pandas as pd

from hodgerank.config import Config
from hodgerank.contests.history import Dates, History
from hodgerank.contests.names import WIN
from hodgerank.contests.usable import (
    ENOUGH_CONTESTS,
    ENOUGH_DAYS,
    count_left_out,
    enough_for_verdict,
    has_odds,
    usable_contests,
)
from hodgerank.errors import InputError
from hodgerank.market.walk_forward import validation_starts
from hodgerank.study.selection import modelled
from hodgerank.words import counted

DAY = timedelta(days=1)
YEAR = pd.DateOffset(years=1)
AMPLE_CONTESTS = 200  # a period with fewer gets a verdict, but is widened where it can be


def with_periods(config: Config, history: History) -> Config:
    """Return the config, whose `baseline` is settled, with its `train` and `holdout` filled in."""
    chosen = modelled(history, config.only, config.baseline)
    train, holdout = study_periods(chosen, config.train, config.holdout)
    return config.model_copy(update={"train": train, "holdout": holdout})


def study_periods(
    history: History, train: Dates | None, holdout: Dates | None
) -> tuple[Dates, Dates]:
    """Return the training and holdout dates, choosing those that are None.

    The last year is the holdout, and the first only warms up the ratings. Where that leaves too few
    contests, or under half as many to train on as to score, the last quarter of the usable contests
    is the holdout, and the warm-up is at most a quarter of the rest.

    Raises:
        InputError: If a period has no usable contest, or one chosen here has too few for a verdict.
    """
    dates = history.contests["date"]
    whole = dates.min().date(), dates.max().date()
    if train and not holdout and train[1] >= whole[1]:
        raise InputError(f"`train` leaves no day for the holdout: the results end on {whole[1]}")
    usable = dates[usable_contests(history)]
    if usable.empty or (train and holdout):
        periods = train or whole, holdout or whole
        check_periods(history, *periods)
        return periods

    scored = holdout or _last_year(usable, whole[1], train)
    warmed_up = (dates.min() + YEAR).date()
    fitted = train or (warmed_up, scored[0] - DAY)
    if not train and not _is_balanced(usable, fitted, scored):
        scored = holdout or (usable.quantile(0.75).date(), whole[1])
        earlier = usable[usable < pd.Timestamp(scored[0])]
        first = min(warmed_up, earlier.quantile(0.25).date()) if len(earlier) else whole[0]
        fitted = first, scored[0] - DAY

    if not train:
        _check_chosen(history, "train", _within(usable, fitted))
    if not holdout:
        _check_chosen(history, "holdout", _within(usable, scored))
    check_periods(history, fitted, scored)
    return fitted, scored


def _within(dates: pd.Series, period: Dates) -> pd.Series:
    return dates[dates.between(pd.Timestamp(period[0]), pd.Timestamp(period[1]))]


def _is_enough(dates: pd.Series) -> bool:
    return enough_for_verdict(len(dates), dates.nunique())


def _is_ample(dates: pd.Series) -> bool:
    return _is_enough(dates) and len(dates) >= AMPLE_CONTESTS


def _is_balanced(usable: pd.Series, train: Dates, holdout: Dates) -> bool:
    fitted = _within(usable, train)
    scored = _within(usable, holdout)
    return _is_ample(fitted) and _is_ample(scored) and 2 * len(fitted) >= len(scored)


def _last_year(usable: pd.Series, last: date, train: Dates | None) -> Dates:
    """Return the last year, or all that follows `train` if its part of that year is too little."""
    first = (pd.Timestamp(last) - YEAR).date() + DAY
    if not train:
        return first, last
    after_training = train[1] + DAY
    year = max(first, after_training), last
    return year if _is_ample(_within(usable, year)) else (after_training, last)


def _check_chosen(history: History, name: str, dates: pd.Series) -> None:
    if not _is_enough(dates):
        contests = counted(len(dates), f"usable {history.sport.contest}")
        days = counted(dates.nunique(), "day")
        raise InputError(
            f"the results are too short to choose `{name}`: it would have {contests} on {days}, "
            f"and a verdict needs {ENOUGH_CONTESTS} on {ENOUGH_DAYS}. Add results, or set both "
            "`train` and `holdout`"
        )


def check_periods(history: History, train: Dates, holdout: Dates, market: str = WIN) -> None:
    """Raise InputError if the dates leave a market no contest to fit, or none to score."""
    for name, (first, last) in {"train": train, "holdout": holdout}.items():
        fault = _period_fault(history, history.between(first, last), market)
        if fault:
            raise InputError(
                f"`{name}` ({first} to {last}) holds no {history.sport.contest}{fault}"
            )


def _period_fault(history: History, period: History, market: str) -> str | None:
    """Say why a period is of no use, as the end of a sentence."""
    if period.contests.empty:
        dates = history.contests["date"]
        return f": the results run from {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}"
    start = " that a model can use" if market == WIN else f" that a model of `{market}` can use"
    if has_odds(history) and not has_odds(period, market):
        problem = (
            ": {count} with a {entrant} without odds of 1.0 or more. "
            "Choose other dates, or set `baseline: elo` to do without odds"
        )
        return start + history.sport.say(problem, count=len(period.contests))
    if not usable_contests(period, market).any():
        counts = count_left_out(period, market)
        reasons = [f"{count} with {reason}" for reason, count in counts.items() if count]
        return f"{start}: {', '.join(reasons)}"
    return None


def check_folds(history: History, train: Dates) -> None:
    """Raise InputError if the training dates are too few for walk-forward validation."""
    period = history.between(*train)
    if not validation_starts(period.contests["date"][usable_contests(period)]):
        problem = (
            "`train` ({first} to {last}) has too few {contest} days to walk forward in, as `form` "
            "and `search` do: train on more days"
        )
        raise InputError(history.sport.say(problem, first=train[0], last=train[1]))
