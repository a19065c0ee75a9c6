"""What the venv route may install."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[2]
# It passes the check of its version, and stops the build as soon as it is asked for a venv.
PYTHON = '#!/bin/sh\n[ "$1" = -c ] || { echo "chose ${0##*/}"; exit 1; }\n'


def test_numba_is_held_to_the_minor_version_that_is_tested():
    """The kernel cache uses private names, which any later version may change."""
    requirements = map(
        Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    )
    [allowed] = [each.specifier for each in requirements if each.name == "numba"]
    pins = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"]
    [tested] = [
        Version(pin.removeprefix("numba=")) for pin in pins if str(pin).startswith("numba=")
    ]
    assert tested in allowed
    assert f"{tested.major}.{tested.minor + 1}" not in allowed


@pytest.mark.parametrize("older", ["python3.11", "python3.12", "python3.13"])
def test_a_python_with_wheels_for_snakemake_is_preferred_to_3_14(older, tmp_path):
    shutil.copytree(ROOT / "envs", tmp_path / "envs", ignore=shutil.ignore_patterns(".env*"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tools := tmp_path / "bin").mkdir()
    for name in ("bash", "cat", "dirname", "rm", "sed"):
        (tools / name).symlink_to(shutil.which(name))
    for name in ("python", "python3", "python3.14", older):
        (tools / name).write_text(PYTHON)
        (tools / name).chmod(0o755)
    done = subprocess.run(
        [tmp_path / "envs/run", "true"], env={"PATH": str(tools)}, capture_output=True, text=True
    )
    assert f"chose {older}\n" in done.stderr
