import numpy as np
import pytest

from hodgerank.numerics.laplacian import projection
from hodgerank.numerics.topology.complex import Complex


def random_races(races, horses=300, field=6):
    rng = np.random.default_rng(races)
    runners, ran = (
        np.array([rng.permutation(horses)[:field] for _ in range(races)]),
        rng.normal(size=(races, field)),
    )
    i, j = np.triu_indices(field, 1)
    weight = np.exp(-5 * rng.random(races)).repeat(len(i))
    flow = (ran[:, j] - ran[:, i]).ravel()
    return Complex.from_comparisons(
        horses, runners[:, i].ravel(), runners[:, j].ravel(), flow, weight
    )


@pytest.mark.parametrize("races", [100, 200, 250, 300, 500])  # from open holes to filled ones
def test_the_share_without_a_basis_is_near_the_exact_one_and_within_its_bounds(races, monkeypatch):
    whole = random_races(races)
    residual = projection.residual_flow(whole, 1e-8)
    exact = projection.norm_ratio(whole.weight, projection.harmonic_part(whole, residual), residual)
    assert projection.harmonic_share(whole, residual) == pytest.approx((exact,) * 3, abs=1e-3)
    monkeypatch.setattr(projection, "find_cocycles", lambda _: None)
    share, low, high = projection.harmonic_share(whole, residual)
    assert share == pytest.approx(exact, abs=1e-3)
    assert low - 1e-6 <= exact <= high + 1e-6


def test_too_many_triangles_to_list_leave_the_lower_bound(monkeypatch):
    whole = random_races(100)
    residual = projection.residual_flow(whole, 1e-8)
    exact = projection.harmonic_share(whole, residual)[0]
    monkeypatch.setattr(projection, "find_cocycles", lambda _: None)
    monkeypatch.setattr("hodgerank.numerics.topology.triangles.MAX_TRIANGLES", 10)
    share, low, high = projection.harmonic_share(whole, residual)
    assert np.isnan(share) and 0 < low <= exact < high == 1
