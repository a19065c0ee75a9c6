"""Run an unpacked archive's study again, and compare its tables with the archived ones."""

import logging
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple

import yaml

from hodgerank.config import read_settings
from hodgerank.errors import HodgerankError, InputError
from hodgerank.io.fingerprints import checksum
from hodgerank.study.archive.compare import differences
from hodgerank.study.archive.lock import Lock, current_lock
from hodgerank.study.archive.manifest import Manifest

log = logging.getLogger(__name__)


class Finding(NamedTuple):
    item: str
    verdict: Literal["matches", "differs", "changed", "missing"]
    detail: str = ""

    @property
    def is_fault(self) -> bool:
        """Whether this fails the reproduction. A different environment alone does not."""
        return self.verdict != "matches" and self.item != "environment"


def reproduce(folder: Path, run_study: Callable[[Path], int]) -> list[Finding]:
    """Run an archive's study again.

    Args:
        folder: The unpacked archive.
        run_study: Runs the study of a config file, and returns the exit status.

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
            advice = f"put your copy there ({detail})"
            raise InputError(f"{folder / name} is not in the archive: {advice}")
        log.warning("%s is %s: %s", name, verdict, detail)
    findings.append(compare_environments(manifest.environment, current_lock(manifest.requirements)))
    if manifest.hodgerank != version("hodgerank"):
        log.warning(
            "The archive is of version %s, and results may have changed since. "
            "To run its own code, use %s.",
            manifest.hodgerank,
            folder / "reproduce",
        )

    # A new folder each time, or Snakemake would reuse what an earlier attempt solved.
    outdir = Path(tempfile.mkdtemp(prefix="rerun-", dir=folder))
    config = outdir / "config.yaml"
    settings = read_settings(folder / "config.yaml") | {"outdir": outdir.name}
    config.write_text(yaml.safe_dump(settings))
    if run_study(config):
        faults = [finding for finding in findings if finding.is_fault]
        altered = "".join(f"; {fault.item} is {fault.verdict}" for fault in faults)
        raise HodgerankError(f"NOT reproduced: the study did not finish{altered}")
    log.info("the new tables are in %s", outdir)

    for name in manifest.sha256:
        if name.startswith("outputs/") and name.endswith(".csv") and (folder / name).exists():
            findings.append(compare_table(folder / name, outdir / name.removeprefix("outputs/")))
    return findings


def altered_files(folder: Path, manifest: Manifest) -> list[Finding]:
    findings = []
    for name, expected in manifest.sha256.items():
        detail = f"the study's own had SHA-256 {expected}"
        if not (folder / name).exists():
            findings.append(Finding(name, "missing", detail))
        elif checksum(folder / name) != expected:
            findings.append(Finding(name, "changed", detail))
    return findings


def compare_environments(locked: Lock, current: Lock) -> Finding:
    # The archives of 0.3.0 and earlier name the processor.
    packages = {package for package in locked.conda + locked.pip if not package.names_processor}
    absent = packages - {*current.conda, *current.pip}
    others = {package.name for package in absent}
    if locked.python != current.python:
        others.add("python")
    if locked.platform != current.platform:
        others.add("platform")
    if others:
        return Finding("environment", "differs", f"not as locked: {' '.join(sorted(others))}")
    return Finding("environment", "matches", f"{len(packages)} packages")


def compare_table(archived: Path, remade: Path) -> Finding:
    if not remade.exists():
        return Finding(remade.name, "missing", "the study did not write it")
    problems = differences(archived, remade)
    return Finding(remade.name, "differs" if problems else "matches", "; ".join(problems))
