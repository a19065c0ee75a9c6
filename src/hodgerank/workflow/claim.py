"""Make sure that Snakemake's records are about the files that are now in `outdir`.

Snakemake notices new settings by the records in its working folder, and takes a file for up to date
if it has no record of it. So a study that was last run from another folder or by `run_study`, or
that was restored from a backup, would keep its old tables.

Every rule therefore has one more input, the claim: a file beside those records that holds a random
token. Each run puts a new token both there and in `outdir`. Wherever the two differ, the claim is
written anew, and then all the study's files are older than an input.
"""

import os
import uuid
from pathlib import Path

from hodgerank.io.atomic import written_aside
from hodgerank.io.fingerprints import fingerprint
from hodgerank.study.layout import Layout

RECORDS = Path(".snakemake", "metadata")


def claim_file(layout: Layout) -> Path:
    return Path(".snakemake", "hodgerank", fingerprint(str(layout.outdir)))


def renew_claim(layout: Layout) -> bool:
    """Write a new claim unless `outdir` was last run from here, and say whether it is new."""
    claim = claim_file(layout)
    all_exist = RECORDS.exists() and claim.exists() and layout.owner.exists()
    if all_exist and claim.read_bytes() == layout.owner.read_bytes():
        return False
    _write(claim, uuid.uuid4().hex)
    return True


def mark_outdir(layout: Layout, claim: Path) -> None:
    """Give `outdir` and its claim a new token. The claim keeps its time, so no job is redone."""
    token = uuid.uuid4().hex
    times = claim.stat()
    _write(layout.owner, token)
    _write(claim, token)
    os.utime(claim, ns=(times.st_atime_ns, times.st_mtime_ns))


def reminder_file(layout: Layout) -> Path:
    return claim_file(layout).with_suffix(".read")


def remind_to_read(layout: Layout, plan_is_current: bool) -> None:
    """Renew an input of the checkpoint alone, if its outputs are missing or out of date.

    Snakemake would not make a missing one again while the later files exist, and it forgets the
    params of a job that has failed.
    """
    reminder = reminder_file(layout)
    if not (plan_is_current and reminder.exists()):
        _write(reminder, uuid.uuid4().hex)


def _write(path: Path, token: str) -> None:
    with written_aside(path) as scratch:
        scratch.write_text(token)
