"""Time the racing study beside the reference baseline, and check that their ratings agree.

    envs/run python benchmarks/windows.py [PART ...] [--picture docs/performance.svg]

Run it on a quiet Linux machine. docs/performance.md explains each part.
"""

import argparse
import functools
import os
import pickle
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

from hodgerank.contests.history import read_span, write_history
from hodgerank.contests.reading import read_results
from hodgerank.contests.simulator import simulate

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("HODGERANK_SHARED", ROOT.parent / "shared")).resolve()
DATA = ("britain-ireland", "simulated-uk", "hong-kong", "simulated-dense")
TENFOLD = "tenfold"
DAYS = 60
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
STUDIES = {
    "britain-ireland": {"train": ["2023-07-01", "2024-12-31"], "holdout": ["2025-01-01", "2025-12-31"]},
    "simulated-uk": {"train": ["2010-01-01", "2013-12-31"], "holdout": ["2014-01-01", "2014-12-31"]},
}


class Bench:
    def __init__(self, scratch: Path, repeats: int) -> None:
        self.scratch, self.repeats = scratch, repeats
        self.seconds: dict[str, tuple[float, float]] = {}
        self.history = functools.cache(self._write_history)

    def results(self, data: str) -> Path:
        return self.scratch / f"{data}.csv" if data == TENFOLD else SHARED / f"data/racing/{data}.csv.gz"

    def _write_history(self, data: str) -> Path:
        if data == TENFOLD:
            simulate(horses=168_000, runs_a_year=4.3, days_a_week=7, years=3.2).to_csv(self.results(data), index=False)
        write_history(read_results([self.results(data)]), self.scratch / f"{data}.h5", {})
        return self.scratch / f"{data}.h5"

    def days(self, data: str) -> list[date]:
        return np.unique(read_span(self.history(data), date.min, date.max).day).astype("datetime64[D]").tolist()

    def job(self, side: str, *arguments: object, ranks: int = 1) -> Measured:
        request = self.scratch / uuid.uuid4().hex
        request.write_bytes(pickle.dumps((side, arguments)))
        launcher = ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
        # The baseline's folder may be read-only, and must stay as it is.
        caches = {"NUMBA_CACHE_DIR": str(self.scratch), "PYTHONDONTWRITEBYTECODE": "1"} if side == "baseline" else {}
        command = [*launcher, sys.executable, Path(__file__).with_name("job.py"), request]
        subprocess.run(command, env=os.environ | ONE_THREAD | caches, check=True)
        return Measured(*pickle.loads(request.with_suffix(".answer").read_bytes()))

    def product(self, data: str, batches: list[list[date]], ranks: int = 1) -> Measured:
        return self.job("product", self.history(data), batches, ranks, ranks=ranks)

    def baseline(self, data: str, days: list[date]) -> Measured:
        return self.job("baseline", SHARED / "reference/baseline.py", self.results(data), days)

    def middle(self, *jobs: functools.partial) -> list[Measured]:
        """Each job's median run. They take turns, so that a slow spell of the machine falls on all."""
        rounds = [[job() for job in jobs] for _ in range(self.repeats)]
        return [sorted(runs, key=lambda run: run.seconds)[len(runs) // 2] for runs in zip(*rounds, strict=True)]

    def against_baseline(self, data: str, batches: list[list[date]], days: list[date]) -> tuple[float, float]:
        ours, theirs = self.middle(
            functools.partial(self.product, data, batches), functools.partial(self.baseline, data, days)
        )
        print(
            f"{data:16} {ours.seconds * 1e3:7.1f} ms {ours.megabytes:5.0f} MB | baseline {theirs.seconds * 1e3:7.1f} ms"
            f" {theirs.megabytes:5.0f} MB | {theirs.seconds / ours.seconds:4.1f}x, within {agreement(ours, theirs):.0e}"
        )
        return ours.seconds, theirs.seconds

    def batched(self) -> None:
        """The last 60 race days on one core. The baseline, which starts each day afresh, runs on a sample of them."""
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
        """Two ranks against one, beside what two separate jobs gain; and ten times the horses."""
        alone = {}
        for data in ("simulated-uk", "simulated-dense", TENFOLD):
            batches = [self.days(data)[-DAYS:]]
            one, two, beside = self.middle(
                functools.partial(self.product, data, batches),
                functools.partial(self.product, data, batches, ranks=2),
                functools.partial(self.side_by_side, data, batches),
            )
            alone[data] = one
            print(
                f"{data:16} {one.seconds * 1e3:7.1f} ms {one.megabytes:5.0f} MB | two ranks"
                f" {one.seconds / two.seconds:.2f}x, {two.megabytes:.0f} MB each, within {agreement(one, two):.0e}"
                f" | two jobs {2 * one.seconds / beside.seconds:.2f}x"
            )
        large, usual = alone[TENFOLD], alone["simulated-uk"]
        print(f"tenfold: {large.seconds / usual.seconds:.1f}x time, {large.megabytes / usual.megabytes:.1f}x memory")

    def side_by_side(self, data: str, batches: list[list[date]]) -> Measured:
        with ThreadPoolExecutor() as pool:
            return max(pool.map(self.product, [data] * 2, [batches] * 2), key=lambda run: run.seconds)

    def snakemake(self, data: str, *options: str, **settings: object) -> tuple[float, Path]:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (folder / "study.yaml").write_text(yaml.dump({"results": str(self.results(data)), **STUDIES[data], **settings}))
        command = ["snakemake", "-s", ROOT / "Snakefile", "--cores", "2", *options, "--configfile", "study.yaml"]
        return timed(command, cwd=folder), folder / "results"

    def study(self) -> None:
        """Whole studies through Snakemake on two cores, against the baseline's ratings alone, from a sample of days."""
        for data in STUDIES:
            seconds, outdir = sorted(self.snakemake(data) for _ in range(self.repeats))[self.repeats // 2]
            days = pd.read_csv(outdir / "windows.csv", parse_dates=["date"]).date.dt.date.tolist()
            theirs = self.baseline(data, days[len(days) // 80 :: len(days) // 40]).seconds * len(days)
            print(f"{data:16} {len(days)} windows, {seconds:.1f} s | baseline {theirs:.0f} s | {theirs / seconds:.1f}x")

    def startup(self) -> None:
        """The command's help, and a dry run with a job for each of 1,826 windows."""
        print(f"hodgerank --help {statistics.median(timed(['hodgerank', '--help']) for _ in range(9)):.2f} s")
        print(f"snakemake -n {self.snakemake('simulated-uk', '-n', windows_per_job=1)[0]:.1f} s")


def timed(command: list, cwd: Path | None = None) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start


def agreement(one: Measured, other: Measured) -> float:
    """The largest difference on the days that both rated. Stops the benchmark if it is over 1e-4."""
    ours, theirs = (np.concatenate([each.ratings[day] for day in other.ratings]) for each in (one, other))
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4)
    return float(np.nanmax(abs(ours - theirs)))


def draw(seconds: dict[str, tuple[float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 2.8), layout="constrained")
    axes, (ours, theirs), rows = figure.subplots(), 1e3 * np.transpose(list(seconds.values())), list(seconds)
    axes.hlines(rows, ours, theirs, color="0.8", zorder=0)
    for values, label, colour in ((ours, "hodgerank", "#0b6aa2"), (theirs, "baseline", "0.4")):
        axes.scatter(values, rows, label=label, color=colour)
    for row, fast, slow in zip(rows, ours, theirs, strict=True):
        axes.annotate(
            f"{slow / fast:.1f}×", (np.sqrt(fast * slow), row), (0, 3), textcoords="offset points", ha="center"
        )
    axes.set(xscale="log", xlabel="milliseconds a window on one core, hodge and local", ylim=(len(rows) - 0.5, -0.7))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parts = ["batched", "cold", "scaling", "study", "startup"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", default=parts, help=f"{', '.join(parts)} (default: all)")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each job, of which the median is shown")
    parser.add_argument("--picture", type=Path, help="draw the part `batched` here")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), args.repeats)
        for part in args.parts:
            print(f"\n{part}: {getattr(bench, part).__doc__}", flush=True)
            getattr(bench, part)()
        if args.picture and bench.seconds:
            draw(bench.seconds, args.picture)


if __name__ == "__main__":
    main()
