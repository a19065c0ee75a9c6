"""Time `hodgerank check` on simulated results, saved in each way that users have them.

    python benchmarks/reading.py [CASE ...] [--rows 5000000] [--keep FOLDER]

Each case is a process of its own, so start-up counts.
The target is five million rows in 15 s and 2 GB.
"""

import argparse
import gzip
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

CASES = {
    "native": "native.csv",
    "tenth": "tenth.csv",
    "gzip": "native.csv.gz",
    "parquet": "native.parquet",
    "raceform": "raceform.csv",
    "20-files": "20-files",
    "500-files": "500-files",
    "xlsx": "fiftieth.xlsx",
    "too-many": "too-many.csv",
}


def make(case: str, folder: Path, rows: int) -> None:
    import pandas as pd
    import polars as pl

    from hodgerank.contests.reading.options import ReadOptions
    from hodgerank.contests.simulator import simulate
    from hodgerank.io.tables import write_csv

    native = folder / CASES["native"]
    path = folder / CASES[case]
    if not native.exists():
        write_csv(simulate(years=20, horses=rows // 110, days_a_week=7).head(rows), native)
    runs = pl.read_csv(native, schema_overrides={"position": pl.String}, try_parse_dates=True)
    if case == "tenth":
        runs.head(rows // 10).write_csv(path)
    elif case == "gzip":
        with native.open("rb") as plain, gzip.open(path, "wb", compresslevel=3) as packed:
            shutil.copyfileobj(plain, packed)
    elif case == "parquet":
        runs.write_parquet(path)
    elif case == "raceform":
        as_raceform(runs).write_csv(path)
    elif case.endswith("-files"):
        path.mkdir()
        files = int(case.removesuffix("-files"))
        file_number = pl.col("date").rank("min") * (files / (len(runs) + 1)) // 1
        for (number,), part in runs.group_by(file_number):
            part.write_csv(path / f"{number:04.0f}.csv")
    elif case == "xlsx":
        pd.DataFrame(runs.head(rows // 50).to_dict(as_series=False)).to_excel(path, index=False)
    elif case == "too-many":
        with path.open("wb") as file:
            for copy in range(ReadOptions.MAX_ROWS // len(runs) + 1):
                runs.write_csv(file, include_header=not copy)


def as_raceform(runs):
    """Racing's own spellings, a different comment on each row, and people as further columns."""
    import polars as pl

    pounds = pl.col("weight_lb").cast(int)
    furlongs = (pl.col("distance_m") / 201.168).round().cast(int)
    return runs.select(
        "date",
        "race_id",
        course=pl.format("Course {}", pl.col("race_id").hash() % 60),
        dist=pl.format("{}m{}f", furlongs // 8, furlongs % 8),
        ran=pl.len().over("race_id"),
        pos="position",
        ovr_btn=pl.col("beaten_lengths").cast(pl.String).fill_null("-"),
        horse=pl.col("horse") + " (IRE)",
        wgt=pl.format("{}-{}", pounds // 14, pounds % 14),
        sp=pl.format("{}/4", (pl.col("odds") * 4 - 4).ceil().cast(int)),
        jockey=pl.format("Jockey {}", pl.row_index().hash() % 2000),
        trainer=pl.format("Trainer {}", pl.col("horse").hash() % 1500),
        comment=pl.format("Held up, ridden two out, kept on ({})", pl.row_index()),
    )


def measure(path: Path) -> str:
    start = time.perf_counter()
    command = [sys.executable, "-m", "hodgerank", "check", str(path)]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        notes = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        outcome = notes.strip().rpartition(": ")[2]
    else:
        outcome = notes.partition("runs: ")[2].partition(";")[0]
    cpu_seconds = usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss * 1024 / 1e6
    return f"{outcome} | {seconds:.1f} | {cpu_seconds:.1f} | {megabytes:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)} (default: all)"
    )
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the files here for the next run"
    )
    args = parser.parse_args()
    unknown = set(args.cases) - set(CASES)
    if unknown:
        parser.error(f"no case {', '.join(unknown)}")
    print("| case | rows | seconds | CPU seconds | peak MB |\n|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)) / str(args.rows)
        folder.mkdir(parents=True, exist_ok=True)
        for case in args.cases or CASES:
            if not (folder / CASES[case]).exists():
                # In another process, since a child's peak memory counts its parent's.
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    pool.apply(make, (case, folder, args.rows))
            print(f"| {case} | {measure(folder / CASES[case])} |", flush=True)


if __name__ == "__main__":
    main()
