"""Telling a job that can never start from one that must only wait.

The reasons are those of "Job Reason Codes" in Slurm's manual. Where the controller has a sentence
for one, squeue prints that in place of its name.
"""

import math
import re
from functools import cache

from hodgerank.workflow.slurm.queue import QueueEntry, SlurmError, ask

# These blame the request itself.
HOPELESS = re.compile(
    r"PartitionTimeLimit|MaxMemPerLimit|BadConstraints|DependencyNeverSatisfied"
    r"|(QOS|Assoc)Max\w*Per(Job|Node)\w*|QOSMin\w*|Reservation(Deleted|Invalid)"
    r"|(Account|QOS)NotAllowed|Job's (account|QOS) not permitted to use this partition.*"
)
# The others that are read here hold for good only if the job exceeds the limit by itself.
PARTITION_LIMITS = ("PartitionNodeLimit", "PartitionConfig")
QOS_LIMITS = {
    "MaxTRESPU": re.compile(r"QOSMax\w*PerUser\w*"),
    "MaxTRESPA": re.compile(r"Max\w*PerAccount"),
    "GrpTRES": re.compile(r"QOSGrp\w*"),
}
MEGABYTES = {"K": 2**-10, "M": 1, "G": 2**10, "T": 2**20, "P": 2**30}


def why_never(entry: QueueEntry, cluster: str) -> str | None:
    """Say why a waiting job can never start, or return None if it still may."""
    if "," in entry.partitions:  # the reason describes only one of them
        return None
    if HOPELESS.fullmatch(entry.reason):
        return f"({entry.reason})"
    try:
        limits = _limits_behind(entry, cluster)
    except SlurmError:  # a site may keep its limits private
        return None
    for resource, asked in resources(entry.request).items():
        if resource in limits and _amount(asked) > _amount(limits[resource]):
            excess = f"it asks for {resource}={asked}, and the limit is {limits[resource]}"
            return f"({entry.reason}): {excess}"
    return None


def resources(text: str) -> dict[str, str]:
    """Read a list such as `cpu=2,mem=300M`."""
    return dict(re.findall(r"([^,=]+)=([\d.]+[KMGTP]?)", text))


def _amount(text: str) -> float:
    if text[-1] in MEGABYTES:
        return float(text[:-1]) * MEGABYTES[text[-1]]
    return float(text) if text.isdigit() else math.inf


def _limits_behind(entry: QueueEntry, cluster: str) -> dict[str, str]:
    """Return the most of each resource that the limit named in the job's reason allows."""
    if entry.reason in PARTITION_LIMITS:
        partition = _partition(entry.partitions, cluster)
        nodes = min(partition["MaxNodes"], partition["TotalNodes"], key=_amount)
        return {"node": nodes, "cpu": partition["TotalCPUs"]}
    for field, reasons in QOS_LIMITS.items():
        if reasons.fullmatch(entry.reason):
            # Either the job's QOS or its partition's can override the other, so take the wider.
            of_job = _qos_limits(entry.qos, field)
            of_partition = _qos_limits(_partition(entry.partitions, cluster)["QoS"], field)
            limits = of_job | of_partition
            for resource in of_job.keys() & of_partition.keys():
                limits[resource] = max(of_job[resource], of_partition[resource], key=_amount)
            return limits
    return {}


@cache
def _partition(name: str, cluster: str) -> dict[str, str]:
    settings = ask("scontrol", "--all", "--oneliner", "show", "partition", name, cluster=cluster)
    return dict(re.findall(r"(\w+)=(\S*)", settings))


@cache
def _qos_limits(name: str, field: str) -> dict[str, str]:
    if name == "N/A":
        return {}
    options = ("--noheader", "--parsable2", "show", "qos", name, f"format={field}")
    return resources(ask("sacctmgr", *options))
