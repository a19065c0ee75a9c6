"""The fit beside the odds, on markets whose true chances are known."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from hodgerank.contests.groups import Groups
from hodgerank.market.edge import fit_edge
from hodgerank.market.logit import fit_logit, log_softmax
from hodgerank.market.names import CORRECTION, MARKET
from hodgerank.market.walk_forward import Sample

BOOKS = Groups.of_sizes(np.full(1500, 8))
OUTCOMES = BOOKS.size.sum()
FEATURES = 60


class Fitted(NamedTuple):
    weights: np.ndarray
    gain: float  # in true R², over the odds
    possible_gain: float  # that of the true effects


def winners(luck):
    return (luck == BOOKS.spread(BOOKS.max(luck))).astype(float)


def fitted(effects, seed):
    random = np.random.default_rng(seed)
    market = log_softmax(random.normal(size=OUTCOMES), BOOKS)
    x = random.normal(size=(OUTCOMES, FEATURES)) + 0.5 * BOOKS.centred(market)[:, None]
    truth = log_softmax(market + (x - 0.5 * market[:, None]) @ effects, BOOKS)
    luck = truth + random.gumbel(size=OUTCOMES)
    credit = np.exp(log_softmax(2 * luck, BOOKS))
    edge = fit_edge(x.astype(np.float32), market[:, None], winners(luck), credit, BOOKS)
    forecast = log_softmax(market + x @ edge.weights + edge.known_weights * market, BOOKS)

    def true_gain(log_chance):
        return np.exp(truth) @ (log_chance - market) / np.log(BOOKS.size).sum()

    return Fitted(edge.weights, true_gain(forecast), true_gain(truth))


def test_useless_features_cost_next_to_nothing():
    """Fitted without shrinkage, they would cost 0.01."""
    gains = [fitted(np.zeros(FEATURES), seed).gain for seed in range(10)]
    assert np.mean(gains) > -2e-4


def test_one_strong_feature_keeps_its_full_size():
    found = fitted(0.35 * np.eye(FEATURES)[7], 0)
    assert found.weights[7] == pytest.approx(0.35, abs=0.06)
    assert found.gain > 0.9 * found.possible_gain


def test_many_faint_features_add_up():
    found = fitted(np.resize([0.04, -0.04], FEATURES), 0)
    assert found.gain > 0.5 * found.possible_gain


def test_one_lucky_outsider_makes_no_strong_feature():
    market = log_softmax(np.resize([0, 0, 0, 0, 0, 0, 0, -5.0], OUTCOMES), BOOKS)
    won = np.resize(np.eye(8)[0], OUTCOMES)
    won[:8] = np.eye(8)[7]
    x = np.zeros((OUTCOMES, 1))
    x[7] = 6
    assert abs(fit_edge(x, market[:, None], won, won, BOOKS).weights[0]) < 0.1


def test_a_correction_is_used_at_its_own_size_beside_the_odds_and_is_tested_with_a_free_one():
    random = np.random.default_rng(0)
    market, correction, alone = random.normal(size=(3, OUTCOMES))
    won = winners(market + 0.5 * correction + random.gumbel(size=OUTCOMES))
    outcomes = pd.DataFrame({"book": BOOKS.numbers(), "won": won, "odds": np.exp(-market)})
    features = pd.DataFrame({"a": alone, "a" + CORRECTION: correction})
    sample = Sample(outcomes, features)
    assert sample.forecasting_fit([MARKET, "a"], OUTCOMES).estimate[1] == 1
    assert sample.fit([MARKET, "a"], OUTCOMES).estimate == pytest.approx([1, 0.5], abs=0.1)
    plain = fit_logit(features[["a"]], won, BOOKS)
    assert sample.forecasting_fit(["a"], OUTCOMES).estimate == pytest.approx(plain.estimate)
