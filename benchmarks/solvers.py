"""Compare the matrix-free solver with PETSc's own, on one window and one core.

    python benchmarks/solvers.py [--horses 16800 168000] [--repeats 3]

Each solves for `hodge` on three years of simulated races. PETSc's solvers get the loosest tolerance
at which every score is within 1e-4, which no user could know beforehand. Times are of the CPU, and
the least of the repeats. "setup and solve" leaves out the assembly of the matrix.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from petsc4py import PETSc

from hodgerank.numerics.laplacian.assembled import AssembledLaplacian
from hodgerank.numerics.laplacian.reweighting import rate_complex
from hodgerank.numerics.solvers import open_solver
from hodgerank.numerics.solvers.assembled import solve_assembled
from hodgerank.numerics.topology.complex import Complex

ACCURACY = 1e-4
DECAY_DAYS = 180
RIVALS = {
    "Jacobi": {"pc_type": "jacobi"},
    "SOR": {"pc_type": "sor"},
    "incomplete Cholesky": {"pc_type": "icc"},
    # By default GAMG squares the graph and smooths its aggregates, which fills the coarse levels.
    "GAMG, plain aggregation": {
        "pc_type": "gamg",
        "pc_gamg_agg_nsmooths": 0,
        "pc_gamg_aggressive_coarsening": 0,
    },
    "hypre, HMIS": {
        "pc_type": "hypre",
        "pc_hypre_boomeramg_coarsen_type": "HMIS",
        "pc_hypre_boomeramg_agg_nl": 1,
        "pc_hypre_boomeramg_P_max": 2,
    },
}


def simulated_window(horses: int) -> Complex:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "races.csv")
        size = [f"--horses={horses}", "--days-a-week=7", "--years=3"]
        simulate = [sys.executable, "-m", "hodgerank", "simulate", *size, "-o", path]
        subprocess.run(simulate, check=True)
        runs = pd.read_csv(path, parse_dates=["date"]).dropna(subset="beaten_lengths")
    horse, names = pd.factorize(runs["horse"])
    age = (runs["date"].max() - runs["date"]).dt.days
    entries = pd.DataFrame(
        {
            "race": pd.factorize(runs["race_id"])[0],
            "horse": horse,
            "behind": runs["beaten_lengths"],
            "weight": np.exp(-age / DECAY_DAYS),
        }
    )
    pairs = entries.merge(entries, on="race").query("horse_x < horse_y")
    flow = pairs["behind_x"] - pairs["behind_y"]
    columns = (pairs["horse_x"], pairs["horse_y"], flow, pairs["weight_x"])
    return Complex.from_comparisons(len(names), *(np.array(column) for column in columns))


def timed(function, repeats):
    """Return the least CPU time of the calls, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = function()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def set_options(options: dict) -> None:
    database = PETSc.Options("hodgerank_")
    for name in database.getAll():
        del database[name]
    for name, value in options.items():
        database[name] = value


def loosest_tolerance(laplacian: AssembledLaplacian, options: dict, exact: np.ndarray) -> float:
    for digits in range(5, 14):
        set_options(options | {"ksp_rtol": 10.0**-digits})
        scores = laplacian.solve(laplacian.complex.weight, "hodge")
        if np.abs(scores - exact).max() <= ACCURACY:
            return 10.0**-digits
    raise SystemExit(f"no tolerance is enough with {options}")


def compare(whole: Complex, repeats: int) -> None:
    set_options({"ksp_rtol": 1e-14})
    exact = AssembledLaplacian(whole).solve(whole.weight, "hodge")
    print(f"\n{whole.vertices:,} horses, {len(whole.heads):,} edges")
    print("| solver | tolerance | iterations | setup and solve, s | in all, s |")

    set_options({})
    with open_solver("petsc") as solver:
        settings = {"floor": 1, "passes": 1, "tolerance": ACCURACY / 5}
        # The first call compiles.
        seconds, rated = timed(
            lambda: rate_complex(whole, ["hodge"], solver, **settings), repeats + 1
        )
    assert np.nanmax(np.abs(rated.scores["hodge"][:, 0] - exact)) <= ACCURACY
    print(f"| matrix-free | | {rated.iterations} | {seconds:.3f} | {seconds:.3f} |", flush=True)

    def assemble():
        return AssembledLaplacian(whole).equations(whole.weight, slice(None))

    assembly, (rows, rhs) = timed(assemble, repeats)
    for name, options in RIVALS.items():
        tolerance = loosest_tolerance(AssembledLaplacian(whole), options, exact)
        seconds, (_, iterations) = timed(lambda: solve_assembled(rows, rhs, "hodge"), repeats)
        times = f"{seconds:.3f} | {seconds + assembly:.3f}"
        print(f"| {name} | {tolerance:.0e} | {iterations} | {times} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--horses", type=int, nargs="+", default=[16_800, 168_000])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for horses in arguments.horses:
        compare(simulated_window(horses), arguments.repeats)
