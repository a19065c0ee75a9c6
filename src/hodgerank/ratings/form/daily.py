"""The ratings and features of each day's runners."""

from collections.abc import Iterable
from datetime import date
from itertools import chain

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.progress import tracked
from hodgerank.ratings.form.features import Careers, card_features, career_features, factor_features, score_features
from hodgerank.ratings.form.parameters import FEATURE, FormParameters
from hodgerank.ratings.form.record import Record
from hodgerank.ratings.form.window import Window, Windows
from hodgerank.solvers.interface import Solver


def rate_form(runs: pd.DataFrame, days: Iterable[date], parameters: FormParameters, solver: Solver) -> pd.DataFrame:
    """Return a row for each runner of `days`, on the index of `runs`. All MPI ranks call this together.

    The columns are `form`, the horse's score, and the features. A day's values come from earlier days and
    its own card, which is rows of `runs` whose results and odds are not looked at.
    """
    numbers = np.intersect1d(np.array(list(days), "datetime64[D]"), runs["date"].to_numpy("datetime64[D]")).astype(int)
    if not len(numbers):
        raise InputError("there is no race on the days to rate")
    windows = Windows(Record(runs, parameters), parameters)
    rated = pd.concat([_rate_day(windows, day, solver) for day in tracked(numbers, "Rating form")]).sort_index()
    return rated.set_axis(runs.index[rated.index])


def _rate_day(windows: Windows, day: int, solver: Solver) -> pd.DataFrame:
    record, window = windows.record, Window(windows, day, solver)
    cards = record.cards.take(slice(*np.searchsorted(record.cards.day, [day, day + 1])))
    scores, effects, evidence = window.look_up(cards)
    careers = Careers(record, window, cards, windows.parameters.form_decay_days)
    features = chain(
        score_features(windows.lanes, scores, evidence),
        career_features(record, careers),
        card_features(record, careers, cards),
        factor_features(record, careers, cards, windows.lanes, effects),
    )
    columns = {"form": scores[:, 0]} | {FEATURE + name: values for name, values in features}
    return pd.DataFrame(np.column_stack(list(columns.values())), cards.row, list(columns))
