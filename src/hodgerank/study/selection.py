"""The columns that describe a whole race, by which `only` chooses races and `segments` divides them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hodgerank.config import Config
from hodgerank.contests.formats import PRICES
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.io.tables.header import column_key
from hodgerank.market.names import ELO
from hodgerank.market.races import Races, dated
from hodgerank.ratings.factors import find_column
from hodgerank.ratings.leaks import check_names, check_race_column
from hodgerank.study.grid import read_options

EMPTY = "(empty)"
MOST_LEVELS = 200
YES_OR_NO = {
    "true": "1",
    "yes": "1",
    "y": "1",
    "false": "0",
    "no": "0",
    "n": "0",
}  # YAML makes booleans of these

Filter = Mapping[str, Sequence[object]] | None


def race_levels(runs: pd.DataFrame, name: str, setting: str) -> pd.Categorical:
    """Return, as text, the value that each run's race has in a column. It is enough that one runner gives it.

    Raises:
        InputError: If there is no such column, or two runners of a race differ in it.
    """
    column, races = find_column(runs, name, setting), Races.of(runs)
    codes, values = pd.factorize(runs[column])
    texts = np.array([*map(as_text, values), EMPTY], object)
    codes = np.where(texts[codes] == EMPTY, -1, codes)
    level = races.spread(races.max(codes))
    for row in np.flatnonzero((codes >= 0) & (codes != level))[:1]:
        raise InputError(
            f"`{setting}` names `{column}`, which differs within race {runs['race_id'].iloc[row]} "
            f"({texts[codes[row]]!r} and {texts[level[row]]!r}): it takes only columns that describe the whole race"
        )
    order = pd.DataFrame({"number": pd.to_numeric(texts, errors="coerce"), "text": texts})
    return pd.Categorical(texts, order.sort_values(["number", "text"])["text"].unique()).take(level)


def as_text(value: object) -> str:
    """Spell a cell, or a value of `only`. Converted units are rounded, so that a user can type them."""
    if isinstance(value, float):
        return f"{round(value, 3):.15g}"
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    return EMPTY if value is None or value == "" else str(value)


def matches(levels: pd.Categorical, value: object) -> np.ndarray:
    """Flag the runs whose level is `value`, in any letter case and any spelling of yes or no."""
    *keys, wanted = (
        YES_OR_NO.get(key, key) for key in fold_names([*levels.categories, as_text(value)])
    )
    return (np.array(keys) == wanted)[levels.codes]


def chosen_runs(runs: pd.DataFrame, only: Filter) -> np.ndarray:
    """Return a mask of the runs whose races have one of the listed values in each column of `only`."""
    chosen = np.ones(len(runs), bool)
    for name, values in (only or {}).items():
        levels = race_levels(runs, name, "only")
        chosen &= np.any([matches(levels, value) for value in values], axis=0)
    return chosen


def chosen_races(runs: pd.DataFrame, only: Filter) -> pd.DataFrame:
    """Return the runs that `only` lets into the models."""
    return runs[chosen_runs(runs, only)] if only else runs


def modelled_runs(runs: pd.DataFrame, only: Filter, baseline: str | None) -> pd.DataFrame:
    """Return the `chosen_races`, without their odds if the study's baseline is `elo`."""
    chosen = chosen_races(runs, only)
    return chosen.assign(odds=np.nan) if baseline == ELO else chosen


def check_selection(runs: pd.DataFrame, config: Config) -> None:
    """Raise InputError unless `only` and `segments` name columns of the race, known before it, that leave races."""
    after_race = set(map(column_key, read_options(config).after_race))
    for price in (name for name in PRICES if column_key(name) in after_race):
        raise InputError(
            f"`after_race` names `{price}`, which only settle and judge bets, and may reach no model"
        )
    for setting, names in {"only": list(config.only or ()), "segments": config.segments}.items():
        check_names(names, setting)
        for name in names:
            if column_key(name) in after_race:
                raise InputError(
                    f"`{setting}` names `{name}`, which `after_race` says is not known before the race"
                )
            levels = race_levels(runs, name, setting)
            check_race_column(runs, levels, name, setting)
            if setting == "segments":
                shown = (
                    levels[runs.index.isin(dated(runs, config.holdout).index)]
                    if config.holdout
                    else levels
                )
                if (count := len(shown.unique())) > MOST_LEVELS:
                    raise InputError(
                        f"`segments` names `{name}`, with {count:,} values: the limit is {MOST_LEVELS}"
                    )
            for value in config.only[name] if config.only and setting == "only" else ():
                if not matches(levels, value).any():
                    commonest = (
                        pd.Series(levels).value_counts().loc[lambda counts: counts > 0].index[:10]
                    )
                    raise InputError(
                        f"`only` asks for {as_text(value)!r} in `{name}`, which no race has: "
                        f"its commonest values are {', '.join(commonest)}"
                    )
    if config.only:
        if (chosen := chosen_races(runs, config.only)).empty:
            raise InputError("`only` leaves no race: none meets all of its conditions at once")
        for name, dates in {"train": config.train, "holdout": config.holdout}.items():
            if dates and dated(chosen, dates).empty and not dated(runs, dates).empty:
                raise InputError(f"`only` leaves no race in `{name}` ({dates[0]} to {dates[1]})")
