import numpy as np
import pandas as pd
import pytest
from form_cases import PARAMETERS, as_card, assert_close, assert_identical, history, rate

from hodgerank.errors import InputError
from hodgerank.ratings.form.parameters import FormParameters

RUNS = history()
DAYS = RUNS["date"].unique()
DAY = DAYS[30]
BEFORE = RUNS[RUNS["date"] < DAY]
TODAY = RUNS[RUNS["date"] == DAY]


@pytest.fixture(scope="module")
def expected():
    return rate(RUNS, [DAY])


@pytest.mark.parametrize("days", [DAYS[:27:-1], DAYS, DAYS[::10]])
def test_batching_changes_nothing_beyond_the_accuracy(expected, days):
    assert_close(rate(RUNS, days).loc[TODAY.index], expected)


def test_other_results_later_in_the_batch_change_nothing_beyond_the_accuracy(expected):
    other = history(seed=1, horses=400).set_axis(RUNS.index + len(RUNS))
    later = other[other["date"] > DAY]
    runs = pd.concat([BEFORE, TODAY, later.assign(jockey=later["horse"])])
    assert_close(rate(runs, DAYS[28:]).loc[TODAY.index], expected)


def test_nothing_later_or_before_the_window_changes_a_bit(expected):
    other = history(seed=1, horses=400).set_axis(RUNS.index + len(RUNS))
    inside = RUNS[(DAY - RUNS["date"]).dt.days.between(0, 60)]
    outside = other[~other["date"].isin(inside["date"])]
    runs = pd.concat([outside, inside]).sort_values("date", kind="stable")
    assert_identical(rate(runs, [DAY]), expected)


def test_the_days_results_odds_and_row_order_change_no_bit(expected):
    result = ["position", "won", "beaten_lengths", "odds"]
    shuffled = TODAY.sample(frac=1, random_state=0).sort_values("race_id", kind="stable")
    shuffled[result] = TODAY[result].to_numpy()
    runs = pd.concat([BEFORE, shuffled]).astype(RUNS.dtypes)
    assert_identical(rate(runs, [DAY]), expected.loc[shuffled.index])


def test_an_earlier_result_does_change_them(expected):
    runs = RUNS.assign(odds=RUNS["odds"].mask(RUNS["date"] == DAYS[29], 5.0))
    assert not rate(runs, [DAY])["market_long"].equals(expected["market_long"])


def test_a_card_of_one_race_is_rated_as_that_race_was(expected):
    runs = pd.concat([BEFORE, as_card(TODAY.tail(8))])
    assert_identical(rate(runs, [DAY]), expected.tail(8))


def test_an_earlier_card_is_no_evidence(expected):
    card = TODAY.assign(date=DAY - pd.Timedelta(days=1), race_id="unrun " + TODAY["race_id"])
    card = as_card(card).assign(odds=card["odds"]).set_axis(-card.index)
    assert_identical(rate(pd.concat([BEFORE, card, TODAY]), [DAY]), expected)


def test_evidence_and_changes_are_those_of_the_window(expected):
    age = (DAY - BEFORE["date"]).dt.days
    past = BEFORE.assign(age=age, worth=np.exp(-age / 360))[age <= 60].groupby("horse")
    evidence = np.exp(expected[["entries", "evidence_long", "rest"]]) - [1, 1, 0]
    by_horse = pd.concat([past.size(), past["worth"].sum(), past["age"].min()], axis=1)
    np.testing.assert_allclose(evidence, by_horse.loc[TODAY["horse"]], rtol=1e-6)
    last = past.last().loc[TODAY["horse"]].set_axis(TODAY.index)
    np.testing.assert_array_equal(expected["weight_change"], TODAY["weight_lb"] - last["weight_lb"])
    np.testing.assert_array_equal(expected["course.changed"], TODAY["course"] != last["course"])
    np.testing.assert_array_equal(expected["last_won"], last["won"])


def test_the_evidence_counts_more_entries_than_are_looked_at_one_by_one():
    runs = history(races_a_day=1, horses=8)
    rated = rate(runs, [DAYS[-1]], FormParameters())
    np.testing.assert_allclose(np.expm1(rated["entries"]), len(DAYS) - 1, rtol=1e-6)


def test_odds_that_nobody_could_have_offered_count_as_none():
    is_changed = RUNS["date"] == DAYS[29]
    impossible = RUNS.assign(odds=RUNS["odds"].mask(is_changed, 1.5))
    unpriced = RUNS.assign(odds=RUNS["odds"].mask(is_changed))
    assert_identical(rate(impossible, [DAY]), rate(unpriced, [DAY]))


def test_an_unknown_horse_and_jockey_are_average():
    card = as_card(TODAY.tail(8)).assign(horse=list("abcdefgh"), jockey="new")
    rated = rate(pd.concat([BEFORE, card]), [DAY])
    zeros = rated[["form", "entries", "evidence_long", "jockey.margin_long"]]
    assert (zeros == 0).all(axis=None)
    assert rated["rest"].isna().all()


def test_a_horse_that_runs_only_later_in_the_batch_scores_exactly_zero():
    rated = rate(RUNS, DAYS[:16])
    newcomers = rated[rated["newcomer"] == 1]
    assert len(newcomers) > len(TODAY)
    assert (newcomers["form"] == 0).all()


def test_a_horse_that_prefers_a_course_has_an_affinity_for_it():
    runs = RUNS.copy()
    its = runs["horse"] == TODAY["horse"].iloc[0]
    runs.loc[its, "beaten_lengths"] = np.where(
        runs.loc[its, "course"] == TODAY["course"].iloc[0], 0, 40
    )
    affinity = rate(runs, [DAY], FormParameters(factors=("course",)))["course.affinity_margin"]
    assert affinity.idxmax() == TODAY.index[0]


def test_factors_are_named_as_a_user_would_type_them(expected):
    typed = PARAMETERS.model_copy(
        update={"factors": ("Jockey", "Draw * COURSE", "course", "jockey")}
    )
    assert_identical(rate(RUNS, [DAY], typed), expected)
    with pytest.raises(InputError, match=r"`jocky`, which is not a column.*did you mean `jockey`"):
        rate(RUNS, [DAY], FormParameters(factors="jocky"))
