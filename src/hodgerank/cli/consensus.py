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
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hodgerank
from hodgerank.cli._consensus_notes import notes
from hodgerank.cli._pairs import add_ballot_options, add_pairs_options, source_options
from hodgerank.cli._tables import add_output, as_flag, given_options, refuse_overwriting
from hodgerank.errors import InputError
from hodgerank.io.atomic import written_aside
from hodgerank.progress import progress

if TYPE_CHECKING:
    from hodgerank.pairwise.consensus.result import Consensus

log = logging.getLogger(__name__)

OVERHEAD_SECONDS = 1.5  # kept back from the time limit for starting Python, writing and exiting
# The rules that take each option.
RULES_WITH = {
    "time_limit": ["kemeny", "posterior"],
    "accuracy": ["posterior"],
    "seed": ["posterior"],
    "sweeps": ["posterior"],
}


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
    # These are imported late, so that `--help` starts at once.
    from hodgerank.io.tables import write_csv
    from hodgerank.pairwise.consensus.kemeny import TIME_LIMIT

    settings = _rule_settings(args)
    limit = settings.get("time_limit", TIME_LIMIT)
    if not limit > 0:
        raise InputError(f"--time-limit must be above zero, not {limit:g}")
    refuse_overwriting(args.output, args.file)

    tally = hodgerank.read_tally(args.file, **source_options(args))
    if args.rule in RULES_WITH["time_limit"]:
        left = started + limit - OVERHEAD_SECONDS - time.monotonic()
        # Start-up may use all of a short limit, so the search always gets at least a quarter of it.
        settings["time_limit"] = max(left, limit / 4)
    with progress("Ranking"):
        result = getattr(hodgerank, args.rule)(tally, **settings)

    for note in notes(args.rule, result, tally):
        log.info(note)
    if args.json:
        _write_json(_as_json(args.rule, result), args.output)
    else:
        write_csv(result.table, args.output, float_format="%.15g")


def _rule_settings(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options given for the rule, and refuse those of another."""
    settings = given_options(args, RULES_WITH)
    for name in settings:
        rules = RULES_WITH[name]
        if args.rule not in rules:
            raise InputError(f"{as_flag(name)} has an effect only with --rule {' or '.join(rules)}")
    return settings


def _as_json(rule: str, result: "Consensus") -> str:
    names = ["ranking", "agreements", "upper_bound", "optimal", "gap"]
    names += [field.name for field in fields(result) if field.name != "table"]
    values: dict[str, Any] = {"rule": rule}
    for name in names:
        value = getattr(result, name)
        is_whole = isinstance(value, float) and value.is_integer()
        values[name] = int(value) if is_whole else value
    values["table"] = result.table.to_dict("records")
    return json.dumps(values)


def _write_json(text: str, output: Path | None) -> None:
    if output is None:
        print(text)
        return
    content = f"{text}\n".encode()
    if output.suffix.lower() == ".gz":
        content = gzip.compress(content, mtime=0)
    with written_aside(output) as scratch:
        scratch.write_bytes(content)
