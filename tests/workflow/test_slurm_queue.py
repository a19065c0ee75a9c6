"""What the Slurm executor makes of answers that the test cluster cannot be made to give.

They are worded as in Slurm's manual and source, up to version 25.05 and later.
"""

import asyncio
import subprocess
from unittest.mock import Mock, patch

import pytest

from hodgerank.workflow.slurm import executor, limits
from hodgerank.workflow.slurm.queue import JobId

SITE = {
    "scontrol": "PartitionName=batch QoS=part MaxNodes=UNLIMITED TotalCPUs=64 TotalNodes=4\n",
    "normal": "cpu=16,mem=2G\n",
    "part": "cpu=32,node=3\n",
}


class Followed:
    """Job 7 after some checks, at each of which squeue gave the same answer."""

    def __init__(self, folder, state, reason, request="cpu=1,mem=1G", partition="batch", checks=2):
        self.line = f"7|{state}|{partition}|normal|{request}|{reason}|\n"
        self.programs = []
        limits._partition.cache_clear()
        limits._qos_limits.cache_clear()
        workflow = Mock(**{"executor_settings.init_seconds_before_status_checks": -1})
        with patch.object(executor.plugin.Executor, "__init__", return_value=None):
            follower = executor.Executor(workflow, Mock())
        vars(follower).update(workflow=workflow, logger=Mock(), run_uuid="run", _markers=folder)
        job = Mock(log=[], attempt=1, restart_times=2)
        files = {"marker": folder / "marker", "slurm_log": folder / "7.log"}
        jobs = [executor.QueuedJob(job, id=JobId("", "7"), submitted=0, **files)]

        async def check(jobs):
            return [job async for job in follower.check_active_jobs(jobs)]

        with patch.object(subprocess, "run", self.answer):
            for _ in range(checks):
                jobs = asyncio.run(check(jobs))
        self.is_awaited = bool(jobs)
        self.is_cancelled = "scancel" in self.programs
        self.may_retry = job.attempt <= job.restart_times
        self.warnings = [call.args[0] for call in follower.logger.warning.call_args_list]
        self.errors = [call.args[0] for call in job.log_error.call_args_list]

    def answer(self, command, **options):
        program = command[0]
        self.programs.append(program)
        subject = command[-2] if program == "sacctmgr" else program
        printed = self.line if program == "squeue" else SITE.get(subject, "")
        return subprocess.CompletedProcess(command, 0, printed, "")


@pytest.mark.parametrize(
    ("reason", "asked"),
    [
        ("PartitionTimeLimit", ""),
        ("QOSMaxWallDurationPerJobLimit", ""),
        ("QOSMaxMemoryPerNode", ""),
        ("AssocMaxCpuPerJobLimit", ""),
        ("MaxMemPerLimit", ""),
        ("QOSMinCpuNotSatisfied", ""),
        ("BadConstraints", ""),
        ("AccountNotAllowed", ""),
        ("Job's QOS not permitted to use this partition (batch allows long not normal)", ""),
        ("DependencyNeverSatisfied", ""),
        ("ReservationInvalid", ""),
        ("PartitionNodeLimit", "node=5"),
        ("QOSMaxCpuPerUserLimit", "cpu=33"),
        ("QOSMaxMemoryPerUser", "cpu=1,mem=2049M"),
        ("MaxNodePerAccount", "cpu=4,node=4"),
        ("QOSGrpCpuLimit", "cpu=33"),
    ],
)
def test_a_job_that_can_never_start_is_cancelled_for_good(tmp_path, reason, asked):
    job = Followed(tmp_path, "PENDING", reason, asked)
    assert (job.is_awaited, job.is_cancelled, job.may_retry) == (False, True, False)
    assert f"it could never start ({reason})" in job.errors[0]


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ("PENDING", "launch failed requeued held"),
        ("PENDING", "user env retrieval failed requeued held"),
        ("PENDING", "JobHoldMaxRequeue"),
        ("REQUEUE_HOLD", "launch failure limit exceeded requeued held"),
    ],
)
def test_a_job_that_slurm_could_not_launch_is_cancelled_and_tried_again(tmp_path, state, reason):
    job = Followed(tmp_path, state, reason, partition="short,long")
    assert (job.is_awaited, job.is_cancelled, job.may_retry) == (False, True, True)


@pytest.mark.parametrize(
    ("reason", "details"),
    [
        ("JobHeldAdmin", {}),
        ("PartitionDown", {}),
        ("ReqNodeNotAvail, UnavailableNodes:n[1-2]", {}),
        ("AssocGrpCPUMinutesLimit", {}),
        ("PartitionNodeLimit", {"request": "node=4"}),
        ("QOSMaxCpuPerUserLimit", {"request": "cpu=32,mem=2048M,node=3"}),
        ("PartitionTimeLimit", {"partition": "short,long"}),
    ],
)
def test_a_job_that_may_yet_start_is_awaited_and_says_why(tmp_path, reason, details):
    job = Followed(tmp_path, "PENDING", reason, checks=16, **details)
    assert (job.is_awaited, job.is_cancelled) == (True, False)
    assert [warning.split(" to start: ")[1] for warning in job.warnings] == [f"{reason}."] * 2


def test_an_ordinary_wait_is_mentioned_only_once_it_is_long(tmp_path):
    assert Followed(tmp_path, "PENDING", "Priority", checks=15).warnings == []
    assert len(Followed(tmp_path, "PENDING", "Priority", checks=16).warnings) == 1


@pytest.mark.parametrize(
    "state", ["RUNNING", "COMPLETING", "CONFIGURING", "REQUEUED", "REVOKED", "SUSPENDED"]
)
def test_a_job_under_way_is_left_alone(tmp_path, state):
    job = Followed(tmp_path, state, "Prolog")
    assert (job.is_awaited, job.programs, job.warnings) == (True, ["squeue"] * 2, [])


@pytest.mark.parametrize(
    ("state", "log"),
    [
        ("OUT_OF_MEMORY", ""),
        ("FAILED", "slurmstepd: error: Detected 1 oom-kill event(s) in StepId=7.0."),
        ("FAILED", "error: Detected 1 oom_kill event in StepId=7.0."),
    ],
)
def test_a_kill_by_the_memory_cgroup_is_named(tmp_path, state, log):
    (tmp_path / "7.log").write_text(log)
    [error] = Followed(tmp_path, state, "None").errors
    assert error.startswith("Slurm job 7 was killed for using more than its 1G of memory.")
