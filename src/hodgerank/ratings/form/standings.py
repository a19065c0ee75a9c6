"""The scores that `form` gives on one day to every horse, and to every jockey or other level of a factor."""

import numpy as np
import pandas as pd

from hodgerank.ratings.factors import CROSS
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.form.record import Record
from hodgerank.ratings.form.window import Window, Windows
from hodgerank.solvers.scipy import ScipySolver


def all_scores(runs: pd.DataFrame, day: pd.Timestamp, parameters: FormParameters) -> dict[str, pd.DataFrame]:
    """Return `Rater.standings`. Factors that are crossed, continuous or the same within each race have none."""
    record, number = Record(runs, parameters), np.array([day], "datetime64[D]").astype(int)
    windows = Windows(record, parameters)
    window, past = Window(windows, number, ScipySolver()), record.past.take(windows.span(number[0], number[0])[1])
    terms = {"horse": past.horse} | dict(zip(record.factors, past.level.T, strict=True))
    found = {}
    for term, (column, levels) in enumerate(terms.items(), -1):
        first = np.unique(levels, return_index=True)[1]
        cards = past.take(first[levels[first] >= 0])
        horses, factors, _ = window.look_up(cards._replace(day=number.repeat(len(cards.day))))
        scores = horses[:, 0] if column == "horse" else factors[:, term, 0]
        if column == "horse" or (CROSS not in column and scores.any()):
            found[column] = pd.DataFrame({"form": scores}, runs[column].iloc[cards.row].astype(str))
    return found
