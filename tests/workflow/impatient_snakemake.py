"""Snakemake, asking Slurm about its jobs every second. The plugin's own wait grows by ten seconds at a time."""

import asyncio

if __name__ == "__main__":
    from snakemake.cli import main
    from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

    RemoteExecutor.sleep = lambda self: asyncio.sleep(1)
    main()
