import numpy as np
import pandas as pd

from hodgerank.contests.reading.pipeline import read_results
from hodgerank.study.report.coverage import LEFT_OUT, gaps, period_table


def test_every_contest_is_in_one_period_and_one_count_and_the_totals_are_those_of_reading():
    runs = pd.DataFrame(
        {
            "date": pd.date_range("2020-01-01", "2020-01-20").repeat(4),
            "race_id": np.arange(80) // 2,
            "horse": ["a", "b", "c", "d"] * 20,
            "position": [1, 2, 2, 1] * 20,
            "odds": 1.9,
        }
    )
    runs.loc[[0, 20, 50], "odds"] = np.nan  # in the warm-up, the training and the holdout
    results = read_results(runs)
    study = {"train": ["2020-01-04", "2020-01-10"], "holdout": ["2020-01-12", "2020-01-18"]}
    modelled = {
        "period": ["train", "holdout"],
        "days": 7,
        "contests": [13, 10],
        "entrants": 50,
        "unrated": 1,
    }
    table = period_table(results.history, study, pd.DataFrame(modelled)).set_index("period")
    table["left out"] = table.filter(like=LEFT_OUT).sum(axis=1)
    assert table[["contests", "used", "only_rated", "left out"]].T.to_dict("list") == {
        "warm-up": [6, 0, 5, 1],
        "train": [14, 13, 0, 1],
        "between": [2, 0, 2, 0],
        "holdout": [14, 10, 3, 1],
        "after": [4, 0, 4, 0],
    }
    assert table["first_date"].dt.day.tolist() == [1, 4, 11, 12, 19]
    read = results.counts.set_index("what")["contests"]
    assert read["in races that can be modelled"] == 40 - table["left out"].sum()


def test_a_gap_is_a_stretch_far_longer_than_the_usual_one():
    weekly = pd.date_range("2020-01-01", periods=20, freq="7D")
    found = gaps(pd.Series(weekly.delete(range(5, 10))))
    assert found.to_dict("records") == [
        {"first": pd.Timestamp("2020-01-30"), "last": pd.Timestamp("2020-03-10"), "days": 41}
    ]
    monthly = pd.date_range("2020-01-01", periods=20, freq="MS")
    assert gaps(pd.Series(monthly)).empty
