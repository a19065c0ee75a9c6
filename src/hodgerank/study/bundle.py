"""The workflow's files, wherever the package is installed, and running Snakemake on them."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from hodgerank.config import read_settings

PACKAGE = Path(__file__).resolve().parents[1]


def workflow_folder() -> Path:
    """The folder of the Snakefile: inside an installed package, else the top of the checkout."""
    bundled = PACKAGE / "bundled"
    return bundled if bundled.is_dir() else PACKAGE.parents[1]


def over_defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings laid over the workflow's own config.yaml, as a study has them."""
    return {**read_settings(workflow_folder() / "config.yaml"), **settings}


def run_study(config: Path, options: Sequence[str] = (), folder: Path | None = None, stdout: IO | None = None) -> int:
    """Run the workflow on a config file with Snakemake's `options`, from `folder`, and give its exit status."""
    read_settings(config)  # Snakemake would answer a broken file with a traceback. Its values may yet be overridden.
    # --configfile takes every word up to the next option, so it must not come just before the caller's targets.
    command = [sys.executable, "-P", str(workflow_folder() / "workflow" / "launch.py")]
    command += ["--configfile", str(config.absolute())]
    command += ["--snakefile", str(workflow_folder() / "Snakefile"), *with_slurm_profile(options)]
    # The environment's own mpiexec must be found even if it was not activated.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    with subprocess.Popen(command, cwd=folder, stdout=stdout, env=os.environ | {"PATH": path}) as snakemake:
        handler = signal.signal(signal.SIGTERM, lambda *_: snakemake.terminate())
        try:
            while snakemake.returncode is None:
                try:
                    snakemake.wait()
                except KeyboardInterrupt:
                    # It may have been meant for this process alone. Snakemake then needs time to cancel its jobs.
                    snakemake.send_signal(signal.SIGINT)
        finally:
            signal.signal(signal.SIGTERM, handler)
    return snakemake.returncode if snakemake.returncode >= 0 else 128 - snakemake.returncode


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
