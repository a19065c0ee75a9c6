"""Record exactly the installed packages on which the study depends, and no others.

Only names, versions, builds and checksums are copied. An installer's own records also hold the
address that each package came from, at times with a password in it.
"""

import hashlib
import json
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from hodgerank.settings import Settings

ROOT = "hodgerank[mpi]"
PYTHON_RECORD = re.compile(
    r"site-packages/([^/-]+)-([^/-]+)(?:-py[\d.]+)?\.(?:dist|egg)-info(?:/|$)"
)
CondaRecord = dict[str, Any]


class Package(Settings):
    name: str
    version: str
    build: str  # conda's build string, or a wheel's tags
    # Of conda's package file, or of the list of a wheel's files with their checksums.
    sha256: str | None

    @property
    def names_processor(self) -> bool:
        """Whether this is conda's empty package that names the processor which installed it."""
        return self.name.endswith("-microarch-level")


class Lock(Settings):
    platform: str
    python: str
    conda: list[Package]
    pip: list[Package]

    def files(self) -> dict[str, str]:
        """Return the texts, by file name, that the installers read."""
        conda_lines = [f"{each.name}={each.version}={each.build}\n" for each in self.conda]
        pip_lines = [f"{each.name}=={each.version}\n" for each in self.pip]
        return {
            "python.txt": self.python.rpartition(".")[0] + "\n",
            "conda.txt": "".join(conda_lines),
            "pip.txt": "".join(pip_lines),
        }


def current_lock(further: Sequence[str] = ()) -> Lock:
    """Return the lock of the running environment: hodgerank's needs, and `further` packages'."""
    return lock_of(Path(sys.prefix), needed_distributions(ROOT, *further))


def lock_of(prefix: Path, distributions: Iterable[metadata.Distribution]) -> Lock:
    """Lock each distribution as the conda package in `prefix` that installed it, or as a wheel."""
    records = conda_records(prefix)
    owners = _conda_owners(records.values())
    from_conda = ["python", "pip"]
    from_pip = []
    for distribution in distributions:
        owner = owners.get((canonicalize_name(distribution.name), distribution.version))
        if owner:
            from_conda.append(owner)
        elif distribution.name != "hodgerank":
            from_pip.append(pip_package(distribution))
    return Lock(
        platform=f"{sys.platform}-{platform.machine()}",
        python=platform.python_version(),
        conda=conda_packages(from_conda, records),
        pip=sorted(from_pip, key=lambda package: package.name),
    )


def conda_records(prefix: Path) -> dict[str, CondaRecord]:
    """Return conda's record of each package that it installed in `prefix`, by name."""
    records = [json.loads(path.read_bytes()) for path in prefix.glob("conda-meta/*.json")]
    return {record["name"]: record for record in records}


def _conda_owners(records: Iterable[CondaRecord]) -> dict[tuple[str, str], str]:
    """Map the name and version of each Python distribution to the conda package that has it."""
    owners: dict[tuple[str, str], str] = {}
    for record in records:
        for file in record.get("files", []):
            found = PYTHON_RECORD.search(file)
            if found:
                owners[canonicalize_name(found[1]), found[2]] = record["name"]
    return owners


def needed_distributions(*roots: str) -> list[metadata.Distribution]:
    """Return the installed distributions of some requirements, and all that they lead to."""
    found: dict[str, metadata.Distribution] = {}
    pending = [Requirement(root) for root in roots]
    seen = set()
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        extras = frozenset({"", *requirement.extras})
        if (name, extras) in seen:
            continue
        seen.add((name, extras))
        try:
            found[name] = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue
        for needed in map(Requirement, found[name].requires or []):
            marker = needed.marker
            if not marker or any(marker.evaluate({"extra": extra}) for extra in extras):
                pending.append(needed)
    return list(found.values())


def conda_packages(names: list[str], records: dict[str, CondaRecord]) -> list[Package]:
    """Return the named packages and all their dependencies, but none that describes the machine.

    Virtual packages, such as `__glibc`, have no record.
    """
    found: dict[str, Package] = {}
    pending = list(names)
    while pending:
        name = pending.pop()
        if name in found or name not in records:
            continue
        record = records[name]
        found[name] = Package.model_validate({key: record.get(key) for key in Package.model_fields})
        for dependency in record.get("depends", []):
            pending.append(re.split(r"[^\w.-]", dependency)[0])
    return [found[name] for name in sorted(found) if not found[name].names_processor]


def pip_package(distribution: metadata.Distribution) -> Package:
    # pip keeps no checksum of a wheel, only of each file.
    hashes = []
    for file in distribution.files or []:
        is_script = file.parts[0] == ".."
        is_metadata = file.parts[0].endswith("-info")
        differs_with_place = is_script or is_metadata or file.suffix == ".pyc"
        if file.hash and not differs_with_place:
            hashes.append(f"{file} {file.hash.value}")
    listing = "\n".join(sorted(hashes))
    tags = re.findall(r"^Tag: (\S+)", distribution.read_text("WHEEL") or "", re.MULTILINE)
    return Package(
        name=canonicalize_name(distribution.name),
        version=distribution.version,
        build=" ".join(tags),
        sha256=hashlib.sha256(listing.encode()).hexdigest() if hashes else None,
    )
