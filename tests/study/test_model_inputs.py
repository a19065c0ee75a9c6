import os
import subprocess
import sys
import threading
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from market_cases import StandInForecaster, given_ratings, history_of, listed_books, walked_forward
from threadpoolctl import threadpool_limits

from hodgerank.contests.markets import MARKETS
from hodgerank.contests.sport import FOOTBALL
from hodgerank.ratings.registry import rater_of
from hodgerank.study.model_inputs import feature_table, stored_fit

WIN = MARKETS["win"]


def test_scores_of_different_components_are_not_compared():
    """The fourth entry won an isolated contest by far, which says nothing of it against these."""
    history = history_of(listed_books(([5] * 5, [1, 0, 0, 0, 0]), ([2, 2], [1, 0])))
    scores = [1, 2, 6, 40, np.nan, 5, 9]
    windows = given_ratings(history, hodge=scores, component=[0, 0, 0, 7, -1, 3, 3])
    rated = {rater_of("hodge").KIND: windows, "elo": given_ratings(history, elo=scores)}
    found = feature_table(history, history.outcomes, rated, ["hodge", "hodge_rank", "elo"], WIN)
    np.testing.assert_allclose(found["hodge"], [-2, -1, 3, 0, np.nan, -2, 2])
    np.testing.assert_allclose(found["hodge_rank"], [-1, 0, 1, 0, np.nan, -0.5, 0.5])
    assert found["elo"][3] == 40 - 49 / 4


def test_the_market_gives_each_outcome_its_rating_and_its_terms():
    sides = listed_books(([3, 3], [1, 0]), ([3, 3], [0, 1])).assign(home=[1, 0, 0, 1.0])
    history = history_of(sides, FOOTBALL)
    rated = {"elo": given_ratings(history, elo=[9, 9, 10, 4])}
    found = feature_table(history, history.outcomes[3:], rated, ["elo"], WIN)
    expected = {"elo": [3, -3, np.nan], "at home": [0, 1.0, 0], "is draw": [0, 0, 1.0]}
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected, [3, 4, 5]))


def test_each_forecast_is_by_a_fit_on_earlier_days():
    def last_day(data):
        assert data.rated.index.equals(data.history.entries.index)
        assert data.outcomes.index.equals(data.history.outcomes.index)
        return str(data.history.contests["date"].max().day)

    forecaster = StandInForecaster(last_day)
    (forecasts,), fits = walked_forward(forecaster, days=6, starts=[3, 6, 9])
    of_first_entries = forecasts["form"].reindex(range(0, 12, 2))
    np.testing.assert_equal(of_first_entries.to_numpy(), [np.nan, np.nan, 2, 2, 2, 5])
    assert fits["model"].tolist() == ["2", "5", "6"]
    assert stored_fit(forecaster, fits, pd.Timestamp(date(2020, 1, 6))) == "5"


@pytest.mark.parametrize(("threads", "patience", "met"), [(1, 0.1, "0"), (2, 60, "1")])
def test_fits_run_side_by_side_only_where_threads_are_allowed(threads, patience, met):
    barrier = threading.Barrier(2, timeout=patience)

    def meet(data):
        try:
            barrier.wait()
        except threading.BrokenBarrierError:
            return "0"
        return "1"

    with threadpool_limits(threads):
        fits = walked_forward(StandInForecaster(meet), days=4, starts=[2, 3]).fits
    assert fits["model"].tolist() == [met, met]


THREADS_IN_A_FIT = """
from market_cases import StandInForecaster, walked_forward
from threadpoolctl import threadpool_info

def count(data):
    print({library["num_threads"] for library in threadpool_info()})
    return "0"

walked_forward(StandInForecaster(count), days=2, starts=[2])
"""


def test_each_fit_has_one_thread_of_blas():
    """With OpenMP, a new thread takes its limit from the environment."""
    environment = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    command = [sys.executable, "-c", THREADS_IN_A_FIT]
    tests = Path(__file__).parents[1]
    assert subprocess.check_output(command, env=environment, cwd=tests, text=True) == "{1}\n"
