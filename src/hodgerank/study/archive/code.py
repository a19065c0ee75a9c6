"""Select an archive's code, laid out as an installed package so that it needs no build."""

import logging
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

log = logging.getLogger(__name__)

PACKAGE_SUFFIXES = {".py", ".html", ".css", ".js"}
WORKFLOW_SUFFIXES = {".py", ".smk", ".rst", ".json", ".yaml"}
# Not config.yaml or the Slurm profile, into which users write their own paths and accounts.
WORKFLOW_FILES = ("Snakefile", "profiles/default/config.yaml", "envs/common.sh", "envs/reproduce")
NO_DEFAULTS = "# The study's settings are in config.yaml at the top of the archive.\n"


def code_files(package: Path, workflow: Path) -> dict[str, Path]:
    """Return the source files in these two folders, by their names in `code/`.

    In a git checkout, an untracked file is left out unless this process has imported it or the
    Snakefile includes it.
    """
    bundled = [workflow / name for name in WORKFLOW_FILES]
    bundled += _sources(workflow / "workflow", WORKFLOW_SUFFIXES)
    files = {f"hodgerank/bundled/{path.relative_to(workflow)}": path for path in bundled}
    for path in _sources(package, PACKAGE_SUFFIXES):
        if not path.is_relative_to(package / "bundled"):
            files[str(path.relative_to(package.parent))] = path

    tracked = _tracked_files(workflow)
    if package / "__init__.py" not in tracked:
        return files
    snakefile = (workflow / "Snakefile").read_text(encoding="utf-8")
    included = {path for path in bundled if f'"{path.relative_to(workflow)}"' in snakefile}
    keep = tracked | included | _imported_files()
    untracked = [str(path.relative_to(workflow)) for path in files.values() if path not in keep]
    if untracked:
        listed = ", ".join(sorted(untracked))
        log.warning("The archive leaves out files that git does not track: %s", listed)
    return {name: path for name, path in files.items() if path in keep}


def _sources(folder: Path, suffixes: set[str]) -> list[Path]:
    """List the files under `folder` that have one of the suffixes and are not hidden."""
    found = []
    for path in folder.rglob("*"):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix in suffixes and path.is_file() and not is_hidden:
            found.append(path)
    return found


def _imported_files() -> set[Path]:
    files = set()
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__file__", None) if "hodgerank" in name else None
        if file:
            files.add(Path(file).resolve())
    return files


def _tracked_files(folder: Path) -> set[Path]:
    try:
        listed = subprocess.run(["git", "ls-files", "-z"], cwd=folder, capture_output=True)
    except FileNotFoundError:  # git is not installed
        return set()
    return {folder / name for name in os.fsdecode(listed.stdout).split("\0")}


def metadata_files() -> dict[str, str]:
    """Return the archived package's version, requirements and licence, by name in `code/`."""
    distribution = metadata.distribution("hodgerank")
    lines = ["Metadata-Version: 2.1", "Name: hodgerank", f"Version: {distribution.version}"]
    for requirement in map(Requirement, distribution.requires or []):
        requirement.url = None
        lines.append(f"Requires-Dist: {requirement}")
    folder = f"hodgerank-{distribution.version}.dist-info"
    return {
        f"{folder}/METADATA": "\n".join(lines) + "\n",
        f"{folder}/licenses/LICENSE": distribution.read_text("licenses/LICENSE") or "",
        "hodgerank/bundled/config.yaml": NO_DEFAULTS,
    }
