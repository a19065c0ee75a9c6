"""Scores against a reference or in other units, and relative covariates."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from vote_cases import simulate

from hodgerank import InputError, rank

BOUNDED = ["score", "score_low", "score_high"]
THREE_TO_ONE = pd.DataFrame({"a": ["new"], "b": ["old"], "won": [300], "lost": [100]})


@pytest.mark.parametrize("model", ["logit", "probit"])
def test_a_preference_of_three_to_one_is_one_jod(model):
    table = rank(
        THREE_TO_ONE, wins=("won", "lost"), model=model, prior=0, reference="old", jod=True
    )
    assert_allclose(table["score"], [1, 0], atol=1e-6)


def test_the_interval_against_a_reference_is_that_of_the_log_odds():
    table = rank(THREE_TO_ONE, wins=("won", "lost"), prior=0, reference="old")
    half_width = 1.96 * np.sqrt(1 / 300 + 1 / 100)
    expected = np.log(3) + np.array([0, -half_width, half_width])
    assert_allclose(table[BOUNDED], [expected, np.zeros(3)], atol=0.01)


@pytest.mark.parametrize("options", [{}, {"cluster": "voter"}])
def test_intervals_against_a_reference_cover_the_differences(options):
    covered = []
    for seed in range(60):
        votes, truth = simulate(seed, 12, 40, voters=30)
        table = rank(votes, reference=0, **options).query("item != 0")
        true = truth[table["item"]] - truth[0]
        covered.append(np.mean((table["score_low"] < true) & (true < table["score_high"])))
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize("options", [{}, {"bootstrap": 40}, {"plain": True, "bootstrap": 40}])
def test_a_reference_shifts_the_scores_and_keeps_the_ranks(options):
    votes, _ = simulate(0, 8, 40)
    centred = rank(votes, **options).set_index("item")
    measured = rank(votes, reference=3, **options).set_index("item")
    assert_allclose(measured["score"], centred["score"] - centred.loc[3, "score"], atol=1e-9)
    assert measured.loc[3, BOUNDED].tolist() == [0, 0, 0]
    pd.testing.assert_frame_equal(measured.filter(like="rank"), centred.filter(like="rank"))


def test_a_nested_length_is_a_relative_covariate(tmp_path):
    random = np.random.default_rng(0)
    votes, truth = simulate(0, 8, 1000)
    first, second = random.integers(50, 1000, (2, len(votes)))
    lead = truth[votes.a] - truth[votes.b] + 1.5 * (first - second) / (first + second)
    winners = np.where(random.random(len(votes)) < expit(lead), "model_a", "model_b")
    lines = []
    for row in range(len(votes)):
        battle = {"model_a": f"m{votes.a[row]}", "model_b": f"m{votes.b[row]}"}
        battle["winner"] = winners[row]
        battle["conv_metadata"] = {"a_tokens": int(first[row]), "b_tokens": int(second[row])}
        lines.append(json.dumps(battle))
    path = tmp_path / "battles.jsonl"
    path.write_text("\n".join(lines))
    lengths = "conv_metadata.a_tokens", "conv_metadata.b_tokens"
    (effect,) = rank(path, covariate=[lengths], relative=True).attrs["effects"].values()
    assert 1.1 < effect["low"] < 1.5 < effect["high"] < 1.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "best"}, "the reference 'best' is not an item"),
        ({"jod": True, "elo": True}, "elo or jod, not both"),
        ({"jod": True, "model": "linear"}, "jod needs model to be logit or probit"),
        ({"relative": True, "covariate": "won"}, "relative has no effect"),
        ({"cluster": ["a", "b", "won"]}, "one column or two"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        rank(THREE_TO_ONE, wins=("won", "lost"), **options)
