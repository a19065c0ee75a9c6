"""One run of Snakemake on a study: its settings, its plan, and what is done before and after."""

import gc
import json
import logging
import math
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.logging import logger

from hodgerank.config import Config, load_config, read_settings
from hodgerank.contests.reading.paths import result_files
from hodgerank.contests.stored_history import stored_parameters
from hodgerank.errors import InputError
from hodgerank.io import hdf5
from hodgerank.io.fingerprints import files_fingerprint
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.numerics.solvers import check_solver
from hodgerank.study.functions import with_checksums
from hodgerank.study.grid import candidate_configs
from hodgerank.study.layout import Layout
from hodgerank.study.leftovers import current_benchmarks, remove_leftovers
from hodgerank.study.outdir import check_outdir, lock
from hodgerank.study.plan import Plan
from hodgerank.study.usage import core_hours
from hodgerank.workflow import slurm
from hodgerank.workflow.claim import (
    claim_file,
    mark_outdir,
    remind_to_read,
    reminder_file,
    renew_claim,
)
from hodgerank.workflow.errors import one_line_errors
from hodgerank.workflow.forking.control import start_fork_server, stop_fork_server
from hodgerank.workflow.resources import site_resources
from hodgerank.workflow.slurm.queue import cores_of_smallest_node
from hodgerank.workflow.variables import set_job_variables

# Neither reading nor planning looks at these, so a new value must not redo them.
UNPLANNED = {
    *StakingParameters.model_fields,
    *BootstrapParameters.model_fields,
    *("results", "outdir", "ranks", "solver"),
    *(key for key in Config.model_fields if key.startswith("archive_")),
}
SMALL_RESULTS_BYTES = 50e6  # of larger results, even the light stages are queued


class Session:
    """Checks the settings as the Snakefile is read, and gives the rules the plan once it is made.

    Args:
        workflow: The Snakefile's `workflow`.
        config: The Snakefile's `config`, which is laid over the config.yaml beside it.

    Attributes:
        given: The settings as the user gave them.
        files: The results' files.
        source: A fingerprint of their contents, and of the settings that planning looks at.
        checkpoint: The Snakefile sets this to `checkpoints.read_results`.
    """

    current: "Session | None" = None

    @one_line_errors()
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        self._lock = ExitStack()
        self.checkpoint: Any = None
        self._is_module = str(workflow.current_basedir) != str(workflow.basedir)
        defaults = read_settings(Path(str(workflow.current_basedir), "config.yaml"))
        self.given = with_checksums(load_config(defaults | dict(config)))
        check_solver(self.given.solver, self.given.ranks)
        candidate_configs(self.given)  # a bad grid is refused before the results are read
        check_outdir(self.given, has_results=bool(self.given.results))
        self.files = result_files(self.given.results) if self.given.results else []
        _check_no_braces([self.given.outdir, *self.files])
        self.source = files_fingerprint(self.files, self.planned_settings, version("hodgerank"))

        self.layout = Layout(self.given.outdir)
        self.claim = claim_file(self.layout)
        self.reminder = reminder_file(self.layout)
        self.site = site_resources(workflow.resource_settings.overwrite_resources)
        if workflow.is_main_process:
            self._prepare()
        slurm.register()
        Session.current = self

    def _prepare(self) -> None:
        logging.getLogger("hodgerank").propagate = False
        is_new = renew_claim(self.layout)
        is_current = self._plan_is_current()
        remind_to_read(self.layout, is_current)
        if self._workflow.output_settings.dryrun and (is_new or not is_current):
            # This loads the readers and polars, which a real run leaves to its first job.
            from hodgerank.workflow.preview import preview

            preview(self.files, self.given, self.most_threads)
        set_job_variables(self.given.ranks, self.on_cluster)
        if self.on_cluster or self._workflow.output_settings.dryrun:
            stop_fork_server()  # `hodgerank study` starts one before it can know
        else:
            start_fork_server()

    def _plan_is_current(self) -> bool:
        if not (self.layout.plan.exists() and self.layout.history.exists()):
            return False
        return json.loads(self.layout.plan.read_bytes())["source"] == self.source

    @property
    def planned_settings(self) -> dict[str, Any]:
        """The user's settings that reading and planning look at."""
        return self.given.model_dump(mode="json", exclude_unset=True, exclude=UNPLANNED)

    @property
    def on_cluster(self) -> bool:
        """Whether jobs are queued. Only then does Snakemake limit their number."""
        return bool(self._workflow.resource_settings.nodes)

    @cached_property
    def most_threads(self) -> float:
        """The most cores that one process may ask for. A local job is held to `--cores` anyway."""
        return cores_of_smallest_node() if self.on_cluster else math.inf

    @cached_property
    def is_small(self) -> bool:
        """Whether the stages that only join and write tables can run on a login node."""
        return sum(file.stat().st_size for file in self.files) <= SMALL_RESULTS_BYTES

    @property
    def published(self) -> list[Path]:
        """The files that the study gives its user."""
        return self.layout.published(self.given.markets, bool(self.given.search))

    def results(self, wildcards: Any) -> list[Any]:
        """Return the results' files, as the checkpoint's input.

        Their content is among its params, so their times need not count. But another workflow may
        make them again after that content was read, and then Snakemake must see the new times.
        """
        return list(self.files) if self._is_module else ancient(self.files)

    def history(self, wildcards: Any) -> list[Any]:
        """Return the history, the plan and the claim, as a rule's input once they are made.

        The first two are `ancient`, since a rule's params say whether the part of them that it
        reads has changed.
        """
        self.checkpoint.get()
        return [ancient(self.layout.history), ancient(self.layout.plan), self.claim]

    @property
    def plan(self) -> Plan:
        """The plan. Until the results are read, asking for it tells Snakemake to wait for them."""
        self.checkpoint.get()
        return self._stored_plan

    @cached_property
    def _stored_plan(self) -> Plan:
        return Plan.model_validate_json(self.layout.plan.read_bytes())

    @property
    def read_source(self) -> list[str]:
        """Like `source`, but of the files as the checkpoint found them."""
        return [self.plan.source, stored_parameters(self.layout.history)["source"]]

    @cached_property
    def config(self) -> Config:
        """The settings, with those that planning filled in."""
        unplanned = self.given.model_dump(mode="json", exclude_unset=True, include=UNPLANNED)
        return load_config(self.plan.config | unplanned)

    @one_line_errors()
    def begin(self) -> None:
        """Lock `outdir`, and mark it as the study's. A dry run never calls this."""
        ranks = self.given.ranks
        cores = self._workflow.resource_settings.cores
        if not self._workflow.non_local_exec and ranks > cores:
            raise InputError(
                f"`ranks` is {ranks}, but the run has only {cores} of the cores (--cores)"
            )
        self._lock.enter_context(lock(self.layout))
        mark_outdir(self.layout, self.claim)
        _keep_targets(self._workflow.dag)

    @one_line_errors()
    def finish(self, succeeded: bool) -> None:
        """Delete what a successful run leaves unused, give its answer, and release `outdir`."""
        _exit_promptly()
        with self._lock:
            current = self._current_files()
            if succeeded and self.layout.plan in current:
                remove_leftovers(self.layout, self._stored_plan)
            others = [path for path in self.published if path.exists() and path not in current]
            names = dict.fromkeys(path.relative_to(self.layout.outdir).parts[0] for path in others)
            if names:
                logger.warning(
                    f"Still from an EARLIER run, in {self.layout.outdir}: {', '.join(names)}."
                )
            notice = self.report_notice()
            if succeeded and notice:
                logger.info(notice, extra={"is_notice": True})

    def _current_files(self) -> set[Path]:
        """Return the files that this run has made, or found to be up to date."""
        dag = self._workflow.dag
        done = [job for job in dag.jobs if dag.finished(job) or not dag.needrun(job)]
        return {Path(path) for job in done for path in job.output}

    def report_notice(self) -> str | None:
        """Give the answer and say where the report is, if this run saw it up to date."""
        stored = self.layout.stored("report")
        if stored not in self._current_files() or not stored.exists():
            return None
        with hdf5.read(stored, "report") as file:
            summary = hdf5.parameters(file)["summary"]
        hours = core_hours(current_benchmarks(self.layout, self._stored_plan))
        used = f"Its jobs used {hours:.3g} core-hours."
        where = f"The report is {self.layout.report}, with the tables beside it."
        return "\n".join(["", *summary, used, where])


def _check_no_braces(paths: list[Path]) -> None:
    for path in paths:
        if set("{}") & set(str(path)):
            raise InputError(f"{path} holds a brace, which Snakemake would take for a wildcard")


def _keep_targets(dag: Any) -> None:
    """Ask for the files of `--until`'s jobs by name.

    After a checkpoint, Snakemake 9.27 would drop each such job that has a wildcard.
    """
    for job in dag.targetjobs:
        dag.targetfiles.update(job.output)


def _exit_promptly() -> None:
    """Cancel the timers of Snakemake's limit on the rate of jobs, which would delay its exit."""
    for thread in threading.enumerate():
        if not isinstance(thread, threading.Timer):
            continue
        if thread.function.__module__.startswith("snakemake.scheduling"):
            thread.cancel()
    gc.freeze()  # nor need it search the libraries' objects for garbage
