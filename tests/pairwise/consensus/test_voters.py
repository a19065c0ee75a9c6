"""What leaving an item off a ballot means, and the calibration of the chances on ballots."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from voters import claim, election, mallows, plackett_luce, thurstone
from voting import FIGURE_1

from hodgerank import InputError, Tally, borda, condorcet, kemeny, posterior, read_tally

pytestmark = pytest.mark.xdist_group("consensus")

TRUNCATED = Path(__file__).parents[1] / "readers" / "ballot_cases" / "truncated-ballots.soi"
RULES = [kemeny, borda, condorcet, posterior]


@pytest.mark.parametrize("rule", RULES)
def test_readings_that_differ_must_be_chosen_between(rule):
    for source in (TRUNCATED, read_tally(TRUNCATED)):
        with pytest.raises(
            InputError, match=r"100 of 100 ballots leave items out.*'Ash' has rank 1.*unranked"
        ):
            rule(source)
        assert rule(source, unranked="last").ranking == ["Ash", "Birch", "Cedar", "Nobody"]
        assert rule(source, unranked="unseen").ranking[0] == "Cedar"


@pytest.mark.parametrize("rule", RULES)
def test_readings_that_agree_need_no_choice(rule, caplog):
    caplog.set_level("INFO", "hodgerank")
    tally = Tally.from_ballots([[*"ABC"], [*"BAC"], [*"AB"]], [30, 5, 2])
    assert (
        rule(tally).table.equals(rule(tally, unranked="unseen").table)
        and "2 of 37 ballots" in caplog.text
    )


def test_chances_that_differ_stop_the_posterior_though_the_ranking_is_the_same():
    tally = Tally.from_ballots([[*"ABC"], [*"BAC"], ["A"]], [6, 5, 10])
    assert kemeny(tally).ranking == [*"ABC"]
    with pytest.raises(InputError, match="has a chance of"):
        posterior(tally)


def test_ballots_of_one_comparison_keep_youngs_answer():
    tally = Tally.from_ballots(
        FIGURE_1[["winner", "loser"]].to_numpy().tolist(), FIGURE_1["weight"], "unseen"
    )
    assert (
        posterior(tally).table.equals(posterior(FIGURE_1).table)
        and posterior(tally).accuracy == 24 / 35
    )


def test_many_voters_make_a_majoritys_favourite_certain_though_bordas_is_another():
    tally = Tally.from_ballots([[*"ABC"], [*"BCA"]], [6e12, 4e12])
    assert borda(tally).winners == ["B"]
    assert posterior(tally).table.iloc[0].tolist() == ["A", 1, 1, 0]


def claims(seed, count, *setting, **options):
    random = np.random.default_rng(seed)
    found = [claim(*election(random, *setting), **options) for _ in range(count)]
    return pd.DataFrame(found, columns=["stated", "right"]).astype(float)


@pytest.mark.parametrize("voters", [5, 25, 200])
def test_the_leader_is_right_as_often_as_is_stated(voters):
    settings = [
        (mallows, 0.2, "complete"),
        (plackett_luce, 0.5, "top"),
        (thurstone, 0.5, "complete"),
    ]
    found = pd.concat(
        claims(seed, 100, m, voters, 8, *rest) for seed, (m, *rest) in enumerate(settings)
    )
    assert -0.12 < found["stated"].mean() - found["right"].mean() < 0.05
    assert ((found["stated"] > 0.95) & (found["right"] == 0)).mean() < 0.02


@pytest.mark.parametrize("voters", [5, 25, 200])
def test_among_equal_items_no_leader_is_claimed(voters):
    stated = claims(3, 100, thurstone, voters, 8, 0.0)["stated"]
    assert stated.mean() < 0.25 and (stated > 0.8).mean() <= 0.01


def test_a_given_accuracy_is_that_of_mallowss_model():
    found = claims(4, 300, mallows, 10, 6, 0.25, accuracy=1 / (1 + np.exp(-0.25)))
    assert found["stated"].mean() == pytest.approx(found["right"].mean(), abs=0.06)
