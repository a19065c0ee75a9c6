"""One run of Snakemake on a study. Snakemake's own child processes load this too, so the heavy imports are late."""

import argparse
import gc
import logging
import os
import shlex
import sys
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.logging import logger

from hodgerank.errors import HodgerankError, InputError
from hodgerank.io.fingerprints import fingerprint
from hodgerank.progress import progress
from hodgerank.ratings.interface import FIT_THREADS
from hodgerank.study.plan import Plan
from hodgerank.workflow import slurm
from hodgerank.workflow.resources import (
    LOGIN_NODE_SECONDS,
    THREAD_VARIABLES,
    Cost,
    fits_forecast,
    requests,
    site_resources,
    stage_cost,
)


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (HodgerankError, OSError) as error:
        sys.exit(f"hodgerank: error: {error}")


@one_line_errors()
def check_config_files() -> None:
    """Check the files given to --configfile. profiles/default calls this before Snakemake opens them."""
    from hodgerank.config import check_overrides, read_settings

    parser = argparse.ArgumentParser("snakemake", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    parser.add_argument("--config", "-C", nargs="*", default=[])
    arguments = parser.parse_known_args()[0]
    check_overrides(arguments.config)
    for path in arguments.configfile:
        if not path.is_fifo():  # reading would leave Snakemake nothing
            read_settings(path)


def limit_threads(threads: int) -> None:
    """Limit the numerical libraries, whether they are loaded already or not."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(threads)
    os.environ.update(dict.fromkeys([*THREAD_VARIABLES, "POLARS_MAX_THREADS"], str(threads)))


def exit_promptly() -> None:
    """Cancel the timers of Snakemake's limit on the rate of jobs, each of which delays its exit by a whole timespan."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and thread.function.__module__.startswith(
            "snakemake.scheduling"
        ):
            thread.cancel()
    gc.freeze()  # nor need it search the libraries' objects for garbage


class Session:
    """Plans the study as the Snakefile is read, and gives the rules their files, parameters and resources.

    Nothing is written or deleted before `begin`, which a dry run never calls.

    Args:
        workflow: The Snakefile's `workflow`.
        config: The Snakefile's `config`, which is laid over the config.yaml beside it.
    """

    current: "Session | None" = None

    @one_line_errors()
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow, self._config = workflow, config
        self._defaults = Path(str(workflow.current_basedir), "config.yaml")
        self._variable = f"HODGERANK_PLAN_{fingerprint(str(config.get('outdir')))}"
        self._begun, self._lock = not workflow.is_main_process, ExitStack()
        self._outdated: set[Path] = set()
        self._runs = 0
        self.site = site_resources(workflow.resource_settings.overwrite_resources)
        self.outdated_flag = f".snakemake/outdated-{uuid.uuid4().hex}"
        if not workflow.is_main_process and self._variable in os.environ:
            self.plan = Plan.load(
                Path(os.environ[self._variable])
            )  # planning again would cut other batches
        else:
            self.study = self._plan_study()
            self.plan, self._outdated = self.study.plan, self.study.outdated
            days = self.study.source.results.runs["date"]
            self._runs = int(days.between(str(self.plan.train[0]), str(self.plan.holdout[1])).sum())
        self._plan_file = str(self.plan.file)
        slurm.register()
        Session.current = self

    def _plan_study(self) -> Any:
        from hodgerank.config import load_config, read_settings
        from hodgerank.io.yaml_text import as_written
        from hodgerank.study.planning.planner import plan_study

        logging.getLogger("hodgerank").propagate = False
        settings = dict(self._config)
        for path in (
            self._workflow.overwrite_configfiles
            if self._workflow.modifier.is_main_snakefile()
            else ()
        ):
            # Snakemake's own reader lets a repeated key pass, and takes a column named Off for false.
            settings = as_written(settings, read_settings(Path(path)))
        config = load_config(read_settings(self._defaults) | settings)
        if (
            config.ranks == 1
        ):  # HDF5 and MPI load UCX, whose memory hooks are slow to install and serve only messages
            os.environ.setdefault("UCX_MEM_EVENTS", "no")
        cores, jobs = (
            self._workflow.resource_settings.cores or 1,
            self._workflow.resource_settings.nodes,
        )
        limit_threads(
            1 if jobs else cores
        )  # with `jobs` this is a login node, whose cores are shared
        with progress("Planning the study"):
            return plan_study(config, slots=jobs or max(cores // config.ranks, 1))

    @property
    def params(self) -> dict[str, Any]:
        """The `params` of every rule that calls the package: the command and the plan's file."""

        # Snakemake reruns no job for a change in a parameter that takes `output`.
        def plan_file(wildcards: Any, output: Any) -> str:
            # It ignores the `onstart` of a workflow that is imported with `module`.
            if self._workflow.execution_settings and not self._workflow.dryrun:
                self.begin()
            return self._plan_file

        return {
            "hodgerank": shlex.join([sys.executable, "-P", "-m", "hodgerank"]),
            "plan": plan_file,
        }

    def outputs(self, stage: str) -> dict[str, Path]:
        """Name a stage's files for its rule: ratings.csv is `ratings_csv`."""
        return {path.name.replace(".", "_"): path for path in self.plan.outputs(stage)}

    def history(self, outputs: Iterable[Path]) -> list[Any]:
        """Return the history as an input of the job with these outputs. New results alone redo no job."""
        exists = self.plan.history.exists() or not all(path.exists() for path in outputs)
        return [ancient(self.plan.history)] if exists else []

    def outdated(self, outputs: Iterable[Path]) -> list[str]:
        """Return an input that makes Snakemake run the job, if a file that it writes or may read must be redone."""
        needed = self._outdated and any(
            path in self._outdated or not path.exists() for path in outputs
        )
        return [self.outdated_flag] if needed else []

    def cost(self, stage: str) -> Cost:
        return stage_cost(self.plan, stage, self._runs)

    @property
    def fit_threads(self) -> int:
        """The threads of `fit_models`. A queued job asks for one core, since not every site would grant more."""
        return (
            FIT_THREADS
            if fits_forecast(self.plan) and not self._workflow.resource_settings.nodes
            else 1
        )

    def is_light(self, stage: str) -> bool:
        """Whether the stage is brief enough for a cluster's login node."""
        return self.cost(stage).seconds <= LOGIN_NODE_SECONDS

    def resources(self, stage: str) -> dict[str, Callable]:
        return requests(lambda wildcards: self.cost(stage)) | self.site

    @one_line_errors()
    def begin(self) -> None:
        """Lock `outdir`, store the plan and prepare the jobs' environment, once."""
        from hodgerank.study.workspace import lock

        if self._begun:
            return
        self._begun, on_cluster, cores = (
            True,
            self._workflow.non_local_exec,
            self._workflow.resource_settings.cores,
        )
        if not on_cluster and self.plan.ranks > cores:
            raise InputError(
                f"`ranks` is {self.plan.ranks}, but the run has only {cores} of the cores (--cores)"
            )
        self._lock.enter_context(lock(self.plan))
        self.study.store_plan()
        os.environ[self._variable] = self._plan_file
        # If Snakemake itself runs under srun, MPI would take each job for a rank of that launch.
        for name in [name for name in os.environ if name.startswith(("PMI_", "PMIX_"))]:
            del os.environ[name]
        # A compute node may be unable to write to the home folder even where the login node can.
        if on_cluster or not os.access(Path.home(), os.W_OK):
            os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake/cache").absolute())
            os.environ.setdefault(
                "MPLCONFIGDIR", str(Path(".snakemake/cache/matplotlib").absolute())
            )

    def store_results(self, log: str) -> None:
        """Write the history. The results were read for planning, so only a child process reads them again."""
        study = self.study if self._workflow.is_main_process else self._plan_study()
        if study.plan.source != self.plan.source:
            raise InputError("the results changed while the study was starting: run it again")
        study.store_history()
        Path(log).write_text(f"stored {len(study.source.results.runs)} runs\n", encoding="utf-8")

    @one_line_errors()
    def finish(self, succeeded: bool) -> None:
        """Delete what a successful run leaves unused, name the files of an earlier run, and release `outdir`."""
        from hodgerank.study.workspace import earlier_copies, remove_leftovers

        exit_promptly()
        with self._lock:
            if succeeded:
                self.begin()  # an importing workflow may have run only its own jobs
                remove_leftovers(self.plan)
            outdir = self.plan.outdir
            if names := dict.fromkeys(
                path.relative_to(outdir).parts[0] for path in earlier_copies(self.plan)
            ):
                logger.warning(f"Still from an EARLIER run, in {outdir}: {', '.join(names)}.")
            if succeeded and (notice := self.report_notice()):
                logger.info(notice, extra={"is_notice": True})

    def report_notice(self) -> str | None:
        """Give the answer and say where the report is, unless it is missing or from an earlier run."""
        from hodgerank.io.stored_tables import load_tables
        from hodgerank.study.workspace import earlier_copies

        report, stored = self.plan.outdir / "report.html", self.plan.original("report.h5")
        if not (report.exists() and stored.exists()) or report in earlier_copies(self.plan):
            return None
        summary = load_tables(stored, "report")[0]["summary"]
        return "\n".join(["", *summary, f"The report is {report}, with the tables beside it."])
