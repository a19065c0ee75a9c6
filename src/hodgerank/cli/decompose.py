"""Split pairwise results into what a ranking explains and what goes round in circles.

Writes one row per pair. Its flow runs uphill: it is how much better b is than a, and `winner` names the one ahead.
  gradient   what the scores explain: b's less a's
  curl       what goes round triangles
  harmonic   what goes only round longer cycles

examples:
  hodgerank decompose votes.csv
  hodgerank decompose votes.csv --cycles 5 --plot parts.png
  hodgerank decompose games.csv --names home away --scores home_goals away_goals --worst-triangles 10
"""

import argparse
import logging
from typing import Any

import hodgerank
from hodgerank.cli._hodge import add_shared_arguments, check_outputs, format_ratio, write_rounded
from hodgerank.cli._pairs import pairs_options
from hodgerank.errors import InputError
from hodgerank.progress import progress

log = logging.getLogger(__name__)

FLOWS = ["gradient", "curl", "harmonic", "residual", "circulation", "cycle_measure", "inconsistency"]


def cycle_length(text: str) -> int | str:
    return text if text == "all" else int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser, "the flow and its parts, for up to 30 items")
    group = parser.add_argument_group("further measures of a pair's inconsistency, for small graphs")
    group.add_argument(
        "--cycles", type=cycle_length, metavar="N|all", help="add cycle_measure, over cycles of up to N pairs"
    )
    group.add_argument("--walks", action="store_true", help="add walk_measure")
    worst = parser.add_argument_group("only the most inconsistent").add_mutually_exclusive_group()
    worst.add_argument("--worst-pairs", type=int, metavar="N", help="the N pairs that the scores explain least")
    worst.add_argument("--worst-triangles", type=int, metavar="N", help="the N triangles that add up worst")


def run(args: argparse.Namespace) -> None:
    check_outputs(args)
    options: dict[str, Any] = {"decay_days": args.decay_days, **pairs_options(args)}
    if args.worst_pairs is None and args.worst_triangles is None:
        with progress("Decomposing"):
            table = hodgerank.decompose(args.pairs, cycles=args.cycles, walks=args.walks, **options)
        cyclicity, share = format_ratio(table.attrs["cyclicity"]), format_ratio(table.attrs["harmonic_share"])
        log.info(
            f"{len(table):,} pairs, {table.attrs['triangles']:,} triangles; "
            f"cyclicity {cyclicity}, harmonic share {share}"
        )
    elif args.plot or args.walks or args.cycles is not None:
        raise InputError("--plot, --cycles and --walks are for the whole table, not the worst pairs or triangles")
    elif args.worst_pairs is not None:
        with progress("Finding the worst pairs"):
            table = hodgerank.inconsistent_pairs(args.pairs, args.worst_pairs, **options)
    else:
        with progress("Finding the worst triangles"):
            table = hodgerank.inconsistent_triangles(args.pairs, args.worst_triangles, **options)
    if "flow" in table:
        log.info("A flow is how much better b is than a.")
    if args.plot:
        from hodgerank.hodge.pictures import save_picture

        save_picture(hodgerank.plot_decomposition(table), args.plot)
    write_rounded(table, FLOWS, table.attrs["accuracy"], args.output)
