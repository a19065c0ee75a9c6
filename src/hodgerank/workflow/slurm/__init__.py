"""Snakemake's Slurm executor, changed to be safe to leave running on a shared cluster.

The Slurm plugin still words each request, so its options and resources apply. The rest differs:

- A `shell` rule that has the resource `runs_directly` runs just its command. The plugin starts
  Snakemake again under `srun`, which loses SLURM_CONF and hands a one-rank job the PMI variables of
  the site's `MpiDefault`.
- A job that succeeds leaves a marker file, and one that leaves the queue without it has failed. The
  plugin relies on Slurm's record of finished jobs, and waits for ever when it misses one.
- A job that meets a limit on submitted jobs waits for room, and one that can never start fails.
"""

from dataclasses import replace

from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from hodgerank.workflow.slurm.executor import Executor


def register() -> None:
    """Make `--executor slurm` mean this executor. A Snakefile calls this, anywhere in it.

    Every Slurm profile and `--slurm-*` option then works with it.
    """
    plugins = ExecutorPluginRegistry().plugins
    plugins["slurm"] = replace(plugins["slurm"], executor=Executor)
