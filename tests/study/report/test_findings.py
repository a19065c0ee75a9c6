import numpy as np
import pandas as pd
import pytest

from hodgerank.contests.sport import RACING
from hodgerank.market.names import model_features
from hodgerank.market.names import tested_pairs as pairs_of
from hodgerank.ratings.registry import RATINGS
from hodgerank.study.report.findings import answer, power
from hodgerank.study.report.verdicts import BETTER, judged, likely_leaks


def gains(contests=(900, 900), days=(90, 90), **intervals):
    """The `judged` gain of each rating over the odds, at the middle of its interval."""
    rows = []
    for name, (low, high) in intervals.items():
        rows.append((f"odds+{name}", "odds", (low + high) / 2, low, high))
    columns = ["model", "baseline", "delta_r2", "delta_r2_low", "delta_r2_high"]
    periods = pd.DataFrame({"contests": contests, "days": days})
    return judged(pd.DataFrame(rows, columns=columns), model_features(list(intervals)), periods)


def answer_to(tested):
    return " ".join(answer(tested, [], RACING))


@pytest.mark.parametrize(
    ("hodge", "local", "expected"),
    [
        ((-1, 9), (0, 1), "The ratings added nothing to the market that can be told from chance."),
        ((1, 2), (1, 2), "The hodge and local ratings added to the market, by more than chance"),
        (
            (-1, 1),
            (1, 2),
            "The local rating added to the market, by more than chance readily explains. The hodge",
        ),
        ((-2, -1), (-1, 1), "The hodge rating made the forecasts worse"),
        (
            (0.1, 9),
            (-1, 1),
            "The hodge rating seemed to add to the market, but with 2 ratings tried that could be",
        ),
        ((-9, -0.1), (-1, 1), "The hodge rating seemed to make the forecasts worse"),
    ],
)
def test_the_answer_claims_only_what_the_intervals_show(hodge, local, expected):
    assert answer_to(gains(hodge=hodge, local=local)).startswith(expected)


@pytest.mark.parametrize(
    "size",
    [{"contests": (199, 900)}, {"contests": (900, 199)}, {"days": (1, 90)}, {"days": (90, 19)}],
)
def test_no_verdict_rests_on_too_few_contests(size):
    assert answer_to(gains(**size, hodge=(1, 2))).startswith("The study has too few races")


def test_only_a_sure_gain_beyond_benters_is_called_a_leak():
    intervals = {"hodge": (0.015, 0.025), "local": (0.012, 0.022), "elo": (-0.01, 0.05)}
    assert likely_leaks(gains(**intervals)).tolist() == [True, False, False]


def test_one_rating_needs_no_allowance():
    assert answer_to(gains(form=(0.1, 9))).startswith("The form rating added to the market")


def test_five_worthless_ratings_win_no_more_often_than_one():
    """Each clears its 95% interval one time in forty, so one of five does about one in eight."""
    estimates = np.random.default_rng(0).normal(size=(400, 5))
    best = estimates.max(axis=1)
    lucky = estimates[best > 1.96]
    claims = 0
    for study in lucky:
        by_rating = zip(RATINGS, study, strict=False)
        intervals = {name: (gain - 1.96, gain + 1.96) for name, gain in by_rating}
        table = gains(days=(90, 10**6), **intervals)
        claims += BETTER in table["verdict"].tolist()
    assert len(lucky) > 35
    assert claims == (best > 2.5758).sum() < 18


def test_a_joint_model_is_judged_against_itself_less_its_last_term_and_counts_as_a_try():
    models = model_features(["form", "my_rank"], ["odds+form+my_rank"])
    pairs = [*pairs_of(models), ("odds+form+my_rank", "odds")]
    table = pd.DataFrame(pairs, columns=["model", "baseline"]).assign(
        delta_r2=[5, 5, 1.18, 5], delta_r2_low=[4, 4, 0.18, 4], delta_r2_high=[6, 6, 2.18, 6]
    )
    periods = pd.DataFrame({"contests": [900, 900], "days": [90, 90]})
    tested = judged(table, models, periods).query("question == 'adds'")
    assert answer(tested, [], RACING) == [
        "The form and my_rank ratings added to the market, by more than chance readily explains.",
        "The my_rank rating seemed to add to the model odds+form, "
        "but with 3 models tried that could be chance.",
    ]


@pytest.mark.parametrize(
    ("bounds", "detectable", "needed", "says_little"),
    [
        ((-1, 1), 1e-3, 1e-4, True),
        ((-1, 1), 0, 1e-3, True),
        ((-1, 1), 1e-4, 1e-4, False),
        ((1, 2), 1e-3, 1e-3, False),
    ],
)
def test_a_null_result_says_little_where_the_gain_sought_could_not_be_seen(
    bounds, detectable, needed, says_little
):
    tested = gains(hodge=bounds).assign(detectable_gain=detectable)
    text = " ".join(power(tested, needed))
    assert f"could have detected is {detectable:.5f}" in text
    assert ("says little" in text) == says_little
