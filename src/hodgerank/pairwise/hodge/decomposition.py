"""The Hodge decomposition of pairwise results, edge by edge."""

from typing import Literal, Unpack

import numpy as np
import pandas as pd

from hodgerank.numerics.laplacian.circulation import circulations
from hodgerank.numerics.laplacian.projection import harmonic_part, norm_ratio, residual_flow
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.numerics.topology.cycles import cycle_totals, walk_measure
from hodgerank.pairwise.hodge.checks import check_count
from hodgerank.pairwise.hodge.comparisons import ComparisonOptions, Comparisons, read_comparisons
from hodgerank.pairwise.readers.pairs import PairsSource


def decompose(
    source: PairsSource,
    *,
    cycles: int | Literal["all"] | None = None,
    walks: bool = False,
    **options: Unpack[ComparisonOptions],
) -> pd.DataFrame:
    """Split each pair's `flow` into `gradient + curl + harmonic`.

    A flow runs uphill: it is **how much better `b` is than `a`**, and `winner` names the one that
    came out ahead. The gradient is what the scores explain, the curl goes round triangles, and the
    harmonic part only round longer cycles.

    Args:
        source: A DataFrame or a file of pairs, ballots or ratings.
        cycles: Add `cycle_measure`, over the simple cycles of up to this many edges, or over all.
        walks: Add `walk_measure`, which suits only small, sparse graphs.
        **options: The columns to read, and `decay_days`, as for `rank`.

    Returns:
        One row per pair, sorted by `a` and `b`. `attrs` holds `cyclicity`, `harmonic_share`, the
        number of `triangles` and the `accuracy` of the scores.

    >>> votes = pd.DataFrame({"winner": ["rock", "paper", "scissors"]})
    >>> votes["loser"] = ["scissors", "rock", "paper"]
    >>> edges = decompose(votes)
    >>> edges[["a", "b", "flow", "gradient", "curl", "harmonic", "winner"]]
           a         b  flow  gradient  curl  harmonic    winner
    0  paper      rock  -1.0       0.0  -1.0       0.0     paper
    1  paper  scissors   1.0       0.0   1.0       0.0  scissors
    2   rock  scissors  -1.0       0.0  -1.0       0.0      rock
    >>> edges.attrs["cyclicity"], edges.attrs["harmonic_share"]
    (1.0, 0.0)
    """
    if cycles is not None and cycles != "all":
        check_count("cycles", cycles, 3)
    data = read_comparisons(source, options)
    complex_ = data.complex
    measures = {}
    if cycles:
        longest = complex_.vertices if cycles == "all" else cycles
        measures["cycle_measure"] = np.abs(cycle_totals(complex_, longest))
    if walks:
        measures["walk_measure"] = walk_measure(complex_)
    residual = residual_flow(complex_, data.tolerance)
    harmonic = harmonic_part(complex_, residual)
    circulation, triangles = circulations(
        complex_.starts, complex_.heads, complex_.flow, ScipySolver()
    )
    parts = {
        "curl": residual - harmonic,
        "harmonic": harmonic,
        "residual": residual,
        "circulation": circulation,
        "triangle_measure": np.abs(circulation) / (complex_.weight * data.unit),
    }
    table = edge_table(data, residual, **parts, **measures)
    table.attrs |= {
        "cyclicity": norm_ratio(complex_.weight, residual, complex_.flow),
        "harmonic_share": norm_ratio(complex_.weight, harmonic, residual),
        "triangles": triangles,
    }
    return table.take(complex_.sorted_edges()).reset_index(drop=True)


def edge_table(data: Comparisons, residual: np.ndarray, /, **columns: np.ndarray) -> pd.DataFrame:
    """Return one row per edge in the complex's order, with `columns` between `gradient` and
    `winner`.
    """
    complex_ = data.complex
    flows = {
        "weight": complex_.weight * data.unit,
        "flow": complex_.flow,
        "gradient": complex_.flow - residual,
    }
    winner = np.where(complex_.flow > 0, complex_.heads, complex_.tails).astype(np.intp)
    winner[np.abs(complex_.flow) < data.tolerance / 1e4] = -1  # a draw, but for rounding
    names = pd.Categorical.from_codes(winner, data.items)
    ends = {"a": data.items[complex_.tails], "b": data.items[complex_.heads]}
    table = pd.DataFrame(ends | flows | columns | {"winner": names})
    table.attrs = {"accuracy": data.tolerance}
    return table
