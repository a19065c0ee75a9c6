import math

import pandas as pd
import pytest
from voting import FIGURE_1

from hodgerank import borda


def test_figure_1():
    result = borda(FIGURE_1)
    assert result.table.set_index("item")["wins"].to_dict() == {"A": 13, "B": 14, "C": 6}
    assert (result.winners, result.balanced) == (["B"], True)
    assert (result.agreements, result.upper_bound, result.optimal) == (20, 23, False)


def test_all_that_tie_are_given_though_their_sums_round_differently():
    votes = pd.DataFrame({"winner": [*"BBA"], "loser": [*"CCC"], "weight": [0.1, 0.2, 0.3]})
    result = borda(votes)
    assert (result.winners, result.table["rank"].tolist()) == (["A", "B"], [1, 1, 3])


@pytest.mark.parametrize(
    "votes", [FIGURE_1[:4], FIGURE_1[:5]], ids=["a pair never met", "a pair met less"]
)
def test_unequal_counts_are_reported(votes):
    assert not borda(votes).balanced


def test_a_win_counts_once_whatever_its_margin_and_a_draw_not_at_all():
    games = pd.DataFrame({"a": [*"AAAA"], "b": [*"BBBC"], "margin": [9, -1, -1, 0]})
    assert borda(games).table.set_index("item")["score"].to_dict() == {"B": 1, "C": 0, "A": -1}


def test_one_reliable_source_outweighs_three_poor_ones():
    votes = pd.DataFrame(
        {"winner": [*"AB"], "loser": [*"BA"], "weight": [3, 1], "reliability": [0.6, 0.9]}
    )
    result = borda(votes)
    assert result.winners == ["B"]
    assert result.table["score"][0] == pytest.approx(math.log(9) - 3 * math.log(1.5))


def test_it_needs_no_full_matrix():
    result = borda(pd.DataFrame({"winner": range(200_000), "loser": range(1, 200_001)}))
    assert (result.winners, result.ranking[-1]) == ([0], 200_000)
