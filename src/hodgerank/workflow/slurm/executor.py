"""The executor, which submits Snakemake's jobs and follows them to their end."""

import asyncio
import os
import re
import shlex
import threading
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake_executor_plugin_slurm.submit_string import get_submit_command
from snakemake_executor_plugin_slurm.utils import get_job_wildcards, set_gres_string
from snakemake_executor_plugin_slurm.validation import validate_slurm_extra
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

from hodgerank.study.usage import JOB_START
from hodgerank.workflow.slurm import queue
from hodgerank.workflow.slurm.failures import end_of_log, how_it_ended
from hodgerank.workflow.slurm.limits import why_never
from hodgerank.workflow.slurm.queue import JobId, QueueEntry, SlurmError
from hodgerank.workflow.slurm.submission import NoRoom, submit

# The states are those of "Job State Codes" in Slurm's manual. In any other, a job is under way.
FAILED = {
    "BOOT_FAIL",
    "CANCELLED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
}
WAITING = {"PENDING", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"}
ORDINARY_WAIT = {"None", "Priority", "Resources"}
# Slurm has given up launching such a job, though a new one may find a sound node.
LAUNCH_FAILED = re.compile(r".*requeued.held|JobHoldMaxRequeue")
CHECKS_BETWEEN_REMINDERS = 15
MARKER_SECONDS = 0.5
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(kw_only=True)
class QueuedJob(SubmittedJobInfo):
    id: JobId
    marker: Path
    slurm_log: Path
    submitted: float
    missing_since: float | None = None


class Executor(plugin.Executor):
    def __init__(self, workflow: Any, logger: Any) -> None:
        self._slurm_conf = os.environ.get("SLURM_CONF")
        self._interval = workflow.executor_settings.init_seconds_before_status_checks
        self._last_query = time.monotonic()
        self._next_refusal_told = 0.0
        self._outage = False
        self._clusters: set[str] = set()
        self._accounts = {"": ""}  # Slurm knows the user's default
        self._checks_by_reason: Counter[str] = Counter()
        self._stopping = threading.Event()
        workflow.executor_settings.pass_command_as_script = True
        # Otherwise the plugin advises on a choice that has no effect.
        workflow.executor_settings.status_command = None
        super().__init__(workflow, logger)

    def __post_init__(self) -> None:
        if self._slurm_conf:  # the plugin has deleted it if Snakemake itself runs in a job
            os.environ["SLURM_CONF"] = self._slurm_conf
        self._markers = Path(self.tmpdir)
        super().__post_init__()
        # The plugin would choose this cluster's default partition for a job on any cluster.
        self._fallback_partition = ""
        if self.array_jobs:
            self.logger.warning("Job arrays are not supported, so each job is submitted by itself.")
            self.array_jobs: set[str] = set()

    def run_job(self, job: Any) -> None:
        """Submit one job. The plugin calls this in a thread, which would hide an exception."""
        try:
            self._submit(job)
        except Exception as error:
            self.report_job_error(SubmittedJobInfo(job), f"The job was not submitted: {error}")

    def _submit(self, job: Any) -> None:
        kind = "group" if job.is_group() else "rule"
        wildcards = get_job_wildcards(job)
        logs = self.slurm_logdir / f"{kind}_{job.name}" / wildcards
        logs.mkdir(parents=True, exist_ok=True)
        comment = f"rule_{job.name}_wildcards_{wildcards}" if wildcards else f"rule_{job.name}"
        validate_slurm_extra(job)
        request = {
            "run_uuid": self.run_uuid,
            "slurm_logfile": logs / "%j.log",
            "comment_str": comment,
            "account": self._account_option(job),
            "partition": self.get_partition_arg(job),
            "workdir": self.workflow.workdir_init,
        }
        settings = self.workflow.executor_settings
        sbatch = get_submit_command(job, request, settings, self._failed_nodes)
        sbatch += set_gres_string(job)
        marker = self._markers / uuid.uuid4().hex
        command = f"{self.format_job_exec(job)} && touch {shlex.quote(str(marker))}"

        # Ctrl-C may end sbatch after it has queued the job, and before it has said where.
        for name in ("cluster", "clusters", "slurm_cluster"):
            self._clusters.update(str(job.resources.get(name) or "").split(","))
        job_id = self._submit_when_there_is_room(sbatch, command)
        if job_id is None:
            return
        self._clusters.add(job_id.cluster)
        slurm_log = logs / f"{job_id.number}.log"
        self.logger.info(f"Job {job.jobid} is Slurm job {job_id} (log: {slurm_log}).")
        now = time.monotonic()
        self.report_job_submission(
            QueuedJob(
                job, job_id.number, id=job_id, marker=marker, slurm_log=slurm_log, submitted=now
            )
        )

    def _account_option(self, job: Any) -> str:
        """Check each account once, where the plugin would ask the database for every job."""
        account = str(job.resources.get("slurm_account") or "")
        if account not in self._accounts:
            self._accounts[account] = next(self.get_account_arg(job))
        return self._accounts[account]

    def _submit_when_there_is_room(self, sbatch: str, command: str) -> JobId | None:
        """Return None if the run is stopped before Slurm takes the job."""
        refusals = 0
        while True:
            try:
                return submit(sbatch, command)
            except NoRoom as refusal:
                self._tell_refusal(str(refusal))
            pause = min(2**refusals, max(self._interval, 1))
            refusals += 1
            if self._stopping.wait(pause):
                return None

    def _tell_refusal(self, reason: str) -> None:
        """Say why Slurm takes no job, at once and then no more often than a reminder."""
        if time.monotonic() >= self._next_refusal_told:
            self._next_refusal_told = time.monotonic() + CHECKS_BETWEEN_REMINDERS * self._interval
            clock = time.strftime("%H:%M")
            self.logger.warning(f"At {clock} Slurm takes no more jobs ({reason}), so they wait.")

    def format_job_exec(self, job: Any) -> str:
        if job.is_group() or not job.resources.get("runs_directly"):
            return super().format_job_exec(job)
        command = ["bash", "-euo", "pipefail", "-c", job.shellcmd]
        for path in [*job.output, *job.log]:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        threads = [f"{name}={job.threads}" for name in THREAD_VARIABLES]
        return f"{JOB_START}=$(date +%s.%N) " + shlex.join(["env", *threads, *command])

    async def sleep(self) -> None:
        await asyncio.sleep(MARKER_SECONDS)

    async def check_active_jobs(self, active_jobs: list[QueuedJob]) -> AsyncIterator[QueuedJob]:
        """Report the jobs that have ended, and yield the others."""
        if not active_jobs:
            return
        entries = None
        if time.monotonic() > self._last_query + self._interval:
            entries = self._query_queue(active_jobs)
        markers = set(self._markers.iterdir())
        waiting: dict[str, list[QueuedJob]] = {}
        for job in active_jobs:
            entry = entries.get(job.id) if entries else None
            if job.marker in markers or (entry and entry.state == "COMPLETED"):
                self._succeed(job)
                continue
            failure = None if entries is None else self._failure(job, entry)
            if failure:
                quoted = end_of_log(job.slurm_log, job.job.log)
                self.report_job_error(job, f"Slurm job {job.id} {failure}.{quoted}")
                continue
            if entry and entry.state in WAITING:
                waiting.setdefault(entry.reason, []).append(job)
            yield job
        for reason, jobs in waiting.items():
            self._tell_reason(reason, jobs)

    def _query_queue(self, jobs: list[QueuedJob]) -> dict[JobId, QueueEntry] | None:
        """Return what Slurm knows of this run's jobs, or None if it does not answer."""
        try:
            entries = queue.list_jobs(self.run_uuid, {job.id.cluster for job in jobs})
        except SlurmError as error:
            if not self._outage:
                self.logger.warning(f"squeue fails, so the run waits for Slurm to answer: {error}")
            entries = None
        self._outage = entries is None
        self._last_query = time.monotonic()
        return entries

    def _succeed(self, job: QueuedJob) -> None:
        self.report_job_success(job)
        job.marker.unlink(missing_ok=True)
        if not self.workflow.executor_settings.keep_successful_logs:
            job.slurm_log.unlink(missing_ok=True)

    def _failure(self, job: QueuedJob, entry: QueueEntry | None) -> str | None:
        """Say why a job without a marker has failed, or return None if it may still succeed."""
        if entry is None:  # a shared file system may be slow to show the marker
            job.missing_since = job.missing_since or time.monotonic()
            missing_for = time.monotonic() - job.missing_since
            if missing_for > self.workflow.execution_settings.latency_wait:
                return how_it_ended(None, job.slurm_log)
            return None
        job.missing_since = None
        if entry.state in FAILED:
            return how_it_ended(entry, job.slurm_log)
        if entry.state not in WAITING:
            return None
        if LAUNCH_FAILED.fullmatch(entry.reason) and self._cancel(*job.id):
            return f"was cancelled, since Slurm could not launch it ({entry.reason})"
        obstacle = why_never(entry, job.id.cluster)
        if obstacle and self._cancel(*job.id):
            # Spend the retries, each of which would only ask for more.
            job.job.attempt = job.job.restart_times + 1
            return f"was cancelled, since it could never start {obstacle}"
        return None

    def _tell_reason(self, reason: str, jobs: list[QueuedJob]) -> None:
        """Name an unusual reason for waiting at once, and any reason again now and then."""
        earlier_checks = self._checks_by_reason[reason]
        self._checks_by_reason[reason] += 1
        if earlier_checks % CHECKS_BETWEEN_REMINDERS:
            return
        if earlier_checks == 0 and reason in ORDINARY_WAIT:
            return
        oldest = min(jobs, key=lambda job: job.submitted)
        waited = _time_since(oldest.submitted)
        others = f" {len(jobs) - 1} more wait for the same reason." if len(jobs) > 1 else ""
        self.logger.warning(
            f"Slurm job {oldest.id} has waited {waited} to start: {reason}.{others}"
        )

    def print_job_error(self, job_info: SubmittedJobInfo, msg: Any = None, **details: Any) -> None:
        """Leave out Snakemake's advice to look at the logs, since the message names them."""
        job_info.job.log_error(msg, **details)

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        """Cancel by the run's name, since `active_jobs` lacks any being checked or submitted."""
        self._stopping.set()
        self._job_submission_executor.shutdown(cancel_futures=True)
        for cluster in sorted(self._clusters):
            self._cancel(cluster)

    def _cancel(self, cluster: str, *numbers: str) -> bool:
        try:
            queue.cancel(self.run_uuid, cluster, *numbers)
        except SlurmError as error:
            self.logger.warning(f"Jobs named {self.run_uuid} could not be cancelled: {error}")
            return False
        return True

    def shutdown(self) -> None:
        self._stopping.set()
        super().shutdown()


def _time_since(start: float) -> timedelta:
    return timedelta(seconds=round(time.monotonic() - start))
