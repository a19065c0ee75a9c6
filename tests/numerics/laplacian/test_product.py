import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hodgerank.numerics.jit.arrays import Index
from hodgerank.numerics.laplacian import product
from hodgerank.numerics.laplacian.batched_graph import BatchedGraph, Cliques
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.numerics.topology.complex import Complex


@pytest.mark.parametrize("seed", range(5))
def test_a_product_by_pairs_counts_each_edge_once(seed):
    """The cliques are of odd and even sizes, share pairs, and hold pairs that are no edges."""
    rng = np.random.default_rng(seed)
    vertices = 50
    sets = [np.sort(rng.choice(vertices, size, replace=False)) for size in rng.integers(2, 10, 20)]
    pairs = np.array([pair for each in sets for pair in itertools.combinations(each, 2)])
    a, b = pairs[rng.random(len(pairs)) < 0.9].T
    weight = rng.random(len(a))
    whole = Complex.from_comparisons(vertices, a, b, np.zeros(len(a)), weight)
    starts = np.cumsum([0, *map(len, sets)]).astype(Index)
    cliques = Cliques(starts, np.concatenate(sets).astype(Index), None)
    solver = ScipySolver()
    graph = BatchedGraph(vertices, 4, BatchedGraph.from_complex(whole, solver).blocks, cliques)

    (term,) = product.product_terms(graph, solver)
    assert term.func is product._add_pair_product
    x = rng.normal(size=graph.shape)
    found = np.zeros(graph.shape)
    term(x, found, graph.width)

    gradient = np.eye(vertices)[b] - np.eye(vertices)[a]
    assert_allclose(found, gradient.T @ (weight[:, None] * (gradient @ x)), atol=1e-12)
