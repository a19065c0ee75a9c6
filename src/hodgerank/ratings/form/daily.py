"""The ratings and features of each day's runners."""

from collections.abc import Iterable
from datetime import date
from itertools import chain

import numpy as np
import pandas as pd

from hodgerank.contests.sport import RACING, Sport
from hodgerank.errors import InputError
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.progress import progress
from hodgerank.ratings.form.after_race import AfterRace
from hodgerank.ratings.form.expectation import Expectation
from hodgerank.ratings.form.features import (
    Careers,
    card_features,
    career_features,
    factor_features,
    score_features,
)
from hodgerank.ratings.form.matches import match_features
from hodgerank.ratings.form.parameters import FEATURE, FormParameters
from hodgerank.ratings.form.record import Record
from hodgerank.ratings.form.window import Window, Windows


def rate_form(
    runs: pd.DataFrame,
    days: Iterable[date],
    parameters: FormParameters,
    solver: Solver,
    sport: Sport = RACING,
) -> pd.DataFrame:
    """Return a row for each runner of `days`, on the index of `runs`. All MPI ranks call this together.

    The columns are `form`, the horse's score, and the features. A day's values come from earlier days and
    its own card, which is rows of `runs` whose results and odds are not looked at.
    """
    numbers = np.intersect1d(
        np.array(list(days), "datetime64[D]"), runs["date"].to_numpy("datetime64[D]")
    ).astype(int)
    if not len(numbers):
        raise InputError("there is no race on the days to rate")
    windows = Windows(Record(runs, parameters, sport), parameters)
    tables, of_races = (
        [],
        None if sport.matches else (AfterRace(windows, runs), Expectation(windows)),
    )
    with progress("Rating form", len(numbers)) as task:
        for batch in windows.batches(numbers):
            tables.append(_rate_batch(windows, of_races, batch, solver))
            task.advance(len(batch))
    rated = pd.concat(tables).sort_index()
    return rated.set_axis(runs.index[rated.index])


def _rate_batch(
    windows: Windows,
    of_races: tuple[AfterRace, Expectation] | None,
    days: np.ndarray,
    solver: Solver,
) -> pd.DataFrame:
    record, window, lanes = windows.record, Window(windows, days, solver), list(windows.scores)
    cards = record.cards.take(slice(*np.searchsorted(record.cards.day, [days[0], days[-1] + 1])))
    cards = cards.take(np.isin(cards.day, days))
    scores, effects, evidence = window.look_up(cards)
    careers = Careers(record, window, cards, windows.parameters)
    features = [score_features(lanes, scores, evidence), career_features(record, careers)]
    if of_races:
        after_race, expectation = of_races
        features += [
            card_features(record, careers, cards),
            factor_features(record, careers, cards, lanes, effects),
            after_race.features(careers, cards),
            expectation.features(careers, cards, window.continuous),
        ]
    else:
        features += [
            factor_features(record, careers, cards, lanes, effects),
            match_features(record, careers, lanes, scores + effects.sum(axis=1)),
        ]
    columns = {FEATURE + name: values for name, values in chain(*features)}
    values = np.array(list(columns.values()), np.float32)
    if record.matches:
        values *= np.sqrt(record.length[cards.row])
    return pd.DataFrame(values.T, cards.row, list(columns)).assign(
        form=record.rating(scores, effects)
    )
