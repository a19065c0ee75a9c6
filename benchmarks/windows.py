"""Time the racing study beside the reference baseline, and check that their ratings agree.

    envs/run python benchmarks/windows.py [PART ...] [--release CHECKOUT] [--cpu] [--picture FILE]

Run it on a quiet Linux machine. docs/performance.md explains each part.
"""

import argparse
import functools
import os
import pickle
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from job import Measured

from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.results import store_results
from hodgerank.contests.simulator import simulate
from hodgerank.contests.stored_history import StoredHistory

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("HODGERANK_SHARED", ROOT.parent / "shared")).resolve()
DATA = ("britain-ireland", "simulated-uk", "hong-kong", "simulated-dense")
TENFOLD = "tenfold"
DAYS = 60
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# Runs job.py, of this checkout or another, with its clock counting CPU time.
ON_CPU = """import runpy, sys, time
time.perf_counter = time.process_time
runpy.run_path(sys.argv.pop(1), run_name="__main__")"""
SEARCH = {"decay_days": [90, 180, 360, 720], "floor": [0.3, 1.0]}
STUDIES = {
    "britain-ireland": {
        "train": ["2023-07-01", "2024-12-31"],
        "holdout": ["2025-01-01", "2025-12-31"],
    },
    "simulated-uk": {
        "train": ["2010-01-01", "2013-12-31"],
        "holdout": ["2014-01-01", "2014-12-31"],
    },
}


class Bench:
    def __init__(self, scratch: Path, repeats: int, release: Path | None, cpu: bool) -> None:
        self.scratch = scratch
        self.repeats = repeats
        self.cpu = cpu
        self.checkouts = [ROOT, release.resolve()] if release else [ROOT]
        self.seconds: dict[str, tuple[float, float]] = {}
        self.history = functools.cache(self._write_history)

    def results(self, data: str) -> Path:
        if data == TENFOLD:
            return self.scratch / f"{data}.csv"
        return SHARED / f"data/racing/{data}.csv.gz"

    def _write_history(self, data: str) -> Path:
        if data == TENFOLD:
            simulated = simulate(horses=168_000, runs_a_year=4.3, days_a_week=7, years=3.2)
            simulated.to_csv(self.results(data), index=False)
        path = self.scratch / f"{data}.h5"
        store_results(read_results([self.results(data)], ReadOptions()), path, {})
        return path

    def days(self, data: str) -> list[date]:
        span = StoredHistory(self.history(data)).span(date.min, date.max)
        return np.unique(span.day).astype("datetime64[D]").tolist()

    def job(self, side: str, *arguments: object, ranks: int = 1, checkout: Path = ROOT) -> tuple:
        request = self.scratch / uuid.uuid4().hex
        request.write_bytes(pickle.dumps((side, arguments)))
        launcher = ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
        caches = {}
        if side == "baseline":  # its folder may be read-only, and must stay as it is
            caches = {"NUMBA_CACHE_DIR": str(self.scratch), "PYTHONDONTWRITEBYTECODE": "1"}
        python = [sys.executable, "-c", ON_CPU] if self.cpu else [sys.executable]
        command = [*launcher, *python, checkout / "benchmarks/job.py", request]
        subprocess.run(command, env=environment(checkout) | ONE_THREAD | caches, check=True)
        return pickle.loads(request.with_suffix(".answer").read_bytes())

    def product(
        self, data: str, batches: list[list[date]], ranks: int = 1, checkout: Path = ROOT
    ) -> Measured:
        return Measured(
            *self.job("product", self.history(data), batches, ranks, ranks=ranks, checkout=checkout)
        )

    def baseline(self, data: str, days: list[date]) -> Measured:
        return Measured(
            *self.job("baseline", SHARED / "reference/baseline.py", self.results(data), days)
        )

    def middle(self, *jobs: functools.partial) -> list[Measured]:
        """Each job's median run. They take turns, so that a slow spell falls on all."""
        rounds = [[job() for job in jobs] for _ in range(self.repeats)]
        return [
            sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
            for runs in zip(*rounds, strict=True)
        ]

    def against_baseline(
        self, data: str, batches: list[list[date]], days: list[date]
    ) -> tuple[float, float]:
        products = [
            functools.partial(self.product, data, batches, checkout=each) for each in self.checkouts
        ]
        theirs, *runs = self.middle(functools.partial(self.baseline, data, days), *products)
        print(f"{data:16} {theirs.seconds * 1e3:7.1f} ms {theirs.megabytes:5.0f} MB  baseline")
        for checkout, ours in zip(self.checkouts, runs, strict=True):
            print(
                f"{'':16} {ours.seconds * 1e3:7.1f} ms {ours.megabytes:5.0f} MB"
                f"  {theirs.seconds / ours.seconds:4.1f}x,"
                f" within {agreement(ours, theirs):.0e}  {checkout.name}"
            )
        return runs[0].seconds, theirs.seconds

    def batched(self) -> None:
        """The last 60 days on one core. The baseline starts each day afresh, so gets a sample."""
        for data in DATA:
            days = self.days(data)[-DAYS:]
            sample = days[10::20] if data == "simulated-dense" else days[1::3]
            self.seconds[data] = self.against_baseline(data, [days], sample)

    def cold(self) -> None:
        """One window at a time on one core."""
        for data in DATA:
            days = self.days(data)[-DAYS :: 30 if data == "simulated-dense" else 6]
            self.against_baseline(data, [[day] for day in days], days)

    def scaling(self) -> None:
        """Two ranks against one, beside what two separate jobs gain."""
        for data in ("simulated-uk", "simulated-dense", TENFOLD):
            batches = [self.days(data)[-DAYS:]]
            one, two, beside = self.middle(
                functools.partial(self.product, data, batches),
                functools.partial(self.product, data, batches, ranks=2),
                functools.partial(self.side_by_side, data, batches),
            )
            print(
                f"{data:16} {one.seconds * 1e3:7.1f} ms {one.megabytes:5.0f} MB | two ranks"
                f" {one.seconds / two.seconds:.2f}x, {two.megabytes:.0f} MB each,"
                f" within {agreement(one, two):.0e}"
                f" | two jobs {2 * one.seconds / beside.seconds:.2f}x"
            )

    def lone(self) -> None:
        """Two ranks against one, on one window at a time, as with `windows_per_job: 1`."""
        batches = [[day] for day in self.days("simulated-uk")[-DAYS::6]]
        for checkout in self.checkouts:
            job = functools.partial(self.product, "simulated-uk", batches, checkout=checkout)
            one, two = self.middle(job, functools.partial(job, ranks=2))
            print(
                f"simulated-uk     {one.seconds * 1e3:7.1f} ms | two ranks"
                f" {one.seconds / two.seconds:.2f}x, within {agreement(one, two):.0e}"
                f"  {checkout.name}"
            )

    def tenfold(self) -> None:
        """A window's time with ten times the horses, beside the baseline's."""
        sizes = ("simulated-uk", TENFOLD)
        for checkout in self.checkouts:
            jobs = [
                functools.partial(self.product, data, [self.days(data)[-DAYS:]], checkout=checkout)
                for data in sizes
            ]
            print_growth(*self.middle(*jobs), checkout.name)
        print_growth(*(self.baseline(data, self.days(data)[-2:]) for data in sizes), "baseline")

    def side_by_side(self, data: str, batches: list[list[date]]) -> Measured:
        with ThreadPoolExecutor() as pool:
            return max(
                pool.map(self.product, [data] * 2, [batches] * 2), key=lambda run: run.seconds
            )

    def ranks(self) -> None:
        """A rank's peak memory, and what it sends in an iteration. The ranks may share cores."""
        # A first job compiles the code, which would otherwise count as memory.
        self.product("britain-ireland", [self.days("britain-ireland")[-2:]])
        for data, counts in (("britain-ireland", (1, 2, 4, 8)), (TENFOLD, (1, 8))):
            days = self.days(data)[-16:]
            for ranks in counts:
                megabytes, sent = self.job("traffic", self.history(data), days, ranks, ranks=ranks)
                print(
                    f"{data:16} {ranks} ranks: peak {megabytes:5.0f} MB,"
                    f" sends {sent:5.1f} MB an iteration",
                    flush=True,
                )

    def snakemake(
        self, data: str, *options: str, checkout: Path = ROOT, **settings: object
    ) -> tuple[float, Path]:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (folder / "study.yaml").write_text(
            yaml.dump({"results": str(self.results(data)), **STUDIES[data], **settings})
        )
        command = [
            "snakemake",
            "-s",
            checkout / "Snakefile",
            "--cores",
            "2",
            *options,
            "--configfile",
            "study.yaml",
        ]
        return self.timed(command, cwd=folder, env=environment(checkout)), folder / "results"

    def studies(self, data: str, repeats: int = 0, **settings: object) -> tuple[float, list[date]]:
        """Print each checkout's median time for a study. Return this one's, and the days rated."""
        turns = range(repeats or self.repeats)
        rounds = [
            [self.snakemake(data, checkout=each, **settings) for each in self.checkouts]
            for _ in turns
        ]
        medians = [
            statistics.median(seconds for seconds, _ in runs) for runs in zip(*rounds, strict=True)
        ]
        days = pd.read_csv(
            rounds[0][0][1] / "windows.csv", parse_dates=["date"]
        ).date.dt.date.tolist()
        for checkout, seconds in zip(self.checkouts, medians, strict=True):
            print(
                f"{data:16} {len(days)} days, {seconds:6.1f} s,"
                f" {seconds / len(days):.3f} s a day  {checkout.name}"
            )
        return medians[0], days

    def study(self) -> None:
        """Whole studies on two cores, against the baseline's ratings alone, from sampled days."""
        for data in STUDIES:
            ratios = []
            for _ in range(self.repeats):  # in turns, so that a slow spell falls on both
                seconds, days = self.studies(data, repeats=1)
                sample = days[len(days) // 80 :: len(days) // 40]
                theirs = self.baseline(data, sample).seconds * len(days)
                print(f"{'':16} baseline {theirs:.0f} s, {theirs / seconds:.1f}x")
                ratios.append(theirs / seconds)
            print(f"{data:16} median {statistics.median(ratios):.1f}x")

    def search(self) -> None:
        """The British study with a search of 4 `decay_days` by 2 `floor`."""
        self.studies("britain-ireland", search=SEARCH)

    def jobs(self) -> None:
        """A whole British study of the last 60 days, with a job for each window."""
        first, *_, last = days = self.days("britain-ireland")[-DAYS:]
        self.studies(
            "britain-ireland", windows_per_job=1, train=[first, days[39]], holdout=[days[40], last]
        )

    def startup(self) -> None:
        """The command's help, and a dry run with a job for each of 1,826 windows."""
        seconds = statistics.median(self.timed(["hodgerank", "--help"]) for _ in range(9))
        print(f"hodgerank --help {seconds:.2f} s")
        print(f"snakemake -n {self.snakemake('simulated-uk', '-n', windows_per_job=1)[0]:.1f} s")

    def timed(self, command: list, **options: object) -> float:
        def clock() -> float:
            if not self.cpu:
                return time.perf_counter()
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return usage.ru_utime + usage.ru_stime

        start = clock()
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        if done.returncode:
            sys.exit(done.stderr)
        return clock() - start


def environment(checkout: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(checkout / "src")}


def print_growth(small: Measured, large: Measured, name: str) -> None:
    print(
        f"{small.seconds * 1e3:7.1f} ms to {large.seconds * 1e3:7.1f} ms:"
        f" {large.seconds / small.seconds:.1f}x the time,"
        f" {large.megabytes / small.megabytes:.1f}x the memory  {name}"
    )


def agreement(one: Measured, other: Measured) -> float:
    """The largest difference on the days that both rated. Over 1e-4, it stops the benchmark."""
    ours = np.concatenate([one.ratings[day] for day in other.ratings])
    theirs = np.concatenate(list(other.ratings.values()))
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4)
    return float(np.nanmax(abs(ours - theirs)))


def draw(seconds: dict[str, tuple[float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 2.8), layout="constrained")
    axes = figure.subplots()
    ours, theirs = 1e3 * np.transpose(list(seconds.values()))
    rows = list(seconds)
    axes.hlines(rows, ours, theirs, color="0.8", zorder=0)
    for values, label, colour in ((ours, "hodgerank", "#0b6aa2"), (theirs, "baseline", "0.4")):
        axes.scatter(values, rows, label=label, color=colour)
    for row, fast, slow in zip(rows, ours, theirs, strict=True):
        axes.annotate(
            f"{slow / fast:.1f}×",
            (np.sqrt(fast * slow), row),
            (0, 3),
            textcoords="offset points",
            ha="center",
        )
    axes.set(
        xscale="log",
        xlabel="milliseconds a window on one core, hodge and local",
        ylim=(len(rows) - 0.5, -0.7),
    )
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parts = ["batched", "cold", "tenfold", "scaling", "lone", "ranks"]
    parts += ["study", "search", "jobs", "startup"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "parts", nargs="*", metavar="PART", default=parts, help=f"{', '.join(parts)} (default: all)"
    )
    parser.add_argument(
        "--repeats", type=int, default=3, help="runs of each job, of which the median is shown"
    )
    parser.add_argument(
        "--release", type=Path, help="a checkout of an earlier version, to time beside this one"
    )
    parser.add_argument(
        "--cpu",
        action="store_true",
        help="count CPU time, of all cores together, and not wall time",
    )
    parser.add_argument("--picture", type=Path, help="draw the part `batched` here")
    args = parser.parse_args()
    unknown = set(args.parts) - set(parts)
    if unknown:
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), args.repeats, args.release, args.cpu)
        for part in args.parts:
            print(f"\n{part}: {getattr(bench, part).__doc__}", flush=True)
            getattr(bench, part)()
        if args.picture and bench.seconds:
            draw(bench.seconds, args.picture)


if __name__ == "__main__":
    main()
