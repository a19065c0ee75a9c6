"""The options of every command that reads pairwise results."""

import argparse
from typing import TYPE_CHECKING, cast

from hodgerank.cli._tables import add_table_options, table_options

if TYPE_CHECKING:
    from hodgerank.io.ballots import SourceOptions
    from hodgerank.io.pairs import PairsOptions

_ROLES = ("winner", "loser", "names", "scores", "margin", "outcome", "weight", "date", "reliability")
_BALLOT_OPTIONS = ("format", "unranked", "columns", "lower_is_better", "higher_is_better")


def add_pairs_options(parser: argparse.ArgumentParser, *, dates: bool = False, reliability: bool = False) -> None:
    group = parser.add_argument_group(
        "columns of a pairs file, unless they are winner, loser; a, b, margin; or battles"
    )
    group.add_argument("--winner", metavar="COLUMN", help="the item that won; with --names, its side or a tie too")
    group.add_argument("--loser", metavar="COLUMN", help="the item that lost")
    group.add_argument("--names", nargs=2, metavar=("A", "B"), help="the two items, with a column for the result")
    group.add_argument("--scores", nargs=2, metavar=("A", "B"), help="what each of them scored")
    group.add_argument("--margin", metavar="COLUMN", help="how much the first beat the second by")
    group.add_argument("--outcome", metavar="COLUMN", help="1 if the first won, 0 if the second did, 0.5 for a tie")
    group.add_argument("--weight", metavar="COLUMN", help="how many times a row counts (default: weight, if there)")
    if dates:
        group.add_argument("--date", metavar="COLUMN", help="the day of a row (default: date, if there)")
    if reliability:
        group.add_argument(
            "--reliability",
            metavar="COLUMN",
            help="the chance that a row's source is right (default: reliability, if there)",
        )
    add_table_options(parser)
    parser.set_defaults(keywords=_ROLES + _BALLOT_OPTIONS)  # an error shows these as flags


def pairs_options(args: argparse.Namespace) -> "PairsOptions":
    """Return the keywords to pass to `read_pairs`, or to a public function."""
    given = {role: value for role in _ROLES if (value := getattr(args, role, None)) is not None}
    return cast("PairsOptions", given | {"table": table_options(args)})


def add_ballot_options(parser: argparse.ArgumentParser, *more_formats: str) -> None:
    group = parser.add_argument_group("ballots and tables of scores")
    group.add_argument(
        "--format",
        choices=["pairs", "preflib", "ranks", "ratings", "choices", "scores", *more_formats],
        help="what the file holds (default: detected)",
    )
    group.add_argument(
        "--unranked",
        choices=["last", "unseen"],
        help="an item left off a ballot loses to those on it (an election), or is not compared (a judge saw a subset)",
    )
    for name, text in [
        ("--columns", "the columns of ranks, choices or scores; * stands for any text (default: detected)"),
        ("--lower-is-better", "columns of scores, such as an error or a time"),
        ("--higher-is-better", "columns of scores that only look as if lower were better"),
    ]:
        group.add_argument(name, nargs="+", action="extend", metavar="COLUMN", help=text)


def source_options(args: argparse.Namespace) -> "SourceOptions":
    """Return the keywords for a function that reads pairs or ballots."""
    given = {name: value for name in _BALLOT_OPTIONS if (value := getattr(args, name)) is not None}
    return cast("SourceOptions", {**given, **pairs_options(args)})
