"""Running Snakemake on the study. It runs in this process, so it cannot outlive the command."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from hodgerank.config import read_settings
from hodgerank.study.bundle import workflow_folder


def run_snakemake(config: Path, options: Sequence[str] = ()) -> int:
    """Run the workflow with Snakemake's targets and options, and return the exit status."""
    read_settings(config)  # Snakemake would answer a broken file with a traceback
    from snakemake import cli

    # The environment's own mpiexec must be found even if the environment was not activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    folder = workflow_folder()
    # --configfile takes every word up to the next option, so it must not come just before the
    # caller's targets.
    words = ["--configfile", str(config.absolute()), "--snakefile", str(folder / "Snakefile")]
    words += ["--workflow-profile", str(folder / "profiles" / "default")]
    words += with_slurm_profile(options)
    unseen = io.StringIO()  # Snakemake would name its profiles
    try:
        with redirect_stderr(unseen), redirect_stdout(unseen):
            parser, arguments = cli.parse_args(words)
    except (SystemExit, Exception):
        return cli.main(words)  # which says what is wrong, or prints its help
    return 0 if cli.args_to_api(arguments, parser) else 1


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
