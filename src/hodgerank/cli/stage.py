"""Run one job of a study, as the workflow's rules do.

`hodgerank study mine.yaml -p` shows each job's command. Repeat one by hand to look into a failure,
or to try an MPI launcher.

example:
  hodgerank stage standings --params "$SETTINGS" -- results/history.h5 --to standings.csv
"""

import argparse
import importlib
import json
import time
from pathlib import Path

from hodgerank.errors import InputError

STAGES = [
    *("read", "rate", "harmonic", "trial", "choose", "gather"),
    *("standings", "fit", "bet", "report", "archive"),
]
TO = "--to"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stage", choices=STAGES)
    parser.add_argument(
        "--params", nargs="*", default=[], help="the job's settings, as JSON objects"
    )
    parser.add_argument("--cores", type=int, default=1, help="the job's MPI ranks, or its threads")
    parser.add_argument("--benchmark", type=Path, help="where to record its time and memory")
    # Not "*", which argparse in Python 3.11 to 3.13.0 leaves empty if options follow the stage.
    parser.add_argument(
        "files", nargs="+", help=f"after `--`: its inputs, then {TO} and its outputs"
    )


def run(args: argparse.Namespace) -> None:
    started = time.time()
    if TO not in args.files:
        raise InputError(f"a job needs its files: -- INPUTS {TO} OUTPUTS")
    from hodgerank.workflow.job import Job

    split = args.files.index(TO)
    paths = [Path(name) for name in args.files]
    params = {key: value for text in args.params for key, value in json.loads(text).items()}
    job = Job(paths[:split], paths[split + 1 :], params, args.benchmark, args.cores, started)
    importlib.import_module(f"hodgerank.workflow.jobs.{args.stage}").run(job)
