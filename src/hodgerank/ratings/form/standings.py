"""The scores that `form` gives on one day to every horse, and to every jockey or other level of a factor."""

import numpy as np
import pandas as pd

from hodgerank.contests.sport import Sport
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.ratings.factors import CROSS
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.form.record import Record
from hodgerank.ratings.form.window import Window, Windows

LATEST = 10  # runs, over which the factors that count towards a rating are averaged


def all_scores(
    runs: pd.DataFrame, day: pd.Timestamp, parameters: FormParameters, sport: Sport
) -> dict[str, pd.DataFrame]:
    """Return `Rater.standings`. Factors that are crossed, continuous or the same within each race have none."""
    record, number = Record(runs, parameters, sport), np.array([day], "datetime64[D]").astype(int)
    windows = Windows(record, parameters)
    window, past = (
        Window(windows, number, ScipySolver()),
        record.past.take(windows.span(number[0], number[0])[1]),
    )
    terms = {"horse": past.horse} | dict(zip(record.factors, past.level.T, strict=True))
    found = {}
    for term, (column, levels) in enumerate(terms.items(), -1):
        later = pd.Series(levels).groupby(levels).cumcount(ascending=False).to_numpy()
        cards = past.take((later < (1 if sport.is_racing else LATEST)) & (levels >= 0))
        horses, factors, _ = window.look_up(cards._replace(day=number.repeat(len(cards.day))))
        scores = (
            record.rating(horses, factors) if column == "horse" else factors[:, term, record.shown]
        )
        is_measure = term >= 0 and not sport.is_racing and not np.isnan(cards.value[:, term]).all()
        if column == "horse" or (CROSS not in column and scores.any() and not is_measure):
            names = runs[column].iloc[cards.row].astype(str)
            found[column] = pd.DataFrame({"form": scores}, names).groupby(level=0).mean()
    return found
