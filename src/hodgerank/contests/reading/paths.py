"""Find the files that a user's paths stand for. This module does not import pandas."""

import logging
from collections.abc import Iterator, Sequence
from glob import glob
from pathlib import Path

from hodgerank.errors import InputError
from hodgerank.io.tables.kinds import SUFFIXES, is_kind

log = logging.getLogger(__name__)


def result_files(paths: Sequence[Path]) -> list[Path]:
    """Return the files that `paths` stand for, each once. A folder or a pattern stands for the tables in it."""
    files: dict[Path, Path] = {}
    for path in paths:
        matches = [path] if path.exists() else sorted(map(Path, glob(str(path), recursive=True)))  # noqa: PTH207
        if not matches:
            raise InputError(f"{path}: no such file or folder")
        visible = list(_visible_files(matches, set()))
        tables = [
            file
            for file in visible
            if file == path or (is_kind(file, SUFFIXES) and file.name[:2] != "~$")
        ]
        if not tables:  # ~$ marks a spreadsheet's lock file
            raise InputError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}")
        if others := sorted(set(visible) - set(tables)):
            log.warning(f"{path}: not reading {len(others)} other files, such as {others[0].name}")
        for file in tables:
            files.setdefault(file.resolve(), file)
    if not files:
        raise InputError("no results file was given")
    return list(files.values())


def _visible_files(paths: list[Path], seen: set[Path]) -> Iterator[Path]:
    """Yield the files among `paths` and below them, in name order. Unlike `rglob`, follow links to folders."""
    for path in paths:
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen:
            seen.add(path.resolve())
            yield from _visible_files(
                sorted(p for p in path.iterdir() if not p.name.startswith((".", "~$"))), seen
            )
