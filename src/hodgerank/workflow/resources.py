"""The memory and time that each job is expected to take, and what it asks of a cluster."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from snakemake.common.tbdstring import TBDString
from snakemake.exceptions import IncompleteCheckpointException

from hodgerank.config import Config
from hodgerank.contests.names import WIN
from hodgerank.ratings.forecaster import FIT_THREADS
from hodgerank.study.plan import Cost

PROCESS_MB = 800  # a process that compiles, and Snakemake's own
# For each entry in `train` and `holdout`. The time is for each rating.
ENTRY_SECONDS, ENTRY_BYTES = 4e-6, 8000
FORECAST_SECONDS = 300e-6  # for each such entry, where a forecaster is fitted in every fold
SITE_RESOURCES = (
    *("slurm_account", "slurm_partition", "slurm_extra", "qos", "constraint"),
    *("cluster", "clusters", "slurm_cluster"),
)


def site_resources(by_rule: Mapping[str, Any]) -> dict[str, Callable]:
    """Return the account, partition and the like that the profile sets for `rate_windows`."""
    site = by_rule.get("rate_windows", {})
    return {name: _as_function(value) for name, value in site.items() if name in SITE_RESOURCES}


def _as_function(resource: Any) -> Callable:
    def evaluate(
        wildcards: Any, input: Any, attempt: int, threads: int, rulename: str, async_run: Any
    ) -> Any:
        evaluated = resource.evaluate(
            wildcards,
            input=input,
            attempt=attempt,
            threads=threads,
            rulename=rulename,
            async_run=async_run,
        )
        return evaluated.value

    return evaluate


def table_cost(config: Config, entries: int) -> Cost:
    """Estimate the cost of a stage that passes over the study's entries a few times."""
    return Cost(seconds=ENTRY_SECONDS * entries * len(config.ratings), bytes=ENTRY_BYTES * entries)


def fit_cost(config: Config, entries: int) -> Cost:
    """Estimate the cost of fitting the models, or of one trial."""
    seconds = table_cost(config, entries).seconds
    if config.forecasters(WIN):
        seconds += FORECAST_SECONDS * entries
    if config.refit_days:
        _, (first, last) = config.periods
        seconds *= 1 + (last - first).days / config.refit_days / 4
    return Cost(seconds=seconds, bytes=ENTRY_BYTES * entries)


def fit_cores(config: Config, market: str, most: float) -> int:
    """Count the cores that a market's fit can use. Only a forecaster's folds run side by side."""
    return int(min(FIT_THREADS, most)) if config.forecasters(market) else 1


def memory_mb(cost: Cost, attempt: int = 1) -> int:
    """Return the memory to ask for each core, which doubles at every retry."""
    return math.ceil(PROCESS_MB + cost.bytes / 1e6) * 2 ** (attempt - 1)


def runtime_minutes(cost: Cost, attempt: int = 1) -> int:
    """Allow five minutes to start, and for a node ten times slower. It doubles at every retry."""
    return math.ceil(5 + 10 * cost.seconds / 60) * 2 ** (attempt - 1)


def once_planned(function: Callable[[Any, int], Any], meanwhile: Any = None) -> Callable:
    """Wrap a resource's function of the wildcards and the attempt, which needs the plan.

    Snakemake 9.27 fails on a resource that waits for a checkpoint, as in a first dry run. Until
    then, this gives `meanwhile`, by default Snakemake's mark for a value to be determined.
    """

    def resource(wildcards: Any, attempt: int) -> Any:
        try:
            return function(wildcards, attempt)
        except IncompleteCheckpointException:
            return TBDString() if meanwhile is None else meanwhile

    return resource


def requests(
    cost: Callable[[Any], Cost], cores: Callable[[Any], int] = lambda _: 1
) -> dict[str, Any]:
    """Return a rule's `resources`, given its cost and its cores as functions of the wildcards."""

    def memory(wildcards: Any, attempt: int) -> int:
        return cores(wildcards) * memory_mb(cost(wildcards), attempt)

    def minutes(wildcards: Any, attempt: int) -> int:
        return runtime_minutes(cost(wildcards), attempt)

    return {
        "mem_mb": once_planned(memory),
        "runtime": once_planned(minutes),
        "runs_directly": 1,  # our Slurm executor need not start Snakemake again for it
    }
