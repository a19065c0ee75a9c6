"""Running Snakemake on the study. It runs in this process, so it cannot outlive the command."""

import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import IO

from hodgerank.config import read_settings
from hodgerank.study.bundle import workflow_folder

# With any of these options the user asks for Snakemake's own output.
OWN_OUTPUT = ("dryrun", "printshellcmds", "verbose", "debug", "debug_dag", "logger", "touch", "lint", "report")


def run_snakemake(config: Path, options: Sequence[str] = ()) -> int:
    """Run the workflow on a config file, with Snakemake's targets and options, and return the exit status."""
    read_settings(config)  # Snakemake would answer a broken file with a traceback
    from snakemake import cli
    from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

    from hodgerank.cli import _logger
    from hodgerank.workflow.session import Session

    # The environment's own mpiexec must be found even if the environment was not activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_hodgerank", _logger)
    folder = workflow_folder()
    # --configfile takes every word up to the next option, so it must not come just before the caller's targets.
    words = ["--configfile", str(config.absolute()), "--snakefile", str(folder / "Snakefile")]
    words += ["--workflow-profile", str(folder / "profiles" / "default"), *with_slurm_profile(options)]
    try:
        with redirect_stderr(io.StringIO()), redirect_stdout(io.StringIO()):  # it would name its profiles
            parser, arguments = cli.parse_args(words)
    except (SystemExit, Exception):
        return cli.main(words)  # which says what is wrong, or prints its help
    if arguments.quiet is not None or any(getattr(arguments, name) for name in OWN_OUTPUT):
        return 0 if cli.args_to_api(arguments, parser) else 1

    arguments.logger = ["hodgerank"]
    with Path(os.devnull).open("w") as nowhere, jobs_output_to(nowhere):  # it is in their logs too
        succeeded = cli.args_to_api(arguments, parser)
    if succeeded and Session.current and (notice := Session.current.report_notice()):
        logging.getLogger(__name__).info(notice)
    return 0 if succeeded else 1


@contextmanager
def jobs_output_to(stream: IO) -> Iterator[None]:
    """Redirect the standard output of child processes. What this process prints, such as a --dag, stays."""
    with os.fdopen(os.dup(1), "w") as original, redirect_stdout(original):
        os.dup2(stream.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 1)


def with_slurm_profile(options: Sequence[str]) -> list[str]:
    """Let `--profile slurm` mean the current folder's profile, or else the shipped one."""
    profile = workflow_folder() / "profiles" / "slurm"
    if any(Path("slurm").glob("*.yaml")):
        profile = Path("slurm").absolute()
    elif not profile.is_dir():  # an archive has none
        return list(options)
    chosen = f"--profile={profile}"
    words: list[str] = []
    for word in options:
        if word == "slurm" and words[-1:] == ["--profile"]:
            words[-1] = chosen
        else:
            words.append(chosen if word == "--profile=slurm" else word)
    return words
