"""Forecasts for races not yet run, by the models of a finished study."""

import datetime
import logging
from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.config import Config, load_config, read_settings
from hodgerank.contests.outcomes import outcome_table
from hodgerank.contests.reading import ReadOptions, read_card
from hodgerank.contests.reading.options import SettingNeeded
from hodgerank.contests.sport import Sport
from hodgerank.errors import InputError
from hodgerank.io.tables.spellings import given_day
from hodgerank.market.betting import Market
from hodgerank.market.features import race_features
from hodgerank.market.logit import log_softmax
from hodgerank.market.names import DRAW, IS_DRAW, MARKET, ODDS, TERMS, columns_of, ratings_in
from hodgerank.market.parameters import StakingParameters
from hodgerank.market.places import PLACES, place_chances
from hodgerank.market.races import Races, offered_odds
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.prediction import card_checks
from hodgerank.prediction.card_names import listed, spelled_as_in, with_pools
from hodgerank.prediction.card_ratings import by_day, evidence
from hodgerank.prediction.explanation import explanation
from hodgerank.prediction.finished_study import FinishedStudy, finished_study
from hodgerank.prediction.model_choice import (
    best_rating,
    between_strangers,
    beyond_training,
    default_models,
    named_model,
    outside_filter,
)
from hodgerank.progress import progress
from hodgerank.ratings.in_memory import rate_card
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.model_inputs import with_columns, with_features
from hodgerank.ratings.registry import make_raters, rating_behind
from hodgerank.study.bundle import over_defaults

log = logging.getLogger(__name__)


def predict(
    config: str | PathLike[str] | Mapping[str, Any],
    card: str | PathLike[str] | pd.DataFrame,
    model: str | None = None,
    date: str | datetime.date | None = None,
    explain: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """Forecast each runner's chance of winning, from the results before its race's day.

    Args:
        config: A finished study's config file, or its settings.
        card: A file or DataFrame with a row for each runner: `date`, `race_id`, `horse`, the study's factors, and
            `weight_lb`, `distance_m` and `odds` where known.
        model: One of the study's models. By default a race with odds gets a model that beat them in the holdout, or
            else the market's own chances and no stake; a race without odds gets the best rating alone.
        date: The day of a card that has no dates, such as `2025-05-13`.
        explain: Whether to add `raised_by` and `lowered_by`, and a column `effect_CAUSE` for each cause.
        **reading: Settings for reading the card alone, such as `columns` or `date_order`.

    Returns:
        A row for each runner: `race_id`, `horse`, `probability` and `fair_odds`; `odds` and `stake` if the card has
        odds; then `date`, `model`, `rating`, `runs`, `evidence` and `days_since_run`; and `top_2`, `top_3` and `top_4`,
        the chances of a finish in the first so many. Its `attrs` hold `unknown_horses` and `last_result`. Other
        sports have their own names for the first two columns, and a draw has a row of its own.

    Raises:
        InputError: The card cannot be read, or the study is unfinished or stale.
    """
    settings = config if isinstance(config, Mapping) else read_settings(Path(config))
    study = finished_study(load_config(over_defaults(settings)))
    listed_runs = runners(card if isinstance(card, pd.DataFrame) else Path(card), study.config, reading, date)
    with study.sport.speaking():
        return forecast_card(study, listed_runs, model, explain).rename(columns=study.sport.column)


def forecast_card(study: FinishedStudy, listed_runs: pd.DataFrame, model: str | None, explain: bool) -> pd.DataFrame:
    """Return the table of `predict`, under the stored names of its columns."""
    sport = study.sport
    if sport.matches and (Races.of(listed_runs).size != 2).any():
        raise InputError("the study is of matches, so the card needs a row for each, with both sides named")
    if study.config.baseline != ODDS:
        listed_runs = listed_runs.assign(odds=np.nan, draw_odds=np.nan)
    given = outcome_table(with_pools(study.runs, listed_runs), sport)
    card_checks.check_fitted_before(study.tables["fits"], given["date"].min())
    card_checks.check_races(given)
    races = Races.of(given)
    listed_odds, given["odds"] = given["odds"].copy(), offered_odds(given, races)
    priced = races.spread(races.sum(given["odds"].isna().to_numpy()) == 0)
    excluded = outside_filter(study, given)
    models = named_model(study, given, priced, model) if model else default_models(study, given, priced)
    features = study.config.model_features
    ratings = ratings_in({name: features[name] for name in sorted(set(models))})
    shown = ratings[-1] if ratings else best_rating(study)
    raters = make_raters(ratings or [shown], dict(study.config))
    recent = card_checks.recent_runs(study.runs, given["date"], max(rater.window_days for rater in raters))
    card = matched(recent, given[given["horse"] != DRAW] if sport.draws else given, raters if ratings else [], sport)
    with progress("Rating the card"):
        # The home advantage is taken from all earlier matches.
        earlier = study.runs[study.runs["date"] < given["date"].max()] if sport.matches else recent
        rated = outcome_table(rate_card(earlier, card, raters, sport), sport)
    rows = with_features(with_forecasts(study, rated, raters), ratings)
    unstaked = beyond_training(study, rows, models) | excluded
    if sport.matches:
        unstaked |= between_strangers(recent, rated)
    if not model:
        models = np.where(unstaked & priced, ODDS, models)
        unstaked = models == ODDS
    log.info("Model: %s.", " and ".join(sorted(set(models))))

    table = given[["race_id", "horse"]].astype(str)
    terms = by_day(rows.assign(model=models), partial(model_terms, study, rated, raters if explain else []))
    table["probability"] = np.exp(log_softmax(terms.sum(axis=1).to_numpy(), races))
    table["fair_odds"] = 1 / table["probability"]
    if listed_odds.notna().any():
        table["odds"] = listed_odds
        table["stake"] = stakes(given.assign(odds=listed_odds), table["probability"], study.config) * ~unstaked
        if table["stake"].sum():
            caveat = " The study tested final odds, which yours are not." * sport.is_racing
            log.info("Stakes are for a bank of %g at each race.%s", study.config.bank, caveat)
    table = table.assign(date=given["date"], model=models, rating=rated[rating_behind(shown)])
    table = table.join(evidence(recent, card, make_raters([shown], dict(study.config))[0]))
    table["runs"] = table["runs"].astype("Int64") if sport.draws else table["runs"]
    table = table if sport.matches else table.join(places(study, table, races))
    if explain:
        table = table.join(explanation(terms.rename(columns=sport.column), races, given.get(IS_DRAW)))
        if (models == ODDS).all():
            log.info("The model has only the odds to explain. Name another to see what the ratings make of the card.")
    if study.simulated:
        log.warning("The study is of SIMULATED races.")
        table["data"] = "simulated"

    unknown = table.loc[table["runs"] == 0, "horse"].unique().tolist()
    card_checks.tell_unknown_horses(unknown, card["horse"].nunique(), recent["horse"])
    last_result = card_checks.tell_last_result(study.runs, given["date"].min())
    table.attrs = {"unknown_horses": unknown, "last_result": last_result}
    return table


def runners(card: Path | pd.DataFrame, config: Config, reading: Mapping[str, Any], date: object) -> pd.DataFrame:
    day = None if date is None else given_day(date, "the date")
    if unknown := sorted(reading.keys() - ReadOptions.model_fields.keys()):
        raise TypeError(f"unknown option {', '.join(unknown)}")
    options = load_config(config.group(ReadOptions).overlaid(reading)).group(ReadOptions)
    try:
        return read_card(card, options, must_have=reading.get("columns") or (), day=day)
    except SettingNeeded as error:
        # Advice to change the config, if followed, would make the study stale and misread its results.
        raise InputError(f"{error}. For a card, pass `columns` or `trust` to predict, and leave the config") from None


def matched(recent: pd.DataFrame, card: pd.DataFrame, raters: Sequence[Rater], sport: Sport) -> pd.DataFrame:
    """Spell the card as the results do, and warn of values that the raters need and that are new or missing."""
    needed = list(dict.fromkeys(name for rater in raters for name in rater.card_columns(recent)))
    card = card.drop(columns=[name for rater in raters for name in rater.result_columns(recent)], errors="ignore")
    needed = [name for name in needed if name != "horse"]
    card = spelled_as_in(recent, card, ["horse", *needed], sport)
    card_checks.check_once_each(card)
    card_checks.tell_new_levels(recent, card, [name for name in needed if recent[name].dtype == "category"])
    card_checks.tell_gaps(recent, card, needed)
    return card


def with_forecasts(study: FinishedStudy, rows: pd.DataFrame, raters: Sequence[Rater]) -> pd.DataFrame:
    """Replace each rating that fits a forecast by that forecast, from the latest fit before each day."""

    def forecast(rater: Rater, day: pd.Timestamp, today: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(rater.forecast(first_stage(study, rater, day), today))

    for rater in raters:
        if rater.FITS_FORECAST:
            rows = with_columns(rows, by_day(rows, partial(forecast, rater)))
    return rows


def first_stage(study: FinishedStudy, rater: Rater, day: pd.Timestamp) -> str:
    """Return the rater's latest fit before the day."""
    fits = as_of(study.tables["first_stage"], day)
    return fits["model"][fits["kind"] == rater.KIND].item()


def as_of(fits: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """Return the rows of the latest fit that used nothing of that day or later."""
    return fits[fits["before"] == fits["before"][fits["before"] <= day].max()]


def model_terms(
    study: FinishedStudy, rated: pd.DataFrame, split: Sequence[Rater], day: pd.Timestamp, today: pd.DataFrame
) -> pd.DataFrame:
    """Return the terms of each runner's `model`, which add up to its log chance but for a constant a race.

    The forecast of a rater in `split` becomes a term for each of its causes, from the features in `rated`.
    """
    fits = as_of(study.tables["fits"], day)
    fits = fits[fits["model"].isin(today["model"])]
    features = race_features(today, Races.of(today), sorted(set(fits["feature"]) - {MARKET, *TERMS}))
    forecasters = {name: rater for rater in split if rater.FITS_FORECAST for name in rater.ratings}
    terms = pd.DataFrame(index=today.index)
    for model, fit in fits.groupby("model", observed=True):
        names, used = fit["feature"].tolist(), (today["model"] == model).to_numpy()
        for name, column, estimate in zip(names, columns_of(names, features), fit["estimate"], strict=True):
            if rater := forecasters.get(name):
                parts = rater.explain(first_stage(study, rater, day), rated.loc[today.index[used]], column)
            else:
                parts = pd.DataFrame({ODDS if name == MARKET else name: features[column].to_numpy()}, today.index)[used]
            terms = terms.add(estimate * parts, fill_value=0)
    return terms


def places(study: FinishedStudy, table: pd.DataFrame, races: Races) -> pd.DataFrame:
    """Return each runner's chances of a place, from its `probability` and the discounts of its `model`."""
    found = np.empty((len(PLACES), len(table)))
    for model in table["model"].unique():
        rows, discounts = (table["model"] == model).to_numpy(), study.tables["discounts"][model].to_numpy()
        found[:, rows] = place_chances(table["probability"].to_numpy(), discounts, races)[:, rows]
    return pd.DataFrame(found.T, table.index, [f"top_{places}" for places in PLACES])


def stakes(card: pd.DataFrame, probability: pd.Series, config: Config) -> np.ndarray:
    """Return Kelly's stakes, from the same bank in each race. They are NaN in a race that lacks odds."""
    stake, races = np.full(len(card), np.nan), Races.of(card)
    priced = races.spread(races.sum(card["odds"].isna().to_numpy()) == 0)
    if priced.any():
        market = Market(card[priced], config.group(StakingParameters))
        stake[priced] = market.stakes(STRATEGIES[KELLY], probability[priced].to_numpy())
        if thin := card["race_id"][priced][~market.open].unique().tolist():
            log.info("No stake, as the book is under `min_book` or impossible: race %s.", listed(thin))
    return stake
