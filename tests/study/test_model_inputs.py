import os
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from hodgerank.ratings.form import FormRater
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.study.model_inputs import walk_forward, with_features


def test_scores_of_different_components_are_not_compared():
    """The fourth runner won an isolated race by a distance, which says nothing of how it compares with the others."""
    scores = [1, 2, 6, 40, np.nan, 5, 9]
    rows = pd.DataFrame(
        {"race_id": [0] * 5 + [1] * 2, "component": [0, 0, 0, 7, np.nan, 3, 3], "hodge": scores}
    )
    found = with_features(rows.assign(elo=scores), ["hodge", "hodge_rank", "elo"])
    np.testing.assert_allclose(found["hodge"], [-2, -1, 3, 0, np.nan, -2, 2])
    np.testing.assert_allclose(found["hodge_rank"], [-1, 0, 1, 0, np.nan, -0.5, 0.5])
    assert found["elo"][3] == 40 - 49 / 4


def test_each_forecast_is_by_a_fit_on_earlier_days():
    class Remembers(FormRater):
        def fit(self, rows):
            return str(rows["date"].max().day)

        def forecast(self, fitted, rows):
            return {"form": int(fitted)}

    rows = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=6).repeat(2)})
    starts = [day.date() for day in pd.to_datetime(["2020-01-03", "2020-01-06", "2020-01-09"])]
    rows, fits = walk_forward(rows, [Remembers(["form"], FormParameters())], starts)
    np.testing.assert_equal(rows["form"].to_numpy()[::2], [np.nan, np.nan, 2, 2, 2, 5])
    assert fits["model"].tolist() == ["2", "5", "6"]


def test_fits_run_side_by_side_only_where_threads_are_allowed():
    class Meets(FormRater):
        def fit(self, rows):
            try:
                return str(barrier.wait() >= 0)
            except threading.BrokenBarrierError:
                return "alone"

        def forecast(self, fitted, rows):
            return {"form": 0}

    rows = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=4)})
    for threads, patience, expected in [(1, 0.1, "alone"), (2, 60, "True")]:
        barrier = threading.Barrier(2, timeout=patience)
        with threadpool_limits(threads):
            fits = walk_forward(
                rows, [Meets(["form"], FormParameters())], list(rows["date"].dt.date[1:3])
            )[1]
        assert fits["model"].tolist() == [expected] * 2


THREADS_IN_A_FIT = """
import pandas as pd, threadpoolctl
from hodgerank.ratings.form import FormRater
from hodgerank.study.model_inputs import walk_forward

class Counts(FormRater):
    fit = lambda self, rows: print({each["num_threads"] for each in threadpoolctl.threadpool_info()})
    forecast = lambda self, fitted, rows: {"form": 0}

rows = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=2)})
walk_forward(rows, [Counts(["form"], None)], [rows["date"][1].date()])
"""


def test_each_fit_has_one_thread_of_blas():
    """With OpenMP, a new thread takes its limit from the environment."""
    environment = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    assert (
        subprocess.check_output(
            [sys.executable, "-c", THREADS_IN_A_FIT], env=environment, text=True
        )
        == "{1}\n"
    )
