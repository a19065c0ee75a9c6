"""Say what was read from results, what was left out or is in doubt, and why.

Each row counts the races or matches concerned, says how they are treated, and points to the first
of them. Given a config alone, it also makes all the checks of that study, which it refuses as the
study would.

examples:
  hodgerank check races.csv.gz
  hodgerank check mine.yaml
  hodgerank check export.xlsx --column horse=Name --column weight_kg=Weight
"""

# The library is imported inside functions, so that `hodgerank --help` does not wait for pandas.

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from hodgerank.cli._tables import (
    add_output,
    add_results_options,
    refuse_overwriting,
    results_options,
)
from hodgerank.errors import InputError

if TYPE_CHECKING:
    from hodgerank.config import Config
    from hodgerank.contests.reading.pipeline import Reading
    from hodgerank.contests.sport import Sport

log = logging.getLogger(__name__)

WAYS_TO_SET = {
    "columns": "use --column KEY=NAME, or KEY= for null",
    "trust": "use --trust KEY",
    "values": "`values` needs --config FILE",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results",
        type=Path,
        nargs="*",
        metavar="RESULTS",
        help="files, folders of them, or a study's .yaml config",
    )
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="read as this study does; RESULTS replace its own",
    )
    add_output(parser)
    add_results_options(parser)


def run(args: argparse.Namespace) -> None:
    from hodgerank.contests.reading.options import SettingNeeded
    from hodgerank.contests.reading.paths import result_files
    from hodgerank.contests.reading.pipeline import read_and_describe
    from hodgerank.io.tables import write_csv
    from hodgerank.numerics.solvers import check_solver
    from hodgerank.study.grid import read_options
    from hodgerank.study.outdir import check_outdir
    from hodgerank.study.planning.periods import study_periods
    from hodgerank.study.planning.planner import plan_study

    configs = [path for path in args.results if path.suffix.lower() in (".yaml", ".yml")]
    named = [path for path in args.results if path not in configs]
    if args.config:
        configs.append(args.config)
    config = _config(configs, args)
    paths = named or config.results
    if not paths:
        raise InputError("give results to check, or a config that sets `results`")
    files = result_files(paths)
    refuse_overwriting(args.output, *files, *configs)
    try:
        reading = read_and_describe(files, read_options(config))
    except SettingNeeded as error:
        ways = [way for setting, way in WAYS_TO_SET.items() if setting in error.settings]
        raise InputError(f"{error}. On the command line, {'; '.join(ways)}") from None

    _describe(reading)
    results = reading.results
    headings = {"contests": results.sport.say("{contests}"), "entries": _entries(results.sport)}
    write_csv(results.counts.rename(columns=headings), args.output)
    if not named:
        check_solver(config.solver, config.ranks)
        check_outdir(config, has_results=True)
        plan_study(results, config)
        return
    try:
        study_periods(results.history, None, None)
    except InputError as error:
        log.warning(f"A study of these files alone, with no dates set, would be refused: {error}.")


def _config(paths: list[Path], args: argparse.Namespace) -> "Config":
    """Lay the command's options over the settings of some config files."""
    from hodgerank.config import load_config, read_settings
    from hodgerank.contests.reading.options import ReadOptions
    from hodgerank.study.bundle import over_defaults

    settings = {}
    for path in paths:
        settings.update(read_settings(path))
    if paths:
        settings = over_defaults(settings)
    options = load_config(settings).group(ReadOptions)
    return load_config(settings | options.overlaid(results_options(args)))


def _entries(sport: "Sport") -> str:
    """Return what the command calls the entries that it counts."""
    return "sides" if sport.two_sided else "runs"


def _describe(reading: "Reading") -> None:
    from hodgerank.contests.markets import LINE_MARKETS
    from hodgerank.contests.names import result_name
    from hodgerank.contests.reading.options import POOL

    rows = reading.results.rows
    sport = reading.results.sport
    sizes = sport.say(
        "{heading}: {rows:,}; {competitors}: {names:,}; {contests}: {ids:,}; "
        "days: {days:,}, from {first} to {last}",
        heading=_entries(sport),
        rows=len(rows),
        names=len(rows["competitor"].cat.categories),
        ids=len(rows["contest_id"].cat.categories),
        days=rows["date"].nunique(),
        first=rows["date"].min().date(),
        last=rows["date"].max().date(),
    )
    log.info(sizes)

    plurals = {"margin": "margins", "odds": "odds"}
    absent = [plural for name, plural in plurals.items() if rows[name].isna().all()]
    if absent:
        log.info(f"The results have no {' and no '.join(absent)}.")
    with_lines = [name for name, market in LINE_MARKETS.items() if market.is_offered(rows)]
    if with_lines:
        log.info(f"markets with lines: {', '.join(with_lines)}")
    internal = {POOL}.union(*(market.price_columns(sport) for market in LINE_MARKETS.values()))
    further = [result_name(name) for name in reading.further_columns if name not in internal]
    if further:
        log.info(f"further columns: {', '.join(further)}")
