"""The ridge solve on schedules that are hard for it, against a dense solve."""

import numpy as np
import pytest

from hodgerank.ratings.form.design import Problems, make_design, numbered
from hodgerank.ratings.form.direct import is_small, solve_directly
from hodgerank.ratings.form.system import TOLERANCE, solve_ridge

PLAYERS = 200
MATCHES = 6000
DECAYS = np.array([np.inf, np.inf, 1, 1, 0.1, 0.1, 0.01, 0.001])  # as shares of the history
SIZES = np.array([1, 1e4, 1, 1e-6, 1, 200, 1, 1])  # of the flows


def ladder(rng):
    """Each player meets only the next, so errors spread slowly."""
    first = rng.integers(PLAYERS - 1, size=MATCHES)
    return np.column_stack([first, first + 1])


def busy_players(rng):
    """Half of the matches are between the same two."""
    first = rng.integers(PLAYERS, size=MATCHES)
    second = (first + rng.integers(1, PLAYERS, MATCHES)) % PLAYERS
    pairs = np.column_stack([first, second])
    pairs[::2] = 0, 1
    return pairs


@pytest.mark.parametrize("of_sums", [False, True])
@pytest.mark.parametrize("ridges", [[0.01], [0.01, 0.01], [0.25, 20]])
@pytest.mark.parametrize("schedule", [ladder, busy_players])
def test_every_lane_is_within_the_tolerance(solver, schedule, ridges, of_sums):
    rng = np.random.default_rng(0)
    players = schedule(rng).ravel()
    clubs = players // 7  # only the ridges tell a club's score from its players'
    codes = [numbered(levels)[0] for levels in [players, clubs][: len(ridges)]]
    design = make_design(np.arange(0, 2 * MATCHES + 1, 2), codes)
    assert not is_small(design)

    age = np.linspace(1, 0, MATCHES)
    weight = 4 * np.exp(-age[:, None] / DECAYS)
    weight[MATCHES // 2 :, 4] = 0  # a flow that the later results lack
    signs = np.tile([1, 1] if of_sums else [1, -1], MATCHES)
    flows = np.outer(signs * rng.normal(1, 1, MATCHES).repeat(2), SIZES)
    ridge = np.outer(ridges, np.ones(len(SIZES)))
    problems = Problems(weight, ridge, flows, np.arange(len(SIZES)), of_sums)

    exact = solve_directly(design, problems)
    found = solve_ridge(design, problems, solver)
    np.testing.assert_allclose(found, exact, rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize("ridge", [0.01, 0.25, 20])
def test_totals_after_a_long_break_are_within_the_tolerance(solver, ridge):
    """Each lane has decayed further, until almost no weight holds the intercept."""
    rng = np.random.default_rng(0)
    players = numbered(ladder(rng).ravel())[0]
    design = make_design(np.arange(0, 2 * MATCHES + 1, 2), [players])
    age = np.linspace(MATCHES / 10, 0, MATCHES)
    weight = np.exp(-age[:, None] - np.geomspace(1, 200, 16))
    totals = rng.normal(200, 20, MATCHES)
    flows = totals.repeat(2)[:, None]
    problems = Problems(weight, np.full((1, 16), float(ridge)), flows, np.zeros(16, int), True)

    played = np.eye(PLAYERS)[players].reshape(MATCHES, 2, PLAYERS).sum(axis=1)
    for found, w in zip(solve_ridge(design, problems, solver).T, weight.T, strict=True):
        centred = played - np.average(played, axis=0, weights=w)
        matrix = (centred.T * w) @ centred / 2 + ridge * np.eye(PLAYERS)
        exact = np.linalg.solve(matrix, centred.T @ (w * totals))
        np.testing.assert_allclose(found, exact, rtol=0, atol=TOLERANCE)
