"""The workflow's files, wherever the package is installed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hodgerank.config import read_settings

PACKAGE = Path(__file__).resolve().parents[1]


def workflow_folder() -> Path:
    """Return the Snakefile's folder: inside an installed package, or the top of the checkout."""
    bundled = PACKAGE / "bundled"
    return bundled if bundled.is_dir() else PACKAGE.parents[1]


def over_defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Lay the settings over the config.yaml beside the Snakefile, as a study does."""
    return {**read_settings(workflow_folder() / "config.yaml"), **settings}
