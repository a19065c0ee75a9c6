"""Asking Slurm about its nodes and one run's jobs, and cancelling those."""

import os
import subprocess
from collections.abc import Iterable
from typing import NamedTuple

ANSWER_SECONDS = 60
# squeue's names for the fields of `QueueEntry`. The reason is last, since it can be free text.
FIELDS = ("State", "Partition", "QOS", "tres-alloc", "Reason")


class SlurmError(Exception):
    """A command of Slurm's failed, or gave no answer in time."""


class JobId(NamedTuple):
    """Each cluster numbers its own jobs, so a number alone may also be another job's."""

    cluster: str  # empty for the local one
    number: str

    def __str__(self) -> str:
        return f"{self.number} on {self.cluster}" if self.cluster else self.number


class QueueEntry(NamedTuple):
    state: str
    partitions: str
    qos: str
    request: str  # such as cpu=2,mem=300M,node=1
    reason: str


def ask(program: str, *arguments: str, cluster: str = "") -> str:
    """Run one of Slurm's commands, on the local cluster if none is named, and return its output."""
    command = [program, f"--clusters={cluster}"] if cluster else [program]
    # A user's SQUEUE_PARTITION or the like would hide jobs.
    filters = ("SQUEUE_", "SCANCEL_")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(filters)}
    try:
        answer = subprocess.run(
            [*command, *arguments],
            env=variables,
            capture_output=True,
            text=True,
            timeout=ANSWER_SECONDS,
        )
    except (subprocess.TimeoutExpired, OSError) as error:
        raise SlurmError(str(error)) from error
    if answer.returncode:
        raise SlurmError(answer.stderr.strip())
    return answer.stdout


def cores_of_smallest_node() -> int:
    """Return the cores that any node could give one process, or 1 if Slurm does not say."""
    try:
        counts = ask("sinfo", "--all", "--exact", "--noheader", "--format=%c").split()
        return min(map(int, counts))
    except (SlurmError, ValueError):
        return 1


def list_jobs(run_name: str, clusters: Iterable[str]) -> dict[JobId, QueueEntry]:
    """Return the run's jobs that these clusters still remember, finished or not."""
    columns = ",".join(f"{field}:|" for field in ("JobID", *FIELDS))
    options = ["--all", "--states=all", "--noheader", f"--Format={columns}", *_only(run_name)]
    entries = {}
    for cluster in clusters:
        for line in ask("squeue", *options, cluster=cluster).splitlines():
            number, *values = line.removesuffix("|").split("|", len(FIELDS))
            if len(values) == len(FIELDS):  # or the line only names the cluster
                entries[JobId(cluster, number)] = QueueEntry(*values)
    return entries


def cancel(run_name: str, cluster: str, *numbers: str) -> None:
    """Cancel these jobs of the run, or with no numbers all that it has on the cluster."""
    ask("scancel", *_only(run_name), *numbers, cluster=cluster)


def _only(run_name: str) -> list[str]:
    """Return the options that keep a command to this run's jobs, which all bear its name."""
    return [f"--user={os.getuid()}", f"--name={run_name}"]
