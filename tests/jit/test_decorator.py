import importlib
import os
import subprocess
import sys

import numba
import pytest

KERNEL = """
import sys
from constants import OFFSET
from hodgerank.jit.decorator import compiled

@compiled
def scaled(value):
    return value * {factor} + OFFSET

print(scaled(eval(sys.argv[1])), sum(scaled.stats.cache_hits.values()))
"""


@pytest.fixture
def start(tmp_path):
    def start(value, factor=2, offset=0, cache=tmp_path / "cache"):
        script, constants = tmp_path / "kernel.py", tmp_path / "constants.py"
        for path, text in {script: KERNEL.format(factor=factor), constants: f"OFFSET = {offset}"}.items():
            if not path.exists() or path.read_text() != text:
                path.write_text(text)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        return subprocess.Popen([sys.executable, script, value], env=environment, stdout=subprocess.PIPE, text=True)

    return start


def test_jobs_that_compile_at_once_leave_each_signature_its_own_code(start):
    answers = {"3": "6", "1.25": "2.5", "2j": "4j"}
    jobs = [start(value) for value in [*answers] * 2]
    assert [job.communicate()[0].split()[0] for job in jobs] == [*answers.values()] * 2
    assert [start(value).communicate()[0] for value in answers] == [f"{answer} 1\n" for answer in answers.values()]


def test_changed_source_and_truncated_files_are_compiled_again(start, tmp_path):
    assert start("3").communicate()[0] == "6 0\n"
    assert start("3", factor=5).communicate()[0] == "15 0\n"
    assert start("3", offset=10).communicate()[0] == "16 0\n"
    for file in (tmp_path / "cache").rglob("*.pickle"):
        os.truncate(file, 100)
    assert start("3", factor=5).communicate()[0] == "15 0\n"


def test_nothing_needs_to_be_writable(start):
    assert start("3", cache=f"{os.devnull}/cache").communicate()[0] == "6 0\n"


HEADER = "from collections import namedtuple\nimport numpy as np\nfrom hodgerank.jit.decorator import compiled\n"
CALLERS = {
    "near": "from middle import relay\n@compiled\ndef outer(): return relay()",
    "middle": "{imports}\n@compiled\ndef relay(): return {expression}",
}
# How the middle module imports the far one, what it computes, and the far module with a gap for the edit.
EDITS = {
    "kernel": ("from far import inner", "inner()", "@compiled\ndef inner(): return {}"),
    "kernel by its module": ("import far", "far.inner()", "@compiled\ndef inner(): return {}"),
    "constant": ("import far", "far.VALUE", "VALUE = {}"),
    "tuple": ("from far import VALUES", "VALUES[0]", "VALUES = ({},)"),
    "array": ("from far import VALUES", "VALUES[999]", "VALUES = np.zeros(2000)\nVALUES[999] = {}"),
    "order of fields": ("from far import Pair", "Pair(1, 2).a", "Pair = namedtuple('Pair', ['a b', 'b a'][{} - 1])"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_two_imports_away_is_compiled_again(edit, tmp_path, monkeypatch):
    imports, expression, far = EDITS[edit]
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(name, value):
        """Import the modules afresh, from a new folder, as a new job would."""
        (tmp_path / name).mkdir()
        for module, text in (CALLERS | {"far": far}).items():
            (tmp_path / name / f"{module}.py").write_text(
                HEADER + text.format(value, imports=imports, expression=expression)
            )
        with monkeypatch.context() as patch:
            patch.syspath_prepend(tmp_path / name)
            outer = importlib.import_module("near").outer
            result = outer(), sum(outer.stats.cache_hits.values())
        for module in (*CALLERS, "far"):
            del sys.modules[module]
        return result

    assert [run("first", 1), run("same", 1), run("edited", 2)] == [(1, 0), (1, 1), (2, 0)]
