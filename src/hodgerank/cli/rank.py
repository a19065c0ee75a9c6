"""Score and rank items from pairwise results, by HodgeRank.

Writes item, score, rank, component. A difference of scores is an expected margin. Scores and ranks compare only
within a component: a group of items that comparisons link.

examples:
  hodgerank rank votes.csv
  hodgerank rank votes.csv --bootstrap 1000 --plot ranking.png
  hodgerank rank games.csv --names home away --scores home_goals away_goals --decay-days 1460 --reweight global
"""

import argparse
import logging

import hodgerank
from hodgerank.cli._hodge import add_shared_arguments, check_outputs, format_ratio, write_rounded
from hodgerank.cli._pairs import pairs_options
from hodgerank.progress import progress

log = logging.getLogger(__name__)

SETTINGS = ["reweight", "floor", "passes", "decay_days", "bootstrap", "level", "seed", "counts"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser, "the top 30 of the largest component")
    group = parser.add_argument_group("trusting inconsistent pairs less")
    group.add_argument("--reweight", choices=["local", "global"], help="judge a pair by its triangles, or all cycles")
    group.add_argument("--floor", type=float, help="count any smaller inconsistency as this margin (default: 1)")
    group.add_argument("--passes", type=int, metavar="N", help="how many times global re-weights (default: 1)")
    group = parser.add_argument_group("intervals for scores and ranks")
    group.add_argument("--bootstrap", type=int, default=0, metavar="N", help="add them, from N replicates: try 1000")
    group.add_argument("--level", type=float, help="their coverage (default: 0.95)")
    group.add_argument("--seed", type=int, help="default: 0")
    group.add_argument("--counts", action="store_true", help="a row of weight n is n separate comparisons")


def run(args: argparse.Namespace) -> None:
    check_outputs(args)
    settings = {name: getattr(args, name) for name in SETTINGS}
    with progress("Ranking"):
        table = hodgerank.rank(args.pairs, **settings, **pairs_options(args))

    log.info(
        f"{len(table):,} items; cyclicity {format_ratio(table.attrs['cyclicity'])} (0 if a ranking explains everything)"
    )
    if (components := table["component"].nunique()) > 1:
        log.info(f"They form {components:,} separate components. Scores and ranks compare only within one.")
    if unrated := table["score"].isna().sum():
        log.info(f"Items with no score, as none of their rows counts: {unrated:,}.")
    if args.plot:
        from hodgerank.hodge.pictures import save_picture

        save_picture(hodgerank.plot_ranking(table), args.plot)
    write_rounded(table, ["score", "score_low", "score_high"], table.attrs["accuracy"], args.output)
