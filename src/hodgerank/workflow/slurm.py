"""Snakemake's Slurm executor, changed so that a study neither hangs nor depends on the site's MPI default.

The plugin still submits each job, so all its options and resources apply. Two parts are replaced:

- A job of the study runs its rule's command directly. The plugin would start Snakemake again under `srun`, which
  loses SLURM_CONF and hands a one-rank job the PMI variables of the site's `MpiDefault`.
- A job that succeeds leaves a marker file, and one that leaves the queue without it has failed. The plugin relies on
  Slurm's record of finished jobs, and waits for ever when it misses or misreads one.
"""

import asyncio
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import snakemake_executor_plugin_slurm as plugin
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from hodgerank.workflow.resources import THREAD_VARIABLES

ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED"),
    *("NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"),
}
WAITING = {"PENDING", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"}
# Reasons for which Slurm keeps a job pending until someone intervenes.
NEVER_STARTS = re.compile(
    r"PartitionTimeLimit|.*Per(Job|Node).*|MaxMemPerLimit|QOSMin.*|BadConstraints|(Account|QOS)NotAllowed"
    r"|DependencyNeverSatisfied|launch.failed.requeued.held|JobHoldMaxRequeue"
)
ORDINARY_WAIT = {"None", "Priority", "Resources"}


class QueueEntry(NamedTuple):
    state: str
    partitions: str
    reason: str

    @property
    def is_stuck(self) -> bool:
        # With several partitions the reason describes only one of them.
        return (
            self.state == "PENDING"
            and "," not in self.partitions
            and bool(NEVER_STARTS.fullmatch(self.reason))
        )


class Executor(plugin.Executor):
    def __init__(self, workflow: Any, logger: Any) -> None:
        self._slurm_conf = os.environ.get("SLURM_CONF")
        self._last_query = time.monotonic()
        self._outage = False
        self._missing_since: dict[str, float] = {}
        self._reasons_told = set(ORDINARY_WAIT)
        # With `sbatch --wrap`, the submitting shell would expand the paths in the command.
        workflow.executor_settings.pass_command_as_script = True
        workflow.executor_settings.status_command = (
            None  # or the plugin advises on a choice that has no effect
        )
        super().__init__(workflow, logger)

    def __post_init__(self) -> None:
        if self._slurm_conf:  # the plugin has deleted it if Snakemake itself runs in a job
            os.environ["SLURM_CONF"] = self._slurm_conf
        self._markers = Path(self.tmpdir)
        super().__post_init__()

    def get_account_arg(self, job: Any) -> Iterator[str]:
        """Leave an unset account to Slurm, which knows the user's default."""
        return super().get_account_arg(job) if job.resources.get("slurm_account") else iter([""])

    def format_job_exec(self, job: Any) -> str:
        """Return the job's script, whose last step creates its marker."""
        if job.is_group() or not job.params.get(
            "hodgerank"
        ):  # a rule of a workflow that imports this one
            command = super().format_job_exec(job)
        else:
            for path in (*job.output, *job.log, job.benchmark):
                Path(path).parent.mkdir(parents=True, exist_ok=True)
            timed = [
                sys.executable,
                "-P",
                "-m",
                "hodgerank.workflow.benchmark",
                job.benchmark,
                job.shellcmd,
            ]
            command = shlex.join(
                ["env", *(f"{name}={job.threads}" for name in THREAD_VARIABLES), *timed]
            )
        return f"{command} && touch {shlex.quote(str(self._markers))}/$SLURM_JOB_ID"

    async def sleep(self) -> None:
        await asyncio.sleep(0.5)  # only the markers are checked this often

    async def check_active_jobs(
        self, active_jobs: list[SubmittedJobInfo]
    ) -> AsyncIterator[SubmittedJobInfo]:
        """Report the jobs that have ended, and yield the others."""
        if not active_jobs:
            return
        interval = self.workflow.executor_settings.init_seconds_before_status_checks
        queue = self._query_queue() if time.monotonic() > self._last_query + interval else None
        succeeded = {path.name for path in self._markers.iterdir()}
        for job in active_jobs:
            job_id, slurm_log = str(job.external_jobid), (job.aux or {})["slurm_logfile"]
            entry = (queue or {}).get(job_id)
            if job_id in succeeded or (entry and entry.state == "COMPLETED"):
                self.report_job_success(job)
                if not self.workflow.executor_settings.keep_successful_logs:
                    slurm_log.unlink(missing_ok=True)
            elif queue is not None and (failure := self._failure(job_id, entry)):
                self.report_job_error(
                    job, msg=f"Slurm job {job_id} {failure}. ", aux_logs=[str(slurm_log)]
                )
            else:
                self._tell_reason(job_id, entry)
                yield job

    def _tell_reason(self, job_id: str, entry: QueueEntry | None) -> None:
        """Name each unusual reason for waiting once, since a hold or a closed partition may last for good."""
        if entry and entry.state in WAITING and entry.reason not in self._reasons_told:
            self._reasons_told.add(entry.reason)
            self.logger.warning(f"Slurm job {job_id} is waiting to start: {entry.reason}.")

    def _failure(self, job_id: str, entry: QueueEntry | None) -> str | None:
        """Say why a job without a marker has failed, or return None if it may still succeed."""
        if entry is None:  # a shared file system may be slow to show the marker
            waited = time.monotonic() - self._missing_since.setdefault(job_id, time.monotonic())
            return (
                "left the queue unfinished"
                if waited > self.workflow.execution_settings.latency_wait
                else None
            )
        self._missing_since.pop(job_id, None)
        if entry.is_stuck:
            self._call("scancel", job_id)
            return f"was cancelled, since it could never start ({entry.reason})"
        return f"ended as {entry.state}" if entry.state in ENDED else None

    def _query_queue(self) -> dict[str, QueueEntry] | None:
        """Return this run's jobs by id, or None if Slurm does not answer."""
        fields = "--format=%i|%T|%P|%r"
        answer = self._call(
            "squeue", "--all", "--states=all", "--noheader", fields, f"--name={self.run_uuid}"
        )
        self._last_query = time.monotonic()
        if answer.returncode and not self._outage:
            self.logger.warning(
                f"squeue fails, so the study waits for Slurm to answer: {answer.stderr.strip()}"
            )
        self._outage = bool(answer.returncode)
        rows = [line.split("|", 3) for line in answer.stdout.splitlines()]
        return (
            None
            if self._outage
            else {row[0]: QueueEntry(*row[1:]) for row in rows if len(row) == 4}
        )

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        """Cancel by the run's name, since `active_jobs` lacks those that are being checked or submitted."""
        self._job_submission_executor.shutdown(cancel_futures=True)
        if (answer := self._call("scancel", f"--name={self.run_uuid}")).returncode:
            self.logger.warning(f"The study's jobs could not be cancelled: {answer.stderr.strip()}")

    def _call(self, *command: str) -> subprocess.CompletedProcess[str]:
        # A user's SQUEUE_PARTITION or the like would hide jobs.
        environment = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(("SQUEUE_", "SCANCEL_"))
        }
        clusters = ["--clusters=all"] if self._submitted_job_clusters else []
        try:
            return subprocess.run(
                [*command, *clusters], env=environment, capture_output=True, text=True, timeout=60
            )
        except subprocess.TimeoutExpired as error:
            return subprocess.CompletedProcess(command, 1, "", str(error))


def register() -> None:
    """Make `--executor slurm` mean this executor, so that every Slurm profile and `--slurm-*` option works with it."""
    plugins = ExecutorPluginRegistry().plugins
    plugins["slurm"] = replace(plugins["slurm"], executor=Executor)
