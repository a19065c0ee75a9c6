"""Score and rank items from votes, games or ballots, and say how far to trust the ranking.

Writes each item's score and rank, their 95% intervals, and its number of comparisons. For votes a difference of scores
is the log odds of a win; for margins it is the expected margin. Scores and ranks compare only within a component: a
group of items that comparisons link.

examples:
  hodgerank rank votes.csv --plot ranking.png
  hodgerank rank battles.jsonl --elo --cluster judge --by category
  hodgerank rank games.csv --names home away --scores home_goals away_goals --home --predict fixtures.csv
  hodgerank rank votes.csv --cluster voter --outlying-voters 10
  hodgerank rank games.csv --plain
"""

import argparse
import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hodgerank
from hodgerank.cli._pairs import (
    add_ballot_options,
    add_files,
    check_outputs,
    ratio,
    source_options,
    write_outputs,
)
from hodgerank.cli._tables import given_options, refuse_overwriting
from hodgerank.errors import InputError
from hodgerank.progress import progress

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

MODEL = [
    "model",
    "prior",
    "shrink_to",
    "decay_days",
    "counts",
    "covariate",
    "home",
    "neutral",
    "cluster",
    "by",
]
RANKING = ["level", "elo", "bootstrap", "seed", "plain", "reweight", "floor", "passes"]
OTHER_TABLES = ["predict_pairs", "next_pairs", "outlying_votes", "outlying_voters"]
MAX_GROUPS_NOTED = 20
CENTRES = {
    "mean": "the mean",
    "opponents": "each item's opponents",
    "both": "the mean and each item's opponents",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files(parser, "the top 30 of the largest component")
    parser.add_argument("--by", metavar="COLUMN", help="rank each of its groups separately")
    add_ballot_options(parser)
    flag: dict[str, Any] = {"action": "store_const", "const": True}

    add = parser.add_argument_group("the model").add_argument
    add(
        "--model",
        choices=["logit", "probit", "linear"],
        help="default: logit for votes, linear for margins",
    )
    add(
        "--prior",
        type=float,
        metavar="STRENGTH",
        help="of the prior on the scores; 0 for none (default: estimated)",
    )
    add(
        "--shrink-to",
        choices=list(CENTRES),
        help="the prior's centre (default: chosen by the data)",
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
    add("--counts", **flag, help="a margin of weight n is n separate comparisons")
    add("--elo", **flag, help="give scores on the Elo scale, with a mean of 1000")

    add = parser.add_argument_group("intervals for scores and ranks").add_argument
    add("--level", type=float, help="their coverage (default: 0.95)")
    add("--cluster", metavar="COLUMN", help="the voter or prompt, whose rows are not independent")
    add(
        "--bootstrap",
        type=int,
        metavar="N",
        help="take them from N replicates, not analytically: try 1000",
    )
    add("--seed", type=int, help="for --bootstrap (default: 0)")

    add = (
        parser.add_argument_group("another table instead of the ranking")
        .add_mutually_exclusive_group()
        .add_argument
    )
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
    model, ranking, other = (given_options(args, names) for names in (MODEL, RANKING, OTHER_TABLES))
    if other:
        if unused := [*ranking, *(["plot"] if args.plot else [])]:
            raise InputError(
                f"--{unused[0]} is for the ranking, and has no effect on another table"
            )
        if args.predict_pairs:
            refuse_overwriting(args.output, args.predict_pairs)
        ((function, argument),) = other.items()
        with progress("Fitting"):
            table = getattr(hodgerank, function)(
                args.pairs, argument, **model, **source_options(args)
            )
        if function == "next_pairs":
            log.info(
                "Rank the answers with --shrink-to mean, since these pairs were chosen from the results so far."
            )
        from hodgerank.io.tables import write_csv

        write_csv(table, args.output, float_format="%.7g")
        return

    if args.plot and args.by:
        raise InputError("--plot draws one ranking, so it cannot be used with --by")
    with progress("Ranking"):
        table = hodgerank.rank(args.pairs, **model, **ranking, **source_options(args))
    groups = table.attrs.get("groups", {None: table.attrs})
    for label, attrs in list(groups.items())[:MAX_GROUPS_NOTED]:
        for note in _notes(table[table[args.by] == label] if args.by else table, attrs):
            log.info(f"{args.by} {label}: {note}" if args.by else note)
    if len(groups) > MAX_GROUPS_NOTED:
        log.info(
            f"Notes on the other {len(groups) - MAX_GROUPS_NOTED:,} groups are in the attrs of hodgerank.rank."
        )
    write_outputs(args, table, ["score", "score_low", "score_high"], "plot_ranking")


def _notes(table: "pd.DataFrame", attrs: dict[str, Any]) -> Iterator[str]:
    if attrs["model"] == "plain":
        yield f"{len(table):,} items; cyclicity {ratio(attrs['cyclicity'])} (0 if the scores fit every margin)"
    elif not attrs["cyclicity"] > 0 and table["score_low"].isna().all():
        yield f"{len(table):,} items. The scores fit every margin exactly, which leaves no noise to give intervals."
    else:
        prior = (
            f"a prior of {attrs['prior']:g} towards {CENTRES[attrs['shrink_to']]}"
            if attrs["prior"]
            else "no prior"
        )
        yield f"{len(table):,} items; {attrs['model']} model with {prior}."
        if attrs["uneven_noise"]:
            yield "Margins are noisier in mismatches, which were given less weight."
        for name, effect in attrs["effects"].items():
            yield "Effect of {}: {estimate:.4g} ({low:.4g} to {high:.4g}).".format(name, **effect)
        yield _cycles_note(attrs)
    if (components := table["component"].nunique()) > 1:
        yield f"They form {components:,} separate components. Scores and ranks compare only within one."
    if unrated := table["score"].isna().sum():
        yield f"Items with no score, as none of their rows counts: {unrated:,}."


def _cycles_note(attrs: dict[str, Any]) -> str:
    if math.isnan(p := attrs["cycles_p"]) or math.isnan(attrs["cyclicity"]):
        return "These comparisons do not allow a test for cycles."
    verdict = (
        "More cycles than chance would give" if p <= 0.05 else "No sign of cycles beyond chance"
    )
    figures = (
        f"cyclicity {attrs['cyclicity']:.2f}, against {attrs['chance_cyclicity']:.2f} by chance"
    )
    return f"{verdict} ({'p < 0.001' if p < 0.001 else f'p = {p:.2g}'}): {figures}."
