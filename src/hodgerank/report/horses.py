"""Find the highest-rated horses, among those whose scores are comparable."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from hodgerank.ratings.registry import rater_of

TOP_HORSES = 10
RUNS = "Runs"  # in capitals, since a user's rating may be named `runs`
FEWEST_RUNS = 5  # with fewer, the list fills with horses that won one race by a distance


class Leaders(NamedTuple):
    top: pd.DataFrame  # each horse's last run and its number of `RUNS`, best first
    histories: pd.DataFrame  # the runs of those horses
    ratings: list[str]
    by_component: list[str]  # the ratings that are shown only in a day's largest component
    fewest_runs: int
    elsewhere: int  # horses of the holdout whose last rating was in a smaller component


def leading_horses(rated: pd.DataFrame, names: Sequence[str], lead: str, holdout_start: pd.Timestamp) -> Leaders:
    """Return the best horses by the rating `lead` at their last run, if that was in the holdout.

    A rating that has components is kept only within a day's largest one. `rated` is the table of `ratings.csv`.
    """
    ratings = [name for name in dict.fromkeys([lead, *names]) if name in rated]
    rated = rated.sort_values("date", kind="stable")
    components = {name: column for name in ratings if (column := rater_of(name).COMPONENT)}
    outside = pd.DataFrame({name: rated[column].fillna(0) > 0 for name, column in components.items()}, rated.index)
    rated = rated.assign(
        **{RUNS: rated.groupby("horse", observed=True)["date"].transform("size")},
        **{name: rated[name].mask(outside[name]) for name in components},
    )
    latest = rated[rated["date"] >= holdout_start].drop_duplicates("horse", keep="last")
    comparable = latest.dropna(subset=lead)
    enough = min([FEWEST_RUNS, *comparable[RUNS].nlargest(TOP_HORSES)])
    top = comparable[comparable[RUNS] >= enough].nlargest(TOP_HORSES, lead)
    elsewhere = int(outside.loc[latest.index].any(axis=1).sum())
    return Leaders(top, rated[rated["horse"].isin(top["horse"])], ratings, list(components), enough, elsewhere)
