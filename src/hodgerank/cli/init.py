"""Write a study's config file, with the main settings at their defaults and a comment on each.

As it is written, the study runs on a small simulated history. Set `results` in it to study your
own. A file that exists is never replaced.

example:
  hodgerank init mine.yaml
"""

import argparse
import logging
import shlex
from pathlib import Path

from hodgerank.errors import InputError
from hodgerank.io.atomic import written_aside


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config",
        type=Path,
        nargs="?",
        default=Path("mine.yaml"),
        metavar="CONFIG",
        help="default: %(default)s",
    )


def run(args: argparse.Namespace) -> None:
    from hodgerank.study.bundle import workflow_folder

    if args.config.is_file() or args.config.is_dir():
        raise InputError(f"{args.config} exists already: give the new config another name")
    with written_aside(args.config) as scratch:
        scratch.write_bytes((workflow_folder() / "config.yaml").read_bytes())
    logging.getLogger(__name__).info(
        "Wrote %s. Set `results` in it, or leave that for a simulated history. Then run:\n"
        "  hodgerank study %s",
        args.config,
        shlex.quote(str(args.config)),
    )
