"""Record the time and memory that a job used, as the job itself measures them."""

import csv
import os
import resource
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from hodgerank.io.atomic import written_aside

# The operating system counts a process's peak memory in this many bytes.
MEMORY_UNIT = 1 if sys.platform == "darwin" else 1024
# Our Slurm executor sets this to when the job's script began, in seconds since 1970.
JOB_START = "HODGERANK_JOB_START"


def own_usage() -> tuple[float, float]:
    """Return this process's CPU seconds so far, and its peak memory in megabytes."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MEMORY_UNIT / 1e6


def write_usage(
    path: Path, started: float, cores: int, cpu_seconds: float, megabytes: float
) -> None:
    """Write a job's benchmark file. `started` is when it began, in seconds since 1970."""
    row = {
        "s": f"{time.time() - started:.2f}",
        "max_rss": f"{megabytes:.0f}",
        "cpu_time": f"{cpu_seconds:.2f}",
        "cores": str(cores),
    }
    with written_aside(path) as scratch:
        scratch.write_text("\t".join(row) + os.linesep + "\t".join(row.values()) + os.linesep)


def core_hours(benchmarks: Iterable[Path]) -> float:
    """Return the cores times the hours of the jobs that wrote those files."""
    core_seconds = 0.0
    for path in benchmarks:
        for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t"):
            if "cores" in row:
                core_seconds += float(row["s"]) * int(row["cores"])
    return core_seconds / 3600
