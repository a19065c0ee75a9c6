"""The guard around building an environment, with a bare venv for the build."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

COMMON = Path(__file__).parents[2] / "envs" / "common.sh"
SCRIPT = """
set -euo pipefail
prefix=$PWD/.env python=$2 last_step=$4
source "$1"
build() { "$python" -m venv --without-pip "$prefix"; echo >>builds; echo started; $last_step; }
build_once "$3" build
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a folder").mkdir()
    return tmp_path / "a folder"


def start(folder, recipe="first", last_step="true"):
    command = ["bash", "-c", SCRIPT, "-", COMMON, sys.executable, recipe, last_step]
    return subprocess.Popen(
        command, cwd=folder, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def builds_after(folder, **options):
    build = start(folder, **options)
    _, notes = build.communicate(timeout=60)
    assert build.returncode == 0, notes
    return (folder / "builds").read_text().count("\n")


def test_it_is_built_again_only_for_a_new_recipe_or_place(folder):
    assert [builds_after(folder, recipe=recipe) for recipe in ("first", "first", "second")] == [
        1,
        1,
        2,
    ]
    assert builds_after(folder.rename(folder.with_name("moved")), recipe="second") == 3


def test_a_failed_build_is_not_used(folder):
    build = start(folder, last_step="false")
    assert "the environment was not built" in build.communicate()[1]
    assert build.returncode == 1
    assert builds_after(folder) == 2


def test_a_killed_build_leaves_no_lock_and_no_files(folder):
    with start(folder, last_step="sleep 60") as build:
        assert build.stderr.readline() == "started\n"
        os.killpg(build.pid, signal.SIGKILL)
    (folder / ".env" / "half").touch()
    assert builds_after(folder) == 2
    assert not (folder / ".env" / "half").exists()


def test_a_second_command_waits_for_the_first_ones_build(folder):
    with start(folder, last_step="sleep 1") as first:
        assert first.stderr.readline() == "started\n"
        assert builds_after(folder) == 1
        assert (folder / ".env" / ".stamp").exists()
