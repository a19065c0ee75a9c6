"""The code that goes into an archive, laid out as an installed package so that it needs no build."""

import re
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

# Not config.yaml or the Slurm profile, into which users write their own paths and accounts.
WORKFLOW_FILES = ("Snakefile", "workflow/launch.py", "profiles/default/config.yaml", "envs/common.sh", "envs/reproduce")
TEMPLATE_SUFFIXES = {".css", ".html", ".j2", ".jinja", ".js"}
IMPORT = re.compile(r"\bfrom (?:hodgerank|\.)[\w.]* import (?:\([^)]*\)|.*)|\bhodgerank(?:\.\w+)+")


def code_files(package: Path, workflow: Path) -> dict[str, Path]:
    """By their names in the archive: the entry points and all that they refer to. A stray file is not among them."""
    places = {
        path: f"hodgerank/{path.relative_to(package)}"
        for path in package.rglob("*")
        if path.suffix in {".py", *TEMPLATE_SUFFIXES} and path.is_file()
    }
    for path in [*(workflow / name for name in WORKFLOW_FILES), *workflow.glob("workflow/rules/*.smk")]:
        places[path] = f"hodgerank/bundled/{path.relative_to(workflow)}"

    entry_points = {package / "__init__.py", package / "__main__.py", *(workflow / name for name in WORKFLOW_FILES)}
    commands = {path for path in package.glob("cli/[a-z]*.py") if b"def add_arguments(" in path.read_bytes()}
    found = added = entry_points | commands
    while added:
        text = "\n".join(path.read_text(encoding="utf-8") for path in added)
        imported = set(re.findall(r"\w+", " ".join(IMPORT.findall(text))))
        added = {path for path in places.keys() - found if is_referred_to(path, text, imported)}
        found = found | added
    return {places[path]: path for path in found}


def is_referred_to(path: Path, text: str, imported: set[str]) -> bool:
    if path.suffix != ".py":
        # A template may be named without its suffix.
        return re.search(rf"""["'/]{re.escape(path.stem)}({re.escape(path.suffix)})?["']""", text) is not None
    return (path.parent.name if path.stem == "__init__" else path.stem) in imported


def metadata_files() -> dict[str, str]:
    """What Python needs to tell the archived package's version and requirements, and its licence."""
    distribution = metadata.distribution("hodgerank")
    lines = ["Metadata-Version: 2.1", "Name: hodgerank", f"Version: {distribution.version}"]
    for requirement in map(Requirement, distribution.requires or []):
        requirement.url = None
        lines.append(f"Requires-Dist: {requirement}")
    folder = f"hodgerank-{distribution.version}.dist-info"
    return {
        f"{folder}/METADATA": "\n".join(lines) + "\n",
        f"{folder}/licenses/LICENSE": distribution.read_text("licenses/LICENSE") or "",
        "hodgerank/bundled/config.yaml": "# The study's settings are in config.yaml at the top of the archive.\n",
    }
