"""Make sure that Snakemake's records are about the files that are now in `outdir`.

Snakemake notices new settings by the records in its working folder, and takes a file for up to date
if it has no record of it. So a study that was last run from another folder, or by `run_study`,
would keep its old tables.

Every rule therefore has one more input, the claim: a file among those records that holds a random
token. Reading the results copies the token into `outdir`. Wherever the two differ, the claim is
written anew, and then all the study's files are older than an input.
"""

import uuid
from pathlib import Path

from hodgerank.io.atomic import written_aside
from hodgerank.io.fingerprints import fingerprint
from hodgerank.study.layout import Layout


def claim_file(layout: Layout) -> Path:
    return Path(".snakemake", "hodgerank", fingerprint(str(layout.outdir)))


def renew_claim(layout: Layout) -> bool:
    """Write a new claim unless `outdir` was last run from here, and say whether it is new."""
    claim = claim_file(layout)
    if claim.exists() and layout.owner.exists() and claim.read_bytes() == layout.owner.read_bytes():
        return False
    _write_token(claim)
    return True


def reminder_file(layout: Layout) -> Path:
    return claim_file(layout).with_suffix(".read")


def remind_to_read(layout: Layout) -> None:
    """Renew an input of the checkpoint alone, if one of its outputs is missing.

    Snakemake would not make it again while the later files exist, and so would never get to compare
    the params of the later jobs.
    """
    reminder = reminder_file(layout)
    if not (reminder.exists() and layout.history.exists() and layout.plan.exists()):
        _write_token(reminder)


def _write_token(path: Path) -> None:
    with written_aside(path) as scratch:
        scratch.write_text(uuid.uuid4().hex)
