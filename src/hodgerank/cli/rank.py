"""Score and rank items from votes, games, races or ratings, and say how far to trust the ranking.

Writes each item's score and rank, their 95% intervals, and its number of comparisons. For votes
and races a difference of scores is the log odds of a win; for margins and ratings it is the
expected difference. Scores and ranks compare only within a component: a group of items that
comparisons link.

examples:
  hodgerank rank votes.csv --plot ranking.png
  hodgerank rank battles.jsonl --elo --cluster judge --cluster prompt --by category
  hodgerank rank games.csv --names home away --scores for against --home --predict fixtures.csv
  hodgerank rank results.csv --voter race --item driver --place position
  hodgerank rank counts.csv --names a b --wins wins_a wins_b --reference original --jod
  hodgerank rank games.csv --plain
"""

import argparse
import logging
from pathlib import Path
from typing import Any

import hodgerank
from hodgerank.cli._pairs import (
    add_files,
    check_outputs,
    source_options,
    write_outputs,
)
from hodgerank.cli._ranking_notes import notes
from hodgerank.cli._tables import given_options, refuse_overwriting
from hodgerank.errors import InputError
from hodgerank.progress import progress
from hodgerank.words import counted

log = logging.getLogger(__name__)

MODEL = [
    "model",
    "prior",
    "shrink_to",
    "decay_days",
    "counts",
    "covariate",
    "relative",
    "home",
    "neutral",
    "cluster",
    "by",
]
RANKING = [
    "level",
    "reference",
    "elo",
    "jod",
    "bootstrap",
    "seed",
    "plain",
    "reweight",
    "floor",
    "passes",
]
OTHER_TABLES = ["predict_pairs", "next_pairs", "outlying_votes", "outlying_voters"]
MAX_GROUPS_NOTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files(parser, "the top 30 of the largest component")
    parser.add_argument("--by", metavar="COLUMN", help="rank each of its groups separately")
    flag: dict[str, Any] = {"action": "store_const", "const": True}

    add = parser.add_argument_group("the model").add_argument
    add(
        "--model",
        choices=["logit", "probit", "linear"],
        help="default: logit for votes and places, linear for margins and ratings",
    )
    add(
        "--prior",
        type=float,
        metavar="STRENGTH",
        help="of the prior on the scores; 0 for none (default: estimated)",
    )
    add(
        "--shrink-to",
        choices=["mean", "opponents", "both"],
        help=(
            "the prior's centre (default: chosen by the data, with intervals that allow for either)"
        ),
    )
    add(
        "--home",
        **flag,
        help="estimate the first item's advantage: home ground, or the left of the screen",
    )
    add(
        "--neutral",
        metavar="COLUMN",
        help="true where --home does not apply (default: neutral, if there)",
    )
    add(
        "--covariate",
        action="append",
        metavar="COLUMN",
        help="a number that may favour the first item; repeatable",
    )
    add(
        "--covariate-pair",
        dest="covariate",
        action="append",
        nargs=2,
        metavar=("A", "B"),
        help="one that is A less B",
    )
    add("--relative", **flag, help="divide each such difference by A plus B")
    add("--counts", **flag, help="a margin of weight n is n separate comparisons")

    add = parser.add_argument_group("the scale of the scores").add_argument
    add("--reference", metavar="ITEM", help="measure scores and intervals against this item")
    add("--elo", **flag, help="the Elo scale, with the mean or the reference at 1000")
    add("--jod", **flag, help="just-objectionable differences, where 1 is a 75%% preference")

    add = parser.add_argument_group("intervals for scores and ranks").add_argument
    add("--level", type=float, help="their coverage (default: 0.95)")
    add(
        "--cluster",
        action="append",
        metavar="COLUMN",
        help="the voter or prompt, whose rows are not independent; give it twice for both",
    )
    add(
        "--bootstrap",
        type=int,
        metavar="N",
        help="take them from N replicates, not analytically: try 1000",
    )
    add("--seed", type=int, help="for --bootstrap (default: 0)")

    others = parser.add_argument_group("another table instead of the ranking")
    add = others.add_mutually_exclusive_group().add_argument
    add(
        "--predict",
        dest="predict_pairs",
        type=Path,
        metavar="FIXTURES",
        help="their win chances or expected margins",
    )
    add("--next-pairs", type=int, metavar="N", help="the N comparisons that would teach most")
    add("--outlying-votes", type=int, metavar="N", help="the N least likely results")
    add(
        "--outlying-voters",
        type=int,
        metavar="N",
        help="the N voters of --cluster who follow the ranking least",
    )

    add = parser.add_argument_group("the papers' least squares").add_argument
    add("--plain", **flag, help="no link, no prior, and no intervals without --bootstrap")
    add(
        "--reweight",
        choices=["local", "global"],
        help="and trust a pair less as its triangles or all cycles disagree",
    )
    add("--floor", type=float, help="count any smaller inconsistency as this margin (default: 1)")
    add("--passes", type=int, metavar="N", help="how many times global re-weights (default: 1)")


def run(args: argparse.Namespace) -> None:
    check_outputs(args)
    options = given_options(args, MODEL) | source_options(args)
    ranking = given_options(args, RANKING)
    if not given_options(args, OTHER_TABLES):
        _write_ranking(args, options | ranking)
        return
    unused = given_options(args, [*RANKING, "plot"])
    if unused:
        name = next(iter(unused))
        raise InputError(f"--{name} is for the ranking, and has no effect on another table")
    _write_other_table(args, options)


def _write_ranking(args: argparse.Namespace, options: dict[str, Any]) -> None:
    if args.plot and args.by:
        raise InputError("--plot draws one ranking, so it cannot be used with --by")
    with progress("Ranking"):
        table = hodgerank.rank(args.pairs, **options)
    if args.by:
        groups = table.attrs["groups"]
        for label in list(groups)[:MAX_GROUPS_NOTED]:
            for note in notes(table[table[args.by] == label], groups[label]):
                log.info(f"{args.by} {label}: {note}")
        others = len(groups) - MAX_GROUPS_NOTED
        if others > 0:
            log.info(
                f"Notes on {counted(others, 'more group')} are in the attrs of hodgerank.rank."
            )
    else:
        for note in notes(table, table.attrs):
            log.info(note)
    write_outputs(args, table, ["score", "score_low", "score_high"], "plot_ranking")


def _write_other_table(args: argparse.Namespace, options: dict[str, Any]) -> None:
    from hodgerank.io.tables import write_csv  # late, so that `--help` need not import pandas

    if args.predict_pairs:
        refuse_overwriting(args.output, args.predict_pairs)
    ((function, argument),) = given_options(args, OTHER_TABLES).items()
    with progress("Fitting"):
        table = getattr(hodgerank, function)(args.pairs, argument, **options)
    write_csv(table, args.output, float_format="%.7g")
