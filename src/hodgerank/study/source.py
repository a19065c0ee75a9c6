"""Read a study's results, and say where they came from, for the stored history."""

import logging
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from hodgerank.config import Config
from hodgerank.contests.reading.inference import may_rest_on_later_days
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.results import Results
from hodgerank.contests.simulator import is_simulated, simulate
from hodgerank.io.fingerprints import files_fingerprint
from hodgerank.study.grid import read_options
from hodgerank.study.planning.planner import settled_config

log = logging.getLogger(__name__)

SIMULATION_SEED = 0

Source: TypeAlias = Sequence[Path] | pd.DataFrame


def read_source(source: Source, options: ReadOptions) -> Results:
    """Read some files or a table. No files at all stand for a small simulated history."""
    if isinstance(source, pd.DataFrame) or source:
        return read_results(source, options)
    log.info("`results` is unset, so the study runs on a SIMULATED history.")
    return read_results(simulate(SIMULATION_SEED), ReadOptions())


def read_for_study(source: Source, config: Config) -> Results:
    """Read a study's results, inferring nothing from the days after its training.

    Where the config sets no dates, a first reading is needed to choose them.
    """
    results = read_source(source, read_options(config))
    if config.train or config.holdout:
        return results
    dated = settled_config(results.history, config)
    if may_rest_on_later_days(results, dated.periods[0][1]):
        return read_source(source, read_options(dated))
    return results


def source_parameters(source: Source, options: ReadOptions, results: Results) -> dict[str, Any]:
    """Return the parameters of the stored history."""
    is_table = isinstance(source, pd.DataFrame)
    files = [] if is_table else list(source)
    return {
        "source": files_fingerprint(files, options.model_dump()),
        "version": version("hodgerank"),
        "files": len(files),
        "from_table": is_table,
        "simulated": is_simulated(results.history),
        **options.model_dump(mode="json"),
    }
