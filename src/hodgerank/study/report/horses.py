"""Prepare everyone's standings and rating histories for the list of the best and for the page's search box."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.ratings.registry import rater_of

TOP = 10
LABELS = (
    "kind",
    "name",
    "id",
    "rank",
    "runs",
    "last_run",
)  # the columns of the standings that are not ratings
STEPS = 2**16 - 2  # a packed number has 16 bits, and 0 stands for none


@dataclass(frozen=True)
class Competitors:
    date: str  # of the standings
    ratings: list[str]  # the one that sets the ranks comes first
    standings: (
        pd.DataFrame
    )  # the rows of `standings.csv` for horses, players or teams, `with_ratings_apart`
    others: dict[str, pd.DataFrame]  # the best of each other kind, such as jockeys
    histories: pd.DataFrame  # the `date`, `horse` and ratings of each run on the study's days
    names: Mapping[str, str]  # display names, by id

    @property
    def top(self) -> pd.DataFrame:
        return best(self.standings)

    @property
    def by_component(self) -> list[str]:
        return [name for name in self.ratings if rater_of(name).COMPONENT]


def with_ratings_apart(standings: pd.DataFrame, ratings: Sequence[str]) -> pd.DataFrame:
    """Copy each `comparable` rating to `now NAME`. One that is named like another column, such as `rank`, is blank."""
    scores = comparable(standings, ratings)
    return standings.assign(
        **{f"now {name}": np.nan if name in LABELS else scores[name] for name in ratings}
    )


def best(standings: pd.DataFrame) -> pd.DataFrame:
    return standings.dropna(subset="rank").head(TOP)


def comparable(table: pd.DataFrame, ratings: Sequence[str]) -> pd.DataFrame:
    """Blank the scores from outside a day's largest component, which cannot be compared with the rest."""
    components = {name: column for name in ratings if (column := rater_of(name).COMPONENT)}
    return table.assign(
        **{
            name: table[name].mask(table[column].fillna(0) > 0)
            for name, column in components.items()
        }
    )


def search_data(competitors: Competitors) -> tuple[str, list[dict[str, Any]]]:
    """Return what lookup.js reads.

    Returns:
        JSON that is safe in a script element, with a row for each competitor, the best first: its name, its id if that
        differs, the length of its history, its rank, runs and last run, and its ratings now. And the `packed` days and
        ratings of all histories, end to end in the same order.
    """
    now, runs = competitors.standings.set_index("id"), competitors.histories
    codes, seen = pd.factorize(runs["horse"])
    ids = now.index.astype(str).union(seen.astype(str), sort=False)
    owner = ids.get_indexer(seen.astype(str))[codes]
    now, runs = now.reindex(ids), runs.iloc[np.lexsort([runs["date"], owner])]
    names = pd.Series(competitors.names, dtype=object).reindex(ids).fillna(ids.to_series())
    columns = [
        names,
        ids.to_series().where(names != ids, ""),
        pd.Series(np.bincount(owner, minlength=len(ids)), ids),
        *(now[name].astype("Int64") for name in ("rank", "runs")),
        pd.Series(day_numbers(now["last_run"]), ids).astype("Int64"),
        *(now[f"now {name}"] for name in competitors.ratings),
    ]
    rows = pd.concat(columns, axis=1, ignore_index=True).to_json(
        orient="values", double_precision=2, force_ascii=False
    )
    histories = [
        day_numbers(runs["date"]),
        *(runs[name].to_numpy(float) for name in competitors.ratings),
    ]
    return rows.replace("<", r"\u003c"), list(map(packed, histories))


def day_numbers(dates: pd.Series) -> np.ndarray:
    return ((dates - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(days=1)).to_numpy(float)


def packed(values: np.ndarray) -> dict[str, Any]:
    """Round numbers to 16 bits, in base 64. The code `n` stands for `low + (n - 1) * step`.

    >>> packed(np.array([5, np.nan, 5 + STEPS]))
    {'low': 5.0, 'step': 1.0, 'codes': 'AQAAAP//'}
    """
    known = np.isfinite(values)
    low, high = (
        (float(values[known].min()), float(values[known].max())) if known.any() else (0.0, 0.0)
    )
    step = (high - low) / STEPS or 1.0
    codes = np.where(known, np.round((values - low) / step) + 1, 0).astype("<u2")
    return {"low": low, "step": step, "codes": base64.b64encode(codes.tobytes()).decode()}
