import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from hodgerank.study.archive.code import WORKFLOW_FILES, code_files
from hodgerank.study.bundle import PACKAGE, workflow_folder

SOURCES = ("hodgerank/__init__.py", "hodgerank/study/report/page.html")
WORKFLOW = (*WORKFLOW_FILES, "workflow/rules/rate.smk")
EXPECTED = {*SOURCES, *(f"hodgerank/bundled/{name}" for name in WORKFLOW)}
BESIDE_SOURCES = (
    "other/__init__.py",
    "hodgerank/tokens.txt",
    "hodgerank/a.csv",
    "hodgerank/.backup/config.py",
)
BESIDE_WORKFLOW = (
    "config.yaml",
    "mine.py",
    ".env",
    "profiles/slurm/config.yaml",
    "envs/.condarc",
    "workflow/a.log",
)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def untidy_copy(sources, workflow):
    touch(sources, *SOURCES, *BESIDE_SOURCES)
    touch(workflow, *WORKFLOW, *BESIDE_WORKFLOW)
    return sources / "hodgerank", workflow


@pytest.mark.parametrize(
    "workflow", [".", "src/hodgerank/bundled"], ids=["download", "wheel or archive"]
)
def test_only_source_files_are_packed_where_there_is_no_git(workflow, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert code_files(*untidy_copy(tmp_path / "src", tmp_path / workflow)).keys() == EXPECTED


def test_every_file_of_the_real_package_and_workflow_is_of_a_kind_that_is_packed(monkeypatch):
    monkeypatch.setenv("PATH", "")
    sources = set()
    for folder in (PACKAGE.parent, workflow_folder() / "workflow"):
        for path in folder.rglob("[!.]*.*"):
            if path.is_file() and "__pycache__" not in path.parts:
                sources.add(path)
    packed = set(code_files(PACKAGE, workflow_folder()).values())
    assert sources - packed == {PACKAGE / "py.typed"}


@pytest.mark.slow
def test_in_a_git_checkout_untracked_source_is_packed_only_if_it_is_used(
    tmp_path, monkeypatch, caplog, require
):
    require(shutil.which("git"), "git is not installed")
    package, workflow = untidy_copy(tmp_path / "src", tmp_path)
    installed = untidy_copy(tmp_path / "venv", tmp_path / "venv/hodgerank/bundled")
    for command in (["git", "init"], ["git", "add", "--", ".", ":!venv"]):
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    touch(
        tmp_path,
        "src/hodgerank/secrets.py",
        "src/hodgerank/my_rating.py",
        "workflow/rules/mine.smk",
    )
    touch(tmp_path, "workflow/rules/used.smk")
    (tmp_path / "Snakefile").write_text('include: "workflow/rules/used.smk"')
    monkeypatch.setitem(
        sys.modules, "hodgerank.my_rating", SimpleNamespace(__file__=str(package / "my_rating.py"))
    )
    used = {"hodgerank/my_rating.py", "hodgerank/bundled/workflow/rules/used.smk"}
    assert code_files(package, workflow).keys() == EXPECTED | used
    assert "does not track: src/hodgerank/secrets.py, workflow/rules/mine.smk" in caplog.text
    assert code_files(*installed).keys() == EXPECTED
