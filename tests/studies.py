"""Running the real `snakemake` on a study in a folder of its own."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import pandas as pd
import yaml

from hodgerank.contests.simulator import simulate
from hodgerank.study.archive.compare import differences
from hodgerank.study.layout import Layout

ROOT = Path(__file__).parents[1]


# Sixteen race days to rate. Each name would break, or run a command in, a shell that got it
# unquoted.
TINY = {
    "results": "my races $(touch ran).csv",
    "outdir": """-Ann's "best" study; $(touch ran)""",
    "train": ["2020-06-01", "2020-06-28"],
    "holdout": ["2020-06-29", "2020-07-26"],
    "window_days": 120,
    "bootstrap": 200,
    "windows_per_job": 8,
}


def tiny_results():
    runs = simulate(seed=1, first_day=date(2020, 1, 1), years=0.6, horses=1500)
    return runs.astype({"race_id": str, "horse": str, "position": str})


def job_counts(log):
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", log, re.MULTILINE)}


def rules_run(log):
    """The rules of the jobs in the log of a run with -p, with their counts."""
    return Counter(re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):$", log, re.MULTILINE))


@contextmanager
def started(command, folder, variables, log_file):
    """Start a command in a session of its own, all of which is killed afterwards."""
    with log_file.open("w") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | variables,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Study:
    launcher = ()

    def __init__(self, folder, settings, environment=None, options=("--cores", "2")):
        self.folder, self.settings, self.options = folder, dict(settings), options
        folder.mkdir(exist_ok=True)
        self.environment = environment or {}

    @classmethod
    def tiny(cls, folder, **keywords):
        study = cls(folder, TINY, **keywords)
        study.save_results(tiny_results())
        return study

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Study(folder, self.settings)

    def save_results(self, runs):
        runs.to_csv(self.folder / self.settings["results"], index=False)

    @property
    def layout(self):
        return Layout(outdir=self.folder / self.settings.get("outdir", "results"))

    @contextmanager
    def running(self, *options, target=None, **environment):
        """Snakemake in the background.

        Whatever is left of its process group ends with the block.
        """
        config = self.folder / f"{self.layout.outdir.name[:3]}.yaml"
        config.write_text(yaml.safe_dump(self.settings))
        command = [
            sys.executable,
            "-P",
            "-m",
            "snakemake",
            "--snakefile",
            ROOT / "Snakefile",
            *self.options,
            *options,
        ]
        if self.settings:
            command += ["--configfile", config]
        if target:
            command += ["--", target]
        self.log_file = config.with_suffix(".log")
        variables = self.environment | environment
        with started([*self.launcher, *command], self.folder, variables, self.log_file) as process:
            yield process

    def wait(self, process, succeeds=True):
        """Return all that the run printed."""
        status, log = process.wait(timeout=600), self.log_file.read_text()
        assert (status == 0) == succeeds, log
        return log

    def run(self, *options, succeeds=True, **environment):
        with self.running(*options, **environment) as process:
            return self.wait(process, succeeds)

    def table(self, name):
        return pd.read_csv(self.layout.outdir / f"{name}.csv", dtype={"race_id": str, "horse": str})

    def batches(self):
        """The batch files with their times, so that one made again counts as new."""
        files = (self.layout.work / "ratings").glob("*/[!.]*.h5")
        return {(path.stem, path.stat().st_mtime_ns) for path in files}

    def rated_since(self, batches):
        """The first days of the batches that are not among those of an earlier `batches()`."""
        return sorted(day for day, _ in self.batches() - batches)

    def outputs(self):
        return {path.name: path.read_bytes() for path in self.layout.published()}

    def assert_same_tables(self, other):
        for table in other.layout.all_tables():
            assert differences(table, self.layout.outdir / table.name) == [], table.name


def with_fault(fault, target, marker=""):
    """The environment under which jobs meet a fault; see workflow/fault/sitecustomize.py."""
    folder = Path(__file__).parent / "workflow" / "fault"
    return {
        "PYTHONPATH": str(folder),
        "FAULT": fault,
        "FAULT_TARGET": target,
        "FAULT_MARKER": str(marker),
    }


def assert_ratings_match(found, expected):
    both = expected.merge(
        found, how="left", on=["race_id", "horse"], suffixes=("_expected", ""), indicator=True
    )
    assert len(both) == len(expected) > 0
    assert (both["_merge"] == "both").all()
    for rating in ("hodge", "local"):
        pd.testing.assert_series_equal(
            both[rating], both[f"{rating}_expected"], check_names=False, rtol=0, atol=1e-4
        )
