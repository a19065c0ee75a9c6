"""Run one job of a planned study, as the workflow's rules do.

Snakemake writes the plan to OUTDIR/work when a run starts, and `snakemake --printshellcmds` shows each job's command.
Repeat one by hand to look into a failure, or to try an MPI launcher.

example:
  mpiexec -n 2 hodgerank stage rate results/work/plan-5b1e0c7d9a3f2e64.json 2023-01-01_2023-06-28_9c4f1a2b7d3e8f05
"""

import argparse
import gc
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "stage", choices=["rate", "trial", "search", "gather", "standings", "fit", "bet", "report"]
    )
    parser.add_argument("plan", type=Path, help="the plan's JSON file")
    parser.add_argument(
        "name",
        nargs="?",
        default="",
        help="for `rate` and `trial`, which batch or trial of the plan",
    )


def run(args: argparse.Namespace) -> None:
    # A short job would spend a fifth of its time searching the libraries' objects for garbage, and again at exit.
    gc.set_threshold(1_000_000)
    from hodgerank.study.plan import Plan
    from hodgerank.study.stages.runner import run_job

    run_job(Plan.load(args.plan), args.stage, args.name)
    gc.freeze()
