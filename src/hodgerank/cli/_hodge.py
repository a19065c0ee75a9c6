"""Options and output shared by `rank` and `decompose`."""

import argparse
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hodgerank.cli._pairs import add_pairs_options
from hodgerank.cli._tables import add_output, refuse_overwriting
from hodgerank.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def add_shared_arguments(parser: argparse.ArgumentParser, picture: str) -> None:
    parser.add_argument("pairs", type=Path, metavar="PAIRS")
    parser.add_argument(
        "--decay-days", type=float, metavar="DAYS", help="weigh a row by exp(-age / DAYS), from the latest date"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help=f"also draw {picture}, as .png, .svg or .pdf")
    add_output(parser)
    add_pairs_options(parser, dates=True)


def check_outputs(args: argparse.Namespace) -> None:
    refuse_overwriting(args.output, args.pairs)
    refuse_overwriting(args.plot, args.pairs)
    if args.plot and args.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot {args.plot}: the name must end in .png, .svg or .pdf")
    if args.plot and args.output and args.plot.resolve() == args.output.resolve():
        raise InputError("--plot and --output name the same file")


def write_rounded(table: "pd.DataFrame", columns: Sequence[str], accuracy: float, path: Path | None) -> None:
    """Write the table as CSV, rounding `columns` to the solver's accuracy."""
    from hodgerank.io.tables import write_csv

    decimals = -math.floor(math.log10(accuracy))
    rounded = {column: table[column].round(decimals) + 0.0 for column in columns if column in table}  # no -0
    write_csv(table.assign(**rounded), path, float_format="%.15g")


def format_ratio(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.6f}"
