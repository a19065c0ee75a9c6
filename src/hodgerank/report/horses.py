"""The highest-rated horses, compared only where their scores allow it."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from hodgerank.ratings.registry import rater_of

TOP_HORSES = 10
FEWEST_RUNS = 5  # else the list is of horses that won one race by a distance


class Leaders(NamedTuple):
    top: pd.DataFrame  # a row a horse, best first: its last run, and how many `runs` it has
    histories: pd.DataFrame  # the runs of those horses
    ratings: list[str]
    fewest_runs: int
    elsewhere: int  # horses of the holdout whose last rating was in a smaller component


def leading_horses(rated: pd.DataFrame, names: Sequence[str], lead: str, holdout_start: pd.Timestamp) -> Leaders:
    """The best by `lead` at their last run, if that was in the holdout.

    Only scores within a day's largest component are kept. The ridge puts all of `form` on one scale.
    """
    ratings = [name for name in dict.fromkeys([lead, *names]) if name in rated]
    rated = rated.sort_values("date", kind="stable")
    outside = rated["component"].gt(0).fillna(False).astype(bool)
    rated = rated.assign(
        runs=rated.groupby("horse", observed=True)["date"].transform("size"),
        **{name: rated[name].mask(outside) for name in ratings if rater_of(name).COMPONENT},
    )
    latest = rated[rated["date"] >= holdout_start].drop_duplicates("horse", keep="last")
    comparable = latest.dropna(subset=lead)
    if rater_of(lead).FITS_FORECAST:
        comparable = comparable[comparable[lead] != 0]  # a placeholder for a horse with no margin
    enough = min([FEWEST_RUNS, *comparable["runs"].nlargest(TOP_HORSES)])
    top = comparable[comparable["runs"] >= enough].nlargest(TOP_HORSES, lead)
    return Leaders(top, rated[rated["horse"].isin(top["horse"])], ratings, enough, int(outside[latest.index].sum()))
