"""Where the stages after the ratings run, and what they ask of a cluster."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from hodgerank.ratings.registry import rater_of
from hodgerank.study.plan import Plan
from hodgerank.study.planning.batching import RANK_MB, TRIAL_BYTES, TRIAL_SECONDS

LOGIN_NODE_SECONDS = 5.0  # longer work is queued
# Rough seconds on one core, for each run in `train` and `holdout` and each rating.
RUN_SECONDS = 4e-6
SITE_RESOURCES = (
    *("slurm_account", "slurm_partition", "slurm_extra", "qos", "constraint"),
    *("cluster", "clusters", "slurm_cluster"),
)


def site_resources(by_rule: Mapping[str, Any]) -> dict[str, Any]:
    """Return the account, partition and the like that the profile sets for `rate_windows`. Every job takes them."""

    def as_function(resource: Any) -> Callable:
        return lambda wildcards, input, attempt, threads, rulename, async_run: (
            resource.evaluate(
                wildcards, input=input, attempt=attempt, threads=threads, rulename=rulename, async_run=async_run
            ).value
        )

    site = by_rule.get("rate_windows", {})
    return {name: as_function(resource) for name, resource in site.items() if name in SITE_RESOURCES}


def stage_seconds(plan: Plan, stage: str, runs: int) -> float:
    """Estimate a stage's time on one core, given the number of runs in `train` and `holdout`."""
    seconds = RUN_SECONDS * runs * len(plan.config["ratings"])
    if stage == "fit":
        if any(rater_of(rating).FITS_FORECAST for rating in plan.config["ratings"]):
            seconds += LOGIN_NODE_SECONDS + TRIAL_SECONDS * runs
        if refit_days := plan.config["refit_days"]:
            seconds *= 1 + (plan.holdout[1] - plan.holdout[0]).days / refit_days / 4
    return seconds


def stage_requests(seconds: float, runs: int) -> dict[str, Any]:
    """Return a stage's memory and time, with room for a node ten times slower. Both double at every retry."""
    return {
        "mem_mb": lambda wildcards, attempt: math.ceil(RANK_MB + TRIAL_BYTES * runs / 1e6) * 2 ** (attempt - 1),
        "runtime": lambda wildcards, attempt: math.ceil(5 + 10 * seconds / 60) * 2 ** (attempt - 1),
    }
