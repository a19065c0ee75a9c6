import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

from hodgerank.errors import ConvergenceError
from hodgerank.numerics.laplacian import scores
from hodgerank.numerics.laplacian.reweighting import rate_complex
from hodgerank.numerics.topology.complex import Complex

ALL = ("hodge", "local", "global")
EXAMPLE_8 = (
    np.array([0, 0, 1, 1, 2, 3]),
    np.array([1, 4, 2, 3, 3, 4]),
    np.array([-3, -5, -4, -6, -3, 2]),
)


def rate(solver, vertices, a, b, flow, weight, names=ALL, floor=1.0, passes=1):
    whole = Complex.from_comparisons(vertices, a, b, flow, weight)
    return rate_complex(whole, names, solver, floor=floor, passes=passes, tolerance=2e-5)


def random_comparisons(seed, vertices=40, count=150, decades=2):
    rng = np.random.default_rng(seed)
    a = rng.integers(vertices, size=count)
    b = (a + rng.integers(1, vertices, count)) % vertices
    return a, b, rng.normal(0, 5, count), 10 ** rng.uniform(-decades, 0, count)


def assert_close(rated, expected, vertices=slice(None)):
    for name, values in expected.items():
        assert_allclose(rated.scores[name][vertices, 0], values, rtol=0, atol=5e-5, err_msg=name)


def test_thesis_example_8_with_unit_weights(solver):
    rated = rate(solver, 5, *EXAMPLE_8, np.ones(6))
    assert_allclose(
        rated.scores["hodge"][:, 0], [243 / 55, 113 / 55, -7 / 5, -212 / 55, -67 / 55], atol=1e-6
    )
    assert rated.cyclicity[0] == pytest.approx(0.135519, abs=1e-6)


def test_thesis_example_8_with_weights(solver):
    rated = rate(solver, 5, *EXAMPLE_8, np.arange(1, 7), floor=0.5)
    known = {
        "hodge": [4.077606, 2.340154, -1.1, -3.764093, -1.553668],
        "local": [4.073145, 2.228622, -1.1, -3.697173, -1.504594],
        "global": [3.817338, 2.480714, -0.991250, -3.708295, -1.598506],
    }
    for name, values in known.items():
        assert_allclose(rated.scores[name][:, 0], values, rtol=0, atol=2e-6)
    assert rated.cyclicity[0] == pytest.approx(0.114628, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_relabelling_changes_nothing(solver, seed):
    a, b, flow, weight = random_comparisons(seed)
    label = np.random.default_rng(seed).permutation(40)
    before = rate(solver, 40, a, b, flow, weight)
    after = rate(solver, 40, label[b], label[a], -flow, weight)
    assert_close(after, {name: values[:, 0] for name, values in before.scores.items()}, label)


@pytest.mark.parametrize("seed", range(5))
def test_a_pure_gradient_is_recovered(solver, seed):
    a, b, _, weight = random_comparisons(seed, count=300)
    truth = np.random.default_rng(seed).normal(0, 10, 40)
    rated = rate(solver, 40, a, b, truth[b] - truth[a], weight)
    assert_close(rated, dict.fromkeys(ALL, truth - truth.mean()))
    assert rated.cyclicity[0] < 1e-6


@pytest.mark.parametrize("seed", range(5))
def test_a_separate_component_changes_no_other_score(solver, seed):
    comparisons = random_comparisons(seed, count=300)
    alone = rate(solver, 40, *comparisons)
    joined = rate(solver, 43, *map(np.append, comparisons, (41, 42, 1000, 1e6)))
    assert_close(
        joined, {name: [*values[:, 0], np.nan, -500, 500] for name, values in alone.scores.items()}
    )
    assert joined.components(0, np.arange(43)).tolist() == [0] * 40 + [-1, 1, 1]


def test_components_of_one_size_are_numbered_in_the_given_order(solver):
    rated = rate(solver, 4, np.array([0, 2]), np.array([1, 3]), np.ones(2), np.ones(2))
    assert rated.components(0, np.array([7, 5, 6, 2])).tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("vertices", [0, 1, 3])
def test_no_edges_give_no_scores(solver, vertices):
    rated = rate(solver, vertices, *np.zeros((4, 0)))
    assert_close(rated, dict.fromkeys(ALL, np.full(vertices, np.nan)))
    assert rated.edges[0] == 0


@pytest.mark.parametrize("decades", [0, 4, 12, 24])
@pytest.mark.parametrize("count", [130, 200, 600])
def test_scores_are_exact_whatever_the_range_of_weights(solver, decades, count):
    for seed in range(4):
        comparisons = random_comparisons(seed, 120, count, decades)
        expected = plain.ratings(*plain.dense(120, *comparisons), floor=0.3, passes=2)
        assert_close(rate(solver, 120, *comparisons, floor=0.3, passes=2), expected)


@pytest.mark.parametrize("vertices", [2000, 50_000])
def test_a_long_chain_is_evenly_spaced(solver, vertices):
    links = np.arange(vertices - 1)
    rated = rate(
        solver, vertices, links, links + 1, np.ones(vertices - 1), np.ones(vertices - 1), ["hodge"]
    )
    assert_close(rated, {"hodge": np.arange(vertices) - (vertices - 1) / 2})


def test_two_crowds_joined_by_one_ordinary_edge(solver):
    a, b, flow, weight = random_comparisons(0, 300, 20_000, decades=0)
    comparisons = (
        np.r_[a, a + 300, 7],
        np.r_[b, b + 300, 311],
        np.r_[flow, -flow, 2],
        np.r_[weight, weight, 1],
    )
    assert_close(rate(solver, 600, *comparisons), plain.ratings(*plain.dense(600, *comparisons)))


def test_a_solve_that_does_not_converge_raises(solver, monkeypatch):
    monkeypatch.setattr(scores, "MAX_ITERATIONS", 2)
    with pytest.raises(ConvergenceError, match="did not converge"):
        rate(solver, 40, *random_comparisons(0))


def test_flows_that_overflow_raise(solver):
    with pytest.raises(ConvergenceError), np.errstate(all="ignore"):
        rate(solver, 5, *EXAMPLE_8[:2], EXAMPLE_8[2] * 1e300, np.ones(6))
