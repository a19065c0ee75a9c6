"""LightGBM on ordinary form features as a forecaster of races, for forecasts.py."""

from collections.abc import Sequence
from itertools import chain, pairwise, product

import lightgbm
import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.numbers import numbers
from hodgerank.market.features import market_feature
from hodgerank.market.logit import fit_logit, log_softmax
from hodgerank.market.walk_forward import book_dates, fold_starts, rows_before
from hodgerank.ratings.factors import is_continuous

MOST_CATEGORIES = 100
# Whose earlier runs are averaged, and the days over which a run fades.
RECORDS = [
    (["competitor"], 60),
    (["competitor"], 500),
    *((["competitor", column], 500) for column in ("trip", "course", "surface", "race_type")),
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
MOST_TREES = 1500
PATIENCE = 50


def form_features(
    runs: pd.DataFrame, factors: Sequence[list[str]], after_race: Sequence[str]
) -> pd.DataFrame:
    """Return what the card and earlier days say of each runner, and the same less its race's mean.

    Args:
        runs: A row for each entry, with the history's columns and `odds`.
        factors: The columns that each factor crosses.
        after_race: The columns that are known only afterwards.
    """
    races = Groups.of(runs["contest"])
    field = races.spread(races.size)
    columns = ["weight", "distance", *chain(*factors)]
    values = pd.DataFrame({name: numbers(runs[name]) for name in columns})
    measured = [name for name in values if is_measured(values[name])]
    few = [name for name in values if runs[name].nunique() <= MOST_CATEGORIES]
    on_card = list(dict.fromkeys(measured + few))
    card = values[on_card].dropna(axis=1, how="all").assign(field=field)

    result = results(runs, races)
    own = result.join([figures(runs, name) for name in after_race])
    today = card.assign(day=(runs["date"] - runs["date"].min()).dt.days)
    if "race_class" in runs:
        today["class"] = runs["race_class"].astype(str).str.extract(r"(\d+)")[0].astype(float)
    latest = last_runs(runs, own.drop(columns=["won", "placed", "excess"]), today)
    parts = [today.drop(columns="day"), latest]

    keyed = runs.assign(trip=(np.log(runs["distance"]) * 6).round())
    for keys, days in RECORDS:
        if set(keys) <= set(keyed):
            parts.append(record(keyed, result if len(keys) > 1 else own, keys, days))
    of_levels = result[["won", "finish", "market", "excess"]]
    for keys in factors:
        level = runs.groupby(keys, observed=True).ngroup()
        varies = level.groupby(races.numbers()).nunique().max() > 1
        if varies and keys[0] not in measured:
            parts += [record(runs, of_levels, keys, days) for days in (60, 500)]

    table = pd.concat(parts, axis=1)
    relative = table - table.groupby(runs["contest"]).transform("mean")
    both = pd.concat([table, relative.add_suffix(" in race")], axis=1)
    categories = runs[[name for name in few if name not in card]].astype("category")
    return both.astype(np.float32).join(categories)


def is_measured(values: pd.Series) -> bool:
    return is_continuous(*np.unique(values.dropna(), return_counts=True))


def results(runs: pd.DataFrame, races: Groups) -> pd.DataFrame:
    """Return several measures of each run's result."""
    field = races.spread(races.size)
    result = pd.DataFrame(
        {
            "won": runs["won"],
            "placed": (runs["place"] <= 3).astype(float),
            "finish": (runs["place"].clip(upper=field) - 1) / np.maximum(field - 1, 1),
            "margin": np.log1p(runs["margin"]),
            "market": market_feature(runs["odds"].to_numpy(), races) + np.log(field),
        }
    )
    return result.assign(excess=result["won"] - np.exp(result["market"]) / field)


def figures(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return a column as it is, less its race's mean, and less its track's earlier mean."""
    value = pd.Series(numbers(runs[column]))
    track = list(runs.filter(["course", "surface", "distance"]))
    par = record(runs, value.to_frame("won"), track, 1000).iloc[:, 0]
    mean = value.groupby(runs["contest"]).transform("mean")
    return pd.DataFrame(
        {column: value, f"{column} less mean": value - mean, f"{column} less par": value - par}
    )


def last_runs(runs: pd.DataFrame, result: pd.DataFrame, today: pd.DataFrame) -> pd.DataFrame:
    """Return the horse's last three results, and what has changed since the last."""
    keys = runs[["competitor", "date"]]
    daily = result.join(today).groupby([keys["competitor"], keys["date"]], observed=True).mean()
    by_horse = daily.groupby("competitor", observed=True)
    earlier = [by_horse[list(result)].shift(ago).add_suffix(f" {ago} ago") for ago in (1, 2, 3)]
    changes = by_horse[list(today)].diff().add_suffix(" change")
    known = pd.concat([*earlier, changes, by_horse.cumcount().rename("runs")], axis=1)
    return keys.join(known, on=list(keys)).drop(columns=list(keys))


def record(
    runs: pd.DataFrame, result: pd.DataFrame, keys: Sequence[str], days: int
) -> pd.DataFrame:
    """Return fading means of the results on earlier days with the same `keys`, and their count."""
    group = runs.groupby(list(keys), observed=True, dropna=False).ngroup()
    where = pd.DataFrame({"group": group, "date": runs["date"]})
    growth = np.exp((runs["date"] - runs["date"].min()).dt.days / days)

    def earlier_sums(values: pd.DataFrame) -> pd.DataFrame:
        daily = values.mul(growth, axis=0).groupby([group, runs["date"]]).sum()
        sums = daily.groupby(level=0).cumsum().groupby(level=0).shift().rename_axis(list(where))
        return where.join(sums, on=list(where))[list(values)].div(growth, axis=0)

    counts = earlier_sums(result.notna())
    means = earlier_sums(result) / counts
    return means.assign(count=counts["won"]).add_prefix(f"{' '.join(keys)} {days} ")


def boosted_strength(
    features: pd.DataFrame,
    train: pd.DataFrame,
    holdout: pd.DataFrame,
    target: np.ndarray,
    beside_odds: bool = False,
) -> tuple[np.ndarray, str]:
    """Return strengths walking forward, and the settings that the last training fold chose.

    The trees minimise the conditional logit's loss against `target`. With `beside_odds` they start
    from the logit on the odds alone, and the strengths are their correction to it.
    """
    x = features.loc[train.index.append(holdout.index)].set_axis(range(features.shape[1]), axis=1)
    cuts = [*rows_before(train["date"], fold_starts(book_dates(train))), len(train)]
    split = cuts[-2]
    book = train["book"].to_numpy()
    won = train["won"].to_numpy()
    market = market_feature(train["odds"].to_numpy(), Groups.of(book))

    def starting_strength(aim: np.ndarray, stop: int) -> np.ndarray:
        if not beside_odds:
            return np.zeros(len(train))
        known = pd.DataFrame({"market": market[:stop]})
        return fit_logit(known, aim[:stop], Groups.of(book[:stop])).estimate[0] * market

    def fit(
        data: lightgbm.Dataset, choice: dict[str, int], trees: int, **options
    ) -> lightgbm.Booster:
        stop = data.construct().num_data()
        races = Groups.of(book[:stop])
        start = starting_strength(target, stop)[:stop]

        def objective(strength: np.ndarray, _: lightgbm.Dataset) -> tuple[np.ndarray, np.ndarray]:
            chance = np.exp(log_softmax(start + strength, races))
            return chance - target[:stop], chance * (1 - chance)

        settings = SETTINGS | choice | {"objective": objective, "metric": "None"}
        return lightgbm.train(settings, data, trees, **options)

    def before(stop: int) -> lightgbm.Dataset:
        return lightgbm.Dataset(x.iloc[:stop], target[:stop], params=SETTINGS, free_raw_data=False)

    earlier = before(split)
    last_fold = earlier.create_valid(x.iloc[split : len(train)])
    last_races = Groups.of(book[split:])
    last_start = starting_strength(won, split)[split:]

    def last_loglik(strength: np.ndarray, _: lightgbm.Dataset) -> tuple[str, float, bool]:
        return "loglik", won[split:] @ log_softmax(last_start + strength, last_races), True

    tried = []
    for values in product(*GRID.values()):
        choice = dict(zip(GRID, values, strict=True))
        stopping = lightgbm.early_stopping(PATIENCE, verbose=False)
        options = {"valid_sets": [last_fold], "feval": last_loglik, "callbacks": [stopping]}
        tried.append((fit(earlier, choice, MOST_TREES, **options), choice))
    best, choice = max(tried, key=lambda pair: pair[0].best_score["valid_0"]["loglik"])

    strengths = [np.full(cuts[0], np.nan)]
    for first, stop in pairwise([*cuts, len(x)]):
        trees = best if first == split else fit(before(first), choice, best.best_iteration)
        strengths.append(trees.predict(x.iloc[first:stop]))
    chosen = f"{best.best_iteration} trees with {choice} on {x.shape[1]} features"
    return np.concatenate(strengths), chosen
