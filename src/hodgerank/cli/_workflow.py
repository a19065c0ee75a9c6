"""The Snakefile's side of the package: it plans a run, and stops it with one line where the command would."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hodgerank.cli._display import show_notes_and_progress
from hodgerank.errors import HodgerankError, InputError
from hodgerank.progress import progress
from hodgerank.study.plan import Plan

log = logging.getLogger("hodgerank")

PLAN_VARIABLE = "HODGERANK_PLAN"


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (HodgerankError, OSError) as error:
        sys.exit(f"hodgerank: error: {error}")


@one_line_errors()
def inherited_plan() -> Plan:
    """In a cluster job: the plan of the run that submitted it, whatever has become of the config and results."""
    if PLAN_VARIABLE not in os.environ:
        raise InputError(f"{PLAN_VARIABLE} is unset: a job must inherit the environment of the run that submits it")
    return Plan.load(Path(os.environ[PLAN_VARIABLE]))


@one_line_errors()
def check_config_files() -> None:
    """For profiles/default, on Snakemake's arguments: it meets a bad file before it reads the Snakefile."""
    from hodgerank.config import read_settings

    parser = argparse.ArgumentParser("snakemake", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    for path in parser.parse_known_args()[0].configfile:
        if not path.is_fifo():  # reading would leave Snakemake nothing
            read_settings(path)


def limit_threads(threads: int) -> None:
    """Of the libraries that Snakemake has loaded already, and of those still to come."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(threads)
    os.environ.update({f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "OPENBLAS", "MKL")})
    os.environ["POLARS_MAX_THREADS"] = str(threads)


class Run:
    """One call of Snakemake, in its main process. Imports are late, since every cluster job loads this module."""

    current: "Run | None" = None

    @one_line_errors()
    def __init__(
        self, config_files: Sequence[Path], overrides: Mapping[str, Any], cores: int | None, jobs: int | None
    ) -> None:
        """`overrides` is laid over the first config file. The others are in it already, and are only checked."""
        from hodgerank.config import load_config, read_settings
        from hodgerank.study.planning.planner import plan_study

        show_notes_and_progress()
        log.propagate = False

        defaults, *_ = [read_settings(Path(path)) for path in config_files]
        config = load_config({**defaults, **overrides})
        self._cores = cores or 1
        limit_threads(1 if jobs else self._cores)  # with `jobs` this is a login node, whose cores are everyone's
        with progress("Planning the study"):
            self._study = plan_study(config, slots=jobs or max(self._cores // config.ranks, 1))
        self.plan = self._study.plan
        Run.current = self

    @one_line_errors()
    def begin(self, on_cluster: bool) -> None:
        from hodgerank.study.workspace import lock

        if not on_cluster and self.plan.ranks > self._cores:
            raise InputError(f"`ranks` is {self.plan.ranks}, but the run has only {self._cores} of the cores (--cores)")
        self._lock = lock(self.plan)
        with progress("Storing the results"):
            self._study.store()
        if on_cluster:
            os.environ[PLAN_VARIABLE] = str(self.plan.file)
            # Snakemake writes to this cache even in a job, where the home folder may be read-only or absent.
            os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake/cache").absolute())

    @one_line_errors()
    def finish(self) -> None:
        from hodgerank.study.workspace import remove_leftovers

        remove_leftovers(self.plan)
        self.name_earlier_files()
        self.name_report()

    def name_report(self) -> None:
        from hodgerank.study.workspace import earlier_copies

        report = self.plan.outdir / "report.html"
        if report.exists() and report not in earlier_copies(self.plan):
            log.info("The report is %s, with the tables beside it.", report)

    @one_line_errors()
    def name_earlier_files(self) -> None:
        from hodgerank.study.workspace import earlier_copies

        if names := dict.fromkeys(path.relative_to(self.plan.outdir).parts[0] for path in earlier_copies(self.plan)):
            log.warning("Still from an EARLIER run, in %s: %s.", self.plan.outdir, ", ".join(names))
