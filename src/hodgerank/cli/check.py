"""Say what was read from results, what was left out or doubted, and why.

Each row counts the races or matches concerned, says how they are treated, and points to the first of them.
Given a config alone, it also makes all the checks of that study, which it refuses as the study would.

examples:
  hodgerank check races.csv.gz
  hodgerank check mine.yaml
  hodgerank check export.xlsx --column horse=Name --column weight_kg=Weight
"""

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
    from hodgerank.contests.reading import Results

log = logging.getLogger(__name__)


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
    from hodgerank.config import load_config, read_settings
    from hodgerank.contests.reading import ReadOptions, read_results, result_files
    from hodgerank.contests.reading.options import SettingNeeded
    from hodgerank.io.tables import write_csv
    from hodgerank.study.bundle import over_defaults
    from hodgerank.study.planning.periods import study_periods
    from hodgerank.study.grid import read_options

    configs = [path for path in args.results if path.suffix.lower() in (".yaml", ".yml")]
    named = [path for path in args.results if path not in configs]
    configs += filter(None, [args.config])
    given = {key: value for path in configs for key, value in read_settings(path).items()}
    settings = over_defaults(given) if configs else {}
    config = load_config(
        settings | load_config(settings).group(ReadOptions).overlaid(results_options(args))
    )
    if not (named or config.results):
        raise InputError("give results to check, or a config that sets `results`")
    files = result_files(named or config.results or ())
    refuse_overwriting(args.output, *files, *configs)
    try:
        results = read_results(files, read_options(config))
    except SettingNeeded as error:
        raise InputError(
            f"{error}. On the command line, use --column KEY=NAME or --trust KEY"
        ) from None
    _describe(results)
    say = results.sport.say
    write_csv(
        results.counts.rename(columns={"races": say("races"), "runs": _runs(results)}), args.output
    )
    if not named:
        from hodgerank.study.planning.planner import plan_study

        plan_study(config, 1, results)
        return
    try:
        study_periods(results.runs, None, None)
    except InputError as error:
        log.warning(
            f"A study of these files alone, with no dates set, would be refused: {say(str(error))}."
        )


def _runs(results: "Results") -> str:
    return "sides" if results.sport.matches else "runs"


def _describe(results: "Results") -> None:
    runs, format = results.runs, results.sources[0].format
    first_files = {source.describe_columns(): source.path for source in reversed(results.sources)}
    for description in filter(None, reversed(first_files)):
        log.info(f"{first_files[description]}: {description}")
    competitors, contests = (len(runs[name].cat.categories) for name in ["horse", "race_id"])
    log.info(
        results.sport.say(
            f"{_runs(results)}: {len(runs):,}; competitors: {competitors:,}; contests: {contests:,}; "
        )
        + f"days: {runs['date'].nunique():,}, from {runs['date'].min().date()} to {runs['date'].max().date()}"
    )
    if absent := [
        word
        for name, word in [("beaten_lengths", "margins"), ("odds", "odds")]
        if runs[name].isna().all()
    ]:
        log.info(f"The results have no {' and no '.join(absent)}.")
    if further := [name for name in runs if name not in [*format.columns, "won"]]:
        log.info(f"further columns: {', '.join(further)}")
