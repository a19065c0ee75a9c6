"""A small history with jockeys of known skill, and the means to rate it."""

from functools import partial

import numpy as np
import pandas as pd

from hodgerank.contests.building import build_history
from hodgerank.contests.names import general_name
from hodgerank.contests.sport import RACING
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.ratings.form import FormRater
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.interface import RatingJob

PARAMETERS = FormParameters(factors=("jockey", "draw*course", "course"), form_window_days=60)
JOCKEYS = 12
FIELD = 8


def history(days=40, races_a_day=6, horses=150, seed=0):
    """Return results under users' names, with each race in its finishing order.

    Jockey `j` is worth `j / 2` lengths, and the market knows it.
    """
    rng = np.random.default_rng(seed)
    ability = rng.normal(0, 3, horses)
    races = []
    for day in range(days):
        fields = rng.permutation(horses)[: races_a_day * FIELD].reshape(-1, FIELD)
        for number, field in enumerate(fields):
            races.append(_race(rng, day, number, field, ability[field]))
    columns = {name: np.concatenate([race[name] for race in races]) for name in races[0]}
    return pd.DataFrame(columns)


def _race(rng, day, number, horses, ability):
    jockeys = rng.permutation(JOCKEYS)[:FIELD]
    expected = ability + jockeys / 2
    ran = expected + rng.normal(0, 5, FIELD)
    support = np.exp((expected + rng.normal(0, 1, FIELD)) / 3.5)
    order = np.argsort(-ran)
    date = np.datetime64("2020-01-01", "s") + np.timedelta64(3 * day, "D")
    return {
        "date": np.full(FIELD, date),
        "race_id": [f"{day}-{number}"] * FIELD,
        "horse": [f"H{horse}" for horse in horses[order]],
        "position": np.arange(1, FIELD + 1).astype(str),
        "won": np.eye(FIELD)[0],
        "beaten_lengths": ran.max() - ran[order],
        "weight_lb": rng.integers(115, 135, FIELD).astype(float),
        "distance_m": np.full(FIELD, rng.choice([1200.0, 1600.0])),
        "odds": 1 + 0.8 * (support.sum() / support[order] - 1),
        "jockey": [f"J{jockey}" for jockey in jockeys[order]],
        "draw": rng.permutation(FIELD).astype(str),
        "course": [f"C{day % 2}"] * FIELD,
    }


def as_history(runs, sport=RACING):
    """Make a `History` of such results, row for row, with none of the reader's checks."""
    text = runs.select_dtypes(exclude=["number", "datetime"]).columns
    rows = runs.astype(dict.fromkeys(text, "category"))
    return build_history(rows.rename(columns=partial(general_name, sport=sport)), sport)


def rate(runs, days=None, parameters=PARAMETERS, solver=None, sport=RACING):
    """Return `form` and its features for the runs of some days, or of all, on their index."""
    today = runs if days is None else runs[runs["date"].isin(days)]
    dates = sorted(set(today["date"].dt.date))
    job = RatingJob(as_history(runs, sport), dates, solver or ScipySolver())
    rated = FormRater(["form"], parameters).rate(job)
    return pd.DataFrame({**rated.entries, **rated.features}, today.index)


def as_card(runs):
    return runs.assign(position="", won=0.0, beaten_lengths=np.nan, odds=np.nan)


def assert_identical(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def assert_close(found, expected):
    """Allow for the solver's accuracy."""
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-5)
