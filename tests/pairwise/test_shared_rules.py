"""`rank` reads places, totals and neutral grounds as a study does."""

import pandas as pd
import pytest

from hodgerank import rank

RACE = {"voter": "race", "item": "driver", "place": "place"}


def order_of(*races):
    rows = [
        (race, driver, place)
        for race, places in enumerate(races)
        for driver, place in zip("ABC", places, strict=True)
    ]
    return "".join(rank(pd.DataFrame(rows, columns=list(RACE.values())), **RACE)["item"])


def test_a_place_of_zero_is_none_unless_the_voters_count_from_it():
    assert order_of([1, 2, 0], [1, 2, 0], [1, 2, 3]) == "ABC"
    assert order_of([1, 2, 0], [1, 2, 0], [0, 2, 1]) == "CAB"


def test_places_may_be_ordinals():
    assert order_of(["2nd", "1st", "3rd"], ["=2", "1st", "DNF"]) == "BAC"


def test_the_totals_of_a_matrix_are_no_item():
    wins = pd.DataFrame([[0, 3, 4], [1, 0, 2], [1, 1, 0]], list("ABC"), list("ABC"))
    with_totals = wins.assign(Total=wins.sum(axis=1))
    with_totals.loc["Total"] = with_totals.sum()
    expected = rank(wins, format="matrix")
    pd.testing.assert_frame_equal(rank(with_totals, format="matrix"), expected)


@pytest.mark.parametrize(
    "ground", [{"neutral_site": [0, 0, 1, 0]}, {"location": ["Home", "Home", "Neutral", "Home"]}]
)
def test_neutral_ground_is_found_under_its_usual_names(ground):
    games = pd.DataFrame({"a": [*"ABAB"], "b": [*"BABA"], "margin": [3, 1, -2, 2]})
    expected = rank(games.assign(neutral=[0, 0, 1, 0]), home=True).attrs["effects"]
    assert rank(games.assign(**ground), home=True).attrs["effects"] == expected
    assert rank(games, home=True).attrs["effects"] != expected
