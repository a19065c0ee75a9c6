"""Handing a job's script to sbatch."""

import re
import subprocess

from snakemake_executor_plugin_slurm.validation import validate_or_get_slurm_job_id

from hodgerank.workflow.slurm.queue import JobId, SlurmError

# The first is any of the five limits on submitted jobs, such as QOSMaxSubmitJobPerUserLimit, and
# the second is the controller's own. After each of these it is certain that no job was queued.
TRY_LATER = re.compile(
    r"\w*(Max|Grp)SubmitJob\w*|Resource temporarily unavailable|Unable to contact slurm controller"
)


class NoRoom(SlurmError):
    """Slurm takes no further job at present."""


def submit(sbatch: str, command: str) -> JobId:
    """Queue a shell command, and return the job's cluster and number.

    Args:
        sbatch: The call of sbatch with all its options, as a line for the shell.
        command: What the job runs. It goes in as a script, since with `--wrap` the submitting shell
            would expand the paths in it.

    Raises:
        NoRoom: If the same call may work later.
        SlurmError: If sbatch refuses the job for any other reason.
    """
    script = f"#!/bin/sh\n{command}\n"
    answer = subprocess.run(sbatch, shell=True, input=script, capture_output=True, text=True)
    if answer.returncode:
        passing = TRY_LATER.search(answer.stderr)
        if passing:
            raise NoRoom(passing[0])
        complaints = [line.removeprefix("sbatch: error: ") for line in answer.stderr.splitlines()]
        raise SlurmError("; ".join(complaints))
    # A site's wrapper may print more than `number` or `number;cluster`.
    found = re.search(r"^(\d+)(?:;(\S+))?$", answer.stdout, re.MULTILINE)
    if found:
        return JobId(found[2] or "", found[1])
    return JobId("", validate_or_get_slurm_job_id(answer.stdout, answer.stdout))
