"""What each route may install."""

import re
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


def pins():
    """Return the versions that environment.yaml names, for conda and for pip."""
    *for_conda, for_pip = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())[
        "dependencies"
    ]
    return dict(re.findall(r"^([\w-]+)=+([\d.]+)", "\n".join(for_conda + for_pip["pip"]), re.M))


def test_numba_is_held_to_the_minor_version_that_is_tested():
    """The kernel cache uses private names, which any later version may change."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = map(Requirement, project["dependencies"])
    [allowed] = [each.specifier for each in requirements if each.name == "numba"]
    tested = Version(pins()["numba"])
    assert tested in allowed
    assert f"{tested.major}.{tested.minor + 1}" not in allowed


def test_the_lock_is_current():
    with (ROOT / "envs/environment.yaml").open() as recipe:
        checksum = subprocess.check_output(["cksum"], stdin=recipe, text=True)
    assert (ROOT / "envs/lock/source.txt").read_text() == checksum, "run envs/relock"


def test_the_lock_has_versions_builds_and_hashes_but_no_address_or_processor():
    forms = {
        "conda.txt": r"([\w.-]+)=([\w.]+)=[\w.]+\[sha256=[0-9a-f]{64}\]",
        "pip.txt": r"([\w.-]+)==([\w.]+) --hash=sha256:[0-9a-f]{64}",
    }
    locked = {}
    for name, form in forms.items():
        for line in (ROOT / "envs/lock" / name).read_text().splitlines():
            found = re.fullmatch(form, line)
            assert found, line
            assert not re.search("microarch|x86_64_v", line)
            locked[found[1].replace("_", "-")] = found[2]
    for name, version in pins().items():
        assert f"{locked[name]}.".startswith(f"{version}."), name


@pytest.mark.parametrize("older", ["python3.11", "python3.12", "python3.13"])
def test_a_python_with_wheels_for_snakemake_is_preferred_to_3_14(older, tmp_path):
    shutil.copytree(
        ROOT / "envs", tmp_path / "envs", ignore=shutil.ignore_patterns(".env*", "packed-*")
    )
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("bash", "cat", "cksum", "dirname", "rm", "sed"):
        (tools / name).symlink_to(shutil.which(name))
    for name in ("python", "python3", "python3.14", older):
        (tools / name).write_text(PYTHON)
        (tools / name).chmod(0o755)
    done = subprocess.run(
        [tmp_path / "envs/run", "true"], env={"PATH": str(tools)}, capture_output=True, text=True
    )
    assert f"chose {older}\n" in done.stderr
