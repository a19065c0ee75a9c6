"""What the Slurm executor makes of the lines that `squeue` prints."""

import asyncio
import subprocess
from pathlib import Path
from unittest.mock import Mock, patch

import pytest
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

from hodgerank.workflow import slurm


def follow(line, folder):
    """Check job 7 twice, and return whether it is still awaited, the commands run and the warnings."""
    workflow = Mock(**{"executor_settings.init_seconds_before_status_checks": -1})
    with patch.object(slurm.plugin.Executor, "__init__", return_value=None):
        executor = slurm.Executor(workflow, Mock())
    executor._call = Mock(return_value=subprocess.CompletedProcess([], 0, line, ""))
    vars(executor).update(
        workflow=workflow, logger=Mock(), report_job_error=Mock(), run_uuid="run", _markers=folder
    )

    async def check(jobs):
        return [job async for job in executor.check_active_jobs(jobs)]

    jobs = [SubmittedJobInfo(Mock(), "7", {"slurm_logfile": Path("7.log")})]
    jobs = asyncio.run(check(asyncio.run(check(jobs))))
    warnings = [call.args[0] for call in executor.logger.warning.call_args_list]
    return bool(jobs), [call.args[0] for call in executor._call.call_args_list], warnings


@pytest.mark.parametrize(
    "reason",
    [
        *(
            "PartitionTimeLimit",
            "QOSMaxWallDurationPerJobLimit",
            "QOSMaxMemoryPerNode",
            "MaxMemPerLimit",
        ),
        *(
            "QOSMinCpuNotSatisfied",
            "BadConstraints",
            "AccountNotAllowed",
            "DependencyNeverSatisfied",
        ),
    ],
)
def test_a_job_that_can_never_start_is_cancelled(tmp_path, reason):
    assert follow(f"7|PENDING|batch|{reason}", tmp_path) == (False, ["squeue", "scancel"], [])


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("PENDING|batch|Priority", False),
        ("RUNNING|batch|Prolog", False),
        ("PENDING|batch|JobHeldAdmin", True),
        ("PENDING|batch|PartitionDown", True),
        ("PENDING|batch|QOSMaxNodePerUserLimit", True),
        ("PENDING|short,long|PartitionTimeLimit", True),
    ],
)
def test_a_job_that_may_yet_start_is_awaited_and_an_unusual_reason_is_told_once(
    tmp_path, line, told
):
    warning = f"Slurm job 7 is waiting to start: {line.split('|')[-1]}."
    assert follow(f"7|{line}", tmp_path) == (True, ["squeue"] * 2, [warning] * told)
