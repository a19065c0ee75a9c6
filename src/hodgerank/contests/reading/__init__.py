"""Race results from users' files, with a count of what was left out or doubted.

`files` and `rows` give each file's runners in the native columns; `merge` makes one checked history of them; `review`
applies the rules of racing and counts. They are imported on use, so that loading a config does not load pandas.
"""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hodgerank.contests.reading.options import ReadOptions
from hodgerank.errors import InputError
from hodgerank.io.tables.kinds import SUFFIXES, is_kind
from hodgerank.progress import progress

if TYPE_CHECKING:
    import pandas as pd

    from hodgerank.contests.reading.columns import Source

__all__ = ["ReadOptions", "Results", "read_card", "read_results", "result_files"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Results:
    runs: "pd.DataFrame"  # a row a runner; races are contiguous and in the order run; text is categorical
    counts: "pd.DataFrame"  # status, what, races, runs, treatment, example
    sources: "Sequence[Source]" = ()  # how each file was read; not stored with a history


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


def _visible_files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """`rglob` would pass over a link to a folder without a word."""
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen:
            yield from _visible_files(path, seen)


def _tables_in(folder: Path) -> list[Path]:
    visible = list(_visible_files(folder, set()))
    tables = [file for file in visible if is_kind(file, SUFFIXES)]
    if not tables:
        raise InputError(f"{folder} holds no file that ends in {', '.join(SUFFIXES)}")
    if others := sorted(set(visible) - set(tables)):
        log.warning(f"{folder}: not reading {len(others)} other files, such as {others[0].name}")
    return tables


def read_results(paths: Sequence[Path], options: ReadOptions | None = None) -> Results:
    """Read files and folders as one history."""
    return _read(result_files(paths), options, card=False)


def read_card(
    card: "Path | pd.DataFrame", options: ReadOptions | None = None, must_have: Collection[str] = ()
) -> "pd.DataFrame":
    """The runners of races not yet run, laid out like `Results.runs`. Any results in the card are ignored.

    It may lack columns that `options` names for the results, but not those of the keys in `must_have`.
    """
    from hodgerank.contests.reading.cards import tell_reading

    results = _read(result_files([card]) if isinstance(card, Path) else card, options, card=True, must_have=must_have)
    tell_reading(results.sources, results.counts)
    return results.runs


def _read(
    files: "list[Path] | pd.DataFrame", options: ReadOptions | None, *, card: bool, must_have: Collection[str] = ()
) -> Results:
    from hodgerank.contests.reading.files import check_mapping, read_files
    from hodgerank.contests.reading.merge import merge
    from hodgerank.contests.reading.review import review

    options = ReadOptions(**options.model_dump()) if options else ReadOptions()
    with progress("Reading the card" if card else "Reading the results"):
        frames, sources = read_files(files, options, card=card)
        check_mapping(
            {key: name for key, name in (options.columns or {}).items() if not card or key in must_have}, sources
        )
        return Results(*review(merge(frames, sources), sources, options.trust), sources)
