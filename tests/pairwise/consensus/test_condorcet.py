import numpy as np
import pandas as pd
from voting import FIGURE_1, balanced_wins, optimal_orders, tally

from hodgerank import condorcet


def plain_heuristic(wins):
    """The relation that the heuristic ends with, or None if it meets a state twice."""
    beats, seen = wins > wins.T, set()
    while beats.tobytes() not in seen:
        seen.add(beats.tobytes())
        reaches = np.linalg.matrix_power(beats | np.eye(len(wins), dtype=bool), len(wins))
        on_cycles = np.argwhere(beats & reaches.T).tolist()
        if not on_cycles:
            return beats
        i, j = min(on_cycles, key=lambda pair: (abs(wins - wins.T)[*pair], sorted(pair)))
        beats[i, j], beats[j, i] = False, True
    return None


def test_figure_1_has_no_cycle():
    result = condorcet(FIGURE_1)
    assert (result.ranking, result.reversals, result.looped, result.optimal) == (
        ["A", "B", "C"],
        [],
        False,
        True,
    )


def test_ties_go_by_name():
    result = condorcet(pd.DataFrame({"winner": [*"CBA"], "loser": [*"ACB"]}))
    assert (result.reversals, result.ranking) == ([("A", "B")], ["B", "C", "A"])


def test_against_the_plain_heuristic():
    random, outcomes = np.random.default_rng(8), set()
    for _ in range(150):
        wins = balanced_wins(random, random.integers(3, 7), random.integers(1, 12))
        result, beats = condorcet(tally(wins)), plain_heuristic(wins)
        assert result.looped == (beats is None)
        if result.looped:
            assert result.ranking == sorted(
                range(len(wins)), key=lambda item: -(wins > wins.T)[item].sum()
            )
        else:
            assert not np.tril(beats[np.ix_(result.ranking, result.ranking)]).any()
        outcomes.add((result.looped, tuple(result.ranking) in optimal_orders(wins)))
    assert {(True, False), (False, True)} <= outcomes
