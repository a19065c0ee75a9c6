"""The tables of a fit that concern the chances of a place."""

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.market.models import Evaluation, stacked
from hodgerank.market.places import fit_discounts, place_calibration, placed_shares


def place_tables(
    used: History, train: pd.DataFrame, holdout: pd.DataFrame, evaluation: Evaluation
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit each model's discounts in training, and tabulate their calibration on the holdout."""
    train_places, holdout_places = _finishing_places(used, train, holdout)
    train_books = Groups.of(train["book"])
    train_shares = placed_shares(train_places, train_books)
    holdout_books = Groups.of(holdout["book"])
    holdout_shares = placed_shares(holdout_places, holdout_books)

    discounts = {}
    calibration = {}
    for model in evaluation.probabilities.columns:
        log_chance = evaluation.fitted[model].to_numpy()
        powers = fit_discounts(log_chance, train_shares, train_books)
        chance = evaluation.probabilities[model].to_numpy()
        discounts[model] = powers
        calibration[model] = place_calibration(chance, powers, holdout_shares, holdout_books)
    return pd.DataFrame(discounts), stacked(calibration)


def _finishing_places(
    used: History, train: pd.DataFrame, holdout: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Return the place of each outcome of both periods, or NaN if chances of a place do not apply.

    They apply if the outcomes are the entries themselves, and training has places beyond second.
    """
    outcomes = pd.concat([train, holdout])
    are_entries = np.array_equal(outcomes["entry"], used.entries.index)
    places = used.entries["place"].to_numpy()
    if not (are_entries and outcomes["line"].isna().all() and (places[: len(train)] > 2).any()):
        places = np.full(len(outcomes), np.nan)
    return places[: len(train)], places[len(train) :]
