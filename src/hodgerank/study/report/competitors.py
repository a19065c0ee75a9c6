"""Arrange everyone's standings and past ratings, for the lists of the best and the search box."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.io.stored_tables import Tables
from hodgerank.ratings.interface import COMPONENT
from hodgerank.ratings.rated import Ratings
from hodgerank.ratings.registry import kind_of
from hodgerank.study.report.formats import decimals_for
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
    standings: pd.DataFrame  # a row for every competitor of the results, as `_everyone` gives them
    others: dict[str, pd.DataFrame]  # the best of each other kind that is rated, such as a factor
    histories: pd.DataFrame  # the `date`, `competitor` and ratings of each entry that was rated

    @property
    def lead(self) -> str:
        """The rating that sets the ranks, and is shown where there is room for only one."""
        return self.ratings[0]

    @property
    def top(self) -> pd.DataFrame:
        return best(self.standings)

    @cached_property
    def decimals(self) -> dict[str, int]:
        """The decimals to show of each rating."""
        now = self.standings[[f"now {name}" for name in self.ratings]].astype(float)
        spreads = now.max() - now.min()
        return dict(zip(self.ratings, map(decimals_for, spreads), strict=True))

    @cached_property
    def several_groups(self) -> bool:
        """Whether groups that never meet are ranked apart, so that each has a first place."""
        ranked = self.standings.dropna(subset="rank")
        return "group" not in self.ratings and ranked["group"].nunique() > 1

    @cached_property
    def only_ids(self) -> bool:
        """Whether the results seem to name nobody: each goes by one word with a digit in it."""
        return bool(self.standings["name"].str.fullmatch(r"\S*\d\S*").all())


def gather_competitors(history: History, ratings: StudyRatings, standings: Tables) -> Competitors:
    """Join who is best now with how each was rated on the study's days."""
    table = standings.tables["standings"]
    day = standings.parameters["date"]
    lead = standings.parameters["ranked_by"]
    others = [name for name in ratings.card_columns if name != lead]
    shown = [lead, *_in_order_of(table, others)]
    by_component = [name for name in shown if name in standings.parameters["by_component"]]

    table = with_ratings_apart(table, shown, by_component)
    is_competitor = table["kind"] == history.sport.competitor_column
    other_kinds = table[~is_competitor].groupby("kind", sort=False, observed=True)
    return Competitors(
        date=day,
        ratings=shown,
        by_component=by_component,
        standings=_everyone(table[is_competitor], history, day),
        others={str(kind): best(rows) for kind, rows in other_kinds},
        histories=_histories(history, ratings.rated, shown),
    )


def _everyone(standings: pd.DataFrame, history: History, day: str) -> pd.DataFrame:
    """Add those whom the standings have forgotten, and everyone's `career` of entries before `day`.

    The standings' own `entries` are only those in the ratings' window.
    """
    entries = history.by_entry(["date", "competitor"])
    entries["name"] = history.entries.get("name")
    entries["date"] = entries["date"].where(entries["date"] < day)
    careers = entries.groupby("competitor", observed=True).agg(
        career=("date", "count"), last_run=("date", "max"), name=("name", "last")
    )
    careers.index = careers.index.astype(str)

    table = standings.set_axis(standings["id"].astype(str))
    ids = table.index.append(careers.index.difference(table.index))
    careers = careers.reindex(ids)
    names = table["name"].astype("str").reindex(ids)
    table = table.reindex(ids).assign(
        id=ids,
        name=names.fillna(careers["name"].astype("str")).fillna(ids.to_series()),
        career=careers["career"],
        last_run=careers["last_run"],
    )
    return table.fillna({"entries": 0}).reset_index(drop=True)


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
