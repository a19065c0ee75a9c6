"""Run the racing study on a config file, from any folder.

All that follows CONFIG goes to Snakemake. Paths in the config are taken from the current folder. `--profile slurm`
is ./slurm/config.yaml if there is one, else the profile that ships with the package.

It prints a line a stage. With -n, -p or --verbose you get Snakemake's own account of each job instead, which is always
kept in .snakemake/log. After Ctrl-C or a failure, the same command goes on from the jobs that had finished.

examples:
  hodgerank study mine.yaml
  hodgerank study mine.yaml -n
  hodgerank study mine.yaml --profile slurm
  hodgerank study mine.yaml archive
"""

import argparse
import logging
from pathlib import Path

from hodgerank.cli._interrupts import INTERRUPTED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config",
        type=Path,
        metavar="CONFIG",
        help="a YAML file of the settings that you change, as `hodgerank init` writes",
    )
    parser.add_argument("options", nargs=argparse.REMAINDER, default=[], help="Snakemake's targets and options")


def run(args: argparse.Namespace) -> int:
    from hodgerank.study.bundle import run_study

    if (status := run_study(args.config, args.options)) == INTERRUPTED:
        logging.getLogger(__name__).warning("Finished jobs are kept: the same command goes on from them.")
    return status
