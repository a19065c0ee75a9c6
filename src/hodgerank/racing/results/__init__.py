"""Race results from users' files, with a count of what was left out or doubted.

A format's reader (`native`) gives one file's rows; `merge` makes one checked history of them; `review` applies the
rules of racing and counts.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hodgerank.errors import InputError
from hodgerank.tables.options import TableOptions as ReadOptions

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ReadOptions", "Results", "read_card", "read_results", "result_files"]

SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")


@dataclass(frozen=True)
class Results:
    runs: "pd.DataFrame"  # a row a runner; races are contiguous and in the order run; text is categorical
    counts: "pd.DataFrame"  # status, what, races, runs, treatment, example


def result_files(paths: Sequence[Path]) -> list[Path]:
    """The files that `paths` stand for, each once. A folder stands for the tables in and below it, by name."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        found = _tables_in(path) if path.is_dir() else [path]
        for file in found:
            files.setdefault(file.resolve(), file)
    if not files:
        raise InputError("no results file was given")
    return list(files.values())


def _tables_in(folder: Path) -> list[Path]:
    visible = [
        file
        for file in sorted(folder.rglob("*"))
        if not file.is_dir() and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    ]
    tables = [file for file in visible if file.name.lower().endswith(SUFFIXES)]
    if not tables:
        raise InputError(f"{folder} holds no file that ends in {', '.join(SUFFIXES)}")
    if others := sorted(set(visible) - set(tables)):
        logging.getLogger(__name__).warning(
            f"{folder}: not reading {len(others)} other files, such as {others[0].name}"
        )
    return tables


def read_results(paths: Sequence[Path], options: ReadOptions | None = None) -> Results:
    """Read files and folders as one history."""
    # Imported here, so that loading a config does not load pandas.
    from hodgerank.racing.results.merge import merge
    from hodgerank.racing.results.native import read_native
    from hodgerank.racing.results.review import review

    files = result_files(paths)
    return Results(*review(merge([read_native(file, options) for file in files], files), files))


def read_card(path: Path, options: ReadOptions | None = None) -> "pd.DataFrame":
    """The runners of races not yet run, laid out like `Results.runs` but with no positions, margins or winners."""
    from hodgerank.racing.results.merge import merge
    from hodgerank.racing.results.native import read_native
    from hodgerank.racing.results.review import review

    files = result_files([path])
    rows = merge([read_native(file, options, card=True) for file in files], files)
    runs = review(rows, files)[0]
    return runs.assign(
        position=runs["position"].map(lambda _: "").astype("category"), won=0.0, beaten_lengths=float("nan")
    )
