"""The CPU time of a day of `form`, and the memory of a study with one very busy player.

python benchmarks/form_speed.py days      # scores and features together
python benchmarks/form_speed.py accuracy  # the largest error that the stopping rule leaves
python benchmarks/form_speed.py memory    # each stage's peak, at three sizes
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from hodgerank.contests.building import build_history
from hodgerank.contests.history import History
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.sport import RACING
from hodgerank.numerics.solvers import open_solver
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form import system
from hodgerank.ratings.form.daily import method_for
from hodgerank.ratings.form.features import Batch
from hodgerank.ratings.form.method import Method
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.form.window import Window

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("HODGERANK_SHARED", ROOT.parent / "shared")) / "data/racing"
FIVE = ("age", "jockey", "trainer", "draw", "headgear")
SEASON = 200  # days of play in a year
# The server whose memory is measured, at its full size.
PLAYERS = 100_000
MATCHES = 500_000
BUSIEST = 6_000  # the matches of one player
DAYS = 1095


def racing(name: str) -> History:
    return read_results([DATA / f"{name}.csv.gz"], ReadOptions()).history


def pairs_in_divisions(players: int, divisions: int, days: int, a_day: int) -> History:
    """Simulate fields of two within divisions, which are drawn up by ability each season."""
    rng = np.random.default_rng(0)
    ability = rng.normal(size=players)
    tables = []
    for day in range(days):
        if day % SEASON == 0:
            members = np.argsort(ability + rng.normal(0, 0.3, players)).reshape(divisions, -1)
        pairs = rng.permutation(rng.permuted(members, axis=1).reshape(-1, 2))[:a_day]
        expected = (ability[pairs] - ability[pairs[:, ::-1]]).ravel()
        lead = expected + np.outer(rng.normal(0, 2, a_day), [1, -1]).ravel()
        table = {
            "date": pd.to_datetime(day * 365 // SEASON, unit="D"),
            "contest_id": day * a_day + np.arange(a_day).repeat(2),
            "competitor": pairs.ravel().astype(str),
            "position": np.where(lead > 0, "1", "2"),
            "won": (lead > 0).astype(float),
            "margin": np.maximum(-lead, 0),
            "odds": 1 + 0.9 * np.exp(-expected),
            "side": np.tile([0, 1], a_day),
        }
        tables.append(pd.DataFrame(table))
    rows = pd.concat(tables).astype({"competitor": "category", "position": "category"})
    return build_history(rows, RACING)


def rate(method: Method, days: np.ndarray, solver: Solver) -> None:
    for batch_days in method.windows.batches(days):
        method.feature_table(Batch(method.windows, batch_days, solver))


def seconds_a_day(history: History, factors: tuple[str, ...], count: int, solver: Solver) -> float:
    """Time the last few days, without compiling or what a job does once."""
    method = method_for(history, FormParameters(factors=factors))
    days = np.unique(method.record.cards.day)[-count:]
    rate(method, days[-2:], solver)
    started = time.process_time()
    rate(method, days, solver)
    return (time.process_time() - started) / count


def time_days() -> None:
    britain = racing("britain-ireland-full")
    cases = [
        ("Britain, five factors", britain, FIVE, 32),
        ("Britain, five factors, a day alone", britain, FIVE, 1),
        ("Britain, no factors", britain, (), 32),
        ("Britain, no factors, a day alone", britain, (), 1),
        ("Hong Kong, three factors", racing("hong-kong-full"), ("jockey", "trainer", "draw"), 64),
        ("100 teams in five divisions", pairs_in_divisions(100, 5, 1000, 10), ("side",), 320),
        ("500 players", pairs_in_divisions(500, 1, 1000, 13), (), 320),
    ]
    with open_solver("petsc") as solver:
        for label, history, factors, count in cases:
            seconds = seconds_a_day(history, factors, count, solver)
            print(f"{label:36} {1000 * seconds:6.1f} ms", flush=True)


def largest_error(history: History, parameters: FormParameters, solver: Solver) -> float:
    """Compare all the last day's scores with those of a far tighter solve."""
    windows = method_for(history, parameters).windows
    days = windows.record.cards.day[-1:]
    past = windows.record.past
    cards = past._replace(day=days.repeat(len(past.day)))
    found = Window(windows, days, solver).look_up(cards)
    with patch.object(system, "LARGEST_RESIDUAL", 1e-7):
        exact = Window(windows, days, solver).look_up(cards)
    return max(np.abs(one - other).max(initial=0) for one, other in zip(found, exact, strict=True))


def measure_accuracy() -> None:
    britain = racing("britain-ireland-full")
    hong_kong = racing("hong-kong-full")
    crossed = ("jockey", "trainer", "horse*course", "jockey*trainer")
    weak = {"ridge": 0.01, "factor_ridge": 0.01}
    strong = {"ridge": 100, "factor_ridge": 0.1}
    cases = [
        ("Britain, no factors", britain, {}),
        ("Britain, five factors", britain, {"factors": FIVE}),
        ("Britain, crossed factors", britain, {"factors": crossed, "factor_ridge": 1}),
        ("Hong Kong, crossed factors", hong_kong, {"factors": crossed}),
        ("Hong Kong, the weakest ridges", hong_kong, {"factors": crossed, **weak}),
        ("Hong Kong, strong on horses alone", hong_kong, {"factors": crossed, **strong}),
        ("2,000 players in 50 divisions", pairs_in_divisions(2000, 50, 600, 100), {}),
    ]
    with open_solver("petsc") as solver:
        for label, history, settings in cases:
            error = largest_error(history, FormParameters(**settings), solver)
            print(f"{label:36} {error:.0e}", flush=True)


def busy_server(share: float) -> pd.DataFrame:
    """Simulate a share of the server: players paired at random, one of them far more often."""
    rng = np.random.default_rng(0)
    players = round(share * PLAYERS)
    matches = round(share * MATCHES)
    first = rng.integers(1, players, matches)
    second = 1 + (first + rng.integers(players - 2, size=matches)) % (players - 1)
    first[rng.choice(matches, round(share * BUSIEST), replace=False)] = 0

    ability = rng.normal(size=players)
    first_won = ability[first] - ability[second] + rng.logistic(size=matches) > 0
    day = np.sort(rng.integers(DAYS, size=matches))
    table = {
        "date": np.datetime64("2022-01-01") + day,
        "winner": np.char.add("Player ", np.where(first_won, first, second).astype(str)),
        "loser": np.char.add("Player ", np.where(first_won, second, first).astype(str)),
    }
    return pd.DataFrame(table)


def peak_megabytes(results: pd.DataFrame) -> pd.Series:
    """Run a study of `form` on two cores, and return the peak of each stage's largest job."""
    with tempfile.TemporaryDirectory() as folder:
        results.to_csv(Path(folder, "results.csv"), index=False)
        Path(folder, "study.yaml").write_text("{results: results.csv, outdir: out, ratings: form}")
        command = [sys.executable, "-m", "hodgerank", "study", "study.yaml", "--cores", "2"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

        benchmarks = Path(folder, "out/work/benchmarks")
        peaks = {}
        for path in sorted(benchmarks.rglob("*.tsv")):
            stage = path.stem if path.parent == benchmarks else f"rate {path.parent.name}"
            megabytes = pd.read_csv(path, sep="\t")["max_rss"].item()
            peaks[stage] = max(megabytes, peaks.get(stage, 0))
        return pd.Series(peaks)


def measure_memory(shares: list[float]) -> None:
    peaks = {round(share * MATCHES): peak_megabytes(busy_server(share)) for share in shares}
    print(pd.DataFrame(peaks).rename_axis(index="peak MB", columns="matches"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["days", "accuracy", "memory"])
    parser.add_argument("--shares", type=float, nargs="+", default=[0.25, 0.5, 1.0])
    args = parser.parse_args()
    if args.measure == "days":
        time_days()
    elif args.measure == "accuracy":
        measure_accuracy()
    else:
        measure_memory(args.shares)


if __name__ == "__main__":
    main()
