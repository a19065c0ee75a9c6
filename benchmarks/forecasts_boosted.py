"""LightGBM on ordinary form features as a forecaster of races, for forecasts.py."""

from collections.abc import Sequence
from itertools import pairwise, product

import lightgbm
import numpy as np
import pandas as pd

from hodgerank.market.features import market_feature
from hodgerank.market.logit import fit_logit, log_softmax
from hodgerank.market.races import Races
from hodgerank.market.walk_forward import fold_starts, rows_before
from hodgerank.ratings.factors import factor_columns, is_continuous, numbers

MOST_CATEGORIES = 100
# Whose earlier runs are averaged, and the days over which a run fades.
RECORDS = [
    (["horse"], 60),
    (["horse"], 500),
    *((["horse", column], 500) for column in ("trip", "course", "surface", "race_type")),
]
SETTINGS = {
    "learning_rate": 0.08,
    "feature_fraction": 0.2,
    "lambda_l2": 10,
    "max_bin": 63,
    "feature_pre_filter": False,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
GRID = {"num_leaves": (4, 16, 48), "min_data_in_leaf": (50, 500)}
MOST_TREES, PATIENCE = 1500, 50


def form_features(
    runs: pd.DataFrame, factors: Sequence[str], after_race: Sequence[str]
) -> pd.DataFrame:
    """Return what the card and earlier days say of each runner, and the same less the mean of its race."""
    races = Races.of(runs)
    field = races.spread(races.size)
    crossed = list(factor_columns(runs, factors).values())
    columns = list(dict.fromkeys(name for names in crossed for name in names))
    values = pd.DataFrame(
        {name: numbers(runs[name]) for name in ["weight_lb", "distance_m", *columns]}
    )
    measured = [
        name
        for name, each in values.items()
        if is_continuous(*np.unique(each.dropna(), return_counts=True))
    ]
    few = [name for name in values if runs[name].nunique() <= MOST_CATEGORIES]
    card = values[list(dict.fromkeys(measured + few))].dropna(axis=1, how="all").assign(field=field)
    outcome = pd.DataFrame(
        {
            "won": runs["won"],
            "placed": (runs["place"] <= 3).astype(float),
            "finish": (runs["place"].clip(upper=field) - 1) / np.maximum(field - 1, 1),
            "margin": np.log1p(runs["beaten_lengths"]),
            "market": market_feature(runs["odds"].to_numpy(), races) + np.log(field),
        }
    )
    outcome["excess"] = outcome["won"] - np.exp(outcome["market"]) / field
    own = outcome.join([figures(runs, name) for name in after_race])
    today = card.assign(day=(runs["date"] - runs["date"].min()).dt.days)
    if "race_class" in runs:
        today["class"] = runs["race_class"].astype(str).str.extract(r"(\d+)")[0].astype(float)
    parts = [
        today.drop(columns="day"),
        last_runs(runs, own.drop(columns=["won", "placed", "excess"]), today),
    ]
    keyed = runs.assign(trip=(np.log(runs["distance_m"]) * 6).round())
    parts += [
        record(keyed, outcome if keys[1:] else own, keys, days)
        for keys, days in RECORDS
        if {*keys} <= {*keyed}
    ]
    for keys in crossed:
        group = runs.groupby(keys, observed=True).ngroup()
        if keys[0] not in measured and group.groupby(races.numbers()).nunique().max() > 1:
            parts += [
                record(runs, outcome[["won", "finish", "market", "excess"]], keys, days)
                for days in (60, 500)
            ]
    table = pd.concat(parts, axis=1)
    relative = table - table.groupby(runs["race_id"], observed=True).transform("mean")
    categories = runs[[name for name in few if name not in card]].astype("category")
    return (
        pd.concat([table, relative.add_suffix(" in race")], axis=1)
        .astype(np.float32)
        .join(categories)
    )


def figures(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return an `after_race` column as it is, less its race's mean, and less its course and distance's earlier mean."""
    value = pd.Series(numbers(runs[column]))
    par = record(
        runs, value.to_frame("won"), list(runs.filter(["course", "surface", "distance_m"])), 1000
    ).iloc[:, 0]
    mean = value.groupby(runs["race_id"], observed=True).transform("mean")
    return pd.DataFrame(
        {column: value, f"{column} less mean": value - mean, f"{column} less par": value - par}
    )


def last_runs(runs: pd.DataFrame, outcome: pd.DataFrame, today: pd.DataFrame) -> pd.DataFrame:
    """Return the horse's last three results, and what has changed since the last: the days, the weight and so on."""
    keys = runs[["horse", "date"]]
    daily = outcome.join(today).groupby([keys["horse"], keys["date"]], observed=True).mean()
    by_horse = daily.groupby("horse", observed=True)
    earlier = [by_horse[list(outcome)].shift(ago).add_suffix(f" {ago} ago") for ago in (1, 2, 3)]
    changes = by_horse[list(today)].diff().add_suffix(" change")
    known = pd.concat([*earlier, changes, by_horse.cumcount().rename("runs")], axis=1)
    return keys.join(known, on=list(keys)).drop(columns=list(keys))


def record(
    runs: pd.DataFrame, outcome: pd.DataFrame, keys: Sequence[str], days: int
) -> pd.DataFrame:
    """Return fading means of the outcomes on earlier days with the same `keys`, and their count."""
    group = runs.groupby(list(keys), observed=True, dropna=False).ngroup()
    where = pd.DataFrame({"group": group, "date": runs["date"]})
    growth = np.exp((runs["date"] - runs["date"].min()).dt.days / days)

    def earlier_sums(values: pd.DataFrame) -> pd.DataFrame:
        daily = values.mul(growth, axis=0).groupby([group, runs["date"]]).sum()
        sums = daily.groupby(level=0).cumsum().groupby(level=0).shift().rename_axis(list(where))
        return where.join(sums, on=list(where))[list(values)].div(growth, axis=0)

    counts = earlier_sums(outcome.notna())
    return (
        (earlier_sums(outcome) / counts)
        .assign(count=counts["won"])
        .add_prefix(f"{' '.join(keys)} {days} ")
    )


def boosted_strength(
    features: pd.DataFrame,
    train: pd.DataFrame,
    holdout: pd.DataFrame,
    target: np.ndarray,
    beside_odds: bool = False,
) -> tuple[np.ndarray, str]:
    """Return strengths walking forward from the first fold, and the settings that the last training fold chose.

    The trees minimise the conditional logit's loss against `target`. With `beside_odds` they start from the logit on
    the odds alone, and the strengths are their correction to it.
    """
    x = features.loc[train.index.append(holdout.index)].set_axis(range(features.shape[1]), axis=1)
    cuts = [*rows_before(train, fold_starts(train)), len(train)]
    market = market_feature(train["odds"].to_numpy(), Races.of(train))
    split, last = cuts[-2], Races.of(train.iloc[cuts[-2] :])

    def odds_alone(outcome: np.ndarray, stop: int) -> np.ndarray:
        fit = fit_logit(
            pd.DataFrame({"market": market[:stop]}), outcome[:stop], Races.of(train.iloc[:stop])
        )
        return beside_odds * fit.estimate[0] * market

    def fit(
        data: lightgbm.Dataset, choice: dict[str, int], trees: int, **options
    ) -> lightgbm.Booster:
        stop = data.construct().num_data()
        races, start = Races.of(train.iloc[:stop]), odds_alone(target, stop)[:stop]

        def objective(strength: np.ndarray, _: lightgbm.Dataset) -> tuple[np.ndarray, np.ndarray]:
            p = np.exp(log_softmax(start + strength, races))
            return p - target[:stop], p * (1 - p)

        return lightgbm.train(
            SETTINGS | choice | {"objective": objective, "metric": "None"}, data, trees, **options
        )

    def before(stop: int) -> lightgbm.Dataset:
        return lightgbm.Dataset(x.iloc[:stop], target[:stop], params=SETTINGS, free_raw_data=False)

    won, earlier = train["won"].to_numpy(), before(split)
    later, start = earlier.create_valid(x.iloc[split : len(train)]), odds_alone(won, split)[split:]

    def stopped_early(choice: dict[str, int]) -> lightgbm.Booster:
        return fit(
            earlier,
            choice,
            MOST_TREES,
            valid_sets=[later],
            feval=lambda strength, _: (
                "loglik",
                won[split:] @ log_softmax(start + strength, last),
                True,
            ),
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
        )

    choices = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    best, choice = max(
        ((stopped_early(c), c) for c in choices),
        key=lambda pair: pair[0].best_score["valid_0"]["loglik"],
    )
    folds = [
        (best if first == split else fit(before(first), choice, best.best_iteration)).predict(
            x.iloc[first:stop]
        )
        for first, stop in pairwise([*cuts, len(x)])
    ]
    chosen = f"{best.best_iteration} trees with {choice} on {x.shape[1]} features"
    return np.concatenate([np.full(cuts[0], np.nan), *folds]), chosen
