"""Forecast contests still to come, with the models of a finished study."""

import datetime
import logging
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.config import load_config, read_settings
from hodgerank.contests.history import History
from hodgerank.contests.names import UNKNOWN_COMPETITORS, in_any_sport
from hodgerank.market.names import ODDS, ratings_in
from hodgerank.market.places import PLACES
from hodgerank.ratings.interface import COMPONENT, Rater
from hodgerank.ratings.registry import make_raters, rating_behind
from hodgerank.study.bundle import over_defaults
from hodgerank.study.prediction.card import Card, as_in_results, make_card, read_given
from hodgerank.study.prediction.card_checks import report_unknown
from hodgerank.study.prediction.card_ratings import (
    RatedCard,
    card_features,
    forecasters_of,
    rate_card,
)
from hodgerank.study.prediction.chances import chances_of_places, chances_of_winning, model_effects
from hodgerank.study.prediction.evidence import evidence, recent_results, report_last_result
from hodgerank.study.prediction.explanation import explanation
from hodgerank.study.prediction.finished_study import FinishedStudy, finished_study
from hodgerank.study.prediction.model_choice import best_rating, default_models, named_model
from hodgerank.study.prediction.staking import kelly_stakes, untested_outcomes
from hodgerank.study.prediction.strangers import find_strangers
from hodgerank.study.tables import for_user

log = logging.getLogger(__name__)

# A rater's further column that has one of these names gets the rater's kind in front.
OWN_COLUMNS = {
    *("contest_id", "competitor", "entries"),
    *in_any_sport("contest_id", "competitor", "entries"),
    *("probability", "fair_odds", "odds", "stake", "date", "model", "rating"),
    *("evidence", "days_since_run", "raised_by", "lowered_by", "data", "reason"),
    *(f"top_{count}" for count in PLACES),
}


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
        card: A file or DataFrame with a row for each runner: `date`, `race_id`, `horse`, the
            study's factors, and `weight_lb`, `distance_m` and `odds` where known.
        model: One of the study's models. By default a race with odds gets a model that beat them in
            the holdout, or else the market's own chances and no stake; a race without odds gets the
            best rating alone.
        date: The day of a card that has no dates, such as `2025-05-13`.
        explain: Whether to add `raised_by`, `lowered_by`, and an `effect_CAUSE` for each cause.
        **reading: Settings for reading the card alone, such as `columns` or `date_order`.

    Returns:
        A row for each runner: `race_id`, `horse`, `probability` and `fair_odds`; `odds` and `stake`
        if the card has odds; then `date`, `model`, `rating` with any further columns of that
        rating, `runs`, `evidence` and `days_since_run`; and `top_2`, `top_3` and `top_4`, the
        chances of a finish in the first so many. Its `attrs` hold `unknown_horses` and
        `last_result`. Other sports have their own names for the first two columns, and a draw has a
        row of its own. Matches have no places, but a `reason` where a side is unknown or the sides
        are not linked. Sides that are not linked get the market's chances, or else NaN.

    Raises:
        InputError: The card cannot be read, or the study is unfinished or stale.
    """
    settings = config if isinstance(config, Mapping) else read_settings(Path(config))
    study = finished_study(load_config(over_defaults(settings)))
    source = card if isinstance(card, pd.DataFrame) else Path(card)
    given = read_given(source, study.config, reading, date)
    return forecast_card(study, make_card(study, given), model, explain)


def forecast_card(
    study: FinishedStudy, card: Card, model: str | None, explain: bool
) -> pd.DataFrame:
    """Return the table of `predict`, whose arguments `model` and `explain` this takes too."""
    models = named_model(study, card, model) if model else default_models(study, card)
    ratings = _ratings_used(study, models)
    shown = ratings[-1] if ratings else best_rating(study)

    raters = make_raters(ratings or [shown], dict(study.config))
    window_days = max(rater.window_days for rater in raters)
    recent = recent_results(study.history, card.history.contests["date"], window_days)
    # A rating that is only shown asks nothing of the card.
    respelled = as_in_results(card, recent, raters if ratings else [])
    rated = rate_card(recent, respelled, raters)
    features = card_features(study, rated, ratings)

    strangers = find_strangers(recent, card, rated, raters)
    unstaked = untested_outcomes(study, card, rated, features, models)
    unstaked |= strangers.unknown | strangers.unlinked
    models = np.where(strangers.unlinked & card.priced, ODDS, models)
    if not model:
        models = np.where(unstaked & card.priced, ODDS, models)
        unstaked = models == ODDS
    log.info("Model: %s.", " and ".join(sorted(set(models))))

    split = forecasters_of(study, ratings) if explain else []
    effects = model_effects(study, rated, features, models, split)
    chance = chances_of_winning(effects, card.books)

    table = _chance_columns(study, card, chance, models, unstaked)
    rater = next(each for each in raters if rating_behind(shown) in each.ratings)
    table = table.join(card.by_outcome(_rating_and_evidence(recent, rated, rater, shown)))
    if study.history.sport.two_sided:
        table["reason"] = pd.array(strangers.reason, "str")
    else:
        table = table.assign(**chances_of_places(study, chance, models, card.books))
    no_chance = strangers.unlinked & ~card.priced
    table.loc[no_chance, ["probability", "fair_odds"]] = np.nan
    if explain:
        effects.loc[no_chance] = 0
        table = table.join(_explanation_columns(card, effects, models))
    return _for_user(study, recent, rated, table)


def _ratings_used(study: FinishedStudy, models: np.ndarray) -> list[str]:
    """List the ratings and ranks in some of the study's models."""
    features = study.config.model_features
    return ratings_in({model: features[model] for model in sorted(set(models))})


def _chance_columns(
    study: FinishedStudy, card: Card, chance: np.ndarray, models: np.ndarray, unstaked: np.ndarray
) -> pd.DataFrame:
    """Return the forecast's first columns: each outcome's name, chance, any stake, and model."""
    outcomes = card.outcomes
    table = pd.DataFrame(
        {
            "contest_id": outcomes["contest_id"].astype(str),
            "competitor": outcomes["selection"].astype(str),
            "probability": chance,
        }
    )
    table["fair_odds"] = 1 / table["probability"]
    if outcomes["odds"].notna().any():
        table["odds"] = outcomes["odds"]
        table["stake"] = kelly_stakes(study, card, chance, unstaked)
    return table.assign(date=outcomes["date"], model=models)


def _rating_and_evidence(
    recent: History, card: RatedCard, rater: Rater, shown: str
) -> pd.DataFrame:
    """Return each entry's `rating`, the rater's further columns, and the evidence behind them."""
    values = card.rated[rater.KIND].entries.loc[card.history.entries.index]
    table = values[rating_behind(shown)].to_frame("rating")
    for name in values.columns.difference([*rater.ratings, COMPONENT], sort=False):
        table[f"{rater.KIND}_{name}" if name in OWN_COLUMNS else name] = values[name]
    return table.join(evidence(recent, card.history, rater))


def _explanation_columns(card: Card, effects: pd.DataFrame, models: np.ndarray) -> pd.DataFrame:
    if (models == ODDS).all():
        log.info(
            "The model has only the odds to explain. "
            "Name another to see what the ratings make of the card."
        )
    effects = effects.set_axis(card.outcomes.index)
    has_entry = card.outcomes["entry"].to_numpy() >= 0
    return explanation(effects, card.books, has_entry)


def _for_user(
    study: FinishedStudy, recent: History, card: RatedCard, table: pd.DataFrame
) -> pd.DataFrame:
    """Say what the forecast rests on, and give its columns the names that users know."""
    sport = study.history.sport
    if study.simulated:
        log.warning(sport.say("The study is of SIMULATED {contests}."))

    unknown = table.loc[table["entries"] == 0, "competitor"].unique().tolist()
    total = card.history.entries["competitor"].nunique()
    report_unknown(unknown, total, recent.entries["competitor"], sport)
    last_result = report_last_result(study.history, table["date"].min())

    table = for_user(table, "forecast", sport, study.simulated)
    table.attrs = {UNKNOWN_COMPETITORS: unknown, "last_result": last_result}
    return table
