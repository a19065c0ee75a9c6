"""The CPU time of a day of `form`, scores and features together, beside that of release 0.2.0.

    python benchmarks/form_speed.py [--against FOLDER]

FOLDER is the `src` of 0.2.0. Its days are independent, so it rates only a few, and the features are compared on those.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
RACING = Path(os.environ.get("HODGERANK_SHARED", ROOT.parent / "shared")) / "data/racing"
FIVE = ("age", "jockey", "trainer", "draw", "headgear")


def racing(name: str) -> pd.DataFrame:
    from hodgerank.contests.reading import ReadOptions, read_results

    return read_results([RACING / f"{name}.csv.gz"], ReadOptions()).runs


def matches(players: int, divisions: int, days: int, a_day: int) -> pd.DataFrame:
    """Simulate matches within divisions, which are drawn up afresh by ability every 200 days of play."""
    rng, tables = np.random.default_rng(0), []
    ability = rng.normal(size=players)
    for day in range(days):
        if day % 200 == 0:
            members = np.argsort(ability + rng.normal(0, 0.3, players)).reshape(divisions, -1)
        pairs = rng.permutation(rng.permuted(members, axis=1).reshape(-1, 2))[:a_day]
        lead = (ability[pairs] - ability[pairs[:, ::-1]]).ravel()
        margin = lead + np.outer(rng.normal(0, 2, a_day), [1, -1]).ravel()
        tables.append((np.full(2 * a_day, day * 365 // 200), pairs.ravel(), lead, margin))
    day, player, lead, margin = map(np.concatenate, zip(*tables, strict=True))
    return pd.DataFrame(
        {
            "date": pd.to_datetime(day, unit="D"),
            "race_id": np.arange(len(day)) // 2,
            "horse": player.astype(str),
        }
    ).assign(
        position=np.where(margin > 0, "1", "2"),
        won=margin > 0,
        beaten_lengths=np.maximum(-margin, 0),
        odds=1 + 0.9 * np.exp(-lead),
        weight_lb=np.nan,
        distance_m=np.nan,
        home=np.arange(len(day)) % 2,
    )


def built_once(build: Callable[..., object]) -> Callable[..., object]:
    built = []

    def first_result(*arguments: object) -> object:
        if not built:
            built.append(build(*arguments))
        return built[0]

    return first_result


def timed(
    source: Path, runs: pd.DataFrame, factors: tuple[str, ...], days: np.ndarray
) -> tuple[float, pd.DataFrame]:
    """Return the seconds a day, without compiling or what a job does once, and the features."""
    sys.path.insert(0, str(source))
    form = import_module(
        "hodgerank.form.rating"
        if (source / "hodgerank/form").is_dir()
        else "hodgerank.ratings.form.daily"
    )
    for name in {"Record", "Windows", "AfterRace", "Expectation"} & vars(form).keys():
        setattr(form, name, built_once(getattr(form, name)))
    parameters = form.FormParameters(factors=factors)
    with import_module("hodgerank.numerics.solvers").open_solver("petsc") as solver:
        form.rate_form(runs, days[-2:], parameters, solver)
        started = time.process_time()
        rated = form.rate_form(runs, days, parameters, solver)
        return (time.process_time() - started) / len(days), rated


def in_new_process(*arguments: object) -> tuple[float, pd.DataFrame]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(timed, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    against, britain = parser.parse_args().against, racing("britain-ireland-full")
    for label, runs, factors, count in [
        ("Britain, five factors", britain, FIVE, 32),
        ("Britain, five factors, a day alone", britain, FIVE, 1),
        ("Britain, no factors", britain, (), 32),
        ("Britain, no factors, a day alone", britain, (), 1),
        ("Hong Kong, three factors", racing("hong-kong-full"), ("jockey", "trainer", "draw"), 64),
        ("100 teams in five divisions", matches(100, 5, 1000, 10), ("home",), 320),
        ("500 players", matches(500, 1, 1000, 13), (), 320),
    ]:
        days = np.unique(runs["date"])[-count:]
        seconds, rated = in_new_process(ROOT / "src", runs, factors, days)
        line = f"{label:36} {1000 * seconds:6.1f} ms"
        if against:
            before, expected = in_new_process(against, runs, factors, days[::8])
            gap = (rated - expected).abs().max(axis=None)
            line += f"  0.2.0 {1000 * before:6.1f} ms  {before / seconds:4.1f} times as fast  differ by {gap:.0e}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
