"""Options and output of the commands that read pairwise results."""

import argparse
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hodgerank.cli._tables import (
    add_output,
    add_table_options,
    given_options,
    refuse_overwriting,
    table_options,
)
from hodgerank.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_ROLES = (
    "winner",
    "loser",
    "names",
    "scores",
    "wins",
    "voter",
    "item",
    "place",
    "rating",
    "margin",
    "outcome",
    "weight",
    "date",
    "reliability",
)
_BALLOT_OPTIONS = ("format", "unranked", "columns", "lower_is_better", "higher_is_better")


def add_pairs_options(
    parser: argparse.ArgumentParser, *, dates: bool = False, reliability: bool = False
) -> None:
    title = "columns of a pairs file, unless they are winner, loser; a, b, margin; or battles"
    add = parser.add_argument_group(title).add_argument
    add("--winner", metavar="COLUMN", help="the item that won; with --names, its side or a tie too")
    add("--loser", metavar="COLUMN", help="the item that lost")
    add("--names", nargs=2, metavar=("A", "B"), help="the two items, with a column for the result")
    add("--scores", nargs=2, metavar=("A", "B"), help="what each of them scored")
    add("--wins", nargs=2, metavar=("A", "B"), help="how often each of them won")
    add("--margin", metavar="COLUMN", help="how much the first beat the second by")
    add(
        "--outcome", metavar="COLUMN", help="1 if the first won, 0 if the second did, 0.5 for a tie"
    )
    add(
        "--weight", metavar="COLUMN", help="how many times a row counts (default: weight, if there)"
    )
    if dates:
        add("--date", metavar="COLUMN", help="the day of a row (default: date, if there)")
    if reliability:
        text = "the chance that a row's source is right (default: reliability, if there)"
        add("--reliability", metavar="COLUMN", help=text)
    add_table_options(parser)
    parser.set_defaults(keywords=_ROLES + _BALLOT_OPTIONS)  # an error shows these as flags


def add_ballot_options(parser: argparse.ArgumentParser, *more_formats: str) -> None:
    add = parser.add_argument_group("a row for each voter (or race) and item").add_argument
    add("--voter", metavar="COLUMN", help="the voter, judge or race")
    add("--item", metavar="COLUMN", help="what was judged, or who ran")
    add("--place", metavar="COLUMN", help="its place, with 1 for the best")
    add("--rating", metavar="COLUMN", help="or its rating, where higher is better")

    add = parser.add_argument_group("ballots, tables of scores, and a matrix of wins").add_argument
    formats = ["pairs", "matrix", "preflib", "ranks", "ratings", "choices", "scores", *more_formats]
    add("--format", choices=formats, help="what the file holds (default: detected)")
    add(
        "--unranked",
        choices=["last", "unseen"],
        help="an item left off a ballot loses to those on it (an election), or is not compared "
        "(a judge saw a subset)",
    )
    lists_of_columns = {
        "--columns": "the columns of ranks, choices or scores; * stands for any text "
        "(default: detected)",
        "--lower-is-better": "columns of scores, such as an error or a time",
        "--higher-is-better": "columns of scores that only look as if lower were better",
    }
    for flag, text in lists_of_columns.items():
        add(flag, nargs="+", action="extend", metavar="COLUMN", help=text)


def source_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the keywords for a function that reads pairs or ballots."""
    return given_options(args, _ROLES + _BALLOT_OPTIONS) | {"table": table_options(args)}


def add_files(parser: argparse.ArgumentParser, picture: str) -> None:
    """Add the input, the output and the picture of `rank` and `decompose`."""
    parser.add_argument("pairs", type=Path, metavar="PAIRS")
    text = "weigh a row by exp(-age / DAYS), from the latest date"
    parser.add_argument("--decay-days", type=float, metavar="DAYS", help=text)
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help=f"also draw {picture}, as .png, .svg or .pdf"
    )
    add_output(parser)
    add_pairs_options(parser, dates=True)
    add_ballot_options(parser)


def check_outputs(args: argparse.Namespace) -> None:
    refuse_overwriting(args.output, args.pairs)
    refuse_overwriting(args.plot, args.pairs)
    if args.plot and args.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot {args.plot}: the name must end in .png, .svg or .pdf")
    if args.plot and args.output and args.plot.resolve() == args.output.resolve():
        raise InputError("--plot and --output name the same file")


def write_outputs(
    args: argparse.Namespace, table: "pd.DataFrame", columns: Sequence[str], plot: str
) -> None:
    """Save the table, with `columns` rounded, and the picture by the function named `plot`."""
    # pandas and Matplotlib are imported late, so that `--help` starts at once.
    from hodgerank.io.tables import write_csv

    if args.plot:
        from hodgerank.pairwise.hodge import pictures

        pictures.save_picture(getattr(pictures, plot)(table), args.plot)
    groups = table.attrs.get("groups", {None: table.attrs})
    accuracy = min(attrs["accuracy"] for attrs in groups.values())
    decimals = -math.floor(math.log10(accuracy))
    rounded = {}
    for column in columns:
        if column in table:
            rounded[column] = table[column].round(decimals) + 0.0  # no negative zero
    write_csv(table.assign(**rounded), args.output, float_format="%.15g")


def ratio(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.6f}"
