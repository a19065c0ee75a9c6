"""Time plain `hodgerank.rank` beside SciPy's lsqr, and the split into curl and harmonic parts
beside its lsmr.

    python benchmarks/pairs.py [football] [large] [long] [split]   # all take about five minutes

Times are CPU seconds on one thread, with the compiled code loaded. Each peer is told beforehand how
many iterations it needs, so it spends none on finding out that it is done. docs/performance.md has
the figures.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pandas as pd
import scipy.sparse as sp
from job import peak_megabytes
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import cg, lsmr, lsqr

import hodgerank
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.results import store_results
from hodgerank.contests.stored_history import StoredHistory
from hodgerank.numerics.laplacian.projection import harmonic_part, norm_ratio, residual_flow
from hodgerank.numerics.topology.complex import Complex
from hodgerank.numerics.topology.operators import curl_matrix
from hodgerank.numerics.topology.triangles import list_triangles
from hodgerank.ratings.windows.complexes import window_complex
from hodgerank.ratings.windows.parameters import RatingParameters

DATA = Path(os.environ.get("HODGERANK_SHARED", Path(__file__).parents[2] / "shared")) / "data"
WINDOW = date(2025, 6, 1)
NO_EARLY_STOP = {"atol": 0, "btol": 0, "conlim": 0}


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return statistics.median(seconds), result


def incidence(games: pd.DataFrame) -> tuple[pd.Index, sp.csr_array]:
    """A row a comparison. Items that are numbered already are not looked up."""
    ends = np.column_stack([games["a"], games["b"]]).ravel()
    codes, items = (
        (ends, np.arange(ends.max() + 1)) if ends.dtype.kind == "i" else pd.factorize(ends)
    )
    starts = np.arange(0, len(codes) + 1, 2, dtype=np.int32)
    return pd.Index(items), sp.csr_array(
        (np.tile([1.0, -1.0], len(games)), codes.astype(np.int32), starts)
    )


def rank_by_lsqr(games: pd.DataFrame, iterations: int, *, scaled: bool) -> pd.Series:
    """`scaled` gives each column unit length, which lsqr's manual advises.

    The scores are not centred.
    """
    items, matrix = incidence(games)
    scale = np.maximum(np.bincount(matrix.indices), 1) ** -0.5 if scaled else 1
    if scaled:
        matrix.data *= scale[matrix.indices]
    scores = (
        scale
        * lsqr(matrix, games["margin"].to_numpy(float), iter_lim=iterations, **NO_EARLY_STOP)[0]
    )
    return pd.Series(scores, items).sort_values(ascending=False)


def error_measure(games: pd.DataFrame) -> Callable[[pd.Series], float]:
    """The largest error of some centred scores, against a solve to rounding by SciPy alone."""
    items, matrix = incidence(games)
    laplacian = (matrix.T @ matrix).tocsr()
    jacobi = sp.diags_array(1 / np.maximum(laplacian.diagonal(), 1))
    exact, unfinished = cg(
        laplacian, matrix.T @ games["margin"].to_numpy(float), rtol=1e-13, M=jacobi
    )
    assert not unfinished
    component = connected_components(laplacian)[1]

    def largest_error(scores: pd.Series) -> float:
        errors = scores.reindex(items) - exact
        return (errors - errors.groupby(component).transform("mean")).abs().max()

    return largest_error


def compare_ranking(games: pd.DataFrame, guesses: tuple[int, int], repeats: int) -> None:
    """lsqr gets the fewest iterations, to 3%, that bring it within the accuracy which `rank`
    states.
    """
    hodgerank.rank(games.head(1000), plain=True)
    error_of = error_measure(games)
    ours, table = timed(partial(hodgerank.rank, games, plain=True), max(repeats, 3))
    accuracy, error = table.attrs["accuracy"], error_of(table.set_index("item")["score"])
    print(f"  hodgerank.rank  {ours:8.4f} s, error {error:.1e} (it states {accuracy:.1e})")
    for name, limit, scaled in zip(("lsqr", "lsqr, scaled"), guesses, (False, True), strict=True):
        enough, seen_too_few, step = None, False, max(limit // 33, 1)
        while not (enough and seen_too_few):
            seconds, scores = timed(partial(rank_by_lsqr, games, limit, scaled=scaled), repeats)
            if (error := error_of(scores)) <= accuracy:
                enough = (
                    f"{seconds:8.4f} s, error {error:.1e}, {limit} iterations: "
                    f"{seconds / ours:.1f} times"
                )
                limit -= step
            else:
                seen_too_few, limit = True, limit + step
        print(f"  {name:15} {enough}")


def football() -> None:
    import choix
    import evalica

    matches = pd.read_csv(DATA / "pairs" / "football.csv.gz")
    games = pd.DataFrame({"a": matches.home_team, "b": matches.away_team})
    games["margin"] = matches.home_score - matches.away_score
    print(f"football: {len(games):,} matches")
    compare_ranking(games, guesses=(328, 45), repeats=7)

    outcomes = np.array([evalica.Winner.Y, evalica.Winner.Draw, evalica.Winner.X], object)
    winners = outcomes[np.sign(games["margin"]) + 1].tolist()
    seconds, fitted = timed(lambda: evalica.bradley_terry(games["a"], games["b"], winners), 3)
    print(
        f"  evalica         {seconds:8.4f} s, {fitted.iterations} iterations (Bradley-Terry: "
        "another model)"
    )
    codes = incidence(games)[1].indices.reshape(-1, 2)
    wins = [*codes[games["margin"] > 0].tolist(), *codes[games["margin"] < 0, ::-1].tolist()]
    seconds = timed(lambda: choix.ilsr_pairwise(codes.max() + 1, wins, alpha=0.01))[0]
    print(f"  choix           {seconds:8.4f} s (Bradley-Terry without the draws: another model)")


def large_games(items: int = 1_000_000, rows: int = 10_000_000) -> pd.DataFrame:
    random = np.random.default_rng(0)
    strength, a = random.normal(size=items), random.integers(items, size=rows)
    b = (a + random.integers(1, items, size=rows)) % items
    return pd.DataFrame(
        {"a": a, "b": b, "margin": strength[a] - strength[b] + random.normal(size=rows)}, copy=False
    )


def peak_gigabytes_of_ranking() -> float:
    hodgerank.rank(large_games(), plain=True)
    return peak_megabytes() / 1e3


def large() -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        peak = fresh.submit(peak_gigabytes_of_ranking).result()
    print(
        f"large: 10 million comparisons of a million items; rank's process peaks at {peak:.2f} GB, "
        "frame included"
    )
    compare_ranking(large_games(), guesses=(43, 14), repeats=1)
    print("  choix and evalica would each hold a dense matrix of the items, 8 TB")


def share_by_lsmr(whole: Complex, residual: np.ndarray, iterations: int, *, scaled: bool) -> float:
    root = np.sqrt(whole.weight)
    curls = curl_matrix(list_triangles(whole), len(root)) @ sp.diags_array(1 / root)
    if scaled:
        curls = sp.diags_array(curls.power(2).sum(axis=1) ** -0.5) @ curls
    return lsmr(curls.T, root * residual, maxiter=iterations, **NO_EARLY_STOP)[3] / np.linalg.norm(
        root * residual
    )


def split(iterations: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        history = Path(folder) / "history.h5"
        results = read_results([DATA / "racing" / "britain-ireland.csv.gz"], ReadOptions())
        store_results(results, history, {})
        whole = window_complex(StoredHistory(history), WINDOW, RatingParameters())[1]
    print(
        f"split: britain-ireland on {WINDOW}, {len(whole.heads):,} edges, "
        f"{len(list_triangles(whole)):,} triangles"
    )
    residual = residual_flow(whole, 1e-7)
    ours, harmonic = timed(lambda: harmonic_part(whole, residual), 3)
    share = norm_ratio(whole.weight, harmonic, residual)
    print(f"  hodgerank       {ours:8.2f} s, harmonic share {share:.6f}")
    for name, scaled in ("lsmr", False), ("lsmr, scaled", True):
        seconds, found = timed(partial(share_by_lsmr, whole, residual, iterations, scaled=scaled))
        verdict = "over" if abs(found - share) > 1e-3 else "at most"
        print(
            f"  {name:15} {seconds:8.2f} s, off by {found - share:.4f}: {verdict} "
            f"{seconds / ours:.1f} times"
        )


def long(items: int = 1_000_000) -> None:
    """Time a chain and a grid ten items wide, with the items and the rows shuffled."""
    random = np.random.default_rng(0)
    truth = random.normal(size=items)
    for shape, width in ("chain", 1), ("grid", 10):
        grid = random.permutation(items).reshape(-1, width)
        a, b = random.permutation(
            [np.append(grid[:-1], grid[:, :-1]), np.append(grid[1:], grid[:, 1:])], axis=1
        )
        margin = truth[a] - truth[b] + random.logistic(size=len(a))
        for label, result in {
            "votes in a perfect order": {"outcome": 1},
            "noisy votes": {"outcome": 1 * (margin > 0)},
            "margins": {"margin": margin},
        }.items():
            games = pd.DataFrame({"a": a, "b": b} | result)
            plain, default = (
                timed(partial(hodgerank.rank, games, plain=plain))[0] for plain in (True, False)
            )
            print(
                f"a {shape} of {items:,} items, {label}: plain {plain:.1f} s, default "
                f"{default:.1f} s",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help="football, large, long or split (default: all)"
    )
    parser.add_argument(
        "--lsmr-iterations", type=int, default=700, metavar="N", help="default: %(default)s"
    )
    args = parser.parse_args()
    parts = {
        "football": football,
        "large": large,
        "long": long,
        "split": lambda: split(args.lsmr_iterations),
    }
    for name in args.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
