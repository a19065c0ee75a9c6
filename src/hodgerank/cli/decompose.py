"""Split pairwise results into what a ranking explains and what goes round in circles.

Writes one row per pair. Its flow runs uphill: it is how much better b is than a, and `winner`
names the one ahead.
  gradient   what the scores explain: b's less a's
  curl       what goes round triangles
  harmonic   what goes only round longer cycles

examples:
  hodgerank decompose votes.csv
  hodgerank decompose votes.csv --cycles 5 --plot parts.png
  hodgerank decompose games.csv --names home away --scores for against --worst-triangles 10
  hodgerank decompose ratings.csv --voter user --item film --rating stars
"""

import argparse
import logging

import hodgerank
from hodgerank.cli._pairs import add_files, check_outputs, ratio, source_options, write_outputs
from hodgerank.errors import InputError
from hodgerank.progress import progress
from hodgerank.words import counted

log = logging.getLogger(__name__)

# The columns that are rounded to the accuracy of the scores.
FLOWS = [
    "gradient",
    "curl",
    "harmonic",
    "residual",
    "circulation",
    "cycle_measure",
    "inconsistency",
]


def cycle_length(text: str) -> int | str:
    return text if text == "all" else int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files(parser, "the flow and its parts, for up to 30 items")
    add = parser.add_argument_group(
        "further measures of a pair's inconsistency, for small graphs"
    ).add_argument
    add(
        "--cycles",
        type=cycle_length,
        metavar="N|all",
        help="add cycle_measure, over cycles of up to N pairs",
    )
    add("--walks", action="store_true", help="add walk_measure")
    worst = parser.add_argument_group("only the most inconsistent").add_mutually_exclusive_group()
    worst.add_argument(
        "--worst-pairs", type=int, metavar="N", help="the N pairs that the scores explain least"
    )
    worst.add_argument(
        "--worst-triangles", type=int, metavar="N", help="the N triangles that add up worst"
    )


def run(args: argparse.Namespace) -> None:
    check_outputs(args)
    options = source_options(args) | {"decay_days": args.decay_days}
    if args.worst_pairs is None and args.worst_triangles is None:
        with progress("Decomposing"):
            table = hodgerank.decompose(args.pairs, cycles=args.cycles, walks=args.walks, **options)
        log.info(
            f"{counted(len(table), 'pair')}, {counted(table.attrs['triangles'], 'triangle')}; "
            f"cyclicity {ratio(table.attrs['cyclicity'])}, "
            f"harmonic share {ratio(table.attrs['harmonic_share'])}"
        )
    elif args.plot or args.walks or args.cycles is not None:
        raise InputError(
            "--plot, --cycles and --walks are for the whole table, not the worst pairs or triangles"
        )
    elif args.worst_pairs is not None:
        with progress("Finding the worst pairs"):
            table = hodgerank.inconsistent_pairs(args.pairs, args.worst_pairs, **options)
    else:
        with progress("Finding the worst triangles"):
            table = hodgerank.inconsistent_triangles(args.pairs, args.worst_triangles, **options)
    if "flow" in table:
        log.info("A flow is how much better b is than a.")
    write_outputs(args, table, FLOWS, "plot_decomposition")
