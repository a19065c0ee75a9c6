"""The Slurm executor on a real Slurm with accounts, limits and a second cluster.

Each test writes a small Snakefile of its own.
"""

import getpass
import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from local_slurm import local_slurm, missing_programs, second_cluster, wait_until
from studies import started

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("shared cluster")]

PROFILE = Path(__file__).parents[2] / "profiles" / "slurm"
HEADER = """
from hodgerank.workflow import slurm
slurm.register()
"""
RULE = """
rule {name}:
    output: "{name}.txt"
    resources: runs_directly=1, runtime=lambda wildcards, attempt: 5 * attempt, **{resources!r}
    shell: {command!r}
"""
PROMPTLY = (
    "--scheduler=greedy",
    "--slurm-init-seconds-before-status-checks=1",
    "--max-jobs-per-timespan=40/1s",  # Snakemake outlives its last job by this span
)
USER = getpass.getuser()


@pytest.fixture(scope="module")
def site(require):
    require(not missing_programs(), f"Slurm is not installed: {missing_programs()} are missing")
    memory_limits = {
        "JobAcctGatherType": "jobacct_gather/linux",
        "JobAcctGatherParams": "OverMemoryKill",
        "JobAcctGatherFrequency": "task=1",
    }
    with local_slurm(accounting=True, **memory_limits) as first, second_cluster(first) as second:
        first.ask("sacctmgr", "-i", "add", "qos", "one_job", "MaxSubmitJobsPerUser=1")
        first.ask("sacctmgr", "-i", "add", "qos", "one_core", "MaxTRESPerUser=cpu=1")
        first.ask("sacctmgr", "-i", "modify", "user", USER, "set", "qos+=one_job,one_core")
        trial = ("sbatch", "--parsable", "--hold", "--qos=one_core", "--wrap=true")
        wait_until(lambda: first.ask(*trial), "the controller to hear of the limits")
        first.drain()
        yield first, second


@pytest.fixture
def cluster(site):
    yield site[0]
    site[0].drain()


@pytest.fixture
def second(site, cluster):
    """The second cluster, whose next job gets the same number as the first one's."""
    behind, ahead = sorted(site, key=held_job)
    last_number = held_job(ahead)
    while held_job(behind) < last_number:
        pass
    yield site[1]
    site[1].drain()


def held_job(cluster, *options):
    """Submit a job of the user's that has nothing to do with the workflow."""
    return int(cluster.ask("sbatch", "--parsable", "--hold", "--wrap=true", *options))


def state_of(cluster, number):
    states = {job["JobID"]: job["State"] for job in cluster.jobs("JobID", "State")}
    return states[str(number)]


class Workflow:
    def __init__(self, cluster, folder):
        self.cluster = cluster
        self.folder = folder
        self.targets = []
        self.text = HEADER

    def add(self, name, command="touch {output}", **resources):
        resources = {"mem_mb": 300} | resources
        self.text += RULE.format(name=name, command=command, resources=resources)
        self.targets.append(f"{name}.txt")

    @contextmanager
    def running(self, *options):
        (self.folder / "Snakefile").write_text(self.text)
        command = [sys.executable, "-m", "snakemake", *self.targets, f"--profile={PROFILE}"]
        command += [*PROMPTLY, *options]
        log_file = self.folder / "printed"
        with started(command, self.folder, self.cluster.environment, log_file) as process:
            yield process

    def printed(self):
        return (self.folder / "printed").read_text()

    def hear(self, process, words, times=1):
        def heard():
            return self.printed().count(words) >= times

        wait_until(lambda: heard() or process.poll() is not None, words)
        assert heard(), self.printed()

    def finish(self, process, status):
        wait_until(lambda: process.poll() is not None, "Snakemake to end")
        assert process.returncode == status, self.printed()
        return self.printed()

    def run(self, *options, status):
        with self.running(*options) as process:
            return self.finish(process, status)

    def jobs(self, field, cluster=None):
        """Return one of squeue's fields for each job that the workflow has submitted."""
        jobs = (cluster or self.cluster).jobs(field, "WorkDir")
        return [job[field] for job in jobs if job["WorkDir"] == str(self.folder)]


@pytest.fixture
def workflow(cluster, tmp_path):
    return Workflow(cluster, tmp_path)


def test_a_stuck_job_is_cancelled_on_its_own_cluster_only(workflow, cluster, second):
    unrelated = held_job(cluster)
    workflow.add("stuck", clusters="second", slurm_partition="short")
    printed = workflow.run(status=1)

    assert state_of(cluster, unrelated) == "PENDING"
    assert workflow.jobs("JobID", second) == [str(unrelated)]
    assert workflow.jobs("State", second) == ["CANCELLED"]
    assert "it could never start (PartitionTimeLimit)" in printed


def test_two_jobs_with_one_number_are_told_apart(workflow, cluster, second):
    workflow.add("good", clusters="loopback")
    workflow.add("bad", "until [ -e good.txt ]; do sleep 0.1; done; false", clusters="second")
    printed = workflow.run("--retries=0", "--keep-going", "--latency-wait=5", status=1)

    [number] = workflow.jobs("JobID")
    assert workflow.jobs("JobID", second) == [number]
    assert f"Slurm job {number} on second ended as FAILED" in printed
    assert "Error in rule good" not in printed


def test_a_limit_on_submitted_jobs_is_waited_out_with_no_retry(workflow, cluster):
    unrelated = held_job(cluster, "--qos=one_job")
    workflow.add("first", qos="one_job")
    workflow.add("second", qos="one_job")
    with workflow.running() as process:
        workflow.hear(process, "QOSMaxSubmitJobPerUserLimit")
        cluster.ask("scancel", str(unrelated))
        printed = workflow.finish(process, 0)

    assert workflow.jobs("TimeLimit") == ["5:00", "5:00"]
    assert "Error" not in printed


def test_ctrl_c_ends_a_wait_to_submit_and_cancels_only_the_runs_jobs(workflow, cluster, second):
    unrelated = held_job(cluster, "--qos=one_job")
    workflow.add("queued", clusters="second", slurm_extra="--hold")
    workflow.add("refused", qos="one_job")
    with workflow.running() as process:
        workflow.hear(process, "QOSMaxSubmitJobPerUserLimit")
        workflow.hear(process, "JobHeldUser")
        os.killpg(process.pid, signal.SIGINT)
        workflow.finish(process, 1)

    assert workflow.jobs("State", second) == ["CANCELLED"]
    assert workflow.jobs("State") == []
    assert state_of(cluster, unrelated) == "PENDING"


def test_jobs_that_can_never_start_fail_at_their_first_attempt(workflow):
    workflow.add("wide", tasks=2, nodes=2, slurm_partition="narrow")
    workflow.add("huge", tasks=3)
    workflow.add("greedy", tasks=2, qos="one_core")
    printed = workflow.run("--keep-going", status=1)

    assert workflow.jobs("State") == ["CANCELLED"] * 3
    assert "(PartitionNodeLimit): it asks for node=2, and the limit is 1" in printed
    assert "(PartitionConfig): it asks for cpu=3, and the limit is 2" in printed
    assert "(QOSMaxCpuPerUserLimit): it asks for cpu=2, and the limit is 1" in printed


def test_a_job_behind_the_users_other_work_waits_and_says_why_again(workflow, cluster):
    other_work = ("--qos=one_core", "--output=/dev/null", "--wrap=sleep 600")
    unrelated = int(cluster.ask("sbatch", "--parsable", *other_work))
    wait_until(lambda: state_of(cluster, unrelated) == "RUNNING", "the other job to start")
    workflow.add("patient", qos="one_core")
    with workflow.running() as process:
        workflow.hear(process, "to start: QOSMaxCpuPerUserLimit", times=2)
        cluster.ask("scancel", str(unrelated))
        workflow.finish(process, 0)

    assert workflow.jobs("TimeLimit") == ["5:00"]


def test_a_job_that_is_killed_for_memory_says_so(workflow):
    program = "import time; held = b'x' * 200_000_000; time.sleep(600)"
    workflow.add("hungry", f'{sys.executable} -c "{program}"', mem_mb=100)
    printed = workflow.run("--retries=0", status=1)

    assert "was killed for using more than its 100M of memory" in printed


def test_a_failure_prints_a_few_lines_and_the_logs_path(workflow):
    workflow.add("noisy", "seq -f 'line %g' 5000; false")
    workflow.add("refused", slurm_partition="nowhere")
    printed = workflow.run("--retries=0", "--keep-going", status=1)

    [log] = workflow.folder.glob(".snakemake/slurm_logs/rule_noisy/*.log")
    assert str(log) in printed
    assert "line 5000" in printed
    assert "line 4990" not in printed
    assert "Invalid partition name specified" in printed
    assert "#!/bin/sh" not in printed
