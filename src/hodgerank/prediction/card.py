"""Read a card, and bring it into the form of the study's results."""

from collections.abc import Mapping, Sequence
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
from hodgerank.prediction import card_checks
from hodgerank.prediction.card_names import spelled_as_in, with_pools
from hodgerank.prediction.finished_study import FinishedStudy
from hodgerank.ratings.interface import Rater


def load_card(card: Path | pd.DataFrame, config: Config, reading: Mapping[str, Any], date: object) -> pd.DataFrame:
    """Read the card with the study's settings, overridden by those in `reading`."""
    day = None if date is None else given_day(date, "the date")
    if unknown := sorted(reading.keys() - ReadOptions.model_fields.keys()):
        raise TypeError(f"unknown option {', '.join(unknown)}")
    options = load_config(config.group(ReadOptions).overlaid(reading)).group(ReadOptions)
    try:
        return read_card(card, options, must_have=reading.get("columns") or (), day=day)
    except SettingNeeded as error:
        # Advice to change the config, if followed, would make the study stale and misread its results.
        raise InputError(f"{error}. For a card, pass `columns` or `trust` to predict, and leave the config") from None


def outcomes_of(study: FinishedStudy, runs: pd.DataFrame) -> pd.DataFrame:
    """Check that the study can forecast the card's `runs`, and return a row for each runner and each draw."""
    if study.sport.matches and (Races.of(runs).size != 2).any():
        raise InputError("the study is of matches, so the card needs a row for each, with both sides named")
    if study.config.baseline != ODDS:
        runs = runs.assign(odds=np.nan, draw_odds=np.nan)
    card = outcome_table(with_pools(study.runs, runs), study.sport)
    card_checks.check_fitted_before(study.tables["fits"], card["date"].min())
    card_checks.check_races(card)
    return card


def as_in_results(recent: pd.DataFrame, card: pd.DataFrame, raters: Sequence[Rater], sport: Sport) -> pd.DataFrame:
    """Return the card's runners, spelled as in the results. Warn of needed values that are new or missing."""
    needed = list(dict.fromkeys(name for rater in raters for name in rater.card_columns(recent) if name != "horse"))
    after_race = [name for rater in raters for name in rater.result_columns(recent)]
    card = card[card["horse"] != DRAW].drop(columns=after_race, errors="ignore")
    card = spelled_as_in(recent, card, ["horse", *needed], sport)
    card_checks.check_once_each(card)
    card_checks.warn_of_new_levels(recent, card, [name for name in needed if recent[name].dtype == "category"])
    card_checks.warn_of_empty_cells(recent, card, needed)
    return card
