"""Time each feature through its function, its command and the workflow, at two sizes.

    python benchmarks/features.py [FEATURE ...] [--interface NAME] [--scale 0.1] [--keep FOLDER]

The inputs are simulated and seeded, at a usual size and at ten times that. Every figure comes from
a new process on one thread. A function is timed on a DataFrame, after a first call has loaded its
modules. A command's time includes starting, reading and writing, and a workflow's that of all its
jobs. The memory is the peak of the largest process. Growth is that of time, then of memory.

After an install or an edit, the first study also compiles its kernels. So run the studies' rows
once with `--scale 0.3` before you take their figures.
"""

import argparse
import logging
import multiprocessing
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pandas as pd
import yaml
from job import peak_megabytes
from scipy.special import expit
from scipy.stats import poisson, skellam

import hodgerank
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.simulator import simulate

FIRST_DAY = pd.Timestamp("2022-01-01")
PERIODS = {"train": ["2023-07-01", "2023-09-30"], "holdout": ["2023-10-01", "2023-12-31"]}
CARD_DAY = "2024-01-03"
OWN_FUNCTION = f"{Path(__file__).resolve().parents[1]}/examples/recent_form.py:rate"

Random = np.random.Generator


def named(numbers: np.ndarray, prefix: str = "item") -> pd.Series:
    return prefix + " " + pd.Series(numbers).astype(str)


def voted(a: np.ndarray, b: np.ndarray, random: Random) -> pd.DataFrame:
    """Return a vote on each pair, with a day and a voter."""
    truth = random.normal(size=max(a.max(), b.max()) + 1)
    won = random.random(len(a)) < expit(truth[a] - truth[b])
    days = pd.to_timedelta(np.sort(random.integers(730, size=len(a))), "D")
    voters = named(random.integers(len(a) // 50, size=len(a)), "voter")
    columns = {"a": named(a), "b": named(b), "outcome": won.astype(int)}
    return pd.DataFrame(columns | {"date": FIRST_DAY + days, "voter": voters})


def random_pairs(rows: int, items: int, random: Random) -> tuple[np.ndarray, np.ndarray]:
    a = random.integers(items, size=rows)
    return a, (a + random.integers(1, items, rows)) % items


def arena(rows: int, random: Random) -> pd.DataFrame:
    return voted(*random_pairs(rows, 120, random), random)


def crowd(rows: int, random: Random) -> pd.DataFrame:
    return voted(*random_pairs(rows, rows // 12, random), random)


def groups(rows: int, random: Random) -> pd.DataFrame:
    group = named(random.integers(rows // 2_000, size=rows), "group")
    return voted(*random_pairs(rows, 200, random), random).assign(group=group)


def ladder(rows: int, random: Random) -> pd.DataFrame:
    """Each item meets those up to five rungs away."""
    a = random.integers(rows // 12, size=rows)
    return voted(a, a + random.integers(1, 6, rows), random)


def chain(rows: int, random: Random) -> pd.DataFrame:
    """Each item beats the next, so no vote limits the gaps."""
    order = random.permutation(rows + 1)
    return pd.DataFrame({"winner": named(order[:-1]), "loser": named(order[1:])})


def wins(rows: int, random: Random) -> pd.DataFrame:
    a, b = random_pairs(rows, rows // 12, random)
    truth = random.normal(size=rows // 12)
    won = random.binomial(9, expit(truth[a] - truth[b]))
    return pd.DataFrame({"a": named(a), "b": named(b), "won": won, "lost": 9 - won})


def matrix(cells: int, random: Random) -> pd.DataFrame:
    items = named(np.arange(round(cells**0.5)))
    truth = random.normal(size=len(items))
    won = random.poisson(4 * expit(truth[:, None] - truth))
    np.fill_diagonal(won, 0)
    return pd.DataFrame(won, items, items).reset_index(names="item")


def ratings(rows: int, random: Random) -> pd.DataFrame:
    """Some items are far more popular than others."""
    voter = random.integers(rows // 80, size=rows)
    item = (rows // 50 * random.random(rows) ** 2).astype(int)
    stars = 3 + random.normal(0, 0.6, item.max() + 1)[item] + random.normal(size=rows)
    columns = {"voter": named(voter, "voter"), "item": named(item), "stars": stars.round()}
    return pd.DataFrame(columns).drop_duplicates(["voter", "item"])


def races(rows: int, random: Random) -> pd.DataFrame:
    """Two years of racing, with a jockey, a stall and a tipster's chances."""
    runs = simulate(int(random.integers(1000)), FIRST_DAY.date(), years=2, horses=rows // 12)
    tipped = np.exp(random.normal(0, 0.2, len(runs))) / runs["odds"]
    return runs.assign(
        jockey=named(random.integers(rows // 200, size=len(runs)), "jockey"),
        stall=random.integers(1, 13, len(runs)),
        tip=(tipped / tipped.groupby(runs["race_id"]).transform("sum")).round(4),
    )


def finishes(rows: int, random: Random) -> pd.DataFrame:
    return races(rows, random).query("position != 'PU'")[["race_id", "horse", "position"]]


def matches(rows: int, random: Random) -> pd.DataFrame:
    """Two years of football, twice a week among teams of like strength, with three markets."""
    rounds = 208
    teams = rows // rounds * 2
    strength = np.sort(random.normal(0, 0.3, teams))
    order = np.argsort(np.arange(teams) + random.normal(0, 10, (rounds, teams)))
    home, away = random.permuted(order.reshape(-1, 2), axis=1).T
    days = np.repeat(np.arange(rounds) * 7 // 2, teams // 2)
    lead = 0.1 + strength[home] - strength[away]
    pace = random.normal(0.25, 0.1, len(lead))
    means = np.exp(pace + lead), np.exp(pace - lead)
    home_wins = skellam.sf(0, *means)
    away_wins = skellam.cdf(-1, *means)
    over = poisson.sf(2, sum(means))
    table = {
        "date": FIRST_DAY + pd.to_timedelta(days, "D"),
        "home_team": named(home, "team"),
        "away_team": named(away, "team"),
        "home_score": random.poisson(means[0]),
        "away_score": random.poisson(means[1]),
        "handicap": np.where(lead > 0, -0.5, 0.5),
        "total": 2.5,
    }
    covers = np.where(lead > 0, home_wins, 1 - away_wins)
    chances = {"home": home_wins, "draw": 1 - home_wins - away_wins, "away": away_wins}
    chances |= {"home_handicap": covers, "away_handicap": 1 - covers}
    chances |= {"over": over, "under": 1 - over}
    for outcome, chance in chances.items():
        odds = 0.95 / chance
        offered = odds * random.uniform(1, 1.08, len(odds))
        table[f"{outcome}_odds"] = odds.round(2).clip(1.01)
        table[f"{outcome}_offered_odds"] = offered.round(2).clip(1.01)
    return pd.DataFrame(table)


def card_of(results: pd.DataFrame) -> pd.DataFrame:
    """Return the last day's contests as if they were to be held again."""
    last = results[results["date"] == results["date"].max()].assign(date=CARD_DAY)
    if "race_id" in last:
        last["race_id"] = "next " + last["race_id"].astype(str)
    outcome = ["position", "beaten_lengths", "home_score", "away_score"]
    return last.drop(columns=outcome, errors="ignore")


Input = Callable[[int, Random], pd.DataFrame]

USUAL_SIZES: dict[Input, tuple[int, str]] = {
    arena: (150_000, "votes on 120 items"),
    crowd: (60_000, "votes, 24 an item"),
    groups: (20_000, "votes, 2,000 a group"),
    ladder: (60_000, "votes between neighbours"),
    chain: (10_000, "votes in a perfect chain"),
    wins: (40_000, "pairs"),
    matrix: (40_000, "cells"),
    ratings: (100_000, "ratings"),
    finishes: (15_000, "runs"),
    races: (30_000, "runs"),
    matches: (6_000, "matches"),
}
STUDIES: dict[str, tuple[Input, dict[str, Any]]] = {
    "verdicts": (races, {"ratings": ["hodge"]}),
    "own": (
        races,
        {
            "functions": {"recent": {"function": OWN_FUNCTION, "every_days": 28}},
            "ratings": ["recent"],
            "forecasts": ["tip"],
        },
    ),
    "markets": (matches, {"ratings": ["form"], "markets": ["win", "handicap", "total"]}),
}


class Feature(NamedTuple):
    """Its function and its commands run in the folder of its input."""

    input: Input
    function: Callable[[pd.DataFrame], object] | None
    commands: dict[str, str]
    """The arguments of `hodgerank`, by interface."""
    after_study: str | None = None
    """A study that must have finished."""


def ranking(source: Input, flags: str = "", **options: Any) -> Feature:
    command = f"rank input.csv -o output.csv {flags}"
    return Feature(source, lambda table: hodgerank.rank(table, **options), {"command": command})


def reading(source: Input) -> Feature:
    return Feature(source, read_results, {"command": "check input.csv"})


def study(name: str) -> Feature:
    source, settings = STUDIES[name]

    def run(table: pd.DataFrame) -> object:
        return hodgerank.run_study(table, cores=1, **PERIODS, **settings)

    return Feature(source, run, {"workflow": f"study {name}.yaml --cores 1 --forceall"})


def prediction(name: str, model: str) -> Feature:
    def run(_: pd.DataFrame) -> object:
        return hodgerank.predict(f"{name}.yaml", "card.csv", model)

    command = f"predict {name}.yaml card.csv --model {model} -o output.csv"
    return Feature(STUDIES[name][0], run, {"command": command}, after_study=name)


FEATURES = {
    "votes": ranking(arena),
    "clusters": ranking(arena, "--cluster voter", cluster="voter"),
    "many-items": ranking(crowd),
    "reference": ranking(crowd, "--reference 'item 7'", reference="item 7"),
    "decay": ranking(crowd, "--decay-days 365", decay_days=365),
    "next-pairs": Feature(
        crowd,
        lambda table: hodgerank.next_pairs(table, 100),
        {"command": "rank input.csv --next-pairs 100"},
    ),
    "by": ranking(groups, "--by group", by="group"),
    "ladder": ranking(ladder),
    "chain": ranking(chain),
    "wins": ranking(wins, "--wins won lost", wins=("won", "lost")),
    "matrix": ranking(matrix, "--format matrix", format="matrix"),
    "ratings": ranking(
        ratings,
        "--voter voter --item item --rating stars",
        voter="voter",
        item="item",
        rating="stars",
    ),
    "places": ranking(
        finishes,
        "--voter race_id --item horse --place position",
        voter="race_id",
        item="horse",
        place="position",
    ),
    "check-races": reading(races),
    "check-matches": reading(matches),
    "verdicts-and-standings": study("verdicts"),
    "function-and-forecasts": study("own"),
    "markets-and-offered-odds": study("markets"),
    "predict-function": prediction("own", "odds+recent"),
    "predict-lines": prediction("markets", "form"),
    "archive": Feature(
        races,
        None,
        {"workflow": "study verdicts.yaml archive --cores 1 --force"},
        after_study="verdicts",
    ),
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def in_new_process(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def write_input(source: Input, size: int, folder: Path) -> None:
    """Write `input.csv`, and the configs and the card of any studies of it."""
    table = source(size, np.random.default_rng(0))
    folder.mkdir(parents=True)
    table.to_csv(folder / "input.csv", index=False)
    for name, (results, settings) in STUDIES.items():
        if results is source:
            config = {"results": "input.csv", "outdir": name} | PERIODS | settings
            (folder / f"{name}.yaml").write_text(yaml.safe_dump(config))
            card_of(table).to_csv(folder / "card.csv", index=False)


def prepare(feature: Feature, scale: float, root: Path) -> Path:
    """Return a folder with all that a feature needs, at a multiple of the usual size."""
    size = round(scale * USUAL_SIZES[feature.input][0])
    folder = root / f"{feature.input.__name__}-{size}"
    if not folder.exists():
        # A child's peak of memory starts from this process's, which must therefore stay small.
        in_new_process(write_input, feature.input, size, folder)
    name = feature.after_study
    if name and not (folder / name / "report.html").exists():
        time_command(f"study {name}.yaml --cores 1", folder)
    return folder


def time_function(name: str, first: Path, folder: Path) -> Cost:
    """Time a feature's function in `folder`, after a call in `first` has loaded its modules."""
    logging.disable()
    function = FEATURES[name].function
    assert function
    for each in first, folder:
        with chdir(each):
            table = pd.read_csv("input.csv")
            start = time.process_time()
            function(table)
    return Cost(time.process_time() - start, peak_megabytes())


def time_command(arguments: str, folder: Path) -> Cost:
    command = [sys.executable, "-m", "hodgerank", *shlex.split(arguments)]
    log = folder / "command.log"
    with log.open("w") as output:
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"hodgerank {arguments} failed:\n{log.read_text()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def row(name: str, interface: str, scale: float, root: Path) -> str:
    feature = FEATURES[name]
    folders = [prepare(feature, times * scale, root) for times in (1, 10)]
    if interface == "function":
        usual, tenfold = (in_new_process(time_function, name, folders[0], each) for each in folders)
    else:
        usual, tenfold = (time_command(feature.commands[interface], each) for each in folders)
    size, unit = USUAL_SIZES[feature.input]
    cells = [
        name,
        interface,
        f"{size * scale:,.0f} {unit}",
        f"{usual.seconds:.2f}; {tenfold.seconds:.2f}",
        f"{usual.megabytes:,.0f}; {tenfold.megabytes:,.0f}",
        f"{tenfold.seconds / usual.seconds:.1f}; {tenfold.megabytes / usual.megabytes:.1f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("features", nargs="*", metavar="FEATURE", help=f"of {', '.join(FEATURES)} (default: all)")
    add("--interface", choices=["function", "command", "workflow"], help="time only this one")
    add("--scale", type=float, default=1, help="multiply the sizes by this")
    add("--keep", type=Path, metavar="FOLDER", help="keep the inputs here for the next run")
    args = parser.parse_args()

    print("| feature | interface | usual size | CPU s: usual; tenfold | peak MB | growth |")
    print("|---|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        root = (args.keep or Path(scratch)).resolve()
        for name in args.features or FEATURES:
            feature = FEATURES[name]
            interfaces = ["function"] if feature.function else []
            for interface in [*interfaces, *feature.commands]:
                if args.interface in (None, interface):
                    print(row(name, interface, args.scale, root), flush=True)


if __name__ == "__main__":
    main()
