"""Time Young's rules, with igraph's exact feedback arc set beside Kemeny's.

    python benchmarks/consensus.py            # about two minutes
    python benchmarks/consensus.py --survey   # offer igraph every file, for up to a minute each

Times are CPU seconds on one thread, with the compiled code loaded, unless a column says wall. Both
solvers start from the same tally in memory. igraph is given only the majorities, and its time
leaves out the building of its graph.
"""

import argparse
import json
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import Any

import igraph
import numpy as np
import pandas as pd

import hodgerank

ORDERS = (
    Path(os.environ.get("HODGERANK_SHARED", Path(__file__).parents[2] / "shared"))
    / "data"
    / "orders"
)
PEER_SECONDS = 60
PEER_FILES = [
    "t59b11xx",
    "be75eec",
    "t65f11xx",
    "t75e11xx",
    "t70b11xx",
]  # those it took 0.1 to 60 s over, when tried
LIMITED_FILES = ["be75eec_150", "r250e0"]
TIME_LIMIT = 30


def listed_values() -> dict[Path, int]:
    lolib, preflib = (
        pd.read_csv(ORDERS / folder / "optima.csv") for folder in ("lolib", "preflib")
    )
    values = {
        ORDERS / "lolib" / row.instance: row.optimum_or_best_known for row in lolib.itertuples()
    }
    return values | {ORDERS / "preflib" / row.file: row.agreements for row in preflib.itertuples()}


def median_seconds(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The first run is not counted, since it may load compiled code."""
    seconds = []
    for _ in range(repeats + 1):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return statistics.median(seconds[1:]), result


def solve_with_igraph(wins: np.ndarray) -> tuple[float, float]:
    """Its seconds and its agreements.

    The system ends the process that runs this at the peer's limit.
    """
    limit = int(time.process_time()) + PEER_SECONDS + 1
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
    majorities = np.argwhere(wins > wins.T)
    margins = (wins - wins.T)[*majorities.T]
    graph = igraph.Graph(len(wins), majorities.tolist(), directed=True)
    started = time.process_time()
    overruled = graph.feedback_arc_set(margins.tolist(), method="ip")
    return time.process_time() - started, np.maximum(wins, wins.T).sum() / 2 - margins[
        overruled
    ].sum()


def peer(tally: hodgerank.Tally, listed: int, ours: float) -> dict[str, str]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            seconds, agreements = pool.submit(solve_with_igraph, tally.wins.toarray()).result()
        except BrokenProcessPool:
            return {"igraph": f"over {PEER_SECONDS}"}
    if agreements != listed:
        sys.exit(f"igraph found {agreements}, not {listed}")
    return {"igraph": f"{seconds:.3f}", "times faster": f"{seconds / ours:,.1f}"}


def proof(path: Path, listed: int, with_peer: bool) -> dict[str, Any]:
    tally = hodgerank.read_tally(path, unranked="unseen" if path.parent.name == "preflib" else None)
    seconds, result = median_seconds(partial(hodgerank.kemeny, tally, time_limit=np.inf))
    if not result.agreements == result.upper_bound == listed:
        sys.exit(
            f"{path.name}: found {result.agreements} under a bound of {result.upper_bound}, not "
            f"{listed}"
        )
    row = {
        "file": path.name,
        "items": len(tally.items),
        "unique": result.unique,
        "hodgerank": f"{seconds:.4f}",
    }
    return row | (peer(tally, listed, seconds) if with_peer else {})


def limited(path: Path, listed: int) -> dict[str, Any]:
    """The whole command, start-up included."""
    command = [
        sys.executable,
        "-m",
        "hodgerank",
        "consensus",
        path,
        "--json",
        "--time-limit",
        str(TIME_LIMIT),
    ]
    started = time.monotonic()
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    seconds = time.monotonic() - started
    if result["upper_bound"] < listed:
        sys.exit(f"{path.name}: the bound {result['upper_bound']} is under the known {listed}")
    shown = {name: result[name] for name in ("agreements", "upper_bound", "optimal")}
    return {
        "file": path.name,
        "wall": f"{seconds:.1f}",
        "short by": f"{1 - result['agreements'] / listed:.3%}",
    } | shown


def first(size: int) -> dict[str, Any]:
    wins = np.random.default_rng(0).integers(6, size=(size, size))
    tally = hodgerank.Tally.from_matrix(pd.DataFrame(wins))
    return {
        "items": size,
        "hodgerank": f"{median_seconds(partial(hodgerank.posterior, tally))[0]:.2f}",
    }


def show(title: str, rows: list[dict[str, Any]]) -> None:
    print(f"\n{title}\n{pd.DataFrame(rows).fillna('').to_string(index=False)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--survey", action="store_true", help="run igraph on every file that hodgerank proves"
    )
    survey = parser.parse_args().survey
    values = listed_values()
    provable = {path: value for path, value in values.items() if path.name != "be75eec_150"}
    show(
        f"Exact Kemeny, with uniqueness (target: twice as fast as igraph {igraph.__version__}; "
        "aim: ten times)",
        [proof(path, value, survey or path.name in PEER_FILES) for path, value in provable.items()],
    )
    show(
        f"Kemeny with a limit of {TIME_LIMIT} s (target: on time, and within 0.5% of the best "
        "known)",
        [limited(path, value) for path, value in values.items() if path.name in LIMITED_FILES],
    )
    show(
        "Exact chance of being first, accuracy estimated (target: 2 s for 20 items)",
        [first(20), first(22)],
    )


if __name__ == "__main__":
    main()
