import numpy as np
import pandas as pd
import pytest
from market_cases import drawn_races
from scipy.optimize import linprog, minimize

from hodgerank.errors import InputError
from hodgerank.market.logit import fit_logit
from hodgerank.market.races import Races


def fit(runs, *features):
    return fit_logit(runs[list(features)], runs["won"].to_numpy(), Races.of(runs))


def test_matches_have_a_closed_form():
    won = np.array([1.0, 0] * 30 + [0, 1] * 10)
    found = fit_logit(pd.DataFrame({"home": [1, 0] * 40}), won, Races.of_sizes(np.full(40, 2)))
    assert found.estimate == pytest.approx([np.log(3)])
    assert found.se == pytest.approx([np.sqrt(1 / 30 + 1 / 10)])
    assert found.aic == pytest.approx(2 - 2 * (30 * np.log(0.75) + 10 * np.log(0.25)))


def test_agrees_with_a_general_optimiser_with_dead_heats():
    runs = drawn_races(1, count=80, effect=0.7)
    runs.loc[runs["race_id"] < 10, "won"] = 0.0
    runs.loc[runs[runs["race_id"] < 10].groupby("race_id").head(2).index, "won"] = 0.5
    races = [
        (race[["a", "b"]].to_numpy(), race["won"].to_numpy()) for _, race in runs.groupby("race_id")
    ]

    def loss(beta):
        return sum(np.log(np.exp(x @ beta).sum()) - won @ x @ beta for x, won in races)

    best = minimize(loss, [0, 0], method="BFGS", jac="3-point")
    steps = 1e-3 * np.eye(2)
    curvature = [
        [
            sum(i * j * loss(best.x + i * u + j * v) for i in (1, -1) for j in (1, -1)) / 4e-6
            for u in steps
        ]
        for v in steps
    ]
    found = fit(runs, "a", "b")
    assert found.estimate == pytest.approx(best.x, abs=1e-5)
    assert found.loglik == pytest.approx(-best.fun)
    assert found.se == pytest.approx(np.sqrt(np.diag(np.linalg.inv(curvature))), rel=1e-4)


@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_units_shifts_within_a_race_and_order_change_nothing(unit):
    runs = drawn_races(2, effect=0.5)
    changed = runs.assign(a=(runs["a"] + 1000 * runs["race_id"]) * unit)[::-1]
    plain, found = fit(runs, "a", "b"), fit(changed, "a", "b")
    assert found.estimate * [unit, 1] == pytest.approx(plain.estimate)
    assert np.exp(found.log_probabilities(changed, Races.of(changed)))[::-1] == pytest.approx(
        np.exp(plain.log_probabilities(runs, Races.of(runs)))
    )


@pytest.mark.parametrize(
    ("third", "message"),
    [
        (lambda runs: 0.1 * runs["race_id"], "no training race has runners that differ in `c`"),
        (lambda runs: 0.0, "no training race has runners that differ in `c`"),
        (lambda runs: 3 * runs["b"] + runs["race_id"], "`c` is collinear with `b` in"),
        (lambda runs: runs["a"] - runs["b"], "`c` is collinear with `a` and `b`"),
        (lambda runs: runs["won"], "separated from the losers by `c`,"),
        (lambda runs: -runs["won"] * (runs["race_id"] == 7), "separated from the losers by `c`,"),
        (
            lambda runs: runs["b"] + 0.5 * runs["won"] * (runs["race_id"] < 9),
            "losers by `b` and `c`,",
        ),
        (lambda runs: runs["b"].where(runs.index > 0), "`c` must be finite"),
    ],
)
def test_a_feature_that_cannot_be_fitted_is_named(third, message):
    with pytest.raises(InputError, match=message):
        fit(drawn_races(3).assign(c=third), "a", "b", "c")


def is_separable(runs):
    """By linear programming: can some direction put no runner ahead of a winner, and some behind?"""
    x = runs[["a", "b"]].to_numpy()
    lead = Races.of(runs).spread(x[runs["won"] == 1]) - x
    return -linprog(-lead.sum(axis=0), A_ub=-lead, b_ub=np.zeros(len(x)), bounds=(-1, 1)).fun > 1e-9


def test_separation_is_reported_exactly_where_it_exists():
    cases = [
        drawn_races(seed, count=5, effect=4).round({"a": seed % 3, "b": seed % 3})
        for seed in range(60)
    ]
    separable = [is_separable(runs) for runs in cases]
    assert 10 < sum(separable) < 50
    for runs, separated in zip(cases, separable, strict=True):
        if separated:
            with pytest.raises(InputError, match="separated"):
                fit(runs, "a", "b")
        else:
            assert np.isfinite(fit(runs, "a", "b").se).all()
