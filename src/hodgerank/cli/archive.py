"""Pack a finished study into one file, as `snakemake archive` does.

Prefer `snakemake archive`, which first brings the study up to date and then runs this.

example:
  hodgerank archive results/work/plan-5b1e0c7d9a3f2e64.json
"""

import argparse
from pathlib import Path

from hodgerank.progress import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("plan", type=Path, help="the plan's JSON file")


def run(args: argparse.Namespace) -> None:
    from hodgerank.archive.pack import write_archive
    from hodgerank.study.plan import Plan

    with progress("Packing the study"):
        write_archive(Plan.load(args.plan))
