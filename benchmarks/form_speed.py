"""The CPU time of a day of `form`, scores and features together.

python benchmarks/form_speed.py
"""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.contests.building import build_history
from hodgerank.contests.history import History
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.sport import RACING
from hodgerank.numerics.solvers import open_solver
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.daily import method_for
from hodgerank.ratings.form.features import Batch
from hodgerank.ratings.form.method import Method
from hodgerank.ratings.form.parameters import FormParameters

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("HODGERANK_SHARED", ROOT.parent / "shared")) / "data/racing"
FIVE = ("age", "jockey", "trainer", "draw", "headgear")
SEASON = 200  # days of play in a year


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


def main() -> None:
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


if __name__ == "__main__":
    main()
