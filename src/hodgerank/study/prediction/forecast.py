"""Forecast contests still to come, with the models of a finished study."""

import datetime
import logging
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.config import load_config, read_settings
from hodgerank.contests.history import History
from hodgerank.contests.markets.interface import OFFERED
from hodgerank.contests.names import UNKNOWN_COMPETITORS, in_any_sport
from hodgerank.market.names import ODDS
from hodgerank.market.places import PLACES
from hodgerank.ratings.interface import COMPONENT, Rater
from hodgerank.ratings.registry import make_raters, rating_behind
from hodgerank.study.bundle import over_defaults
from hodgerank.study.prediction.card import (
    Card,
    as_in_results,
    has_columns_for,
    make_card,
    read_given,
)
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
from hodgerank.study.prediction.lines import line_cards, line_models, price_lines
from hodgerank.study.prediction.model_choice import (
    best_rating,
    default_models,
    named_model,
    ratings_used,
)
from hodgerank.study.prediction.scores import CardScores, forecast_scores, scorer_of
from hodgerank.study.prediction.staking import Priced, kelly_bets, untested_outcomes
from hodgerank.study.prediction.strangers import Strangers, find_strangers
from hodgerank.study.tables import for_user

log = logging.getLogger(__name__)

# A rater's further column that has one of these names gets the rater's kind in front.
OWN_COLUMNS = {
    *("contest_id", "competitor", "entries"),
    *in_any_sport("contest_id", "competitor", "entries"),
    *("probability", "fair_odds", "odds", "stake", "date", "model", "rating"),
    *("evidence", "days_since_run", "raised_by", "lowered_by", "data", "reason"),
    *("market", "line", OFFERED, "edge", "expected_margin", "expected_total"),
    *("fair_handicap", "fair_total", "both_score", "likeliest_scores"),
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
        are not linked. Sides that are not linked get the market's chances, or else NaN. A priced
        outcome has its `edge`. Where `form` forecasts the scores, there are `expected_margin`,
        `expected_total`, `fair_handicap` and `fair_total`. A handicap or a total on the card has
        rows of its own, with the columns `market` and `line`.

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
    ratings = ratings_used(models)
    shown = ratings[-1] if ratings else best_rating(study)
    scorer = scorer_of(study)
    lines = [
        (each, line_models(study, each, scorer, model)) for each in line_cards(study, card, scorer)
    ]

    needed = list(ratings)
    for _, own_models in lines:
        needed += ratings_used(own_models)
    if scorer and not model and has_columns_for(card, study, scorer.RATING):
        needed.append(scorer.RATING)
    raters, recent, rated = _rate(study, card, needed, shown)
    features = card_features(study, rated, ratings)

    strangers = find_strangers(recent, card, rated, raters)
    untested = untested_outcomes(study, card, rated, features, models)
    untested |= strangers.unknown | strangers.unlinked
    models = np.where(strangers.unlinked & card.priced, ODDS, models)
    unstaked = untested
    if not model:
        models = np.where(untested & card.priced, ODDS, models)
        unstaked = models == ODDS
    log.info("Model: %s.", " and ".join(sorted(set(models))))

    split = forecasters_of(study, ratings) if explain else []
    effects = model_effects(study, rated, features, models, split)
    markets = [Priced(card, models, unstaked, chances_of_winning(effects, card.books))]
    scores = forecast_scores(study, scorer, rated) if scorer and scorer.RATING in needed else None
    for own_card, own_models in lines:
        rows = card.rows_for(own_card)
        asked = _line_to_price(
            study, own_card, own_models, strangers.unlinked[rows], untested[rows]
        )
        markets.append(price_lines(study, rated, scores, asked, model))

    rater = next(each for each in raters if rating_behind(shown) in each.ratings)
    of_entries = _rating_and_evidence(recent, rated, rater, shown)
    tables = _market_tables(study, markets, of_entries, strangers, scores)
    if explain:
        effects.loc[strangers.unlinked & ~card.priced] = 0
        tables[0] = tables[0].join(_explanation_columns(card, effects, models))
    return _for_user(study, recent, rated, _by_contest(markets, tables))


def _rate(
    study: FinishedStudy, card: Card, needed: Sequence[str], shown: str
) -> tuple[Sequence[Rater], History, RatedCard]:
    """Rate a card. Return the raters, the recent results that they read, and the rated card."""
    settings = dict(study.config)
    raters = make_raters(list(dict.fromkeys([*needed, shown])), settings)
    window_days = max(rater.window_days for rater in raters)
    recent = recent_results(study.history, card.history.contests["date"], window_days)
    # A rating that is only shown asks nothing of the card.
    asking = make_raters(list(dict.fromkeys(needed)), settings)
    rated = rate_card(recent, as_in_results(card, recent, asking), raters)
    return raters, recent, rated


def _line_to_price(
    study: FinishedStudy, card: Card, models: np.ndarray, unlinked: np.ndarray, untested: np.ndarray
) -> Priced:
    """In a market that the study has fitted, give the odds' own chances to unlinked sides."""
    if card.market.NAME in study.fits:
        models = np.where(unlinked & card.priced, ODDS, models)
    return Priced(card, models, untested)


def _market_tables(
    study: FinishedStudy,
    markets: Sequence[Priced],
    of_entries: pd.DataFrame,
    strangers: Strangers,
    scores: CardScores | None,
) -> list[pd.DataFrame]:
    """Return the forecast's rows for each market. That on who wins comes first."""
    has_odds = any(each.card.outcomes["odds"].notna().any() for each in markets)
    tables = []
    for (card, models, _, chance), bets in zip(markets, kelly_bets(study, markets), strict=True):
        rows = markets[0].card.rows_for(card)
        unlinked = strangers.unlinked[rows]
        own_chance = np.where(unlinked & (models != ODDS), np.nan, chance)

        table = card.outcomes[["contest_id", "selection"]].astype(str)
        table = table.rename(columns={"selection": "competitor"})
        if len(markets) > 1:
            table = table.assign(market=card.market.NAME, line=card.outcomes["line"])
        table = table.assign(probability=own_chance, fair_odds=1 / own_chance)
        if has_odds:
            table = table.assign(odds=card.outcomes["odds"], stake=bets["stake"])
        table = table.assign(date=card.outcomes["date"], model=models)
        table = table.join(card.by_outcome(of_entries))

        if study.history.sport.two_sided:
            table["reason"] = pd.array(strangers.reason[rows], "str")
        else:
            table = table.assign(**chances_of_places(study, chance, models, card.books))
        if OFFERED in card.outcomes:
            table[OFFERED] = card.outcomes[OFFERED]
        if has_odds:
            table["edge"] = bets["edge"].where(~np.isnan(own_chance))
        if scores:
            table = table.join(scores.by_outcome(card)[~unlinked])
        tables.append(table)
    return tables


def _by_contest(markets: Sequence[Priced], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Stack the markets' tables, with the rows of each contest together."""
    contests = np.concatenate([each.card.outcomes["contest"] for each in markets])
    in_order = np.argsort(contests, kind="stable")
    return pd.concat(tables).take(in_order).reset_index(drop=True)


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
