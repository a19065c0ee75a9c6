"""Find the files that a user's paths stand for. This module does not import pandas."""

import logging
from collections.abc import Iterator, Sequence
from glob import glob
from pathlib import Path

from hodgerank.errors import InputError
from hodgerank.io.tables.kinds import SUFFIXES, is_kind
from hodgerank.words import counted

log = logging.getLogger(__name__)

LOCK_FILE = "~$"  # starts the name of the file by which a spreadsheet marks a workbook as open


def result_files(paths: Sequence[Path]) -> list[Path]:
    """Return the files that `paths` stand for, each once.

    A folder or a pattern stands for the tables in it.
    """
    files: dict[Path, Path] = {}
    for path in paths:
        for file in _tables(path):
            files.setdefault(file.resolve(), file)
    if not files:
        raise InputError("no results file was given")
    return list(files.values())


def _tables(path: Path) -> list[Path]:
    matches = [path]
    if not path.exists():
        matches = sorted(map(Path, glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(f"{path}: no such file or folder")

    visible = list(_visible_files(matches, set()))
    tables = [file for file in visible if file == path or _is_table(file)]
    if not tables:
        raise InputError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}")
    others = sorted(set(visible) - set(tables))
    if others:
        unread = counted(len(others), "other file")
        log.warning(f"{path}: not reading {unread}, such as {others[0].name}")
    return tables


def _is_table(file: Path) -> bool:
    return is_kind(file, SUFFIXES) and not file.name.startswith(LOCK_FILE)


def _visible_files(paths: list[Path], seen: set[Path]) -> Iterator[Path]:
    """Yield the files among and below `paths`, in name order. Unlike `rglob`, follow links."""
    for path in paths:
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen:
            seen.add(path.resolve())
            inside = [each for each in path.iterdir() if not each.name.startswith((".", LOCK_FILE))]
            yield from _visible_files(sorted(inside), seen)
