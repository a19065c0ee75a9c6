"""The memory and time that each job is expected to take, and what it asks of a cluster."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from hodgerank.ratings.registry import rater_of
from hodgerank.study.plan import Plan
from hodgerank.study.planning.batching import PAIR_BYTES

LOGIN_NODE_SECONDS = 5.0  # longer work is queued
PROCESS_MB = 800  # a process that compiles, and the one that measures it
RUN_SECONDS, RUN_BYTES = (
    4e-6,
    8000,
)  # for each run in `train` and `holdout`; the time is for each rating
FORECAST_SECONDS = 300e-6  # for each such run, where `form` is fitted in every fold
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
SITE_RESOURCES = (
    *("slurm_account", "slurm_partition", "slurm_extra", "qos", "constraint"),
    *("cluster", "clusters", "slurm_cluster"),
)


def site_resources(by_rule: Mapping[str, Any]) -> dict[str, Any]:
    """Return the account, partition and the like that the profile sets for `rate_windows`. Every job takes them."""

    def as_function(resource: Any) -> Callable:
        return lambda wildcards, input, attempt, threads, rulename, async_run: (
            resource.evaluate(
                wildcards,
                input=input,
                attempt=attempt,
                threads=threads,
                rulename=rulename,
                async_run=async_run,
            ).value
        )

    site = by_rule.get("rate_windows", {})
    return {
        name: as_function(resource) for name, resource in site.items() if name in SITE_RESOURCES
    }


class Cost(NamedTuple):
    """A job's estimated time on one core, and the memory for each of its cores."""

    seconds: float
    bytes: float
    cores: int = 1


def batch_cost(plan: Plan, name: str) -> Cost:
    batch = plan.costliest(name)
    return Cost(batch.seconds, PAIR_BYTES * batch.largest_window, plan.ranks)


def trial_cost(plan: Plan, name: str) -> Cost:
    return Cost(FORECAST_SECONDS * plan.trials[name].runs, RUN_BYTES * plan.trials[name].runs)


def fits_forecast(plan: Plan) -> bool:
    return any(rater_of(rating).FITS_FORECAST for rating in plan.config["ratings"])


def stage_cost(plan: Plan, stage: str, runs: int) -> Cost:
    """Estimate the cost of a stage after the ratings, given the number of runs in `train` and `holdout`."""
    seconds = RUN_SECONDS * runs * len(plan.config["ratings"])
    if stage == "fit":
        if fits_forecast(plan):
            seconds += LOGIN_NODE_SECONDS + FORECAST_SECONDS * runs
        if refit_days := plan.config["refit_days"]:
            seconds *= 1 + (plan.holdout[1] - plan.holdout[0]).days / refit_days / 4
    return Cost(seconds, RUN_BYTES * runs)


def memory_mb(cost: Cost, attempt: int) -> int:
    """Return the memory to ask for each core, which doubles at every retry."""
    return math.ceil(PROCESS_MB + cost.bytes / 1e6) * 2 ** (attempt - 1)


def runtime_minutes(cost: Cost, attempt: int) -> int:
    """Allow five minutes to start and compile, and for a node ten times slower. The time doubles at every retry."""
    return math.ceil(5 + 10 * cost.seconds / 60) * 2 ** (attempt - 1)


def requests(cost: Callable[[Any], Cost]) -> dict[str, Callable]:
    """Return a rule's `mem_mb` and `runtime`, given the cost of its job as a function of the wildcards."""
    return {
        "mem_mb": lambda wildcards, attempt: (
            cost(wildcards).cores * memory_mb(cost(wildcards), attempt)
        ),
        "runtime": lambda wildcards, attempt: runtime_minutes(cost(wildcards), attempt),
    }
