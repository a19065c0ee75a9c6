import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import plain
import pytest
from hodge_cases import EXAMPLE_8, WEIGHTED_8, dense, dense_harmonic, random_games
from numpy.testing import assert_allclose

import hodgerank
from hodgerank import ConvergenceError, InputError, decompose
from hodgerank.numerics.laplacian import projection as harmonic
from hodgerank.numerics.topology.triangles import BLOCK


@pytest.mark.parametrize(
    ("games", "curl", "loops", "ratios", "phi"),
    [
        (
            EXAMPLE_8,
            [0, 0, -1 / 3, 1 / 3, -1 / 3, 0],
            [-7 / 11, 7 / 11, -7 / 33, -14 / 33, -7 / 33, -7 / 11],
            [0.135519, 0.903696],
            [0, 0, 1, 1, 1, 0],
        ),
        (
            WEIGHTED_8,
            [0, 0, -20 / 47, 15 / 47, -12 / 47, 0],
            [-1.262548, 0.631274, -0.134314, -0.214902, -0.080588, -0.210425],
            [0.114628, 0.834496],
            [0, 0, 1 / 3, 1 / 4, 1 / 5, 0],
        ),
    ],
)
def test_thesis_example_8(games, curl, loops, ratios, phi):
    edges = decompose(games)
    assert edges["flow"].tolist() == [-3, -5, -4, -6, -3, 2]
    assert edges["winner"].tolist() == [0, 0, 1, 1, 2, 4]
    assert_allclose(
        edges[["curl", "harmonic", "triangle_measure"]].T, [curl, loops, phi], atol=1e-6
    )
    assert_allclose([edges.attrs["cyclicity"], edges.attrs["harmonic_share"]], ratios, atol=1e-6)


def test_walk_measure_of_example_8():
    edges = decompose(EXAMPLE_8.assign(margin=EXAMPLE_8.margin / 10), walks=True)
    assert_allclose(
        edges["walk_measure"],
        [0.061650, 0.073066, 0.097170, 0.043492, 0.094656, 0.064179],
        atol=1e-6,
    )


@pytest.fixture(params=["with the scores", "around the scores", "by triangles"])
def way(request, monkeypatch):
    """Send small data down each way of finding the harmonic part."""
    if request.param == "around the scores":
        monkeypatch.setattr(harmonic, "MAX_WEIGHT_RATIO", 0)
    if request.param == "by triangles":
        monkeypatch.setattr(harmonic, "find_cocycles", lambda _: None)


@pytest.mark.parametrize(
    ("items", "rows"), [(2, 2), (30, 32), (12, 40), (25, 110), (40, 250), (50, 380), (9, 200)]
)
def test_parts_match_dense_algebra_and_are_orthogonal(way, items, rows):
    for seed in range(3):
        games = random_games(seed, items, rows, orders=3)
        edges = decompose(games)
        assert_allclose(edges["harmonic"], dense_harmonic(*dense(games))[0], atol=1e-6)
        parts = edges[["gradient", "curl", "harmonic"]].to_numpy()
        assert_allclose(parts.sum(axis=1), edges["flow"], atol=1e-12)
        assert_allclose(np.triu(parts.T * edges["weight"].to_numpy() @ parts, 1), 0, atol=1e-5)


def tube(rings, capped):
    """Squares joined by triangles into a long tube, with one hole unless an end is capped."""
    pairs = [(4 * ring + k, 4 * ring + (k + 1) % 4) for ring in range(rings) for k in range(4)]
    pairs += [(a, other + 4) for a, b in pairs[:-4] for other in (a, b)] + [(0, 2)] * capped
    games = pd.DataFrame(pairs, columns=["a", "b"])
    return games.assign(margin=(games.a % 4 != games.b % 4) * 1.0)


def test_one_far_triangle_turns_a_harmonic_flow_into_curl(way):
    assert decompose(tube(300, capped=False)).attrs["harmonic_share"] == pytest.approx(1, abs=1e-9)
    assert decompose(tube(300, capped=True)).attrs["harmonic_share"] == 0


@pytest.mark.parametrize("seed", range(4))
def test_light_edges_get_right_parts(seed):
    """Against exact fractions: the harmonic part is what is left after projecting on each
    triangle's curl.
    """
    games = random_games(seed, items=14, rows=48, orders=30)
    edges, d1 = decompose(games), hodgerank.operators(games).d1.toarray()
    exact = np.vectorize(Fraction, otypes=[object])
    weight, left, done = exact(edges["weight"]), exact(edges["residual"]), []
    for curl in exact(d1) / weight:
        for other, square in done:
            curl = curl - other * (curl * weight @ other / square)
        if square := curl * weight @ curl:
            done.append((curl, square))
            left = left - curl * (left * weight @ curl / square)
    assert_allclose(edges["harmonic"], left.astype(float), atol=1e-6)


def test_an_unfinished_split_is_an_error(monkeypatch):
    games = random_games(0, 100, 700)
    monkeypatch.setattr(harmonic, "MAX_ITERATIONS", 5)
    with pytest.raises(ConvergenceError, match="did not reach"):
        decompose(games)
    monkeypatch.setattr(harmonic, "find_cocycles", lambda _: None)
    with pytest.raises(ConvergenceError, match="did not reach"):
        decompose(games)


def test_a_split_that_runs_out_of_work_gives_only_a_true_bound(monkeypatch):
    games = random_games(0, 100, 700, orders=2)
    share, bounds = decompose(games).attrs["harmonic_share"], []
    triangles = len(hodgerank.operators(games).triangles)
    monkeypatch.setattr(harmonic, "find_cocycles", lambda _: None)
    monkeypatch.setattr(harmonic, "MIN_ITERATION_LIMIT", 2)
    for visits, iterations in (0, 2), (40 * triangles, 40):
        monkeypatch.setattr(harmonic, "MAX_VISITS", visits)
        with pytest.raises(
            ConvergenceError, match=f"within {iterations} iterations.*at most"
        ) as refusal:
            decompose(games)
        bounds.append(float(str(refusal.value).split()[-1]))
    assert share <= bounds[1] < bounds[0] < 1


def test_a_graph_with_no_sparse_basis_is_still_split(caplog):
    caplog.set_level("INFO")
    games = random_games(0, items=1000, rows=27_000)
    edges, matrices = decompose(games), hodgerank.operators(games)
    assert "no sparse basis" in caplog.text
    assert (
        abs(matrices.laplacian1 @ edges["harmonic"]).max()
        < 1e-5
        < 0.1
        < edges.attrs["harmonic_share"]
    )


def test_consistent_results_have_no_inconsistency():
    games = random_games(0)
    edges = decompose(games.assign(margin=np.sin(games.a) - np.sin(games.b)), cycles=5, walks=True)
    assert_allclose(edges.loc[:, "curl":"walk_measure"], 0, atol=1e-8)
    assert edges.attrs["cyclicity"] == 0 and np.isnan(edges.attrs["harmonic_share"])


def test_the_residual_is_the_mean_circulation_over_spanning_trees():
    edges, d0 = decompose(WEIGHTED_8), hodgerank.operators(WEIGHTED_8).d0.toarray()[:, 1:]
    trees = [
        list(tree)
        for tree in itertools.combinations(range(6), 4)
        if np.linalg.matrix_rank(d0[list(tree)]) == 4
    ]
    closed = [edges["flow"] - d0 @ np.linalg.solve(d0[tree], edges["flow"][tree]) for tree in trees]
    assert len(trees) == 11
    weights = [edges["weight"][tree].prod() for tree in trees]
    assert_allclose(edges["residual"], np.average(closed, axis=0, weights=weights), atol=1e-7)


@pytest.mark.parametrize("longest", [3, 5, "all"])
def test_cycle_measure_against_listing_every_cycle(longest):
    games = random_games(4, items=7, rows=22)
    (weights, flows), totals = dense(games), np.zeros((7, 7))
    for length in range(3, 8 if longest == "all" else longest + 1):
        for cycle in itertools.permutations(range(7), length):
            steps = cycle, cycle[1:] + cycle[:1]
            totals[cycle[:2]] += weights[steps].all() * flows[steps].sum() / length
    edges = decompose(games, cycles=longest)
    assert_allclose(edges["cycle_measure"], abs(totals[edges.a, edges.b]), atol=1e-9)
    assert_allclose(
        edges["circulation"], plain.circulation(weights, flows)[edges.a, edges.b], atol=1e-9
    )


@pytest.mark.parametrize(
    ("games", "options", "message"),
    [
        (random_games(0, 30, 900), {"cycles": "all"}, "too many cycles.*residual"),
        (EXAMPLE_8, {"cycles": 2}, "at least 3"),
        (EXAMPLE_8.assign(margin=1000), {"walks": True}, "overflows.*residual"),
        (random_games(0, 60, 5000).assign(margin=0), {"walks": True}, "overflows.*residual"),
        (random_games(0, 2001, 2001), {"walks": True}, "up to 2,000 items.*residual"),
    ],
)
def test_measures_past_their_limits_are_refused(games, options, message):
    with pytest.raises(InputError, match=message):
        decompose(games, **options)


def test_operators_and_their_labels():
    games = random_games(1, items=15, rows=60)
    (weights, flows), edges, found = dense(games), decompose(games), hodgerank.operators(games)
    triangles = [t for t in itertools.combinations(range(15), 3) if weights[t, t[1:] + t[:1]].all()]
    assert list(found.triangles) == triangles and list(found.edges) == list(
        zip(edges.a, edges.b, strict=True)
    )
    assert (found.d1 @ found.d0).count_nonzero() == 0
    assert_allclose(found.d1 @ found.flow, [flows[t, t[1:] + t[:1]].sum() for t in triangles])
    assert_allclose(found.d0 @ plain.exact_scores(weights, flows), edges["gradient"], atol=1e-6)
    assert_allclose(found.laplacian0.toarray(), np.diag(weights.sum(axis=1)) - weights)
    assert_allclose(abs(found.laplacian1_up @ found.flow), edges["triangle_measure"], atol=1e-9)
    assert_allclose(found.laplacian1_down @ edges["curl"], 0, atol=1e-5)
    assert_allclose(found.laplacian1 @ edges["harmonic"], 0, atol=1e-5)
    assert_allclose(
        (found.laplacian2 @ found.d1).toarray(), (found.d1 @ found.laplacian1).toarray(), atol=1e-9
    )


def test_the_worst_triangles_over_several_blocks():
    games = random_games(0, items=150, rows=30_000)
    matrices, worst = hodgerank.operators(games), hodgerank.inconsistent_triangles(games, 7)
    assert len(matrices.triangles) > BLOCK
    assert_allclose(worst["inconsistency"], np.sort(abs(matrices.d1 @ matrices.flow))[:-8:-1])
    flows = dense(games)[1]
    for winner, loser in "ab", "bc", "ca":
        assert_allclose(worst[f"{winner}_over_{loser}"], flows[worst[loser], worst[winner]])


def test_the_worst_pairs_and_a_named_cycle():
    assert hodgerank.inconsistent_pairs(WEIGHTED_8, 2)[["a", "b"]].to_numpy().tolist() == [
        [0, 1],
        [0, 4],
    ]
    assert hodgerank.inconsistent_triangles(EXAMPLE_8.head(2)).empty
    assert hodgerank.cycle_inconsistency(EXAMPLE_8, [0, 1, 3, 4]) == -2
    with pytest.raises(InputError, match="0 and 2 were not compared"):
        hodgerank.cycle_inconsistency(EXAMPLE_8, [0, 2, 3])
    with pytest.raises(InputError, match="no item 9"):
        hodgerank.cycle_inconsistency(EXAMPLE_8, [0, 9, 3])


def test_a_long_ring_is_all_harmonic():
    edges = decompose(pd.DataFrame({"winner": range(2000), "loser": np.roll(range(2000), 1)}))
    assert_allclose(edges["harmonic"], edges["flow"], atol=1e-6)
