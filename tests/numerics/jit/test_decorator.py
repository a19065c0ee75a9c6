import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numba
import pytest

HEADER = """from collections import namedtuple
import numpy as np
from hodgerank.numerics.jit.decorator import compiled
"""
JOB = """
import sys

@compiled
def doubled(value):
    return value * 2

print(*(doubled(eval(value)) for value in sys.argv[1:]), sum(doubled.stats.cache_hits.values()))
"""
# How the middle module imports the far one, what it computes, and the far module with a gap for the
# edit.
EDITS = {
    "kernel": ("from far import inner", "inner()", "@compiled\ndef inner(): return {}"),
    "kernel by its module": ("import far", "far.inner()", "@compiled\ndef inner(): return {}"),
    "constant": ("import far", "far.VALUE", "VALUE = {}"),
    "tuple": ("from far import VALUES", "VALUES[0]", "VALUES = ({},)"),
    "array": ("from far import VALUES", "VALUES[999]", "VALUES = np.zeros(2000)\nVALUES[999] = {}"),
    "order of fields": (
        "from far import Pair",
        "Pair(1, 2).a",
        "Pair = namedtuple('Pair', ['a b', 'b a'][{} - 1])",
    ),
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import some modules afresh, as a new job would.

    Return the result of `near.kernel()` and its cache hits.
    """
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def run(expression, imports="", **modules):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        modules["near"] = f"{imports}\n@compiled\ndef kernel(): return {expression}"
        for name, text in modules.items():
            (folder / f"{name}.py").write_text(HEADER + text)
        with monkeypatch.context() as patch:
            patch.syspath_prepend(folder)
            kernel = importlib.import_module("near").kernel
        for name in modules:
            del sys.modules[name]
        return kernel(), sum(kernel.stats.cache_hits.values())

    return run


def test_jobs_that_compile_at_once_leave_each_signature_its_own_code(tmp_path):
    (tmp_path / "job.py").write_text(HEADER + JOB)

    def start(*values):
        command, environment = (
            [sys.executable, "job.py", *values],
            os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        )
        return subprocess.Popen(
            command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
        )

    answers = {"3": "6", "1.25": "2.5", "2j": "4j"}
    jobs = [start(value) for value in [*answers] * 2]
    assert [job.communicate()[0].split()[0] for job in jobs] == [*answers.values()] * 2
    assert start(*answers).communicate()[0].split() == [*answers.values(), "3"]


def test_changed_source_and_truncated_files_are_compiled_again(run, tmp_path):
    assert [run("6"), run("15"), run("15")] == [(6, 0), (15, 0), (15, 1)]
    assert [run("far", "from far import far", far=f"far = {value}") for value in (1, 2)] == [
        (1, 0),
        (2, 0),
    ]
    for file in (tmp_path / "cache").rglob("*.pickle"):
        os.truncate(file, 100)
    assert run("15") == (15, 0)


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_two_imports_away_is_compiled_again(run, edit):
    imports, expression, far = EDITS[edit]
    middle = f"{imports}\n@compiled\ndef relay(): return {expression}"
    results = [
        run("relay()", "from middle import relay", middle=middle, far=far.format(value))
        for value in (1, 1, 2)
    ]
    assert results == [(1, 0), (1, 1), (2, 0)]


def test_nothing_needs_to_be_writable(run, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", f"{os.devnull}/cache")
    assert run("6") == (6, 0)
