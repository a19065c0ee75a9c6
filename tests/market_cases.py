"""Races for the tests of models, bets and the report."""

import numpy as np
import pandas as pd

from hodgerank.io.stored_tables import store_tables
from hodgerank.market.races import Races


def drawn_races(seed, count=300, effect=0.0, days=50, first="2020-01-01"):
    """Races whose odds are fair but for a 15% margin and for `effect` times the rating `a`. `b` is noise."""
    random = np.random.default_rng(seed)
    races = Races.of_sizes(random.integers(2, 12, count))
    known, a, b = random.normal(size=(3, races.size.sum()))
    luck = known + effect * a + random.gumbel(size=len(a))
    chance = np.exp(known) / races.spread(races.sum(np.exp(known)))
    return pd.DataFrame(
        {
            "date": np.datetime64(first) + races.spread(np.arange(count) * days // count),
            "race_id": races.spread(np.arange(count)),
            "won": (luck == races.spread(races.max(luck))).astype(float),
            "odds": np.maximum(1 / (1.15 * chance), 1),
            "a": a,
            "b": b,
        }
    )


def listed_races(*races):
    """Each race as (odds, shares of the win), one a day from 1 January 2020."""
    rows = [
        (pd.Timestamp(2020, 1, 1 + number), number, float(price), float(share))
        for number, (odds, won) in enumerate(races)
        for price, share in zip(odds, won, strict=True)
    ]
    return pd.DataFrame(rows, columns=["date", "race_id", "odds", "won"])


def store_ratings(path, runs, **ratings):
    """A file like the one the study gathers, with the given ratings and one window's figures for every day."""
    figures = {
        "vertices": 9,
        "edges": 20,
        "triangles": 14,
        "components": 1,
        "cyclicity": 0.5,
        "iterations": 3,
    }
    windows = runs[["date"]].drop_duplicates().assign(**figures, seconds=0.1, solver="scipy")
    rated = runs[["date", "race_id", "horse"]].assign(component=0, **ratings)
    store_tables(
        path,
        "ratings",
        {},
        {"ratings": rated, "windows": windows, "unrated": rated[list(ratings)].isna()},
    )
