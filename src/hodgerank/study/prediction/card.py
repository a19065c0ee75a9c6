"""Read a card, and check it against the study: refuse what cannot be forecast, and warn of what is doubtful."""

import logging
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.config import Config, load_config
from hodgerank.contests.outcomes import outcome_table
from hodgerank.contests.reading import ReadOptions, read_card
from hodgerank.contests.reading.options import SettingNeeded
from hodgerank.contests.sport import Sport
from hodgerank.errors import InputError
from hodgerank.io.tables.spellings import given_day
from hodgerank.market.names import DRAW, ODDS
from hodgerank.market.races import Races
from hodgerank.study.prediction.card_names import (
    listed,
    namesakes,
    spelled_as_in,
    split_names,
    with_pools,
)
from hodgerank.study.prediction.finished_study import FinishedStudy
from hodgerank.ratings.factors import is_continuous, numbers
from hodgerank.ratings.interface import Rater

log = logging.getLogger(__name__)

OLD_DAYS = 14  # a last result older than this suggests results that were not brought up to date
MOST_NEWCOMERS = 40  # a few races may be for newcomers alone, but not a whole card
USUAL_BOOK = (0.9, 2.0)
RARELY_EMPTY = 0.05  # as a share of the recent runs


def load_card(
    card: Path | pd.DataFrame, config: Config, reading: Mapping[str, Any], given: object
) -> pd.DataFrame:
    """Read the card with the study's settings, overridden by those in `reading`. `given` is its day, if any."""
    day = None if given is None else given_day(given, "the date")
    if unknown := sorted(reading.keys() - ReadOptions.model_fields.keys()):
        raise TypeError(f"unknown option {', '.join(unknown)}")
    options = load_config(config.group(ReadOptions).overlaid(reading)).group(ReadOptions)
    try:
        return read_card(card, options, must_have=reading.get("columns") or (), day=day)
    except SettingNeeded as error:
        # Advice to change the config, if followed, would make the study stale and misread its results.
        raise InputError(
            f"{error}. For a card, pass `columns` or `trust` to predict, and leave the config"
        ) from None


def outcomes_of(study: FinishedStudy, runs: pd.DataFrame) -> pd.DataFrame:
    """Check that the study can forecast the card's `runs`, and return a row for each runner and each draw."""
    if study.sport.matches and (Races.of(runs).size != 2).any():
        raise InputError(
            "the study is of matches, so the card needs a row for each, with both sides named"
        )
    if study.config.baseline != ODDS:
        runs = runs.assign(odds=np.nan, draw_odds=np.nan)
    card = outcome_table(with_pools(study.runs, runs), study.sport)
    if (first_day := card["date"].min()) < (usable := study.tables["fits"]["before"].min()):
        raise InputError(
            f"the card has races on {first_day:%Y-%m-%d}, but the models were fitted on results up to "
            f"{usable - pd.Timedelta(days=1):%Y-%m-%d} and would be using hindsight: end `train` before the card's day"
        )
    check_races(card)
    return card


def as_in_results(
    recent: pd.DataFrame, card: pd.DataFrame, raters: Sequence[Rater], sport: Sport
) -> pd.DataFrame:
    """Return the card's runners, spelled as in the results. Warn of needed values that are new or missing."""
    needed = list(
        dict.fromkeys(
            name for rater in raters for name in rater.card_columns(recent) if name != "horse"
        )
    )
    after_race = [name for rater in raters for name in rater.result_columns(recent)]
    card = card[card["horse"] != DRAW].drop(columns=after_race, errors="ignore")
    card = spelled_as_in(recent, card, ["horse", *needed], sport)
    for row in card[card.duplicated(["race_id", "horse"])][:1].itertuples():
        raise InputError(
            f"the card has {row.horse} twice in race {row.race_id}, spelled in two ways"
        )
    warn_of_new_levels(recent, card, [name for name in needed if recent[name].dtype == "category"])
    warn_of_empty_cells(recent, card, needed)
    return card


def check_races(card: pd.DataFrame) -> None:
    """Refuse two races that share an id, and warn of a race that seems to have lost or gained runners."""
    for column in card.columns.intersection(["course", "off"]):
        plain = card[column].astype(object).map(split_names(card[column].dropna().unique()))
        if mixed := [
            race for race, count in plain.groupby(card["race_id"]).nunique().items() if count > 1
        ]:
            raise InputError(
                f"the card's race {mixed[0]} has more than one `{column}`: each race needs an id of its own"
            )
    if alone := [
        str(race) for race, size in card["race_id"].value_counts(sort=False).items() if size == 1
    ]:
        log.warning("Only one runner is listed, which is then sure to win: race %s.", listed(alone))
    book = (1 / card["odds"]).groupby(card["race_id"], observed=True).sum(skipna=False).dropna()
    if odd := [f"{race} ({total:.0%})" for race, total in book[~book.between(*USUAL_BOOK)].items()]:
        log.warning(
            "The odds make no usual book, so check that each race lists just its runners: %s.",
            listed(odd),
        )


def recent_runs(runs: pd.DataFrame, days: pd.Series, window_days: float) -> pd.DataFrame:
    """Return the runs in the windows of the card's days, and refuse a day whose window is empty."""
    for day in days.unique():
        if (age := (day - last_result(runs, day)).days) > window_days:
            raise InputError(
                f"the card has races on {day:%Y-%m-%d}, {age} days after the last result, and ratings look back only "
                f"{window_days}: check the date, or add later results and run the study again"
            )
    return runs[((days.min() - runs["date"]).dt.days <= window_days) & (runs["date"] < days.max())]


def last_result(runs: pd.DataFrame, day: pd.Timestamp) -> pd.Timestamp:
    """Return the last date before `day` with a winner. The results may list races not yet run."""
    return runs["date"][(runs["date"] < day) & (runs["won"] > 0)].max()


def report_last_result(runs: pd.DataFrame, first_day: pd.Timestamp) -> date:
    """Log and return the date of the last result before the card."""
    last = last_result(runs, first_day)
    age = (first_day - last).days
    note = f"The last result before the card is of {last:%Y-%m-%d}, {age} day{'s' * (age > 1)} earlier."
    if age > OLD_DAYS:
        log.warning("%s If there are later ones, add them and run the study again.", note)
    else:
        log.info(note)
    return last.date()


def report_unknown_horses(unknown: list[str], horses: int, recent: pd.Series) -> None:
    """Name the `unknown` horses and their namesakes, and refuse a large card on which all `horses` are unknown."""
    if not unknown:
        log.info("Every horse on the card has a run to be rated on.")
        return
    if len(unknown) == horses > MOST_NEWCOMERS:
        raise InputError(
            f"none of the card's {horses} horses has a run to be rated on: it has names such as {unknown[0]}, and the "
            f"results such as {recent.iloc[-1]}. Give the horses as the results do"
        )
    alike = namesakes(unknown, split_names(recent.dropna().unique()))
    others = {name: [other for other in names if other != name] for name, names in alike.items()}
    shown = [
        f"{name} (the results have {' and '.join(like)})" if like else name
        for name, like in others.items()
    ]
    log.warning(
        "Unknown horses, with no run to be rated on (%d of %d): %s.",
        len(unknown),
        horses,
        listed(shown),
    )


def warn_of_new_levels(recent: pd.DataFrame, card: pd.DataFrame, columns: Sequence[str]) -> None:
    for column in columns:
        values = numbers(recent[column])
        if is_continuous(*np.unique(values[~np.isnan(values)], return_counts=True)):
            continue
        if new := sorted(set(card[column].dropna()) - set(recent[column].unique())):
            shown = [f"{level:g}" if isinstance(level, float) else str(level) for level in new]
            log.warning(
                "In no recent result, so with no score of its own, in `%s`: %s.",
                column,
                listed(shown),
            )


def warn_of_empty_cells(recent: pd.DataFrame, card: pd.DataFrame, columns: Sequence[str]) -> None:
    """Warn of empty cells. A column that is often empty, as the draw is over jumps, is named only if wholly empty."""
    for column in columns:
        empty, usual = card[column].isna(), recent[column].isna().mean()
        if empty.any() and usual < (1 if empty.all() else RARELY_EMPTY):
            note = "The card has no `%s` for %d of %d runners, though the results have it: forecasts may be poorer."
            log.warning(note, column, empty.sum(), len(card))
