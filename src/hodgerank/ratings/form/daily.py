"""The ratings and features of each day's entries."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np

from hodgerank.contests.history import History
from hodgerank.numerics.allocation import keep_freed_memory
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.progress import progress
from hodgerank.ratings.form.features import Batch
from hodgerank.ratings.form.fields import FieldMethod
from hodgerank.ratings.form.matches import MatchMethod
from hodgerank.ratings.form.method import Method
from hodgerank.ratings.form.names import RATING
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.interface import RatedDays


def method_for(history: History, parameters: FormParameters) -> Method:
    """Read a history by the method that suits its sport."""
    method = MatchMethod if history.sport.two_sided else FieldMethod
    return method(history, parameters)


def rate_form(
    history: History, days: Sequence[date], parameters: FormParameters, solver: Solver
) -> RatedDays:
    """Rate the entries of some days, in ascending order. All MPI ranks call this together.

    A day's values come from earlier days and from its own card: its results and odds are not read.
    """
    keep_freed_memory()
    method = method_for(history.between(date.min, days[-1]), parameters)
    day_numbers = np.array(days, "datetime64[D]").astype(int)
    rows = []
    ratings = []
    features = []
    with progress("Rating form", len(days)) as task:
        for batch_days in method.windows.batches(day_numbers):
            batch = Batch(method.windows, batch_days, solver)
            rows.append(batch.cards.row)
            by_score = method.record.ratings(batch.scores, batch.effects)
            ratings.append({RATING: by_score[:, method.record.shown].copy()})
            features.append(method.feature_table(batch))
            task.advance(len(batch_days))

    order = np.argsort(np.concatenate(rows))
    return RatedDays(_joined(ratings, order), _joined(features, order))


def _joined(tables: Sequence[Mapping[str, np.ndarray]], order: np.ndarray) -> dict[str, np.ndarray]:
    """Put the batches' tables one under the other, and then their rows in that order."""
    joined = {}
    for name in tables[0]:
        values = np.concatenate([table[name] for table in tables])
        joined[name] = values[order]
    return joined
