"""Run an unpacked archive's study again, and compare its tables with the archived ones."""

import logging
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple

import yaml

from hodgerank.archive.compare import differences
from hodgerank.archive.lock import Lock, current_lock
from hodgerank.archive.manifest import Manifest
from hodgerank.config import read_settings
from hodgerank.errors import HodgerankError, InputError
from hodgerank.study.workspace import checksum

log = logging.getLogger(__name__)


class Finding(NamedTuple):
    item: str
    verdict: Literal["matches", "differs", "changed", "missing"]
    detail: str = ""

    @property
    def is_fault(self) -> bool:
        """Whether this fails the reproduction. A different environment does not, if the tables match."""
        return self.verdict != "matches" and self.item != "environment"


def reproduce(folder: Path, run_study: Callable[[Path], int]) -> list[Finding]:
    """Run the study of the unpacked archive in `folder` again, with `run_study`, which takes a config file.

    Returns:
        A finding for each altered file, one for the environment, and one for each table.

    Raises:
        InputError: If the folder is not an archive, or an input is missing.
        HodgerankError: If the study does not finish.
    """
    folder = folder.absolute()
    manifest = Manifest.load(folder)
    findings = altered_files(folder, manifest)
    for name, verdict, detail in findings:
        if verdict == "missing" and name.startswith("inputs/"):
            raise InputError(
                f"{folder / name} is not in the archive: put your copy there ({detail})"
            )
        log.warning("%s is %s: %s", name, verdict, detail)
    findings.append(compare_environments(manifest.environment, current_lock()))
    if manifest.hodgerank != version("hodgerank"):
        note = "The archive is of version %s, and results may have changed since. To run its own code, use %s."
        log.warning(note, manifest.hodgerank, folder / "reproduce")

    # A new folder each time, or Snakemake would reuse what an earlier attempt solved.
    outdir = Path(tempfile.mkdtemp(prefix="rerun-", dir=folder))
    config = outdir / "config.yaml"
    config.write_text(
        yaml.safe_dump(read_settings(folder / "config.yaml") | {"outdir": outdir.name})
    )
    if run_study(config):
        altered = "".join(
            f"; {finding.item} is {finding.verdict}" for finding in findings if finding.is_fault
        )
        raise HodgerankError(f"NOT reproduced: the study did not finish{altered}")
    log.info("the new tables are in %s", outdir)

    for name in manifest.sha256:
        if name.startswith("outputs/") and name.endswith(".csv") and (folder / name).exists():
            findings.append(compare_table(folder / name, outdir / Path(name).name))
    return findings


def altered_files(folder: Path, manifest: Manifest) -> list[Finding]:
    return [
        Finding(
            name,
            "changed" if (folder / name).exists() else "missing",
            f"the study's own had SHA-256 {expected}",
        )
        for name, expected in manifest.sha256.items()
        if not (folder / name).exists() or checksum(folder / name) != expected
    ]


def compare_environments(locked: Lock, current: Lock) -> Finding:
    packages = {*locked.conda, *locked.pip}
    others = sorted(package.name for package in packages - {*current.conda, *current.pip})
    others += [
        key for key in ("python", "platform") if getattr(locked, key) != getattr(current, key)
    ]
    if others:
        return Finding(
            "environment", "differs", f"not as locked: {' '.join(dict.fromkeys(others))}"
        )
    return Finding("environment", "matches", f"{len(packages)} packages")


def compare_table(archived: Path, remade: Path) -> Finding:
    if not remade.exists():
        return Finding(remade.name, "missing", "the study did not write it")
    problems = differences(archived, remade)
    return Finding(remade.name, "differs" if problems else "matches", "; ".join(problems))
