"""Which contests may overlap, and so share a bank."""

import pandas as pd
import pytest

from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.slates import with_slates

DAYS = ["2024-05-04", "2024-05-04", "2024-05-05"]


def slates_of(table):
    history = read_results(table).history
    slates = with_slates(history, history.outcomes).groupby("contest")["slate"].first()
    return pd.factorize(slates)[0].tolist()


def test_a_days_matches_are_one_slate():
    table = pd.DataFrame({"date": DAYS, "winner": ["A", "B", "A"], "loser": ["C", "D", "B"]})
    assert slates_of(table) == [0, 0, 1]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, [0, 1, 2]),
        ({"course": "Ayr"}, [0, 1, 2]),
        ({"course": ["Ayr", "York", "York"], "off": ["13:00", "13:05", "13:00"]}, [0, 1, 2]),
        ({"course": ["Ayr", "York", "York"], "off": ["13:00", None, None]}, [0, 0, 1]),
        ({"course": ["Ayr", "York", "York"]}, [0, 0, 1]),
    ],
)
def test_races_are_run_in_turn_unless_nothing_puts_their_courses_in_order(columns, expected):
    races = pd.DataFrame({"date": DAYS, "race_id": ["a", "b", "c"], **columns})
    runs = races.merge(pd.DataFrame({"position": [1, 2]}), how="cross")
    assert slates_of(runs.assign(horse=list("ABCDEF"))) == expected
