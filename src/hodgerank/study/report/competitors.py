"""Arrange everyone's standings and past ratings, for the lists of the best and the search box."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.io.stored_tables import Tables
from hodgerank.ratings.interface import COMPONENT
from hodgerank.ratings.rated import Ratings
from hodgerank.ratings.registry import kind_of
from hodgerank.study.stages.gather import StudyRatings
from hodgerank.study.tables import INTERVALS

TOP = 10
# The columns of the standings that are never ratings.
LABELS = ("kind", "name", "id", "rank", "entries", "last_run")


@dataclass(frozen=True)
class Competitors:
    date: str  # of the standings
    ratings: list[str]  # the one that sets the ranks comes first
    by_component: list[str]  # those of them that are shown only in the largest component
    standings: pd.DataFrame  # the competitors' rows of the standings, `with_ratings_apart`
    others: dict[str, pd.DataFrame]  # the best of each other kind that is rated, such as a factor
    histories: pd.DataFrame  # the `date`, `competitor` and ratings of each entry that was rated
    names: Mapping[str, str]  # display names, by id

    @property
    def top(self) -> pd.DataFrame:
        return best(self.standings)


def gather_competitors(history: History, ratings: StudyRatings, standings: Tables) -> Competitors:
    """Join who is best now with how each was rated on the study's days."""
    table = standings.tables["standings"]
    lead = standings.parameters["ranked_by"]
    others = [name for name in ratings.card_columns if name != lead]
    shown = [lead, *_in_order_of(table, others)]
    by_component = [name for name in shown if name in standings.parameters["by_component"]]

    table = with_ratings_apart(table, shown, by_component)
    is_competitor = table["kind"] == history.sport.competitor_column
    other_kinds = table[~is_competitor].groupby("kind", sort=False, observed=True)
    return Competitors(
        date=standings.parameters["date"],
        ratings=shown,
        by_component=by_component,
        standings=table[is_competitor],
        others={str(kind): best(rows) for kind, rows in other_kinds},
        histories=_histories(history, ratings.rated, shown),
        names=_display_names(history),
    )


def _in_order_of(standings: pd.DataFrame, ratings: Sequence[str]) -> list[str]:
    """Sort ratings as the standings have them, which is as the user listed them."""
    return sorted(ratings, key=list(standings.columns).index)


def with_ratings_apart(
    standings: pd.DataFrame, ratings: Sequence[str], by_component: Collection[str]
) -> pd.DataFrame:
    """Copy each rating to a column `now NAME`, blank where it cannot be compared with the rest.

    A rating that is named like another column, such as `rank`, is blank throughout.
    """
    table = standings.astype(dict.fromkeys(standings.columns.intersection(INTERVALS), float))
    for name in ratings:
        if name in LABELS:
            table[f"now {name}"] = np.nan
        elif name in by_component:
            table[f"now {name}"] = _in_largest_component(standings, name)
        else:
            table[f"now {name}"] = standings[name]
    return table


def best(standings: pd.DataFrame) -> pd.DataFrame:
    return standings.dropna(subset="rank").head(TOP)


def _in_largest_component(table: pd.DataFrame, rating: str) -> pd.Series:
    """Return a rating, without the scores of other components, which cannot be compared with it."""
    is_outside = table[COMPONENT].fillna(0) > 0
    return table[rating].mask(is_outside)


def _histories(history: History, rated: Ratings, ratings: Sequence[str]) -> pd.DataFrame:
    columns = {}
    for name in ratings:
        own = rated[kind_of(name, rated)]
        scores = own.entries[name]
        if COMPONENT in own.entries:
            scores = _in_largest_component(own.entries, name)
        # A newcomer's `form` is a placeholder, which would be drawn as an average rating.
        columns[name] = scores.mask(own.unrated)
    table = pd.DataFrame(columns)
    entries = history.by_entry(["date", "competitor"]).loc[table.index]
    return pd.concat([entries, table], axis=1).reset_index(drop=True)


def _display_names(history: History) -> dict[str, str]:
    """Give the latest name of each competitor that has one besides its id."""
    if "name" not in history.entries:
        return {}
    named = history.entries[["competitor", "name"]].dropna()
    latest = named.drop_duplicates("competitor", keep="last")
    return dict(latest.to_numpy().tolist())
