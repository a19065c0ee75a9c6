"""The fit beside the odds, on markets whose true chances are known."""

import numpy as np
import pandas as pd
import pytest

from hodgerank.market.edge import fit_edge
from hodgerank.market.logit import fit_logit, log_softmax
from hodgerank.market.names import CORRECTION, MARKET
from hodgerank.market.races import Races
from hodgerank.market.walk_forward import Sample

RACES, FEATURES = Races.of_sizes(np.full(1500, 8)), 60


def fitted(effects, seed):
    """Return the fit, and the true R² that it and the true effects gain over the odds."""
    rng = np.random.default_rng(seed)
    market = log_softmax(rng.normal(size=RACES.size.sum()), RACES)
    x = rng.normal(size=(len(market), FEATURES)) + 0.5 * RACES.centred(market)[:, None]
    truth = log_softmax(market + (x - 0.5 * market[:, None]) @ effects, RACES)
    ran = truth + rng.gumbel(size=len(truth))
    won = (ran == RACES.spread(RACES.max(ran))).astype(float)
    edge = fit_edge(x.astype(np.float32), market, won, np.exp(log_softmax(2 * ran, RACES)), RACES)
    ours = log_softmax(market + x @ edge.weights + edge.market_weight * market, RACES)
    return edge, *(
        np.exp(truth) @ (each - market) / np.log(RACES.size).sum() for each in (ours, truth)
    )


def test_useless_features_cost_next_to_nothing():
    """Fitted without shrinkage, they would cost 0.01."""
    assert np.mean([fitted(np.zeros(FEATURES), seed)[1] for seed in range(10)]) > -2e-4


def test_one_strong_feature_keeps_its_full_size():
    edge, gain, possible = fitted(0.35 * np.eye(FEATURES)[7], 0)
    assert edge.weights[7] == pytest.approx(0.35, abs=0.06)
    assert gain > 0.9 * possible


def test_many_faint_features_add_up():
    _, gain, possible = fitted(np.resize([0.04, -0.04], FEATURES), 0)
    assert gain > 0.5 * possible


def test_one_lucky_outsider_makes_no_strong_feature():
    market = log_softmax(np.resize([0, 0, 0, 0, 0, 0, 0, -5.0], RACES.size.sum()), RACES)
    won, x = np.resize(np.eye(8)[0], len(market)), np.zeros((len(market), 1))
    won[:8], x[7] = np.eye(8)[7], 6
    assert abs(fit_edge(x, market, won, won, RACES).weights[0]) < 0.1


def test_a_correction_is_used_at_its_own_size_beside_the_odds_and_is_tested_with_a_free_one():
    rng = np.random.default_rng(0)
    market, correction, alone = rng.normal(size=(3, RACES.size.sum()))
    ran = market + 0.5 * correction + rng.gumbel(size=len(market))
    won = (ran == RACES.spread(RACES.max(ran))).astype(float)
    rows = pd.DataFrame(
        {
            "race_id": RACES.numbers(),
            "won": won,
            "odds": np.exp(-market),
            "a": alone,
            "a" + CORRECTION: correction,
        }
    )
    sample = Sample([rows], ["a"])
    assert sample.forecaster([MARKET, "a"], len(rows)).estimate[1] == 1
    assert sample.fit([MARKET, "a"], len(rows)).estimate == pytest.approx([1, 0.5], abs=0.1)
    assert sample.forecaster(["a"], len(rows)).estimate == pytest.approx(
        fit_logit(rows[["a"]], won, RACES).estimate
    )
