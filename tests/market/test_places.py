from itertools import permutations

import numpy as np
import pytest
from scipy.special import log_softmax

from hodgerank.market.places import fit_discounts, place_calibration, place_chances, placed_shares
from hodgerank.market.races import Races

DISCOUNTS = [0.8, 0.65, 0.5]


def by_enumeration(chance):
    found = np.zeros((4, len(chance)))
    for order in permutations(range(len(chance)), min(4, len(chance))):
        share = 1.0
        for place, (runner, power) in enumerate(zip(order, [1, *DISCOUNTS], strict=False)):
            share *= chance[runner] ** power / np.delete(chance**power, list(order[:place])).sum()
        for place, runner in enumerate(order):
            found[place:, runner] += share
    return found[1:]


def test_the_chances_are_those_of_every_finishing_order():
    random, sizes = np.random.default_rng(0), np.array([7, 1, 2, 5, 3, 4, 7])
    chances = [random.dirichlet(np.ones(size)) for size in sizes]
    found = place_chances(np.hstack(chances), DISCOUNTS, Races.of_sizes(sizes))
    assert found == pytest.approx(np.hstack(list(map(by_enumeration, chances))))


def test_a_certainty_and_a_huge_field():
    found = place_chances(
        np.r_[1, np.zeros(5), np.full(61, 1 / 61)], DISCOUNTS, Races.of_sizes(np.array([6, 61]))
    )
    assert pytest.approx(np.array([[1, 1, 1], [0.2, 0.4, 0.6]])) == found[:, :2].T
    assert np.isnan(found[:, 6:]).all()


def finishes(seed, count=3000, size=8):
    """Return log chances, races, and positions that follow `DISCOUNTS` for the first four."""
    random = np.random.default_rng(seed)
    log_chance, position = (
        log_softmax(random.normal(size=(count, size)), 1),
        np.full((count, size), np.nan),
    )
    for place, power in enumerate([1, *DISCOUNTS], 1):
        luck = np.where(
            np.isnan(position), power * log_chance + random.gumbel(size=position.shape), -np.inf
        )
        position[np.arange(count), luck.argmax(1)] = place
    return log_chance.ravel(), Races.of_sizes(np.full(count, size)), position.ravel()


def test_the_discounts_are_recovered_and_mend_harvilles_bias():
    log_chance, races, position = finishes(0)
    discounts = fit_discounts(log_chance, placed_shares(position, races), races)
    assert discounts == pytest.approx(DISCOUNTS, abs=0.06)
    log_chance, races, position = finishes(1)
    fitted, plain = (
        place_calibration(np.exp(log_chance), powers, placed_shares(position, races), races)[
            "outside"
        ]
        for powers in (discounts, np.ones(3))
    )
    assert fitted.sum() <= 4 < 15 <= plain.sum()


def test_a_place_that_the_results_do_not_give_gets_no_chance():
    log_chance, races, position = finishes(0, 200)
    shares = placed_shares(np.where(position < 4, position, np.nan), races)
    discounts = fit_discounts(log_chance, shares, races)
    assert np.isnan(place_chances(np.exp(log_chance), discounts, races)).mean(axis=1).tolist() == [
        0,
        0,
        1,
    ]
    assert set(place_calibration(np.exp(log_chance), discounts, shares, races)["places"]) == {2, 3}
