"""From ratings to what the models are fitted on: `form` becomes a forecast made out of sample, and ranks are added."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd

from hodgerank.market.features import rank_in_race
from hodgerank.market.names import RANK
from hodgerank.market.races import Races
from hodgerank.market.walk_forward import rows_before
from hodgerank.progress import tracked
from hodgerank.ratings.form.model import FormModel, fit_form
from hodgerank.ratings.form.parameters import FormParameters


def walk_form_forward(
    rows: pd.DataFrame, starts: Sequence[date], parameters: FormParameters
) -> tuple[np.ndarray, dict[date, FormModel]]:
    """Each runner's strength by the model fitted before the latest start, NaN before the first; and those models."""
    strength, models = np.full(len(rows), np.nan), {}
    stretches = dict(zip(starts, pairwise([*rows_before(rows, starts), len(rows)]), strict=True))
    for day, (start, stop) in tracked(stretches.items(), "Fitting form"):
        models[day] = fit_form(rows.iloc[:start], parameters)
        if start < stop:
            strength[start:stop] = models[day].strength(rows.iloc[start:stop])
    return strength, models


def with_columns(runs: pd.DataFrame, rated: pd.DataFrame) -> pd.DataFrame:
    """`rated` has the same index. Its columns replace any of the user's that have their names, as `form` often does."""
    return runs.drop(columns=rated.columns, errors="ignore").join(rated)


def with_ranks(rows: pd.DataFrame, ratings: Sequence[str]) -> pd.DataFrame:
    """Add a column for each of the ratings that is another's rank in the race."""
    races = Races.of(rows)
    ranks = {name: rows[name.removesuffix(RANK)].to_numpy(float) for name in ratings if name.endswith(RANK)}
    return rows.assign(**{name: rank_in_race(values, races) for name, values in ranks.items()})
