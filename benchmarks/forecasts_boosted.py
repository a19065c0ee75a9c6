"""LightGBM on ordinary form features as a forecaster of races, for forecasts.py."""

from collections.abc import Sequence
from itertools import pairwise

import lightgbm
import numpy as np
import pandas as pd

from hodgerank.market.features import market_feature
from hodgerank.market.logit import log_softmax
from hodgerank.market.races import Races
from hodgerank.market.walk_forward import fold_starts, rows_before

NUMBERS = ("weight_lb", "distance_m", "draw", "age")
CATEGORIES = ("course", "surface", "going", "race_type", "race_class", "handicap")
# Whose earlier runs are averaged, and the days over which a run fades.
RECORDS = [
    (["horse"], 60),
    (["horse"], 500),
    *((["horse", column], 500) for column in ("trip", "course", "surface", "race_type")),
    *(([person], days) for person in ("jockey", "trainer") for days in (60, 500)),
    (["course", "distance_m", "draw"], 1000),
]
SETTINGS = {
    "learning_rate": 0.06,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.3,
    "lambda_l2": 10,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
LEAVES = (4, 16)
MOST_TREES, PATIENCE = 1500, 100


def form_features(runs: pd.DataFrame) -> pd.DataFrame:
    """What the card and earlier days say of each runner, and the same less the mean of its race."""
    races = Races.of(runs)
    field = races.spread(races.size)
    card = runs.filter(NUMBERS).astype(object).apply(pd.to_numeric, errors="coerce").assign(field=field)
    outcome = pd.DataFrame(
        {
            "won": runs["won"],
            "placed": (runs["place"] <= 3).astype(float),
            "finish": (runs["place"].clip(upper=field) - 1) / np.maximum(field - 1, 1),
            "margin": np.log1p(runs["beaten_lengths"]),
            "market": market_feature(runs["odds"].to_numpy(), races) + np.log(field),
        }
    )
    today = card.assign(day=(runs["date"] - runs["date"].min()).dt.days)
    if "race_class" in runs:
        today["class"] = runs["race_class"].astype(str).str.extract(r"(\d+)")[0].astype(float)
    parts = [today.drop(columns="day"), last_runs(runs, outcome, today)]
    keyed = runs.assign(trip=(np.log(runs["distance_m"]) * 6).round())
    parts += [record(keyed, outcome, keys, days) for keys, days in RECORDS if set(keys) <= set(keyed)]
    numbers = pd.concat(parts, axis=1)
    relative = numbers - numbers.groupby(runs["race_id"], observed=True).transform("mean")
    categories = runs.filter(CATEGORIES).astype("category")
    return pd.concat([numbers, relative.add_suffix(" in race")], axis=1).astype(np.float32).join(categories)


def last_runs(runs: pd.DataFrame, outcome: pd.DataFrame, today: pd.DataFrame) -> pd.DataFrame:
    """The horse's last three results, and what has changed since the last: the days, the weight and so on."""
    keys = runs[["horse", "date"]]
    daily = outcome.join(today).groupby([keys["horse"], keys["date"]], observed=True).mean()
    by_horse = daily.groupby("horse", observed=True)
    earlier = [by_horse[["finish", "margin", "market"]].shift(ago).add_suffix(f" {ago} ago") for ago in (1, 2, 3)]
    changes = by_horse[list(today)].diff().add_suffix(" change")
    known = pd.concat([*earlier, changes, by_horse.cumcount().rename("runs")], axis=1)
    return keys.join(known, on=list(keys)).drop(columns=list(keys))


def record(runs: pd.DataFrame, outcome: pd.DataFrame, keys: Sequence[str], days: int) -> pd.DataFrame:
    """Fading means of the outcomes on earlier days with the same `keys`, such as a strike rate, and their count."""
    group = runs.groupby(list(keys), observed=True).ngroup()
    where = pd.DataFrame({"group": group, "date": runs["date"]})
    growth = np.exp((runs["date"] - runs["date"].min()).dt.days / days)

    def earlier_sums(values: pd.DataFrame) -> pd.DataFrame:
        daily = values.mul(growth, axis=0).groupby([group, runs["date"]]).sum()
        sums = daily.groupby(level=0).cumsum().groupby(level=0).shift().rename_axis(list(where))
        return where.join(sums, on=list(where))[list(values)].div(growth, axis=0)

    counts = earlier_sums(outcome.notna())
    return (earlier_sums(outcome) / counts).assign(count=counts["won"]).add_prefix(f"{' '.join(keys)} {days} ")


def boost(x: pd.DataFrame, target: np.ndarray, races: Races, leaves: int, trees: int, **options) -> lightgbm.Booster:
    """Trees that minimise the conditional logit's loss, so that a runner is judged against its own race."""

    def objective(strength: np.ndarray, _: lightgbm.Dataset) -> tuple[np.ndarray, np.ndarray]:
        p = np.exp(log_softmax(strength, races))
        return p - target, p * (1 - p)

    data = lightgbm.Dataset(x, target)
    if "valid_sets" in options:
        options["valid_sets"] = [data.create_valid(options["valid_sets"])]
    settings = SETTINGS | {"objective": objective, "metric": "None", "num_leaves": leaves}
    return lightgbm.train(settings, data, trees, **options)


def boosted_strength(
    features: pd.DataFrame, train: pd.DataFrame, holdout: pd.DataFrame, target: np.ndarray
) -> tuple[np.ndarray, str]:
    """Strengths walking forward from the first fold, and the size of model that the last training fold chose."""
    x = features.loc[train.index.append(holdout.index)].set_axis(range(features.shape[1]), axis=1)
    cuts = [*rows_before(train, fold_starts(train)), len(train)]
    split, last = cuts[-2], train.iloc[cuts[-2] :]
    won, races = last["won"].to_numpy(), Races.of(last)

    def fit(stop: int, leaves: int, trees: int, **options) -> lightgbm.Booster:
        return boost(x.iloc[:stop], target[:stop], Races.of(train.iloc[:stop]), leaves, trees, **options)

    def stopped_early(leaves: int) -> tuple[float, int, int]:
        booster = fit(
            split,
            leaves,
            MOST_TREES,
            valid_sets=x.iloc[split : len(train)],
            feval=lambda strength, _: ("loglik", won @ log_softmax(strength, races), True),
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
        )
        return booster.best_score["valid_0"]["loglik"], leaves, booster.best_iteration

    _, leaves, trees = max(map(stopped_early, LEAVES))
    folds = [fit(start, leaves, trees).predict(x.iloc[start:stop]) for start, stop in pairwise([*cuts, len(x)])]
    chosen = f"{trees} trees of {leaves} leaves on {x.shape[1]} features"
    return np.concatenate([np.full(cuts[0], np.nan), *folds]), chosen
