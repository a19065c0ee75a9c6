import numpy as np
import pandas as pd
import pytest

from hodgerank.ratings.registry import RATINGS
from hodgerank.report.findings import BETTER, answer, judged, likely_leaks


def gains(races=(900, 900), days=(90, 90), **intervals):
    """The `judged` gain of each rating over the odds, at the middle of its interval."""
    rows = [(f"odds+{name}", "odds", (low + high) / 2, low, high) for name, (low, high) in intervals.items()]
    table = pd.DataFrame(rows, columns=["model", "baseline", "delta_r2", "delta_r2_low", "delta_r2_high"])
    return judged(table, list(intervals), pd.DataFrame({"races": races, "days": days}))


@pytest.mark.parametrize(
    ("hodge", "local", "expected"),
    [
        ((-1, 9), (0, 1), "The ratings added nothing to the market that can be told from chance."),
        ((1, 2), (1, 2), "The hodge and local ratings added to the market, by more than chance"),
        ((-1, 1), (1, 2), "The local rating added to the market, by more than chance readily explains. The hodge"),
        ((-2, -1), (-1, 1), "The hodge rating made the forecasts worse"),
        ((0.1, 9), (-1, 1), "The hodge rating seemed to add to the market, but with 2 ratings tried that could be"),
        ((-9, -0.1), (-1, 1), "The hodge rating seemed to make the forecasts worse"),
    ],
)
def test_the_answer_claims_only_what_the_intervals_show(hodge, local, expected):
    assert " ".join(answer(gains(hodge=hodge, local=local), ["hodge", "local"], [])).startswith(expected)


@pytest.mark.parametrize("size", [{"races": (199, 900)}, {"races": (900, 199)}, {"days": (1, 90)}, {"days": (90, 19)}])
def test_no_verdict_rests_on_too_few_races(size):
    assert answer(gains(**size, hodge=(1, 2)), ["hodge"], [])[0].startswith("The study has too few races")


def test_only_a_sure_gain_beyond_benters_is_called_a_leak():
    intervals = {"hodge": (0.015, 0.025), "local": (0.012, 0.022), "elo": (-0.01, 0.05)}
    assert likely_leaks(gains(**intervals)).tolist() == [True, False, False]


def test_one_rating_needs_no_allowance():
    assert answer(gains(form=(0.1, 9)), ["form"], [])[0].startswith("The form rating added to the market")


def test_five_worthless_ratings_win_no_more_often_than_one():
    """Each clears its own 95% interval one time in forty, so one of five does so about one time in eight."""
    estimates = np.random.default_rng(0).normal(size=(400, 5))
    lucky = estimates[estimates.max(axis=1) > 1.96]
    tables = [
        gains(**{name: (gain - 1.96, gain + 1.96) for name, gain in zip(RATINGS, study, strict=False)})
        for study in lucky
    ]
    claims = sum(BETTER in table["verdict"].tolist() for table in tables)
    assert len(lucky) > 35
    assert claims == (estimates.max(axis=1) > 2.5758).sum() < 18
