"""Time each reader on a small input, one of the usual size, and one ten times that, in CPU seconds.

    python benchmarks/readers.py [CASE ...] [--keep FOLDER]

The results files are copies of the shared data, each copy with its own names. The command is
`check`, or `consensus` for ballots and `rank` for battles, so those two also solve. A card has no
command that only reads it.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import time
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_card, read_results
from hodgerank.pairwise.readers.ballots import read_pairs_or_ballots

DATA = Path(os.environ.get("HODGERANK_SHARED", Path(__file__).parents[2] / "shared")) / "data"
VALUES = {"position": {f"p{place}": str(place) for place in range(1, 41)}}
RNG = np.random.default_rng(0)


@cache
def shared(pattern: str) -> pd.DataFrame:
    read = (
        pd.read_excel
        if pattern.endswith("xlsx")
        else partial(pd.read_csv, dtype=str, encoding_errors="replace")
    )
    return pd.concat(map(read, sorted(DATA.glob(pattern))), ignore_index=True).dropna(how="all")


def copies(pattern: str, rows: int, *names: str) -> pd.DataFrame:
    """Repeat a shared table up to so many rows, with a mark of each copy before its names."""
    table = shared(pattern)
    parts = [
        table.assign(**{name: f"c{n}x" + table[name] for name in names})
        for n in range(rows // len(table) + 1)
    ]
    return pd.concat(parts, ignore_index=True).head(rows)


def racing(rows: int) -> pd.DataFrame:
    return copies("racing/hong-kong.csv.gz", rows, "race_id", "horse")


def in_files(table: pd.DataFrame, part: np.ndarray, folder: Path) -> None:
    folder.mkdir()
    for name, rows in table.groupby(part):
        rows.to_csv(folder / f"{name}.csv", index=False)


def tennis(rows: int, folder: Path) -> None:
    table = copies("contests/tennis-atp/202[12]*.xlsx", rows, "Winner", "Loser", "Tournament")
    in_files(table, table.index // 2_500, folder)


def football(rows: int, folder: Path) -> None:
    table = copies("contests/football-england/*/E0.csv", rows, "HomeTeam", "AwayTeam").dropna(
        axis=1, thresh=rows // 2
    )
    in_files(table, table.index // 380, folder)


def pattern(rows: int, folder: Path) -> None:
    table = racing(rows)
    in_files(table, table["race_id"].factorize()[0] // 700, folder)


def hkjc(rows: int, folder: Path) -> None:
    names = {
        "position": "place",
        "beaten_lengths": "lbw",
        "weight_lb": "actual_wt_lbs",
        "horse": "horse_name",
    }
    table = (
        racing(rows)
        .rename(columns=names)
        .replace({"lbw": {"0.3": "頸位", "0.2": "頭位", "1.5": "1-1/2"}})
    )
    in_files(table, table["race_id"].factorize()[0] // 10, folder)


def hkracing(rows: int, folder: Path) -> None:
    folder.mkdir()
    runs = copies("racing/formats/hkracing/runs.csv", rows, "race_id", "horse_id")
    runs.to_csv(folder / "runs.csv", index=False)
    copies("racing/formats/hkracing/races.csv", rows // 10 + 50, "race_id").to_csv(
        folder / "races.csv", index=False
    )


def cards(rows: int, path: Path) -> None:
    courses = {}
    for race in range(rows // 10):
        runners = [
            {"name": f"Horse {race} {n}", "region": "GB", "lbs": 130, "jockey": f"J {n}"}
            for n in range(10)
        ]
        about = {
            "race_id": race,
            "date": "2025-05-13",
            "off_time": "14:30",
            "region": "GB",
            "distance": "1m",
        }
        courses[f"Course {race}"] = {
            "14:30": about | {"course": f"Course {race}", "runners": runners}
        }
    path.write_text(json.dumps({"GB": courses}))


def battles(rows: int) -> pd.DataFrame:
    first = RNG.integers(100, size=rows)
    sides = {"model_a": first, "model_b": (first + RNG.integers(1, 100, rows)) % 100}
    return ("m" + pd.DataFrame(sides).astype(str)).assign(
        winner=RNG.choice(["model_a", "model_b", "tie"], rows)
    )


def orders(rows: int) -> np.ndarray:
    return np.argsort(RNG.normal(np.arange(10), 3, (rows, 10)))


def ranks(rows: int) -> pd.DataFrame:
    return (
        pd.DataFrame(np.argsort(orders(rows)) + 1)
        .add_prefix("Tree ")
        .rename_axis("voter")
        .reset_index()
    )


def choices(rows: int) -> pd.DataFrame:
    return "Tree " + pd.DataFrame(orders(rows), columns=[f"Rank{n + 1}" for n in range(10)]).astype(
        str
    )


def scores(columns: int) -> pd.DataFrame:
    table = pd.DataFrame(RNG.normal(np.arange(100), 1, (columns, 100)).T.round(2)).add_prefix(
        "Test "
    )
    return table.rename(index="m{}".format).rename_axis("model").reset_index()


def ergast(rows: int) -> pd.DataFrame:
    return copies("contests/formula-one.csv", rows, "raceId", "driverId")


def coded(rows: int) -> pd.DataFrame:
    return racing(rows).replace(
        {"position": {place: code for code, place in VALUES["position"].items()}}
    )


def saved(make, method: str = "to_csv", **options):
    return lambda rows, path: getattr(make(rows), method)(path, index=False, **options)


def results(path: Path, **options) -> object:
    return read_results([path], ReadOptions(**options))


# By the name of its file: the usual size, its writer, its reader, and the command.
CASES = {
    "tennis-data": (45_000, tennis, results, "check"),
    "football-data": (24_000, football, results, "check"),
    "hkjc": (20_000, hkjc, results, "check"),
    "hkracing": (80_000, hkracing, results, "check"),
    "pattern": (80_000, pattern, results, "check"),
    "ergast.csv": (12_000, saved(ergast), results, "check"),
    "values.csv": (80_000, saved(coded), partial(results, values=VALUES), "check"),
    "workbook.xlsx": (5_000, saved(racing, "to_excel"), results, "check"),
    "results.jsonl": (
        20_000,
        saved(racing, "to_json", orient="records", lines=True),
        results,
        "check",
    ),
    "cards.json": (1_000, cards, read_card, None),
    "battles.csv": (100_000, saved(battles), read_pairs_or_ballots, "rank"),
    "battles.json": (
        100_000,
        saved(battles, "to_json", orient="records"),
        read_pairs_or_ballots,
        "rank",
    ),
    "ranks.csv": (40_000, saved(ranks), read_pairs_or_ballots, "consensus"),
    "choices.csv": (40_000, saved(choices), read_pairs_or_ballots, "consensus"),
    "scores.csv": (50, saved(scores), read_pairs_or_ballots, "consensus"),
}


def function_seconds(read, path: Path) -> str:
    start = time.process_time()
    read(path)
    return f"{time.process_time() - start:.2f}"


def command_seconds(command: str | None, path: Path) -> str:
    if not command:
        return "-"
    config = path.parent / "values.yaml"
    options = ["--config", config] if "values" in path.name else []
    if options:
        config.write_text(json.dumps({"values": VALUES}))
    before = sum(os.times()[2:4])
    subprocess.run(
        [sys.executable, "-m", "hodgerank", command, path, *options],
        capture_output=True,
        check=True,
    )
    return f"{sum(os.times()[2:4]) - before:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)} (default: all)"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the files here for the next run"
    )
    args = parser.parse_args()
    logging.disable()
    print("| input | usual size | function: small, usual, tenfold | command: small, tenfold |")
    print("|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        for case in args.cases or CASES:
            usual, write, read, command = CASES[case]
            paths = []
            for size in min(usual // 10, 500), usual, 10 * usual:
                path = (args.keep or Path(scratch)) / f"{size}-{case}"
                if not path.exists():
                    write(size, path)
                paths.append(path / "*.csv" if case == "pattern" else path)
            read(paths[0])  # to load the modules
            function = ", ".join(function_seconds(read, path) for path in paths)
            commands = ", ".join(command_seconds(command, path) for path in paths[::2])
            print(f"| {case} | {usual:,} | {function} | {commands} |", flush=True)


if __name__ == "__main__":
    main()
