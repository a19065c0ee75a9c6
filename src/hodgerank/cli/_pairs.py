"""The options of every command that reads pairwise results."""

import argparse
from typing import TYPE_CHECKING, cast

from hodgerank.cli._tables import add_table_options, table_options

if TYPE_CHECKING:
    from hodgerank.io.pairs import PairsOptions

_ROLES = ("winner", "loser", "names", "scores", "margin", "weight", "date", "reliability")


def add_pairs_options(parser: argparse.ArgumentParser, *, dates: bool = False, reliability: bool = False) -> None:
    group = parser.add_argument_group("columns of a pairs file, unless they are winner, loser or a, b, margin")
    group.add_argument("--winner", metavar="COLUMN", help="the item that won")
    group.add_argument("--loser", metavar="COLUMN", help="the item that lost")
    group.add_argument("--names", nargs=2, metavar=("A", "B"), help="the two items, with --scores or --margin")
    group.add_argument("--scores", nargs=2, metavar=("A", "B"), help="what each of them scored")
    group.add_argument("--margin", metavar="COLUMN", help="how much the first beat the second by")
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


def pairs_options(args: argparse.Namespace) -> "PairsOptions":
    """Return the keywords to pass to `read_pairs`, or to a public function."""
    given = {role: value for role in _ROLES if (value := getattr(args, role, None)) is not None}
    return cast("PairsOptions", given | {"table": table_options(args)})
