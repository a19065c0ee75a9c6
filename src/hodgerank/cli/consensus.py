"""Rank by one of Young's voting rules, from pairs, ballots, a table of scores or a LOLIB matrix.

rules:
  kemeny     the ranking that agrees with the most comparisons, with a proof
  borda      wins less losses: the likeliest single best, if all pairs met equally often
  condorcet  Condorcet's heuristic: reverse the smallest majority on a cycle until none is left
  posterior  each item's chance of being the best

A win counts the same whatever its margin, and a draw counts for nothing.

examples:
  hodgerank consensus ballots.soc
  hodgerank consensus survey.csv --unranked last --rule posterior
  hodgerank consensus leaderboard.csv --lower-is-better latency
  hodgerank consensus votes.csv --rule posterior --accuracy 0.7 --json
  hodgerank consensus games.csv --names home away --scores home_goals away_goals --time-limit 10
"""

import argparse
import gzip
import json
import logging
import time
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hodgerank
from hodgerank.cli._pairs import add_ballot_options, add_pairs_options, source_options
from hodgerank.cli._tables import add_output, given_options, refuse_overwriting
from hodgerank.errors import InputError
from hodgerank.io.atomic import written_aside
from hodgerank.progress import progress

if TYPE_CHECKING:
    from hodgerank.pairwise.consensus.result import Consensus
    from hodgerank.pairwise.consensus.tally import Tally

MAX_STANDARD_ERROR = 0.02
OVERHEAD_SECONDS = 1.5  # kept back from the time limit for starting Python, writing and exiting
RULE_OPTIONS = {"kemeny": ["time_limit"], "posterior": ["time_limit", "accuracy", "seed", "sweeps"]}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    add(
        "--rule",
        choices=["kemeny", "borda", "condorcet", "posterior"],
        default="kemeny",
        help="default: %(default)s",
    )
    add("--json", action="store_true", help="write JSON, with agreements, upper_bound and optimal")
    text = "end Kemeny's search with the best ranking and a bound (default: 60; inf for none)"
    add("--time-limit", type=float, metavar="SECONDS", help=text)
    add_output(parser)
    add = parser.add_argument_group("for the posterior").add_argument
    add(
        "--accuracy",
        type=float,
        metavar="P",
        help="the chance that a comparison is right (default: estimated)",
    )
    add("--seed", type=int, help="for sampling, above 22 items (default: 0)")
    add(
        "--sweeps", type=int, metavar="N", help="sample for longer (default: 100 to 4,000, by size)"
    )
    add_ballot_options(parser, "lolib")
    add_pairs_options(parser, reliability=True)


def run(args: argparse.Namespace) -> None:
    started = time.monotonic()
    from hodgerank.io.tables import write_csv
    from hodgerank.pairwise.consensus.kemeny import TIME_LIMIT

    settings = given_options(args, RULE_OPTIONS["posterior"])
    for name in settings:
        rules = [rule for rule, names in RULE_OPTIONS.items() if name in names]
        if args.rule not in rules:
            raise InputError(
                f"--{name.replace('_', '-')} has an effect only with --rule {' or '.join(rules)}"
            )
    limit = settings.get("time_limit", TIME_LIMIT)
    if not limit > 0:
        raise InputError(f"--time-limit must be above zero, not {limit:g}")
    refuse_overwriting(args.output, args.file)
    tally = hodgerank.read_tally(args.file, **source_options(args))
    if args.rule in RULE_OPTIONS:
        # Start-up may use all of a short limit, so the search always gets at least a quarter of it.
        settings["time_limit"] = max(
            started + limit - OVERHEAD_SECONDS - time.monotonic(), limit / 4
        )
    with progress("Ranking"):
        result = getattr(hodgerank, args.rule)(tally, **settings)

    for note in _notes(args.rule, result, tally):
        logging.getLogger(__name__).info(note)
    if not args.json:
        write_csv(result.table, args.output, float_format="%.15g")
    elif args.output is None:
        print(_as_json(args.rule, result))
    else:
        text = f"{_as_json(args.rule, result)}\n".encode()
        with written_aside(args.output) as scratch:
            scratch.write_bytes(
                gzip.compress(text, mtime=0) if args.output.suffix.lower() == ".gz" else text
            )


def _notes(rule: str, result: Any, tally: "Tally") -> Iterator[str]:
    total = tally.total
    yield (
        f"{len(result.table):,} items; the ranking agrees with {result.agreements:,.12g} of "
        f"{total:,.12g} comparisons"
    )
    if rule == "kemeny" and result.optimal:
        yield {
            True: "Proved optimal, and unique.",
            False: "Proved optimal, but not unique: another ranking agrees with as many.",
            None: (
                "Proved optimal. Time ran out before it was known whether another ranking is too."
            ),
        }[result.unique]
    elif rule == "kemeny":
        yield (
            "Not proved optimal within the time limit: the upper bound is "
            f"{result.upper_bound:,.12g}, "
            f"a gap of {result.gap:,.12g} ({result.gap / result.upper_bound:.2%})."
        )
    elif rule == "borda" and not result.balanced:
        yield (
            "Pairs were not all compared equally often, so Borda's winner need not be the "
            "likeliest best."
        )
    elif rule == "condorcet" and result.looped:
        yield (
            "The heuristic came back to an earlier state and was stopped: the ranking is by "
            "majorities won."
        )
    elif rule == "posterior":
        if result.accuracy is None:
            model = (
                "ballots from a sample of voters" if tally.ballots else "each source's reliability"
            )
        else:
            model = f"an accuracy of {result.accuracy:.6g}"
            if tally.ballots and tally.ballots.design_effect() > 1:
                yield (
                    "On ballots, --accuracy is that of neighbours in the true ranking. Leave it "
                    "out if unsure."
                )
        yield f"The chances are {'exact' if result.exact else 'sampled'}, for {model}."
        error = result.table["standard_error"].max()
        if error > MAX_STANDARD_ERROR:
            yield (
                f"The runs disagree, with standard errors up to {error:.2f}: raise --sweeps before "
                "relying on them."
            )


def _as_json(rule: str, result: "Consensus") -> str:
    names = [
        "ranking",
        "agreements",
        "upper_bound",
        "optimal",
        "gap",
        *(field.name for field in fields(result)),
    ]
    values = {name: getattr(result, name) for name in names if name != "table"}
    whole = {
        name: int(value)
        for name, value in values.items()
        if isinstance(value, float) and value.is_integer()
    }
    return json.dumps({"rule": rule} | values | whole | {"table": result.table.to_dict("records")})
