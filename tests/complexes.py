"""Small random complexes for the tests of topology and of the Laplacian."""

import numpy as np

from hodgerank.numerics.topology.complex import Complex


def random_complex(seed, vertices=14, comparisons=40):
    rng = np.random.default_rng(seed)
    a = rng.integers(vertices, size=comparisons)
    b = (a + rng.integers(1, vertices, comparisons)) % vertices
    return Complex.from_comparisons(
        vertices, a, b, rng.normal(size=comparisons), rng.uniform(0.1, 1, comparisons)
    )
