"""Run a study on a config file, from any folder.

All that follows CONFIG goes to Snakemake. Paths in the config are taken from the current folder.
`--profile slurm` is ./slurm/config.yaml if there is one, else the profile that ships with the
package.

It prints one line per stage. With -n, -p or --verbose it prints Snakemake's own log instead, which
is always kept in .snakemake/log. After Ctrl-C or a failure, the same command goes on from the jobs
that had finished.

examples:
  hodgerank study mine.yaml
  hodgerank study mine.yaml -n
  hodgerank study mine.yaml --profile slurm
  hodgerank study mine.yaml archive
"""

import argparse
import logging
from pathlib import Path

from hodgerank.cli._interrupts import PRESSED
from hodgerank.workflow.forking.control import start_fork_server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config",
        type=Path,
        metavar="CONFIG",
        help="a YAML file of the settings that you change, as `hodgerank init` writes",
    )
    parser.add_argument(
        "options", nargs=argparse.REMAINDER, default=[], help="Snakemake's targets and options"
    )


def run(args: argparse.Namespace) -> int:
    try:
        start_fork_server()  # it loads its libraries while this process loads Snakemake
        from hodgerank.cli._snakemake import run_snakemake

        return run_snakemake(args.config, args.options)
    finally:
        if PRESSED.is_set():
            logging.getLogger(__name__).warning(
                "Finished jobs are kept: the same command goes on from them."
            )
