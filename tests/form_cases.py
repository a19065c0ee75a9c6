"""A small history with jockeys of known skill, and the means to rate it."""

import numpy as np
import pandas as pd

from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.ratings.form.daily import rate_form
from hodgerank.ratings.form.parameters import FormParameters

PARAMETERS = FormParameters(factors=("jockey", "draw*course", "course"), form_window_days=60)
JOCKEYS, FIELD = 12, 8


def history(days=40, races_a_day=6, horses=150, seed=0):
    """Each race is in its finishing order. Jockey `j` is worth `j / 2` lengths, and the market knows it."""
    rng = np.random.default_rng(seed)
    ability, tables = rng.normal(0, 3, horses), []
    for day in range(days):
        for number, horse in enumerate(
            rng.permutation(horses)[: races_a_day * FIELD].reshape(-1, FIELD)
        ):
            jockey = rng.permutation(JOCKEYS)[:FIELD]
            expected = ability[horse] + jockey / 2
            ran, chance = (
                expected + rng.normal(0, 5, FIELD),
                np.exp((expected + rng.normal(0, 1, FIELD)) / 3.5),
            )
            order = np.argsort(-ran)
            tables.append(
                {
                    "date": np.full(
                        FIELD, np.datetime64("2020-01-01", "s") + np.timedelta64(3 * day, "D")
                    ),
                    "race_id": [f"{day}-{number}"] * FIELD,
                    "horse": [f"H{each}" for each in horse[order]],
                    "position": np.arange(1, FIELD + 1).astype(str),
                    "won": np.eye(FIELD)[0],
                    "beaten_lengths": ran.max() - ran[order],
                    "weight_lb": rng.integers(115, 135, FIELD).astype(float),
                    "distance_m": np.full(FIELD, rng.choice([1200.0, 1600.0])),
                    "odds": 1 + 0.8 * (chance.sum() / chance[order] - 1),
                    "jockey": [f"J{each}" for each in jockey[order]],
                    "draw": rng.permutation(FIELD).astype(str),
                    "course": [f"C{day % 2}"] * FIELD,
                }
            )
    return pd.DataFrame(
        {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    )


def rate(runs, days=None, parameters=PARAMETERS, solver=None):
    return rate_form(
        runs, runs["date"].unique() if days is None else days, parameters, solver or ScipySolver()
    )


def as_card(runs):
    return runs.assign(position="", won=0.0, beaten_lengths=np.nan, odds=np.nan)


def assert_identical(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
