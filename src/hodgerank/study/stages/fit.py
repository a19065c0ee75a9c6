"""The stage that fits one market's models on the training dates, and scores them on the holdout."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from hodgerank.contests.history import Dates, History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.markets.interface import RETURNED
from hodgerank.contests.names import WIN
from hodgerank.contests.simulator import is_simulated
from hodgerank.contests.sport import Sport
from hodgerank.contests.usable import count_left_out, usable_outcomes
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import Tables
from hodgerank.market.features import usual_limits
from hodgerank.market.models import evaluate_models
from hodgerank.market.names import MARKET, ODDS, Models, ratings_in, with_corrections
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.verdicts import judged
from hodgerank.market.walk_forward import book_dates, fold_starts, rows_before
from hodgerank.ratings.rated import Ratings
from hodgerank.study.model_inputs import (
    contests_of,
    feature_table,
    models_in,
    walk_forward,
    with_dates,
)
from hodgerank.study.rivals import rival_pairs
from hodgerank.study.scores import WinFits, line_forecasts, score_tables
from hodgerank.study.selection import modelled
from hodgerank.study.settings import FitSettings
from hodgerank.study.stages.place_tables import place_tables
from hodgerank.study.stages.void_books import void_chances
from hodgerank.study.trust import discounted, find_trust, may_stake

RECORDED_SETTINGS = {"markets", "train", "holdout", "refit_days", "only", "seed", "bootstrap"}
COMPARISON_COLUMNS = [
    *("model", "baseline", "delta_r2", "delta_r2_low", "delta_r2_high", "holdout_p"),
    *("detectable_gain", "lr_statistic", "lr_p", "verdict", "direction", "delta_loglik"),
    "winner_lift",
]


def fit_models(
    history: History,
    rated: Ratings,
    settings: FitSettings,
    market: str,
    win_fit: Tables | None = None,
) -> Tables:
    """Fit the models of one market, and test them.

    Args:
        history: All the results.
        rated: The ratings of every entry on the days of `train` and `holdout`.
        settings: The study's settings, with `train` and `holdout` filled in.
        market: The market's name.
        win_fit: For any other market, the fit of `win`, whose forecast of the scores prices lines.

    Returns:
        The parameters are `ratings` (those that the models use, with any ranks), `models` (each
        model's features), and the settings `train`, `holdout`, `refit_days`, `only`, `seed` and
        `bootstrap`. Users get the tables `models`, `coefficients`, `comparisons`, `residuals` and
        `places`, which docs/outputs.md describes. The others are:

        - `verdicts`: The comparisons with all the columns of `judged`, and verdicts as templates.
        - `holdout`: A row for each usable outcome of the holdout: `outcome` (its index in
          `History.outcomes`), `date`, `contest_id`, `book`, `competitor` (its `selection`), `won`
          and `odds`, which are NaN if the baseline is `elo`.
        - `probabilities`: The same rows, with a column of chances for each model.
        - `void`, `void_probabilities`: The `outcome`, and the chances, in the holdout's books whose
          stakes came back.
        - `twins`: Likewise for the models' twins, which `market.longshots` describes.
        - `may_stake`: For the outcomes of `holdout` and `void`, in time order, whether each
          model's ratings know and link the contest's sides.
        - `fits`: The `estimate` of each `feature` of each `model`, as fitted on the books `before`
          the day after training, and before each day of a refit.
        - `first_stage`: For those days (`before`), each forecaster's fit as JSON (`model`), with
          the `kind` of its rater.
        - `limits`: One row, with the size that each rating and correction, as `feature_table` gives
          it, hardly ever exceeds in training.
        - `discounts`: A row for each of `PLACES`, with each model's power for that place. It is NaN
          where chances of a place do not apply.
        - `periods`: A row for each `period`, `train` and `holdout`. It counts the `days`,
          `contests`, `entrants` and `unrated` entrants that the models use. Each further column is
          named by a reason, in the sport's words, and counts the books left out for it.
        - For `win`, those of `score_tables`.

    Raises:
        InputError: If a period has no usable book, or a model cannot be fitted.
    """
    if market != WIN:  # it has odds, though there may be none to win
        settings = settings.model_copy(update={"baseline": ODDS})
    train_dates, holdout_dates = settings.periods
    simulated = is_simulated(history)
    studied = history.during(*settings.periods).market(market)
    trust = find_trust(history, studied, settings.raters)
    history = modelled(history, settings.only, settings.baseline)
    train_period = history.during(train_dates)
    holdout_period = history.during(holdout_dates)
    train = _usable(train_period, market, "train")
    holdout = _usable(holdout_period, market, "holdout")
    outcomes = pd.concat([train, holdout])
    used = contests_of(history, outcomes)

    after_training = train["date"].max().date() + timedelta(1)
    refits = refit_dates(holdout["date"], holdout_dates, settings.refit_days)
    starts = [*fold_starts(book_dates(train)), after_training, *refits]
    forecasters = settings.forecasters(market)
    forecasts, first_stage = walk_forward(forecasters, used, outcomes, rated, starts)
    of_lines = {}
    if win_fit:
        of_lines = line_forecasts(win_fit.tables["score_summaries"], studied, market)
    forecasts += of_lines.values()

    models = models_in(MARKETS[market], settings.model_features, of_lines)
    names = ratings_in(models)
    features = feature_table(used, outcomes, rated, names, MARKETS[market], forecasts)
    features = discounted(features, outcomes, trust)
    bootstrap = BootstrapParameters.taken_from(dict(settings))
    forecast_names = [*(forecaster.RATING for forecaster in forecasters), *of_lines]
    same_start = not _follows_thesis(history.sport, models)
    evaluation = evaluate_models(
        outcomes,
        features,
        after_training,
        models,
        bootstrap,
        forecast_names,
        refits,
        same_start,
        on_lines=MARKETS[market].SETS_LINES,
    )

    void = void_chances(
        holdout_period,
        rated,
        trust,
        settings,
        market,
        evaluation.fits,
        first_stage,
        [*of_lines.values()],
    )
    offered = holdout.index.union(void.index)
    discounts, places = place_tables(used, train, holdout, evaluation)
    counts = [
        _period_counts("train", train_period, train, rated, market),
        _period_counts("holdout", holdout_period, holdout, rated, market),
    ]
    periods = pd.DataFrame(counts)
    verdicts = judged(
        evaluation.comparisons,
        models,
        periods,
        evaluation.tested,
        rival_pairs(models),
        simulated,
        markets=len(settings.markets),
    )
    in_words = verdicts.assign(verdict=verdicts["verdict"].map(history.sport.say))
    is_after_training = first_stage["before"] >= pd.Timestamp(after_training)
    tables = {
        "models": evaluation.models,
        "coefficients": evaluation.coefficients,
        "comparisons": in_words[COMPARISON_COLUMNS],
        "residuals": evaluation.residuals,
        "places": places,
        "verdicts": verdicts,
        "holdout": _holdout_table(holdout),
        "probabilities": evaluation.probabilities,
        "void": pd.DataFrame({"outcome": void.index}),
        "void_probabilities": void.reset_index(drop=True),
        "twins": evaluation.twins,
        "may_stake": may_stake(trust, models).loc[offered].reset_index(drop=True),
        "fits": evaluation.fits,
        "first_stage": first_stage[is_after_training].reset_index(drop=True),
        "limits": usual_limits(features[with_corrections(names, features)].iloc[: len(train)]),
        "discounts": discounts,
        "periods": periods,
    }
    if market == WIN:
        matches = history.during(*settings.periods)
        win_fits = WinFits(first_stage, evaluation.fits)
        tables |= score_tables(forecasters, matches, rated, trust, win_fits, holdout_dates)
    recorded = settings.model_dump(mode="json", include=RECORDED_SETTINGS)
    return Tables({"ratings": names, "models": models, **recorded}, tables)


def _follows_thesis(sport: Sport, models: Models) -> bool:
    """Say whether the study is the thesis's, which fits a rating alone on every training contest.

    That is fair only while no model without the odds is tested against another.
    """
    without_odds = [features for features in models.values() if MARKET not in features]
    are_single = all(len(features) == 1 for features in without_odds)
    return sport.thesis and ODDS in models and are_single


def refit_dates(dates: pd.Series, holdout: Dates, every: int | None) -> list[date]:
    """List a day every so many days of the holdout, and one after it for `predict`.

    A day is left out if none of the holdout's `dates` has come since the one before.
    """
    if every is None:
        return []
    first, last = holdout
    end = min(last, dates.max().date()) + timedelta(1)
    days = [first + timedelta(offset) for offset in range(every, (end - first).days, every)]
    days.append(end)
    new_rows = np.diff(rows_before(dates, days), prepend=0)
    return [day for day, count in zip(days, new_rows, strict=True) if count > 0]


def _usable(period: History, market: str, name: str) -> pd.DataFrame:
    """Return the outcomes of a period that the models can use, with their dates."""
    outcomes = usable_outcomes(period, market)
    if outcomes.empty:
        template = "`{name}` holds no {contest} that a model of the market `{market}` can use"
        raise InputError(period.sport.say(template, name=name, market=market))
    return with_dates(period, outcomes)


def _holdout_table(holdout: pd.DataFrame) -> pd.DataFrame:
    table = holdout.filter(["date", "contest_id", "book", "selection", "won", RETURNED, "odds"])
    return table.rename(columns={"selection": "competitor"}).reset_index(names="outcome")


def _period_counts(
    name: str, period: History, usable: pd.DataFrame, rated: Ratings, market: str
) -> dict[str, object]:
    entries = contests_of(period, usable).entries.index
    unrated = np.all([each.unrated.loc[entries] for each in rated.values()], axis=0)
    return {
        "period": name,
        "days": usable["date"].nunique(),
        "contests": usable["contest"].nunique(),
        "entrants": len(entries),
        "unrated": int(unrated.sum()),
        **count_left_out(period, market),
    }
