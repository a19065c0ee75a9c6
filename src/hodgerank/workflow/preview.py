"""Tell a dry run what lies behind the checkpoint, where Snakemake cannot yet see."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from hodgerank.config import Config, load_config
from hodgerank.contests.names import WIN
from hodgerank.study.layout import Layout
from hodgerank.study.planning.planner import plan_study
from hodgerank.study.source import read_for_study
from hodgerank.workflow.resources import fit_cores, fit_cost, memory_mb, runtime_minutes

log = logging.getLogger(__name__)


def preview(files: Sequence[Path], config: Config, most_threads: float) -> None:
    """Check the results and plan the study in memory, and log what its jobs will ask for."""
    plan = plan_study(read_for_study(files, config), config, Layout(config.outdir))
    by_rater = defaultdict(list)
    for name, cost in plan.batch_costs.items():
        by_rater[name.partition("/")[0]].append(cost)

    log.info("Once the results are read, these jobs follow, but for any that are up to date:")
    for rater, costs in by_rater.items():
        log.info(
            "  rate_windows (%s): %d, each asking for %d x %d MB and %d minutes at most",
            rater,
            len(costs),
            config.ranks,
            max(map(memory_mb, costs)),
            max(map(runtime_minutes, costs)),
        )
    counts = {"score_trial": len(plan.trials), "split_window": len(plan.harmonic_digests)}
    for rule, count in counts.items():
        if count:
            log.info("  %s: %d", rule, count)
    planned = load_config(plan.config)
    fit = fit_cost(planned, plan.entries)
    cores = fit_cores(planned, WIN, most_threads)
    message = "  fit_models asks for %d x %d MB and %d minutes"
    log.info(message, cores, memory_mb(fit), runtime_minutes(fit))
