"""Score forecasts by McFadden's R², and give each gain its interval, p-value and power."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from hodgerank.contests.groups import Groups
from hodgerank.contests.markets.interface import standing_shares
from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.names import UNIFORM
from hodgerank.market.parameters import BootstrapParameters

POWER = 0.8
LEAST_CHANCE = 1e-300  # stands for a chance that has underflowed, so that its log is finite


def book_logliks(outcomes: pd.DataFrame, chances: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each book: its log-likelihood under each model and `uniform`, and `date`.

    Args:
        outcomes: Whole books, with `date`, `book` and `won`. One in which half of each stake
            was `returned` counts half.
        chances: The same rows, with a column of chances for each model.
    """
    books = Groups.of(outcomes["book"])
    log_chances = np.log(chances.to_numpy().clip(LEAST_CHANCE))
    standing = standing_shares(outcomes)
    won = outcomes["won"].to_numpy() * standing
    by_book = books.sum(won[:, None] * log_chances)
    logliks = pd.DataFrame(by_book, columns=chances.columns)
    logliks[UNIFORM] = -np.log(books.size) * standing[books.start]
    logliks["date"] = outcomes["date"].to_numpy()[books.start]
    return logliks


def r2_of(logliks: pd.DataFrame) -> pd.Series:
    """Return each model's R², from a table like that of `book_logliks`."""
    totals = logliks.drop(columns=["date", UNIFORM]).sum()
    return 1 - totals / logliks[UNIFORM].sum()


def compare_models(
    pairs: Sequence[tuple[str, str]], logliks: pd.DataFrame, bootstrap: BootstrapParameters
) -> pd.DataFrame:
    """Return the `gain_table` of each `model` over its `baseline`, given their `book_logliks`.

    It also has `delta_loglik`, the total gain, and `winner_lift`, the share by which the model's
    chance for the winner exceeds the baseline's, as a geometric mean.
    """
    gains = np.array([logliks[model] - logliks[baseline] for model, baseline in pairs])
    table = gain_table(logliks["date"].to_numpy(), gains, -logliks[UNIFORM].to_numpy(), bootstrap)
    table["delta_loglik"] = gains.sum(axis=1)
    table["winner_lift"] = np.expm1(gains.mean(axis=1))
    return pd.DataFrame(pairs, columns=["model", "baseline"]).join(table)


def surplus_of_wins(
    rating: np.ndarray, known: np.ndarray, chance: np.ndarray, won: np.ndarray, books: Groups
) -> float:
    """Say how far wins beyond a baseline's chances go with a rating. Only the sign has a meaning.

    The rating counts for what the baseline's features do not explain of it. Otherwise a good year
    for favourites would speak for every rating that agrees with the odds.

    Args:
        rating: Each outcome's rating.
        known: The baseline's features, shape (outcomes, features).
        chance: The baseline's chance of each outcome.
        won: Each outcome's share of the win.
        books: The books of those outcomes.
    """
    columns = np.column_stack([known, rating])
    columns = columns - books.spread(books.sum(chance[:, None] * columns))
    products = columns.T @ (chance[:, None] * columns)
    explained = np.linalg.lstsq(products[:-1, :-1], products[:-1, -1])[0]
    unexplained = columns[:, -1] - columns[:, :-1] @ explained
    expected = chance * books.spread(books.sum(won))
    return float((won - expected) @ unexplained)


def gain_table(
    days: np.ndarray, gains: np.ndarray, uncertainty: np.ndarray, bootstrap: BootstrapParameters
) -> pd.DataFrame:
    """Return a row for each gain, with ΔR², its interval, `holdout_p` and `detectable_gain`.

    Args:
        days: Each book's date.
        gains: Each book's log-likelihood less the baseline's, shape (gains, books).
        uncertainty: Minus each book's log-likelihood under `uniform`.
        bootstrap: The settings of the intervals.
    """
    ratios = estimate_ratios(days, gains, np.broadcast_to(uncertainty, gains.shape), bootstrap)
    return pd.DataFrame(
        {
            "delta_r2": ratios.estimate,
            "delta_r2_low": ratios.low,
            "delta_r2_high": ratios.high,
            "holdout_p": ratios.p,
            "detectable_gain": errors_needed(len(np.unique(days))) * ratios.se,
        }
    )


def errors_needed(days: int) -> float:
    """Return the true gain, in standard errors, whose 95% interval clears zero four times in five.

    >>> round(errors_needed(1000), 1), round(errors_needed(20), 2)
    (2.8, 2.95)
    """
    return float(stdtrit(days - 1, 0.975) + stdtrit(days - 1, POWER))


def gain_needed(uncertainty: float, days: int) -> float:
    """Return the true ΔR² that any well-fitted model needs, to be detected four times in five.

    `detectable_gain` takes the fitted forecasts as given, so it shrinks to zero as they approach
    the baseline's. But a model with a real gain must depart from the baseline, and the variance of
    its log-likelihood ratio is then twice its mean. So this depends only on the holdout's size.

    Args:
        uncertainty: Minus the holdout's log-likelihood under `uniform`.
        days: The number of its days that have a contest.
    """
    return 2 * errors_needed(days) ** 2 / uncertainty
