import itertools

import numpy as np
import pytest
from complexes import random_complex

from hodgerank.numerics.topology.harmonic.cocycles import find_cocycles
from hodgerank.numerics.topology.harmonic.split_vertices import split_vertices
from hodgerank.numerics.topology.operators import curl_matrix, gradient_matrix
from hodgerank.numerics.topology.triangles import corners, list_triangles

pytestmark = pytest.mark.parametrize("seed", range(5))


def operators(complex_):
    return gradient_matrix(complex_).toarray(), curl_matrix(
        list_triangles(complex_), len(complex_.heads)
    ).toarray()


def test_the_triangles_are_the_3_cliques_and_a_gradient_has_no_curl(seed):
    complex_ = random_complex(seed)
    edges = set(zip(complex_.tails, complex_.heads, strict=True))
    cliques = [
        each
        for each in itertools.combinations(range(14), 3)
        if edges >= {*itertools.combinations(each, 2)}
    ]
    assert sorted(map(tuple, corners(complex_, list_triangles(complex_)))) == cliques != []
    d0, d1 = operators(complex_)
    assert not (d1 @ d0).any()


def test_the_cocycles_and_the_gradients_are_a_basis_of_the_curl_free_flows(seed):
    complex_ = random_complex(seed)
    (d0, d1), basis, rank = (
        operators(complex_),
        find_cocycles(complex_).basis.toarray(),
        np.linalg.matrix_rank,
    )
    assert not (d1 @ basis).any()
    assert (
        rank(np.hstack([d0, basis]))
        == rank(d0) + basis.shape[1]
        == len(complex_.heads) - rank(d1)
        > rank(d0)
    )


def test_splitting_vertices_keeps_the_triangles_and_their_orientation(seed):
    complex_ = random_complex(seed)
    split, order = split_vertices(complex_)
    assert split.vertices > complex_.vertices
    assert sorted(map(tuple, operators(split)[1])) == sorted(
        map(tuple, operators(complex_)[1][:, order])
    )
