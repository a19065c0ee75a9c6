"""Find the pairs and triangles where the results contradict each other most."""

from collections.abc import Hashable, Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.hodge.comparisons import check_count, read_comparisons
from hodgerank.hodge.decomposition import edge_table
from hodgerank.io.pairs import PairsOptions, PairsSource
from hodgerank.laplacian.projection import residual_flow
from hodgerank.ties import rank_scores
from hodgerank.topology.operators import SIGNS
from hodgerank.topology.triangles import corners, triangle_blocks


def inconsistent_pairs(
    source: PairsSource, top: int = 10, *, decay_days: float | None = None, **options: Unpack[PairsOptions]
) -> pd.DataFrame:
    """Find the pairs whose flow is furthest from what the scores explain.

    Args:
        source: A DataFrame or a file of pairs.
        top: How many pairs to return.
        decay_days: Weigh a row by `exp(-age / decay_days)`, counting age from the latest date.
        **options: The columns to read, as in `PairsOptions`.

    Returns:
        One row per pair, largest `residual` first, with columns as in `decompose`.

    >>> games = pd.DataFrame({"a": [*"AAABBC"], "b": [*"BCDCDD"], "margin": [1, 2, -5, 1, 2, 1]})
    >>> inconsistent_pairs(games, top=1).round(6)
       a  b  weight  flow  gradient  residual winner
    0  A  D     1.0   5.0       1.0       4.0      D
    """
    check_count("top", top, 1)
    data = read_comparisons(source, decay_days, options)
    residual = residual_flow(data.complex, data.tolerance)
    by_name = np.lexsort((data.complex.heads, data.complex.tails))
    order = rank_scores(np.abs(residual[by_name]), 4 * data.tolerance)[0]
    return edge_table(data, residual, residual=residual).take(by_name[order[:top]]).reset_index(drop=True)


def inconsistent_triangles(
    source: PairsSource, top: int = 10, *, decay_days: float | None = None, **options: Unpack[PairsOptions]
) -> pd.DataFrame:
    """Find the triangles whose margins are furthest from summing to zero.

    Args:
        source: A DataFrame or a file of pairs.
        top: How many triangles to return.
        decay_days: Weigh a row by `exp(-age / decay_days)`, counting age from the latest date.
        **options: The columns to read, as in `PairsOptions`.

    Returns:
        One row per triangle, with `a, b, c` in the direction that makes the sum, `inconsistency`, positive. `weight`
        is that of its lightest pair.

    >>> games = pd.DataFrame({"a": [*"AAABBC"], "b": [*"BCDCDD"], "margin": [1, 2, -5, 1, 3, 1]})
    >>> inconsistent_triangles(games, top=1)
       a  b  c  inconsistency  a_over_b  b_over_c  c_over_a  weight
    0  A  B  D            9.0       1.0       3.0       5.0     1.0
    """
    check_count("top", top, 1)
    data = read_comparisons(source, decay_days, options)
    whole, worst, least = data.complex, np.empty((0, 3), np.intp), 0.0
    for block in triangle_blocks(whole):
        worst = np.concatenate([worst, block[np.abs(whole.flow[block] @ SIGNS) >= least]])
        if len(worst) > 2 * top:
            sizes = np.abs(whole.flow[worst] @ SIGNS)
            kept = np.argsort(-sizes, kind="stable")[:top]
            worst, least = worst[kept], np.nextafter(sizes[kept[-1]], np.inf)
    names, margins = corners(whole, worst), -whole.flow[worst] * SIGNS
    order = np.lexsort((*names.T[::-1], -np.abs(margins.sum(axis=1))))[:top]
    backwards = margins.sum(axis=1) < 0
    names[backwards], margins[backwards] = names[backwards][:, [0, 2, 1]], -margins[backwards][:, ::-1]
    table = pd.DataFrame({column: data.items[corner] for column, corner in zip("abc", names.T, strict=True)})
    table["inconsistency"] = margins.sum(axis=1)
    table[["a_over_b", "b_over_c", "c_over_a"]] = margins + 0.0  # no negative zero
    table["weight"] = whole.weight[worst].min(axis=1) * data.unit
    table.attrs = {"accuracy": data.tolerance}
    return table.take(order).reset_index(drop=True)


def cycle_inconsistency(
    source: PairsSource, cycle: Sequence[Hashable], *, decay_days: float | None = None, **options: Unpack[PairsOptions]
) -> float:
    """Return the sum of the flows round a cycle (D'Souza 2020, equation 19).

    Args:
        source: A DataFrame or a file of pairs.
        cycle: Items in order. Each must have been compared with the next, and the last with the first.
        decay_days: Weigh a row by `exp(-age / decay_days)`, counting age from the latest date.
        **options: The columns to read, as in `PairsOptions`.

    >>> votes = pd.DataFrame({"winner": [*"BCDA"], "loser": [*"ABCD"]})
    >>> cycle_inconsistency(votes, ["A", "B", "C", "D"])
    4.0
    """
    data = read_comparisons(source, decay_days, options)
    whole, vertices, total = data.complex, data.items.get_indexer(list(cycle)), 0.0
    if (vertices < 0).any():
        raise InputError(f"there is no item {cycle[vertices.argmin()]!r}")
    for here, there in zip(vertices, np.roll(vertices, -1), strict=True):
        own = slice(*whole.starts[min(here, there) :][:2])
        flow = whole.flow[own][whole.heads[own] == max(here, there)]
        if here != there and not len(flow):
            raise InputError(f"{data.items[here]} and {data.items[there]} were not compared")
        total += np.sign(there - here) * flow.sum()
    return float(total)
