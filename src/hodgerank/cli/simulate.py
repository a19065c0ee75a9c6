"""Invent a history of race results, in the native format.

The same options give the same history. Every horse and race is named as simulated.

examples:
  hodgerank simulate -o small.csv
  hodgerank simulate --horses 15000 --days-a-week 7 --years 6 -o national.csv.gz
"""

import argparse
from datetime import date

from hodgerank.cli._tables import add_output, as_flag, given_options
from hodgerank.progress import progress

OPTIONS = {
    "seed": (int, "seed of the random numbers (default: 0)"),
    "first_day": (date.fromisoformat, "first race day, as YYYY-MM-DD (default: 2020-01-01)"),
    "years": (float, "the length of the history (default: 4)"),
    "horses": (int, "horses in training at any time (default: 600)"),
    "days_a_week": (int, "race days in a week (default: 2)"),
    "runs_a_year": (float, "a horse's mean number of runs in a year (default: 6)"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, (kind, meaning) in OPTIONS.items():
        parser.add_argument(as_flag(name), type=kind, help=meaning)  # type: ignore[arg-type]
    add_output(parser)


def run(args: argparse.Namespace) -> None:
    # Imported here, so that `hodgerank --help` does not wait for pandas.
    from hodgerank.contests.simulator import simulate
    from hodgerank.io.tables import write_csv

    given = given_options(args, OPTIONS)
    with progress("Simulating"):
        runs = simulate(**given)
    write_csv(runs, args.output)
