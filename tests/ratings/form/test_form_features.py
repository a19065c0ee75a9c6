import numpy as np
import pandas as pd
import pytest
from form_cases import PARAMETERS, as_card, assert_identical, history, rate

from hodgerank.errors import InputError
from hodgerank.ratings.form.parameters import FormParameters

RUNS = history()
DAYS = RUNS["date"].unique()
DAY = DAYS[30]
BEFORE, TODAY = RUNS[RUNS["date"] < DAY], RUNS[RUNS["date"] == DAY]


@pytest.fixture(scope="module")
def expected():
    return rate(RUNS, [DAY])


@pytest.mark.parametrize("days", [DAYS[:27:-1], DAYS, DAYS[::10]])
def test_batching_changes_nothing_beyond_the_accuracy(expected, days):
    pd.testing.assert_frame_equal(rate(RUNS, days).loc[TODAY.index], expected, rtol=0, atol=1e-5)


def test_other_results_later_in_the_batch_change_nothing_beyond_the_accuracy(expected):
    other = history(seed=1, horses=400).set_axis(RUNS.index + len(RUNS))
    runs = pd.concat(
        [BEFORE, TODAY, other[other["date"] > DAY].assign(jockey=lambda runs: runs["horse"])]
    )
    pd.testing.assert_frame_equal(
        rate(runs, DAYS[28:]).loc[TODAY.index], expected, rtol=0, atol=1e-5
    )


def test_nothing_later_or_before_the_window_changes_a_bit(expected):
    other = history(seed=1, horses=400).set_axis(RUNS.index + len(RUNS))
    inside = RUNS[(DAY - RUNS["date"]).dt.days.between(0, 60)]
    outside = other[~other["date"].isin(inside["date"])]
    assert_identical(
        rate(pd.concat([outside, inside]).sort_values("date", kind="stable"), [DAY]), expected
    )


def test_the_days_results_odds_and_row_order_change_no_bit(expected):
    result = ["position", "won", "beaten_lengths", "odds"]
    shuffled = TODAY.sample(frac=1, random_state=0).sort_values("race_id", kind="stable")
    shuffled[result] = TODAY[result].to_numpy()
    runs = pd.concat([BEFORE, shuffled]).astype(RUNS.dtypes)
    assert_identical(rate(runs, [DAY]), expected.loc[shuffled.index])


def test_an_earlier_result_does_change_them(expected):
    runs = RUNS.assign(odds=RUNS["odds"].mask(RUNS["date"] == DAYS[29], 5.0))
    assert not rate(runs, [DAY])["form.market_long"].equals(expected["form.market_long"])


def test_a_card_of_one_race_is_rated_as_that_race_was(expected):
    card = as_card(TODAY.tail(8)).astype({"horse": "category", "jockey": "category"})
    assert_identical(
        rate(pd.concat([BEFORE.astype({"horse": "category"}), card]), [DAY]), expected.tail(8)
    )


def test_an_earlier_card_is_no_evidence(expected):
    card = TODAY.assign(date=DAY - pd.Timedelta(days=1), race_id="unrun " + TODAY["race_id"])
    card = as_card(card).assign(odds=card["odds"]).set_axis(-card.index)
    assert_identical(rate(pd.concat([BEFORE, card, TODAY]), [DAY]), expected)


def test_evidence_and_changes_are_those_of_the_window(expected):
    age = (DAY - BEFORE["date"]).dt.days
    past = BEFORE.assign(age=age, worth=np.exp(-age / 360))[age <= 60].groupby("horse")
    evidence = np.exp(expected[["form.runs", "form.evidence_long", "form.rest"]]) - [1, 1, 0]
    by_horse = pd.concat([past.size(), past["worth"].sum(), past["age"].min()], axis=1)
    np.testing.assert_allclose(evidence, by_horse.loc[TODAY["horse"]], rtol=1e-6)
    last = past.last().loc[TODAY["horse"]].set_axis(TODAY.index)
    np.testing.assert_array_equal(
        expected["form.weight_change"], TODAY["weight_lb"] - last["weight_lb"]
    )
    np.testing.assert_array_equal(
        expected["form.course.changed"], TODAY["course"] != last["course"]
    )
    np.testing.assert_array_equal(expected["form.last_won"], last["won"])


def test_an_unknown_horse_and_jockey_are_average():
    card = as_card(TODAY.tail(8)).assign(horse=list("abcdefgh"), jockey="new")
    rated = rate(pd.concat([BEFORE, card]), [DAY])
    assert (rated[["form", "form.runs", "form.evidence_long", "form.jockey.margin_long"]] == 0).all(
        axis=None
    )
    assert rated["form.rest"].isna().all()


def test_a_horse_that_runs_only_later_in_the_batch_scores_exactly_zero():
    rated = rate(RUNS, DAYS[:16])
    newcomers = rated[rated["form.newcomer"] == 1]
    assert len(newcomers) > len(TODAY) and (newcomers["form"] == 0).all()


def test_a_horse_that_prefers_a_course_leans_to_it():
    runs, horse = RUNS.copy(), TODAY["horse"].iloc[0]
    its = runs["horse"] == horse
    runs.loc[its, "beaten_lengths"] = np.where(
        runs.loc[its, "course"] == TODAY["course"].iloc[0], 0, 40
    )
    leaning = rate(runs, [DAY], FormParameters(factors=("course",)))["form.course.leaning_margin"]
    assert leaning.idxmax() == TODAY.index[0]


def test_factors_are_named_as_a_user_would_type_them(expected):
    typed = PARAMETERS.model_copy(
        update={"factors": ("Jockey", "Draw * COURSE", "course", "jockey")}
    )
    assert_identical(rate(RUNS, [DAY], typed), expected)
    with pytest.raises(InputError, match=r"`jocky`, which is not a column.*did you mean `jockey`"):
        rate(RUNS, [DAY], FormParameters(factors="jocky"))
