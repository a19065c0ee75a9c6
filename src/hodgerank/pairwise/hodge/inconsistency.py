"""Find the pairs and triangles where the results contradict each other most."""

from collections.abc import Hashable, Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.numerics.laplacian.projection import residual_flow
from hodgerank.numerics.topology.complex import Complex
from hodgerank.numerics.topology.operators import SIGNS
from hodgerank.numerics.topology.triangles import corners, triangle_blocks
from hodgerank.pairwise.hodge.checks import check_count
from hodgerank.pairwise.hodge.comparisons import ComparisonOptions, read_comparisons
from hodgerank.pairwise.hodge.decomposition import edge_table
from hodgerank.pairwise.readers.pairs import PairsSource
from hodgerank.ties import rank_scores


def inconsistent_pairs(
    source: PairsSource, top: int = 10, **options: Unpack[ComparisonOptions]
) -> pd.DataFrame:
    """Find the pairs whose flow is furthest from what the scores explain.

    Args:
        source: A DataFrame or a file of pairs.
        top: How many pairs to return.
        **options: As for `decompose`.

    Returns:
        One row per pair, largest `residual` first, with columns as in `decompose`.

    >>> games = pd.DataFrame({"a": [*"AAABBC"], "b": [*"BCDCDD"], "margin": [1, 2, -5, 1, 2, 1]})
    >>> inconsistent_pairs(games, top=1).round(6)
       a  b  weight  flow  gradient  residual winner
    0  A  D     1.0   5.0       1.0       4.0      D
    """
    check_count("top", top, 1)
    data = read_comparisons(source, options)
    residual = residual_flow(data.complex, data.tolerance)
    by_name = data.complex.sorted_edges()
    order = rank_scores(np.abs(residual[by_name]), 4 * data.tolerance)[0]
    table = edge_table(data, residual, residual=residual)
    return table.take(by_name[order[:top]]).reset_index(drop=True)


def inconsistent_triangles(
    source: PairsSource, top: int = 10, **options: Unpack[ComparisonOptions]
) -> pd.DataFrame:
    """Find the triangles whose margins are furthest from summing to zero.

    Args:
        source: A DataFrame or a file of pairs.
        top: How many triangles to return.
        **options: As for `decompose`.

    Returns:
        One row per triangle, with `a, b, c` in the direction that makes the sum, `inconsistency`,
        positive. `weight` is that of its lightest pair.

    >>> games = pd.DataFrame({"a": [*"AAABBC"], "b": [*"BCDCDD"], "margin": [1, 2, -5, 1, 3, 1]})
    >>> inconsistent_triangles(games, top=1)
       a  b  c  inconsistency  a_over_b  b_over_c  c_over_a  weight
    0  A  B  D            9.0       1.0       3.0       5.0     1.0
    """
    check_count("top", top, 1)
    data = read_comparisons(source, options)
    complex_ = data.complex
    worst = _worst_triangles(complex_, top)
    names = corners(complex_, worst)
    margins = -complex_.flow[worst] * SIGNS
    order = np.lexsort((*names.T[::-1], -np.abs(margins.sum(axis=1))))[:top]

    backwards = margins.sum(axis=1) < 0
    names[backwards] = names[backwards][:, [0, 2, 1]]
    margins[backwards] = -margins[backwards][:, ::-1]

    a, b, c = names.T
    table = pd.DataFrame({"a": data.items[a], "b": data.items[b], "c": data.items[c]})
    table["inconsistency"] = margins.sum(axis=1)
    table[["a_over_b", "b_over_c", "c_over_a"]] = margins + 0.0  # no negative zero
    table["weight"] = complex_.weight[worst].min(axis=1) * data.unit
    table.attrs = {"accuracy": data.tolerance}
    return table.take(order).reset_index(drop=True)


def _worst_triangles(complex_: Complex, top: int) -> np.ndarray:
    """Return the edges of a few triangles, among which are the `top` most inconsistent."""
    worst = np.empty((0, 3), np.intp)
    least = 0.0
    for block in triangle_blocks(complex_):
        is_large = np.abs(complex_.flow[block] @ SIGNS) >= least
        worst = np.concatenate([worst, block[is_large]])
        if len(worst) > 2 * top:
            sizes = np.abs(complex_.flow[worst] @ SIGNS)
            kept = np.argsort(-sizes, kind="stable")[:top]
            worst = worst[kept]
            least = np.nextafter(sizes[kept[-1]], np.inf)
    return worst


def cycle_inconsistency(
    source: PairsSource, cycle: Sequence[Hashable], **options: Unpack[ComparisonOptions]
) -> float:
    """Return the sum of the flows round a cycle (D'Souza 2020, equation 19).

    Args:
        source: A DataFrame or a file of pairs.
        cycle: Items in order. Each must have been compared with the next, and the last with the
            first.
        **options: As for `decompose`.

    >>> votes = pd.DataFrame({"winner": [*"BCDA"], "loser": [*"ABCD"]})
    >>> cycle_inconsistency(votes, ["A", "B", "C", "D"])
    4.0
    """
    data = read_comparisons(source, options)
    here = data.items.get_indexer(list(cycle))
    if (here < 0).any():
        raise InputError(f"there is no item {cycle[here.argmin()]!r}")
    there = np.roll(here, -1)
    edges = data.find_edges(here, there) if len(here) else here
    never_met = (edges < 0) & (here != there)
    if never_met.any():
        step = never_met.argmax()
        raise InputError(
            f"{data.items[here[step]]} and {data.items[there[step]]} were not compared"
        )
    return float(np.sign(there - here) @ data.complex.flow[edges])
