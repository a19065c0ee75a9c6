"""Read contests from users' files, and count what was left out or is in doubt.

`pipeline` does the work. It is imported on use, as it loads pandas.
"""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING

from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.sport import RACING, Sport
from hodgerank.errors import InputError
from hodgerank.io.tables.kinds import SUFFIXES, is_kind
from hodgerank.progress import progress

if TYPE_CHECKING:
    import pandas as pd

    from hodgerank.contests.reading.interface import SourceFile

__all__ = ["ReadOptions", "Results", "read_card", "read_results", "result_files"]

log = logging.getLogger(__name__)

POOL = "country or tour"  # the name of a column in some tables of matches; its spaces keep it from any user's


@dataclass(frozen=True)
class Results:
    runs: "pd.DataFrame"  # a row for each competitor; contests are contiguous and in time order; text is categorical
    counts: "pd.DataFrame"  # status, what, races, runs, treatment, example
    sources: "Sequence[SourceFile]" = ()  # how each file was read; not stored with a history
    sport: Sport = RACING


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


def read_results(
    paths: "Sequence[Path] | pd.DataFrame", options: ReadOptions | None = None
) -> Results:
    """Read results as one history.

    Args:
        paths: Files, folders and patterns, in any registered formats of one sport; or a table.
        options: The names of the columns, and how to read ambiguous dates and numbers.

    Raises:
        InputError: If a file cannot be read, or contradicts itself or another.
    """
    from hodgerank.contests.reading.pipeline import read_all

    files = result_files(paths) if isinstance(paths, Sequence) else paths
    with progress("Reading the results"):
        return read_all(files, options or ReadOptions(), card=False)


def read_card(
    card: "Path | pd.DataFrame",
    options: ReadOptions | None = None,
    must_have: Collection[str] = (),
    day: date | None = None,
) -> "pd.DataFrame":
    """Read the entrants of contests still to come, into a table like `Results.runs`.

    Args:
        card: A file, a folder or a table. Any results in it are ignored.
        options: As for `read_results`. The card may lack the columns that `options.columns` names.
        must_have: The keys of `options.columns` whose columns it may not lack.
        day: The date of a card that has none.
    """
    from hodgerank.contests.reading.pipeline import read_all

    files = result_files([card]) if isinstance(card, Path) else card
    with progress("Reading the card"):
        results = read_all(files, options or ReadOptions(), card=True, must_have=must_have, day=day)
    say = results.sport.say
    for description in filter(
        None, dict.fromkeys(source.describe_columns() for source in results.sources)
    ):
        log.info(say(f"In the card: {description}."))
    for row in results.counts.itertuples():
        if (
            row.status == "doubted" and " with no " not in row.what
        ):  # a card is expected to lack values
            log.warning(
                say(
                    "Doubted in the card: {} (races: {}; first in {}).",
                    row.what,
                    row.races,
                    row.example,
                )
            )
    return results.runs
