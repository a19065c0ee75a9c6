"""Forecast races not yet run, with the models of a finished study."""

import datetime
import logging
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.config import load_config, read_settings
from hodgerank.market.logit import log_softmax
from hodgerank.market.names import IS_DRAW, ODDS, ratings_in
from hodgerank.market.places import PLACES, place_chances
from hodgerank.market.races import Races, offered_odds
from hodgerank.study.prediction.card import (
    as_in_results,
    load_card,
    outcomes_of,
    recent_runs,
    report_last_result,
    report_unknown_horses,
)
from hodgerank.study.prediction.card_ratings import evidence, model_terms, rated_outcomes, with_forecasts
from hodgerank.study.prediction.explanation import explanation
from hodgerank.study.prediction.finished_study import FinishedStudy, finished_study
from hodgerank.study.prediction.model_choice import best_rating, default_models, named_model
from hodgerank.study.prediction.staking import kelly_stakes, untested_races
from hodgerank.study.model_inputs import with_features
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
    listed_runs = load_card(
        card if isinstance(card, pd.DataFrame) else Path(card), study.config, reading, date
    )
    with study.sport.speaking():
        return forecast_card(study, outcomes_of(study, listed_runs), model, explain).rename(
            columns=study.sport.column
        )


def forecast_card(
    study: FinishedStudy, card: pd.DataFrame, model: str | None, explain: bool
) -> pd.DataFrame:
    """Return the table of `predict` for the result of `outcomes_of`, under the stored names of its columns."""
    races, settings = Races.of(card), dict(study.config)
    priced = races.spread(~np.isnan(races.sum(offered_odds(card, races))))
    usable = card.assign(odds=card["odds"].where(priced))
    models = named_model(study, usable, model) if model else default_models(study, usable)

    ratings = ratings_in({name: study.config.model_features[name] for name in sorted(set(models))})
    shown = ratings[-1] if ratings else best_rating(study)
    raters = make_raters(ratings or [shown], settings)
    recent = recent_runs(study.runs, card["date"], max(rater.window_days for rater in raters))
    runners = as_in_results(recent, usable, raters if ratings else [], study.sport)
    rated = rated_outcomes(study, recent, runners, raters)
    rows = with_features(with_forecasts(study, rated, raters), ratings)

    unstaked = untested_races(study, recent, card, rows, models)
    if not model:
        models = np.where(unstaked & priced, ODDS, models)
        unstaked = models == ODDS
    log.info("Model: %s.", " and ".join(sorted(set(models))))
    terms = model_terms(study, rows.assign(model=models), rated, raters if explain else [])
    chance = np.exp(log_softmax(terms.sum(axis=1).to_numpy(), races))

    table = card[["race_id", "horse"]].astype(str).assign(probability=chance)
    table["fair_odds"] = 1 / table["probability"]
    if card["odds"].notna().any():
        table = table.assign(odds=card["odds"], stake=kelly_stakes(study, card, chance, unstaked))
    table = table.assign(date=card["date"], model=models, rating=rated[rating_behind(shown)])
    table = table.join(evidence(recent, runners, *make_raters([shown], settings)))
    table = table.assign(**places(study, chance, models, races))
    if explain:
        table = table.join(
            explanation(terms.rename(columns=study.sport.column), races, card.get(IS_DRAW))
        )
        if (models == ODDS).all():
            log.info(
                "The model has only the odds to explain. Name another to see what the ratings make of the card."
            )
    if study.simulated:
        log.warning("The study is of SIMULATED races.")
        table["data"] = "simulated"

    unknown = table.loc[table["runs"] == 0, "horse"].unique().tolist()
    report_unknown_horses(unknown, runners["horse"].nunique(), recent["horse"])
    last_result = report_last_result(study.runs, card["date"].min())
    table.attrs = {"unknown_horses": unknown, "last_result": last_result}
    return table


def places(
    study: FinishedStudy, chance: np.ndarray, models: np.ndarray, races: Races
) -> dict[str, np.ndarray]:
    """Return the columns of the chances of a place, each by the discounts of its race's model. Matches have none."""
    if study.sport.matches:
        return {}
    found = np.empty((len(PLACES), len(chance)))
    for model in set(models):
        rows, discounts = models == model, study.tables["discounts"][model].to_numpy()
        found[:, rows] = place_chances(
            chance[rows], discounts, Races.of_sizes(races.size[rows[races.start]])
        )
    return {f"top_{count}": values for count, values in zip(PLACES, found, strict=True)}
