"""Forecast races or matches that are still to come, with the models of a finished study.

CARD is laid out like the results, but needs none. For races it has a row for each runner: date,
race_id, horse, the study's factors, and weight_lb, distance_m and odds where known. For matches it
has the date and the two sides, with any odds and lines.

The table gives each outcome's probability and fair odds, a stake where the card has odds, and the
evidence behind it. A runner also gets its chances of finishing in the first two, three and four.
Only results from earlier days are used. The card is read with the study's settings, which --column,
--date-order and the like change for the card alone.

examples:
  hodgerank predict mine.yaml card.csv
  hodgerank predict mine.yaml card.csv --model hodge -o forecast.csv
  hodgerank predict mine.yaml card.csv --model form --explain
  hodgerank predict mine.yaml card.csv --column odds=Price --date-order day-first
  hodgerank predict mine.yaml card.csv --config bank=250 kelly_fraction=0.25
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import hodgerank
from hodgerank.cli._tables import (
    add_output,
    add_results_options,
    refuse_overwriting,
    results_options,
)
from hodgerank.errors import InputError

# Decimal places, by the start of a column's name.
DIGITS = {
    "probability": 12,
    "top_": 12,
    "fair_odds": 6,
    "stake": 6,
    "rating": 6,
    "effect_": 6,
    "evidence": 3,
    "edge": 6,
    "expected_": 3,
    "both_score": 6,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the study's config file")
    parser.add_argument(
        "card", type=Path, metavar="CARD", help="the runners or matches, in any form of results"
    )
    parser.add_argument(
        "--model",
        help="one from models.csv (default: one that beat the odds in the holdout, else no stake)",
    )
    parser.add_argument(
        "--explain", action="store_true", help="say what raised and lowered each runner's chance"
    )
    parser.add_argument("--date", help="the day of a card that has no dates, such as 2025-05-13")
    parser.add_argument(
        "--config",
        dest="overrides",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="settings to lay over CONFIG, as for the study",
    )
    add_output(parser)
    add_results_options(parser)


def run(args: argparse.Namespace) -> None:
    # Imported here, so that `--help` starts quickly.
    from hodgerank.config import load_config, parse_override, read_settings
    from hodgerank.contests.reading.paths import result_files
    from hodgerank.io.tables import write_csv
    from hodgerank.study.bundle import over_defaults
    from hodgerank.study.prediction.card import MisreadCard

    overrides = [parse_override(text) for text in args.overrides]
    settings = _overlaid(read_settings(args.config), overrides)
    results = load_config(over_defaults(settings)).results
    inputs = [args.config, args.card]
    if results and args.output:
        inputs += result_files(results)
    refuse_overwriting(args.output, *inputs)

    reading = results_options(args)
    try:
        table = hodgerank.predict(
            settings, args.card, args.model, args.date, args.explain, **reading
        )
    except MisreadCard as error:
        raise InputError(error.advising("--column KEY=NAME or --trust KEY")) from None
    write_csv(table.round(_digits(list(table.columns))), args.output)


def _overlaid(settings: dict[str, Any], overrides: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Apply `--config` as Snakemake does for the study: a mapping adds to the file's."""
    settings = dict(settings)
    for key, value in overrides:
        if isinstance(value, dict) and isinstance(settings.get(key), dict):
            settings[key] = settings[key] | value
        else:
            settings[key] = value
    return settings


def _digits(columns: Sequence[str]) -> dict[str, int]:
    digits: dict[str, int] = {}
    for start, places in DIGITS.items():
        digits |= {column: places for column in columns if column.startswith(start)}
    return digits
