"""The columns that describe a whole contest: `only` chooses by them, and `segments` divides."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from hodgerank.config import Config
from hodgerank.contests.groups import Groups
from hodgerank.contests.history import Dates, History
from hodgerank.contests.markets.interface import CLOSING, OFFERED, PAID
from hodgerank.contests.names import shown_name
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.io.tables.header import column_key
from hodgerank.market.names import ELO
from hodgerank.ratings.factors import find_column
from hodgerank.ratings.leaks import check_contest_column, check_names

EMPTY = "(empty)"
MOST_LEVELS = 200
MOST_SHOWN = 10
# YAML makes booleans of these words.
YES_OR_NO = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}

Filter = Mapping[str, Sequence[object]] | None


def contest_levels(history: History, name: str, setting: str) -> pd.Categorical:
    """Return, as text, each contest's value in a column. It is enough that one entry gives it.

    Args:
        history: The contests.
        name: The column, as the user names it.
        setting: The setting that names it, for an error.

    Raises:
        InputError: If there is no such column, or two entries of a contest differ in it.
    """
    column = find_column(history, name, setting)
    contests = Groups.of_sizes(history.sizes)
    codes, values = pd.factorize(history.column(column))
    texts = np.array([*map(as_text, values), EMPTY], object)
    codes = np.where(texts[codes] == EMPTY, -1, codes)
    level = contests.max(codes)

    differs = (codes >= 0) & (codes != contests.spread(level))
    if differs.any():
        row = differs.argmax()
        contest = contests.numbers()[row]
        message = history.sport.say(
            "`{setting}` names `{column}`, which differs within {contest} {id} ({one!r} and "
            "{other!r}): it takes only columns that describe the whole {contest}",
            setting=setting,
            column=shown_name(column, history.sport),
            id=history.contests["contest_id"].iloc[contest],
            one=texts[codes[row]],
            other=texts[level[contest]],
        )
        raise InputError(message)

    keys = pd.DataFrame({"number": pd.to_numeric(texts, errors="coerce"), "text": texts})
    in_order = keys.sort_values(["number", "text"])["text"].unique()
    return pd.Categorical(texts, in_order).take(level)


def as_text(value: object) -> str:
    """Spell a cell, or a value of `only`. Converted units are rounded, so they can be typed."""
    if isinstance(value, float):
        return f"{round(value, 3):.15g}"
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    if value is None or value == "":
        return EMPTY
    return str(value)


def has_level(levels: pd.Categorical, value: object) -> np.ndarray:
    """Flag the levels that are `value`, in any letter case and any spelling of yes or no."""
    folded = fold_names([*levels.categories, as_text(value)])
    keys = np.array([YES_OR_NO.get(key, key) for key in folded])
    is_wanted = keys[:-1] == keys[-1]
    return is_wanted[levels.codes]


def chosen_contests(history: History, only: Filter) -> np.ndarray:
    """Flag the contests that have one of the listed values in each column of `only`."""
    chosen = np.ones(len(history.contests), bool)
    for name, values in (only or {}).items():
        levels = contest_levels(history, name, "only")
        chosen &= np.any([has_level(levels, value) for value in values], axis=0)
    return chosen


def modelled(history: History, only: Filter, baseline: str | None) -> History:
    """Return the contests that `only` lets into the models, without odds if `baseline` is `elo`."""
    chosen = history.select(chosen_contests(history, only))
    return chosen.without_odds() if baseline == ELO else chosen


def check_selection(history: History, config: Config, after_race: Collection[str]) -> None:
    """Raise `InputError` unless `only` and `segments` name sound columns, and leave contests.

    Args:
        history: All the results.
        config: The study's settings.
        after_race: The columns that any candidate's `after_race` names.
    """
    known_after = {column_key(name) for name in after_race}
    for price in (OFFERED, PAID, CLOSING):
        if column_key(price) in known_after:
            raise InputError(
                f"`after_race` names `{price}`, which only settle and judge bets, "
                "and may reach no model"
            )

    only = config.only or {}
    check_names(list(only), "only")
    for name, values in only.items():
        levels = _checked_levels(history, name, "only", known_after)
        _check_values(history, levels, name, values)

    check_names(config.segments, "segments")
    for name in config.segments:
        levels = _checked_levels(history, name, "segments", known_after)
        _check_count(history, levels, name, config.holdout)

    if only:
        _check_contests_left(history, config)


def _checked_levels(
    history: History, name: str, setting: str, known_after: Collection[str]
) -> pd.Categorical:
    """Return the `contest_levels` of a column, unless it comes from the result."""
    if column_key(name) in known_after:
        template = (
            "`{setting}` names `{name}`, which `after_race` says is not known before the {contest}"
        )
        raise InputError(history.sport.say(template, setting=setting, name=name))
    levels = contest_levels(history, name, setting)
    check_contest_column(history, levels, name, setting)
    return levels


def _check_values(
    history: History, levels: pd.Categorical, name: str, values: Sequence[object]
) -> None:
    for value in values:
        if has_level(levels, value).any():
            continue
        counts = pd.Series(levels.repeat(history.sizes)).value_counts()
        commonest = counts[counts > 0].index[:MOST_SHOWN]
        message = history.sport.say(
            "`only` asks for {value!r} in `{name}`, which no {contest} has: "
            "its commonest values are {commonest}",
            value=as_text(value),
            name=name,
            commonest=", ".join(commonest),
        )
        raise InputError(message)


def _check_count(
    history: History, levels: pd.Categorical, name: str, holdout: Dates | None
) -> None:
    shown = history.during(holdout) if holdout else history
    count = len(levels[history.contests.index.isin(shown.contests.index)].unique())
    if count > MOST_LEVELS:
        raise InputError(
            f"`segments` names `{name}`, with {count:,} values: the limit is {MOST_LEVELS}"
        )


def _check_contests_left(history: History, config: Config) -> None:
    say = history.sport.say
    chosen = history.select(chosen_contests(history, config.only))
    if chosen.contests.empty:
        raise InputError(
            say("`only` leaves no {contest}: none meets all of its conditions at once")
        )
    for name, dates in {"train": config.train, "holdout": config.holdout}.items():
        if dates is None or history.during(dates).contests.empty:
            continue
        if chosen.during(dates).contests.empty:
            template = "`only` leaves no {contest} in `{name}` ({first} to {last})"
            raise InputError(say(template, name=name, first=dates[0], last=dates[1]))
