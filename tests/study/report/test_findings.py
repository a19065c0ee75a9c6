import numpy as np
import pandas as pd
import pytest

from hodgerank.contests.sport import RACING
from hodgerank.market.names import model_features
from hodgerank.market.names import tested_pairs as pairs_of
from hodgerank.market.verdicts import BETTER, LEAK, judged
from hodgerank.ratings.registry import RATINGS
from hodgerank.study.report.findings import across_markets, answer, power

SIZE = {"delta_loglik": 5.0, "winner_lift": 0.0056, "direction": "more often"}
SIZE |= {"twin_loglik": np.nan, "twin_low": np.nan}


def gains(contests=(900, 900), days=(90, 90), size=SIZE, simulated=True, **intervals):
    """The `judged` gain of each rating over the odds, at the middle of its interval."""
    rows = []
    for name, (low, high) in intervals.items():
        rows.append((f"odds+{name}", "odds", (low + high) / 2, low, high))
    columns = ["model", "baseline", "delta_r2", "delta_r2_low", "delta_r2_high"]
    table = pd.DataFrame(rows, columns=columns).assign(**size)
    periods = pd.DataFrame({"contests": contests, "days": days})
    models = model_features(list(intervals))
    return judged(table, models, periods, pairs_of(models), simulated=simulated)


def answer_to(tested):
    return " ".join(answer(tested, [], RACING))


@pytest.mark.parametrize(
    ("hodge", "local", "expected"),
    [
        ((-1, 9), (0, 1), "The ratings added nothing to the market that can be told from chance."),
        ((1, 2), (2, 3), "The local rating added to the market, by more than chance"),
        ((-1, 1), (1, 2), "The local rating added to the market, by more than chance"),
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
    [{"contests": (49, 900)}, {"contests": (900, 49)}, {"days": (1, 90)}, {"days": (90, 19)}],
)
def test_no_verdict_rests_on_too_few_contests(size):
    assert answer_to(gains(**size, hodge=(1, 2))).startswith("The study has too few races")


def test_fifty_contests_on_twenty_days_get_a_verdict():
    assert gains(contests=(50, 50), days=(20, 20), hodge=(1, 2))["verdict"].item() == BETTER


def test_only_a_sure_gain_beyond_benters_is_called_a_leak():
    intervals = {"hodge": (0.015, 0.025), "local": (0.012, 0.022), "elo": (-0.01, 0.05)}
    is_leak = gains(simulated=False, **intervals)["verdict"] == LEAK
    assert is_leak.tolist() == [True, False, False]


def test_the_headline_says_which_way_and_how_much():
    reverse = SIZE | {"direction": "less often"}
    headline, worth = answer(gains(size=reverse, hodge=(1, 2)), [], RACING)
    assert "the horses that it rated higher won less often than the odds said" in headline
    assert "the winner's chance was 0.56% higher" in headline
    assert "bank would have grown by that 0.56% a race" in worth
    assert "higher won more often" in answer_to(gains(hodge=(1, 2)))


@pytest.mark.parametrize(
    ("bounds", "total", "verdict"),
    [
        ((1, 2), 1.99, "negligible"),
        ((1, 2), 2.0, "better"),
        ((-2, -1), -1.0, "negligible"),
        ((-1, 2), 1.0, "could be chance"),
    ],
)
def test_a_gain_of_under_two_in_log_likelihood_is_negligible_however_sure(bounds, total, verdict):
    tested = gains(size=SIZE | {"delta_loglik": total}, elo=bounds)
    assert tested["verdict"].item() == verdict
    assert ("negligible" in answer_to(tested)) == (verdict == "negligible")
    assert ("added to the market" in answer_to(tested)) == (verdict == "better")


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
    table = judged(table.assign(**SIZE), models, periods, pairs_of(models), simulated=True)
    *first, last = answer(table.query("question == 'adds'"), [], RACING)
    assert sum("rating added to the market" in sentence for sentence in first) == 2
    assert last.startswith(
        "The my_rank rating seemed to add to the model odds+form, "
        "but with 3 models tried that could be chance"
    )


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


def test_each_sentence_on_several_markets_says_which_it_is_about():
    tested = {"win": gains(form=(-1, 1)), "total": gains(form=(0.1, 9), elo=(-1, 1))}
    assert across_markets(tested, RACING) == (
        "The form rating seemed to add to the total market, but that could be chance; "
        "the ratings added nothing to the win market that can be told from chance."
    )
    for name, rows in tested.items():
        assert all(f"the {name} market" in each for each in answer(rows, [], RACING, 2, name))
