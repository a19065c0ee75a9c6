"""Follow a page of the manual from top to bottom, in a folder of its own.

The folder starts with the files of `samples.py` and the `results/` of their study. A fence's
language, and the marks after it, say what is done with the block:

sh          Run it in bash.
console     Run each `$` line and compare its output, in which `...` stands for anything. `$ cat
    FILE` makes the file.
python      Run it. `pycon` is checked as a doctest.
yaml        Load it as a study's config, unless it is marked `not-config`.
dry-run     Add `--dry-run` to each study.
not-run     Check only that its commands, options, settings and scripts exist, or that its Python
    compiles.
fresh       Go on in a new folder, with the data but no config or study.
file=NAME   Also save the block for later ones. `csv`, `json` and `text` are otherwise only shown.
"""

import doctest
import os
import re
import shlex
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import yaml
from manual.commands import check_commands
from manual.pages import ROOT

from hodgerank.config import load_config

MARKS = {
    "sh": {"dry-run", "not-run", "fresh"},
    "console": {"dry-run", "fresh"},
    "python": {"not-run"},
    "pycon": set(),
    "yaml": {"not-config"},
    **{shown: set() for shown in ("csv", "json", "text")},
}
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PYTHON = shlex.quote(sys.executable)
SNAKEFILE = shlex.quote(str(ROOT / "Snakefile"))
PROGRAMS = {
    "hodgerank": f'[ "$1" = study ] || DRY_RUN=\nexec {PYTHON} -P -m hodgerank "$@" $DRY_RUN',
    "snakemake": f'exec {PYTHON} -P -m snakemake "$@" --snakefile {SNAKEFILE} $DRY_RUN',
    **dict.fromkeys(
        ["pip", "pytest", "git"], 'echo "mark a block that calls $0 as not-run" >&2; exit 1'
    ),
}


def write_programs(folder):
    """The checkout's commands, as they work from a page's folder."""
    for name, script in PROGRAMS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)


class Reader:
    def __init__(self, folder, programs, prepare):
        """`prepare(folder, fresh)` puts the starting files there, once a block needs them."""
        self.folder, self.prepare, self.names = folder, prepare, {}
        self.path = os.pathsep.join(
            [str(programs), str(Path(sys.executable).parent), *os.get_exec_path()]
        )

    def follow(self, block):
        assert block.language in MARKS, f"the fence needs one of the languages {', '.join(MARKS)}"
        assert set(block.marks) <= MARKS[block.language], f"unknown mark among {block.marks}"
        if "fresh" in block.marks:
            self.folder = self.folder / "fresh"
        runs = (
            block.language in ("sh", "console", "python", "pycon") and "not-run" not in block.marks
        )
        if (runs or block.file or "fresh" in block.marks) and not self.folder.exists():
            self.prepare(self.folder, "fresh" in block.marks)
        if block.file:
            self.save(block.file, block.text)
        if follow := getattr(self, f"follow_{block.language}", None):
            follow(block)

    def save(self, name, text):
        path = self.folder / name
        assert not path.resolve().is_relative_to(ROOT), f"{name} would be written into the checkout"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def shell(self, script, block):
        variables = {"PATH": self.path, "DRY_RUN": "--dry-run" * ("dry-run" in block.marks)}
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=self.folder,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,  # in the order that a terminal shows
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, f"exit status {done.returncode}:\n{done.stdout}"
        return done.stdout

    def follow_sh(self, block):
        if "not-run" in block.marks:
            check_commands(block.text)
        else:
            self.shell(block.text, block)

    def follow_console(self, block):
        for step in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            if file := re.fullmatch(r"cat (\S+)", command):
                self.save(file[1], shown)
            else:
                printed = self.shell(command, block)
                assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), (
                    f"{command} printed:\n{printed}"
                )

    def follow_python(self, block):
        code = compile(block.text, block.place, "exec")
        if "not-run" not in block.marks:
            with chdir(self.folder):
                exec(code, self.names)

    def follow_pycon(self, block):
        test, report = (
            doctest.DocTestParser().get_doctest(block.text, self.names, block.place, None, 0),
            [],
        )
        with chdir(self.folder):
            result = doctest.DocTestRunner(verbose=False, optionflags=LOOSELY).run(
                test, out=report.append, clear_globs=False
            )
        assert result.attempted and not result.failed, "".join(report)
        self.names = test.globs

    def follow_yaml(self, block):
        settings = yaml.safe_load(block.text)
        if "not-config" not in block.marks:
            load_config(settings)
