"""The scores that `form` gives on one day to every competitor, and to every level of a factor."""

from datetime import date

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.ratings.form.daily import method_for
from hodgerank.ratings.form.names import RATING
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.form.record import Cards, Record
from hodgerank.ratings.form.window import Score, Window

LATEST = 10  # entries, over which the factors that count towards a rating are averaged


def all_scores(history: History, day: date, parameters: FormParameters) -> dict[str, pd.DataFrame]:
    """Return `Rater.standings`.

    Factors that are crossed, continuous or the same throughout each contest have none.
    """
    record, window, past, _ = _solved(history, day, parameters)
    in_rating = history.sport.factors_in_rating
    most = LATEST if in_rating else 1

    cards = _latest(past, past.competitor, most)
    ratings = record.ratings(*window.look_up(cards))[:, 0]
    found = {"competitor": _means(ratings, history.column("competitor"), cards)}

    for number, factor in enumerate(record.factors):
        column = factor.columns[0]
        if factor.is_crossed or column in found:
            continue
        cards = _latest(past, past.level[:, number], most)
        _, effects = window.look_up(cards)
        scores = effects[:, number, 0]
        is_measure = in_rating and not np.isnan(cards.value[:, number]).all()
        if scores.any() and not is_measure:
            found[column] = _means(scores, history.column(column), cards)
    return found


def all_measurements(
    history: History, day: date, parameters: FormParameters
) -> dict[str, pd.Series]:
    """Return `Rater.measurements`: each entry's flow, less the part that other scores explain."""
    record, window, past, flow = _solved(history, day, parameters)
    scores, effects = window.look_up(past)
    residual = flow - scores[:, 0] - effects[:, :, 0].sum(axis=1)
    index = history.entries.index[past.row]
    found = {"competitor": pd.Series(residual + record.ratings(scores, effects)[:, 0], index)}
    for number, factor in enumerate(record.factors):
        if not factor.is_crossed:
            own = pd.Series(residual + effects[:, number, 0], index)
            found.setdefault(factor.columns[0], own)
    return found


def _solved(
    history: History, day: date, parameters: FormParameters
) -> tuple[Record, Window, Cards, np.ndarray]:
    """Solve a day's window for the one score that users see.

    Returns:
        The record, the window, its entries, and their flow.
    """
    windows = method_for(history, parameters).windows
    record = windows.record
    days = np.array([day], "datetime64[D]").astype(int)
    shown = Score(record.shown, parameters.form_decay_days)
    window = Window(windows, days, ScipySolver(), [shown])
    _, entries = windows.span(days[0], days[0])
    past = record.past.take(entries)
    # Each past entry is rated as if it were entered again on the day.
    past = past._replace(day=days.repeat(len(past.day)))
    return record, window, past, record.flow[entries, record.shown]


def _latest(cards: Cards, levels: np.ndarray, most: int) -> Cards:
    """Return the last few cards of each level."""
    later = pd.Series(levels).groupby(levels).cumcount(ascending=False).to_numpy()
    return cards.take((later < most) & (levels >= 0))


def _means(scores: np.ndarray, column: pd.Series, cards: Cards) -> pd.DataFrame:
    """Average the cards' scores for each value of a column of the entries."""
    names = column.iloc[cards.row].astype(str)
    return pd.DataFrame({RATING: scores}, names).groupby(level=0).mean()
