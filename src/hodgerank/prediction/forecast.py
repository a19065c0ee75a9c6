"""Forecasts for races not yet run, by the models of a finished study."""

import logging
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.config import Config, load_config, read_settings
from hodgerank.contests.reading import ReadOptions, read_card
from hodgerank.contests.reading.options import SettingNeeded
from hodgerank.errors import InputError
from hodgerank.market.betting import Market
from hodgerank.market.features import race_features
from hodgerank.market.logit import log_softmax
from hodgerank.market.names import MARKET, RANK, beside_odds, model_features
from hodgerank.market.parameters import StakingParameters
from hodgerank.market.races import Races
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.prediction import card_checks
from hodgerank.prediction.card_names import listed, spelled_as_in
from hodgerank.prediction.card_ratings import (
    EVIDENCE,
    by_day,
    form_features,
    window_evidence,
    window_ratings,
    with_card,
)
from hodgerank.prediction.finished_study import FinishedStudy, finished_study
from hodgerank.progress import progress
from hodgerank.ratings.factors import named_columns
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.windows.parameters import FORM, RatingParameters
from hodgerank.solvers import SolverName, open_solver
from hodgerank.study.bundle import over_defaults
from hodgerank.study.raters import modelled_ratings
from hodgerank.study.stages.first_stage import with_columns, with_ranks

log = logging.getLogger(__name__)

SOLVER: SolverName = "scipy"  # a few solves need no MPI, and PETSc would take over the caller's signals


def predict(
    config: str | PathLike[str] | Mapping[str, Any],
    card: str | PathLike[str] | pd.DataFrame,
    model: str | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Each runner's chance of winning, from the results before its race's day.

    `config` is a finished study's config file, or its settings. `card` has a row a runner: `date`, `race_id`, `horse`,
    the study's factors, and `weight_lb`, `distance_m` and `odds` where known. `model` is one of the study's; unset, it
    is the best rating, beside the odds in races that have them all. `reading` changes the study's `columns`,
    `date_order` or another setting for reading files, for the card alone.

    Gives `race_id`, `horse`, `probability`, `fair_odds`, then `odds` and `stake` if the card has odds, then `date`,
    `model`, `rating`, `runs`, `evidence` and `days_since_run`. Its `attrs` hold `unknown_horses` and `last_result`.
    """
    settings = config if isinstance(config, Mapping) else read_settings(Path(config))
    study = finished_study(load_config(over_defaults(settings)))
    given = runners(card if isinstance(card, pd.DataFrame) else Path(card), study.config, reading)
    card_checks.check_fitted_before(study.tables["fits"], given["date"].min())
    card_checks.check_races(given)
    races = Races.of(given)
    priced = races.spread(races.sum(given["odds"].isna().to_numpy()) == 0)
    rating, models = choose_models(study, given, priced, model)
    window_days = study.config.form_window_days if rating == FORM else study.config.window_days
    recent = card_checks.recent_runs(study.runs, given["date"], window_days)
    with progress("Rating the card"):
        rated = rate_card(study, matched(study.config, recent, given, rating), rating)

    table = given[["race_id", "horse"]].astype(str)
    table["probability"] = by_day(rated.assign(model=models), lambda day, today: chances(study, day, today))
    table["fair_odds"] = 1 / table["probability"]
    if given["odds"].notna().any():
        table["odds"], table["stake"] = given["odds"], stakes(given, table["probability"], priced, study.config)
    table = table.assign(date=given["date"], model=models).join(rated[["rating", *EVIDENCE]])
    table = table.astype({"runs": int, "days_since_run": "Int64"})
    if study.simulated:
        log.warning("The study is of SIMULATED races.")
        table["data"] = "simulated"

    unknown = table.loc[table["runs"] == 0, "horse"].unique().tolist()
    card_checks.tell_unknown_horses(unknown, table["horse"].nunique(), recent["horse"])
    last_result = card_checks.tell_last_result(study.runs, given["date"].min())
    table.attrs = {"unknown_horses": unknown, "last_result": last_result}
    return table


def runners(card: Path | pd.DataFrame, config: Config, reading: Mapping[str, Any]) -> pd.DataFrame:
    if unknown := sorted(reading.keys() - ReadOptions.model_fields.keys()):
        raise TypeError(f"unknown option {', '.join(unknown)}")
    options = load_config(config.group(ReadOptions).overlaid(reading)).group(ReadOptions)
    try:
        return read_card(card, options, must_have=reading.get("columns") or ())
    except SettingNeeded as error:
        # Advice to change the config, if followed, would make the study stale and misread its results.
        raise InputError(f"{error}. For a card, use --column KEY=NAME or --trust KEY, not the config") from None


def choose_models(
    study: FinishedStudy, card: pd.DataFrame, priced: np.ndarray, model: str | None
) -> tuple[str | None, np.ndarray]:
    """The rating that is needed, and each runner's model. Nothing of the holdout has a say."""
    features, unpriced = model_features(modelled_ratings(study.config)), card["race_id"][~priced].unique().tolist()
    if model is None:
        fit = study.tables["models"].set_index("model")["train_loglik"]
        rating = FORM if FORM in study.config.ratings else str(fit[list(study.config.ratings)].idxmax())
        models = np.where(priced, beside_odds(rating), rating)
        if unpriced and card["odds"].notna().any():
            log.info("Forecast without odds, as a runner has none: race %s.", listed(unpriced))
        elif unpriced:
            log.info("Forecast without odds, as the card has none. If it has, name them: --column odds=NAME.")
    elif model not in features:
        raise InputError(f"the study has no model `{model}`: it has {', '.join(features)}")
    elif MARKET in features[model] and unpriced:
        raise InputError(f"the model `{model}` needs every runner's odds, which race {unpriced[0]} lacks")
    else:
        models = np.full(len(card), model)
        if MARKET not in features[model] and priced.any():
            log.warning("`%s` ignores the odds, so it sees an edge wherever it knows less than the market.", model)
    log.info("Model: %s.", " and ".join(np.unique(models)))
    return next((name for name in features[models[0]] if name != MARKET), None), models


def matched(config: Config, recent: pd.DataFrame, card: pd.DataFrame, rating: str | None) -> pd.DataFrame:
    """The card in the results' spelling, with a warning of all that the rating wants of it in vain."""
    named = named_columns(recent, config.factors if rating == FORM else ())
    card = spelled_as_in(recent, card, ["horse", *named])
    card_checks.check_once_each(card)
    if rating == FORM:
        card_checks.tell_new_levels(recent, card, named)
        card_checks.tell_gaps(recent, card, list(dict.fromkeys(["weight_lb", "distance_m", *named])))
    return card


def rate_card(study: FinishedStudy, card: pd.DataFrame, rating: str | None) -> pd.DataFrame:
    """The card with the rating's value, the evidence, and the feature that the rating's models use."""
    if rating == FORM:
        return rate_by_form(study, card)

    runs, parameters = study.runs, study.config.group(RatingParameters)
    card = with_columns(card, window_evidence(runs, card, parameters))
    if rating is None:
        return card.assign(rating=np.nan)
    name = rating.removesuffix(RANK)
    with open_solver(SOLVER) as solver:
        values = window_ratings(runs, card, parameters.model_copy(update={"ratings": (name,)}), solver)
    return with_ranks(with_columns(card, values.assign(rating=values[name])), [rating])


def rate_by_form(study: FinishedStudy, card: pd.DataFrame) -> pd.DataFrame:
    from hodgerank.ratings.form.model import FormModel
    from hodgerank.ratings.form.rating import EVIDENCE as FORM_EVIDENCE

    with open_solver(SOLVER) as solver:
        features = form_features(study.runs, card, study.config.group(FormParameters), solver)
    rows = with_columns(with_card(study.runs[:0], card).assign(race_id=card["race_id"]), features)

    def strength(day: pd.Timestamp, today: pd.DataFrame) -> pd.DataFrame:
        fitted = FormModel.model_validate_json(as_of(study.tables["first_stage"], day)["model"].item())
        return pd.DataFrame({FORM: fitted.strength(today)})

    evidence = features[[FORM, *FORM_EVIDENCE]].set_axis(["rating", *EVIDENCE], axis=1)
    return with_columns(card, by_day(rows, strength).join(evidence))


def as_of(fits: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """The rows of the latest fit that used nothing of that day or later."""
    return fits[fits["before"] == fits["before"][fits["before"] <= day].max()]


def chances(study: FinishedStudy, day: pd.Timestamp, today: pd.DataFrame) -> pd.DataFrame:
    fits = as_of(study.tables["fits"], day)
    fits = fits[fits["model"].isin(today["model"])]
    races, strength = Races.of(today), np.zeros(len(today))
    features = race_features(today, races, sorted(set(fits["feature"]) - {MARKET}))
    for model, feature, estimate in fits[["model", "feature", "estimate"]].to_numpy():
        strength += np.where(today["model"] == model, estimate * features[feature], 0)
    return pd.DataFrame({"probability": np.exp(log_softmax(strength, races))})


def stakes(card: pd.DataFrame, probability: pd.Series, priced: np.ndarray, config: Config) -> np.ndarray:
    """Kelly's, each race from the same bank; NaN in a race that lacks odds."""
    stake = np.full(len(card), np.nan)
    if priced.any():
        market = Market(card[priced], config.group(StakingParameters))
        stake[priced] = market.stakes(STRATEGIES[KELLY], probability[priced].to_numpy())
        if thin := card["race_id"][priced][~market.open].unique().tolist():
            log.info("No stake, as the book is under `min_book` or impossible: race %s.", listed(thin))
        log.info(
            "Stakes are for a bank of %g at each race. The study tested final odds, which yours are not.", config.bank
        )
    return stake
