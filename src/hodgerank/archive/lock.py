"""Record exactly the installed packages on which the study depends, and no others.

Only names, versions, builds and checksums are copied. An installer's own records also hold the address that each
package came from, at times with a password in it.
"""

import hashlib
import json
import platform
import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from hodgerank.settings import Settings

PYTHON_RECORD = re.compile(
    r"site-packages/([^/-]+)-([^/-]+)(?:-py[\d.]+)?\.(?:dist|egg)-info(?:/|$)"
)


class Package(Settings):
    name: str
    version: str
    build: str  # conda's build string, or a wheel's tags
    sha256: (
        str | None
    )  # of conda's package file, or of the list of a wheel's files with their checksums


class Lock(Settings):
    platform: str
    python: str
    conda: list[Package]
    pip: list[Package]

    def files(self) -> dict[str, str]:
        """Return the texts, by file name, that the installers read."""
        return {
            "python.txt": self.python.rpartition(".")[0] + "\n",
            "conda.txt": "".join(
                f"{package.name}={package.version}={package.build}\n" for package in self.conda
            ),
            "pip.txt": "".join(f"{package.name}=={package.version}\n" for package in self.pip),
        }


def current_lock() -> Lock:
    """Return the lock of the running environment."""
    return lock_of(Path(sys.prefix), needed_distributions("hodgerank[mpi]"))


def lock_of(prefix: Path, distributions: Iterable[metadata.Distribution]) -> Lock:
    """Lock each distribution as the conda package in `prefix` that installed it, or else as a pip package."""
    records = [json.loads(path.read_bytes()) for path in prefix.glob("conda-meta/*.json")]
    owners = {
        (canonicalize_name(match[1]), match[2]): record["name"]
        for record in records
        for match in filter(None, map(PYTHON_RECORD.search, record.get("files", [])))
    }
    from_conda, from_pip = ["python", "pip"], []
    for distribution in distributions:
        if owner := owners.get((canonicalize_name(distribution.name), distribution.version)):
            from_conda.append(owner)
        elif distribution.name != "hodgerank":
            from_pip.append(pip_package(distribution))
    return Lock(
        platform=f"{sys.platform}-{platform.machine()}",
        python=platform.python_version(),
        conda=conda_packages(from_conda, {record["name"]: record for record in records}),
        pip=sorted(from_pip, key=lambda package: package.name),
    )


def needed_distributions(root: str) -> list[metadata.Distribution]:
    """Return the installed distributions that the requirement `root` needs, directly or not, and its own."""
    found: dict[str, metadata.Distribution] = {}
    pending, seen = [Requirement(root)], set()
    while pending:
        requirement = pending.pop()
        name, extras = canonicalize_name(requirement.name), frozenset({"", *requirement.extras})
        if (name, extras) in seen:
            continue
        seen.add((name, extras))
        try:
            found[name] = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue
        for needed in map(Requirement, found[name].requires or []):
            if not needed.marker or any(
                needed.marker.evaluate({"extra": extra}) for extra in extras
            ):
                pending.append(needed)
    return list(found.values())


def conda_packages(names: list[str], records: dict[str, dict[str, Any]]) -> list[Package]:
    """Return the named packages and all their dependencies, except virtual ones such as `__glibc`."""
    found: dict[str, Package] = {}
    pending = list(names)
    while pending:
        name = pending.pop()
        if name in records and name not in found:
            record = records[name]
            found[name] = Package.model_validate(
                {key: record.get(key) for key in Package.model_fields}
            )
            pending += [re.split(r"[^\w.-]", spec)[0] for spec in record.get("depends", [])]
    return [found[name] for name in sorted(found)]


def pip_package(distribution: metadata.Distribution) -> Package:
    # pip keeps no checksum of a wheel, only of each file. Scripts, bytecode and metadata differ with the place.
    hashes = sorted(
        f"{file} {file.hash.value}"
        for file in distribution.files or []
        if file.hash
        and file.suffix != ".pyc"
        and file.parts[0] != ".."
        and not file.parts[0].endswith("-info")
    )
    return Package(
        name=canonicalize_name(distribution.name),
        version=distribution.version,
        build=" ".join(
            re.findall(r"^Tag: (\S+)", distribution.read_text("WHEEL") or "", re.MULTILINE)
        ),
        sha256=hashlib.sha256("\n".join(hashes).encode()).hexdigest() if hashes else None,
    )
