"""The stage that joins the rated batches, and makes the tables of ratings and of windows."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

import pandas as pd

from hodgerank.contests.history import Dates, History
from hodgerank.io.stored_tables import Tables
from hodgerank.market.names import Models, ratings_in
from hodgerank.ratings.interface import COMPONENT, RatedDays, Rater
from hodgerank.ratings.rated import Rated, Ratings, joined, side_by_side
from hodgerank.ratings.registry import make_raters
from hodgerank.study.settings import FitSettings

WINDOW_COLUMNS = [
    *("date", "vertices", "edges", "triangles", "components", "cyclicity"),
    *("iterations", "seconds", "node", "ranks", "solver"),
]
HARMONIC_COLUMNS = ["harmonic_share", "harmonic_share_low", "harmonic_share_high"]
Harmonic = Mapping[date, Sequence[float]]  # each day's values of those columns
Batches = Mapping[Rater, Sequence[RatedDays]]


class StudyRatings(NamedTuple):
    """The ratings of every entry on the days of `train` and `holdout`."""

    rated: Ratings
    windows: pd.DataFrame  # the table of `windows.csv`, which is empty if no window was solved
    card_columns: dict[str, list[str]]  # by rating: the further columns that it reads on the day


def joined_ratings(history: History, periods: Sequence[Dates], batches: Batches) -> Ratings:
    """Join each rater's batches, which cover the days of the `periods` in order."""
    index = history.during(*periods).entries.index
    return {rater.KIND: joined(rater, own, index) for rater, own in batches.items()}


def gather_ratings(
    history: History, periods: Sequence[Dates], batches: Batches, harmonic: Harmonic
) -> StudyRatings:
    """Join the batches as `joined_ratings` does, and tabulate their windows."""
    rated = joined_ratings(history, periods, batches)
    card_columns = {
        name: rater.card_columns(history) for rater in batches for name in rater.ratings
    }
    solves = [batch.days for own in batches.values() for batch in own if batch.days]
    return StudyRatings(rated, _windows_table(solves, harmonic), card_columns)


def trial_ratings(
    history: History, settings: FitSettings, models: Models, batches: Sequence[RatedDays]
) -> Ratings:
    """Join the batches in which the rater behind a trial's `models` rated the training days."""
    assert settings.train
    (rater,) = make_raters(ratings_in(models), dict(settings))
    return joined_ratings(history, [settings.train], {rater: batches})


def _windows_table(solves: Sequence[Mapping], harmonic: Harmonic) -> pd.DataFrame:
    if not solves:
        return pd.DataFrame(columns=WINDOW_COLUMNS, dtype=float).astype({"date": "datetime64[s]"})
    windows = pd.concat(map(pd.DataFrame, solves), ignore_index=True)
    if harmonic:
        shares = pd.DataFrame(harmonic.values(), list(harmonic), HARMONIC_COLUMNS)
        windows[HARMONIC_COLUMNS] = shares.reindex(windows["date"].dt.date).to_numpy()
    return windows


def ratings_table(history: History, rated: Ratings, ratings: Sequence[str]) -> pd.DataFrame:
    """Return the table of `ratings.csv`, with the `ratings` in that order."""
    values = side_by_side({kind: each.entries for kind, each in rated.items()}, ratings)
    names = history.by_entry(["date", "contest_id", "competitor"]).loc[values.index]
    if COMPONENT in values:
        names[COMPONENT] = values.pop(COMPONENT)
    return names.join(values).reset_index(drop=True)


def as_tables(history: History, ratings: StudyRatings, names: Sequence[str]) -> Tables:
    """Lay the ratings out for storing, with the users' tables. `names` orders the ratings."""
    tables = {"ratings": ratings_table(history, ratings.rated, names), "windows": ratings.windows}
    for kind, rated in ratings.rated.items():
        tables[f"entries.{kind}"] = rated.entries
        tables[f"index.{kind}"] = pd.DataFrame(
            {"entry": rated.unrated.index, "unrated": rated.unrated}
        )
    return Tables({"kinds": list(ratings.rated), "card_columns": ratings.card_columns}, tables)


def from_tables(stored: Tables) -> StudyRatings:
    """Undo `as_tables`, for the report. The features, which only the fit uses, are left empty."""
    rated = {}
    for kind in stored.parameters["kinds"]:
        rows = stored.tables[f"index.{kind}"]
        index = pd.Index(rows["entry"].to_numpy())
        rated[kind] = Rated(
            stored.tables[f"entries.{kind}"].set_axis(index),
            pd.DataFrame(index=index),
            rows["unrated"].set_axis(index),
        )
    return StudyRatings(rated, stored.tables["windows"], stored.parameters["card_columns"])
