"""Say what was read from race results, what was left out or doubted, and why.

Each row counts the races and runs concerned, says how they are treated, and points to the first of them.
Results that a study would refuse give the same error here.

example:
  hodgerank check races.csv.gz
"""

import argparse
import logging
from pathlib import Path

from hodgerank.cli._tables import add_output, add_table_options, refuse_overwriting, table_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, nargs="+", metavar="RESULTS", help="files, or folders of them")
    add_output(parser)
    add_table_options(parser)


def run(args: argparse.Namespace) -> None:
    from hodgerank.racing.results import read_results, result_files
    from hodgerank.tables import write_csv

    files = result_files(args.results)
    refuse_overwriting(args.output, *files)
    results = read_results(files, table_options(args))
    runs = results.runs
    logging.getLogger(__name__).info(
        f"runs: {len(runs):,}; horses: {runs['horse'].nunique():,}; races: {runs['race_id'].nunique():,}; "
        f"days: {runs['date'].nunique():,}, from {runs['date'].min().date()} to {runs['date'].max().date()}"
    )
    write_csv(results.counts, args.output)
