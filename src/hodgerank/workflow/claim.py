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
    with written_aside(claim) as scratch:
        scratch.write_text(uuid.uuid4().hex)
    return True
