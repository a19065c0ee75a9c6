"""The ratings and features of each day's runners."""

from collections.abc import Iterable
from datetime import date
from itertools import chain

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.progress import progress
from hodgerank.ratings.form.after_race import AfterRace
from hodgerank.ratings.form.expectation import Expectation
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
    tables, after_race, expectation = [], AfterRace(windows, runs), Expectation(windows)
    with progress("Rating form", len(numbers)) as task:
        for batch in windows.batches(numbers):
            tables.append(_rate_batch(windows, after_race, expectation, batch, solver))
            task.advance(len(batch))
    rated = pd.concat(tables).sort_index()
    return rated.set_axis(runs.index[rated.index])


def _rate_batch(
    windows: Windows, after_race: AfterRace, expectation: Expectation, days: np.ndarray, solver: Solver
) -> pd.DataFrame:
    record, window = windows.record, Window(windows, days, solver)
    cards = record.cards.take(slice(*np.searchsorted(record.cards.day, [days[0], days[-1] + 1])))
    cards = cards.take(np.isin(cards.day, days))
    scores, effects, evidence = window.look_up(cards)
    careers = Careers(record, window, cards, windows.parameters)
    features = chain(
        score_features(list(windows.scores), scores, evidence),
        career_features(record, careers),
        card_features(record, careers, cards),
        factor_features(record, careers, cards, list(windows.scores), effects),
        after_race.features(careers, cards),
        expectation.features(careers, cards, window.continuous),
    )
    columns = {FEATURE + name: values for name, values in features}
    table = pd.DataFrame(np.array(list(columns.values()), np.float32).T, cards.row, list(columns))
    return table.assign(form=scores[:, 0])
