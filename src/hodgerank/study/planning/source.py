"""Loading the study's runs, from the stored history or from the results files."""

import logging
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from pandas.util import hash_array

from hodgerank.contests.history import read_counts, read_runs, read_span, read_sport
from hodgerank.contests.reading import ReadOptions, Results, read_results
from hodgerank.contests.simulator import simulate
from hodgerank.errors import InputError
from hodgerank.io.fingerprints import fingerprint
from hodgerank.io.tables import write_csv
from hodgerank.market.races import dated
from hodgerank.ratings.calendar import digest, row_hashes
from hodgerank.study.stored_history import history_parameters
from hodgerank.study.workspace import checksum

log = logging.getLogger(__name__)

SIMULATION_SEED = 0


@dataclass(frozen=True)
class Source:
    results: Results
    parameters: dict[str, Any]  # of its history file
    stored: bool


def source_fingerprint(files: list[Path], options: ReadOptions, version: str) -> str:
    return fingerprint(
        version, options.model_dump(), [(file.name, checksum(file)) for file in files]
    )


def digest_until(runs: pd.DataFrame, last_day: date) -> str:
    """Hash the runs up to a day. Up to the holdout's last, they are all that the models and bets depend on."""
    return digest(
        row_hashes(earlier := dated(runs, (date.min, last_day))),
        hash_array(earlier["race_id"].array),
    )


def load_source(
    files: list[Path],
    options: ReadOptions,
    history: Path,
    version: str,
    code: str,
    read: Results | None = None,
) -> Source:
    """Load the runs of the files, or a small simulated history if there are none.

    The stored history is used if it was made from files with the same content, by the same `code`.
    """
    source = source_fingerprint(files, options, version)
    if history.exists():
        try:
            parameters = history_parameters(history)
            if (parameters.get("source"), parameters.get("code")) == (source, code):
                read_span(history, date.min, date.max)  # check the datasets that only the jobs read
                results = Results(
                    read_runs(history), read_counts(history), sport=read_sport(history)
                )
                return Source(results, parameters, stored=True)
        except InputError as error:
            log.warning(
                "%s. It is not used: the results will be stored again.", str(error).rstrip(".")
            )
    results = read or (read_results(files, options) if files else simulated_results())
    parameters = {"source": source, "version": version, "code": code, "files": len(files)}
    return Source(
        results,
        parameters | {"simulated": is_simulated(results)} | options.model_dump(mode="json"),
        stored=False,
    )


def is_simulated(results: Results) -> bool:
    """Say whether the simulator named every race and horse, as in a file from `hodgerank simulate`."""
    prefixes = {"race_id": "sim-", "horse": "Simulated "}
    return all(
        results.runs[name].cat.categories.str.startswith(prefix).all()
        for name, prefix in prefixes.items()
    )


def simulated_results() -> Results:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "simulated.csv"
        write_csv(simulate(SIMULATION_SEED), path)
        return read_results([path])
