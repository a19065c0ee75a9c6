"""Run an unpacked archive's study again, and say whether every table matches.

This uses the code and environment at hand. The archive's own `reproduce` script first rebuilds the
archived ones, and then runs this. The exit status is 0 only if no archived file has changed and
every table matches.

example:
  hodgerank reproduce hodgerank-archive --cores 4
"""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the unpacked archive")
    parser.add_argument("options", nargs=argparse.REMAINDER, default=[], help="Snakemake's options")


def run(args: argparse.Namespace) -> int:
    import pandas as pd

    from hodgerank.cli._display import jobs_output_to
    from hodgerank.cli._snakemake import run_snakemake
    from hodgerank.io.tables import write_csv
    from hodgerank.study.archive.reproduce import reproduce

    options = [f"--directory={args.folder.absolute()}", *args.options]
    # Standard output is for the findings.
    with jobs_output_to(sys.stderr), redirect_stdout(sys.stderr):
        findings = reproduce(args.folder, lambda config: run_snakemake(config, options))
    write_csv(pd.DataFrame(findings), None)
    faults = [f"{finding.item} {finding.verdict}" for finding in findings if finding.is_fault]
    if faults:
        print(f"NOT reproduced: {', '.join(faults)}", file=sys.stderr)
        return 1
    print("Reproduced: every table matches.", file=sys.stderr)
    return 0
