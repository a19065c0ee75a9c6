from itertools import product

import numpy as np
import pandas as pd
import pytest
from market_cases import drawn_books
from scipy.optimize import linprog, minimize

from hodgerank.contests.groups import Groups
from hodgerank.errors import InputError
from hodgerank.market.logit import fit_logit


def books_of(outcomes):
    return Groups.of(outcomes["book"])


def fit(outcomes, *features):
    return fit_logit(outcomes[list(features)], outcomes["won"].to_numpy(), books_of(outcomes))


def test_matches_have_a_closed_form():
    won = np.array([1.0, 0] * 30 + [0, 1] * 10)
    found = fit_logit(pd.DataFrame({"home": [1, 0] * 40}), won, Groups.of_sizes(np.full(40, 2)))
    assert found.estimate == pytest.approx([np.log(3)])
    assert found.se == pytest.approx([np.sqrt(1 / 30 + 1 / 10)])
    assert found.aic == pytest.approx(2 - 2 * (30 * np.log(0.75) + 10 * np.log(0.25)))


def curvature_of(function, point, step=1e-3):
    """By central differences."""
    steps = step * np.eye(len(point))
    curvature = np.zeros((len(point), len(point)))
    for row, column in np.ndindex(curvature.shape):
        for sign, other_sign in product((1, -1), repeat=2):
            moved = point + sign * steps[row] + other_sign * steps[column]
            curvature[row, column] += sign * other_sign * function(moved)
    return curvature / (4 * step**2)


def test_agrees_with_a_general_optimiser_with_dead_heats():
    outcomes = drawn_books(1, count=80, effect=0.7)
    is_in_first_two = outcomes.groupby("book").cumcount() < 2
    outcomes["won"] = outcomes["won"].mask(outcomes["book"] < 10, 0.5 * is_in_first_two)
    books = []
    for _, book in outcomes.groupby("book"):
        books.append((book[["a", "b"]].to_numpy(), book["won"].to_numpy()))

    def loss(beta):
        return sum(np.log(np.exp(x @ beta).sum()) - won @ x @ beta for x, won in books)

    best = minimize(loss, [0, 0], method="BFGS", jac="3-point")
    covariance = np.linalg.inv(curvature_of(loss, best.x))
    found = fit(outcomes, "a", "b")
    assert found.estimate == pytest.approx(best.x, abs=1e-5)
    assert found.loglik == pytest.approx(-best.fun)
    assert found.se == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)


@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_units_shifts_within_a_book_and_order_change_nothing(unit):
    outcomes = drawn_books(2, effect=0.5)
    changed = outcomes.assign(a=(outcomes["a"] + 1000 * outcomes["book"]) * unit)[::-1]
    plain = fit(outcomes, "a", "b")
    found = fit(changed, "a", "b")
    assert found.estimate * [unit, 1] == pytest.approx(plain.estimate)
    chances = np.exp(plain.log_probabilities(outcomes, books_of(outcomes)))
    changed_chances = np.exp(found.log_probabilities(changed, books_of(changed)))
    assert changed_chances[::-1] == pytest.approx(chances)


@pytest.mark.parametrize(
    ("third", "message"),
    [
        (lambda rows: 0.1 * rows["book"], "no training contest has outcomes that differ in `c`"),
        (lambda rows: 0.0, "no training contest has outcomes that differ in `c`"),
        (lambda rows: 3 * rows["b"] + rows["book"], "`c` is collinear with `b` in"),
        (lambda rows: rows["a"] - rows["b"], "`c` is collinear with `a` and `b`"),
        (lambda rows: rows["won"], "separated from the losers by `c`,"),
        (lambda rows: -rows["won"] * (rows["book"] == 7), "separated from the losers by `c`,"),
        (lambda rows: rows["b"] + 0.5 * rows["won"] * (rows["book"] < 9), "losers by `b` and `c`,"),
        (lambda rows: rows["b"].where(rows.index > 0), "`c` must be finite"),
    ],
)
def test_a_feature_that_cannot_be_fitted_is_named(third, message):
    with pytest.raises(InputError, match=message):
        fit(drawn_books(3).assign(c=third), "a", "b", "c")


def is_separable(outcomes):
    """By linear programming: can a direction put nothing ahead of a winner, and some behind?"""
    x = outcomes[["a", "b"]].to_numpy()
    lead = books_of(outcomes).spread(x[outcomes["won"] == 1]) - x
    best = linprog(-lead.sum(axis=0), A_ub=-lead, b_ub=np.zeros(len(x)), bounds=(-1, 1))
    return -best.fun > 1e-9


def test_separation_is_reported_exactly_where_it_exists():
    separable = 0
    for seed in range(60):
        outcomes = drawn_books(seed, count=5, effect=4).round({"a": seed % 3, "b": seed % 3})
        if is_separable(outcomes):
            separable += 1
            with pytest.raises(InputError, match="separated"):
                fit(outcomes, "a", "b")
        else:
            assert np.isfinite(fit(outcomes, "a", "b").se).all()
    assert 10 < separable < 50
