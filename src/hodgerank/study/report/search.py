"""Arrange a search's candidates, and find the settings whose best value may lie beyond it."""

from typing import NamedTuple

import pandas as pd

from hodgerank.io.stored_tables import Tables


class Search(NamedTuple):
    settings: list[str]  # those that were varied
    models: list[str]  # whose mean validation R² chose the winner
    dates: list[str]  # the first and the last day of validation
    candidates: pd.DataFrame  # the winner first, then from best to worst
    edges: dict[str, str]  # as `winning_edges` gives them


def gather_search(search: Tables) -> Search:
    """Arrange what `choose_settings` gave."""
    candidates = search.tables["search"].sort_values(
        ["chosen", "validation_r2"], ascending=False, kind="stable"
    )
    parameters = search.parameters
    edges = winning_edges(candidates[parameters["keys"]])
    return Search(
        parameters["keys"], parameters["models"], parameters["validation"], candidates, edges
    )


def winning_edges(values: pd.DataFrame) -> dict[str, str]:
    """Say of which numbers the first row has the `smallest` or the `largest` value tried.

    A smallest value of zero is no edge, since it turns a setting off.

    >>> winning_edges(pd.DataFrame({"a": [3, 1, 2], "b": [2, 1, 3], "c": [0, 1, 2], "d": 1}))
    {'a': 'largest'}
    """
    edges = {}
    for key, tried in values.select_dtypes("number").items():
        winner = tried.iloc[0]
        if tried.nunique() < 2:
            continue
        if winner == tried.max():
            edges[str(key)] = "largest"
        elif winner == tried.min() and winner != 0:
            edges[str(key)] = "smallest"
    return edges
