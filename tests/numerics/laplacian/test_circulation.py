import numpy as np
import pytest
from complexes import random_complex
from numpy.testing import assert_allclose

from hodgerank.numerics.laplacian.circulation import circulations
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.numerics.topology.operators import curl_matrix
from hodgerank.numerics.topology.triangles import list_triangles


@pytest.mark.parametrize("absent", [0, 5])
@pytest.mark.parametrize("seed", range(3))
def test_circulations_are_the_curl_laplacian_of_the_flow_on_the_edges_present(seed, absent):
    complex_ = random_complex(seed, comparisons=80)
    flow, triangles = complex_.flow.copy(), list_triangles(complex_)
    flow[:absent] = np.nan
    d1 = curl_matrix(triangles[triangles.min(axis=1) >= absent], len(flow))
    found, count = circulations(complex_.starts, complex_.heads, flow, ScipySolver())
    assert count == d1.shape[0] > 0
    assert_allclose(found, d1.T @ d1 @ complex_.flow, atol=1e-12)
