"""Apply the study's fitted models to a card's features. Each book may have a model of its own."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.market.features import book_features
from hodgerank.market.logit import log_softmax
from hodgerank.market.names import MARKET, ODDS, columns_of
from hodgerank.market.places import PLACES, place_chances
from hodgerank.ratings.forecaster import Forecaster
from hodgerank.study.model_inputs import stored_fit
from hodgerank.study.prediction.card_ratings import RatedCard, by_fit
from hodgerank.study.prediction.finished_study import FinishedStudy
from hodgerank.study.trust import drawn_together


def model_effects(
    study: FinishedStudy,
    card: RatedCard,
    features: pd.DataFrame,
    models: np.ndarray,
    split: Sequence[Forecaster] = (),
) -> pd.DataFrame:
    """Return a column for each cause. They sum to the log chances, up to a constant for each book.

    Args:
        study: The study, whose coefficients are used.
        card: The rated card.
        features: Its table of features.
        models: The model of each outcome.
        split: Forecasters whose own causes take the place of their forecast. Any other feature is
            one cause.
    """
    known = book_features(card.outcomes, features)
    parts = []
    for before, outcomes in by_fit(study, card.outcomes.assign(model=models)):
        for _, of_one_model in outcomes.groupby("model"):
            parts.append(_effects_of_fit(study, card, known, of_one_model, before, split))
    effects = pd.concat(parts)
    return effects.reindex(index=card.outcomes.index, columns=sorted(effects.columns))


def _effects_of_fit(
    study: FinishedStudy,
    card: RatedCard,
    known: pd.DataFrame,
    outcomes: pd.DataFrame,
    before: pd.Timestamp,
    split: Sequence[Forecaster],
) -> pd.DataFrame:
    """Apply the fit of one day to outcomes that all have the same `model`."""
    fits = study.fit.tables["fits"]
    fit = fits[(fits["before"] == before) & (fits["model"] == outcomes["model"].iloc[0])]
    names = fit["feature"].tolist()
    forecasters = {forecaster.RATING: forecaster for forecaster in split}

    effects = pd.DataFrame(index=outcomes.index)
    for name, column, estimate in zip(
        names, columns_of(names, known), fit["estimate"], strict=True
    ):
        if name in forecasters:
            forecaster = forecasters[name]
            fitted = stored_fit(forecaster, study.fit.tables["first_stage"], before)
            data = card.inputs(forecaster, outcomes)
            causes = forecaster.explain(fitted, data, beside_odds=MARKET in names)
            if name in card.trust.kept:
                causes = drawn_together(causes, outcomes, card.trust.kept[name])
        else:
            causes = known.loc[outcomes.index, column].to_frame(ODDS if name == MARKET else name)
        effects = effects.add(estimate * causes, fill_value=0)
    return effects


def chances_of_winning(effects: pd.DataFrame, books: Groups) -> np.ndarray:
    """Turn the result of `model_effects` into each outcome's chance."""
    strength = effects.sum(axis=1).to_numpy()
    return np.exp(log_softmax(strength, books))


def chances_of_places(
    study: FinishedStudy, chance: np.ndarray, models: np.ndarray, books: Groups
) -> dict[str, np.ndarray]:
    """Return the columns `top_2` and so on, each book's by the discounts of its model."""
    found = np.empty((len(PLACES), len(chance)))
    for model in set(models):
        rows = models == model
        own_books = Groups.of_sizes(books.size[rows[books.start]])
        discounts = study.fit.tables["discounts"][model].to_numpy()
        found[:, rows] = place_chances(chance[rows], discounts, own_books)
    return {f"top_{count}": values for count, values in zip(PLACES, found, strict=True)}
