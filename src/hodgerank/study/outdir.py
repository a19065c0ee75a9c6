"""Guard `outdir`: keep a study from replacing the user's own files, or another run's."""

import fcntl
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from hodgerank.config import Config
from hodgerank.contests.stored_history import stored_parameters
from hodgerank.errors import InputError
from hodgerank.study.layout import STORED, Layout
from hodgerank.study.report.names import CREATOR

log = logging.getLogger(__name__)

SEARCH_HEADER = re.compile(rb"candidate,.*,validation_races,validation_r2,behind,")
# Where version 0.2.0 left a study, any other table is the user's.
TABLES_OF_0_2 = {
    *("ratings", "windows", "models", "coefficients", "comparisons"),
    *("residuals", "predictions", "betting", "bank", "search"),
}
DAY_FILE = "????-??-??"


def check_outdir(config: Config, has_results: bool) -> None:
    """Refuse an `outdir` that cannot be used, or in which the study would replace a user's file."""
    layout = Layout(config.outdir)
    outdir = layout.outdir
    published = layout.published(config.markets, bool(config.search))
    for folder in {layout.work, layout.logs, *(path.parent for path in published)}:
        if folder.exists() and not folder.is_dir():
            raise InputError(
                f"{folder} is a file, where the study needs a folder: choose another `outdir`"
            )
    for path in config.results or ():
        _check_apart(path, outdir, published)

    foreign = next(_foreign_files(layout, published), None)
    if foreign:
        raise InputError(
            f"the study would replace {foreign}, which is not its own: move it, or choose another "
            "`outdir`"
        )
    if not has_results and _holds_real_study(layout):
        raise InputError(
            f"`results` is unset, so the simulated example would replace the study in {outdir}: "
            "give that study's --configfile, or choose another `outdir`"
        )


def _check_apart(results: Path, outdir: Path, published: list[Path]) -> None:
    if outdir.resolve().is_relative_to(results.resolve()):
        raise InputError(
            f"`outdir` ({outdir}) is inside `results` ({results}), where outputs would be read as "
            "results: choose another `outdir`"
        )
    if results.resolve() in [path.resolve() for path in published]:
        raise InputError(
            f"the study would write over its `results` ({results}): choose another `outdir`"
        )


def _foreign_files(layout: Layout, published: list[Path]) -> Iterator[Path]:
    """Yield the files that the study would replace, though no study wrote them."""
    earlier = None if layout.owner.exists() else _history_parameters(layout)
    if earlier and "version" not in earlier:  # as in version 0.2.0
        tables = [path for path in published if path.suffix == ".csv"]
        added = [path for path in tables if path.stem not in TABLES_OF_0_2]
        yield from filter(Path.exists, [*added, layout.logs / "read.log"])
    elif not earlier and not layout.owner.exists():
        logs = [layout.logs / f"{job}.log" for job in ("read", *STORED, "archive")]
        stored = [layout.stored(stage) for stage in STORED]
        complexes = sorted(layout.outdir.glob(f"complexes/{DAY_FILE}.h5"))
        paths = [
            *published,
            layout.history,
            layout.archive,
            layout.plan,
            *stored,
            *logs,
            *complexes,
        ]
        yield from filter(Path.exists, paths)
    # An earlier study may have had no search, or stopped before its report, and left names free.
    free = set(search_files(layout))
    if not layout.stored("report").exists():
        free |= set(layout.figures(searched=False))
    for path in sorted(free & set(published)):
        if path.exists() and not bears_our_mark(path):
            yield path


def search_files(layout: Layout) -> list[Path]:
    """List the files that only a study with a search gives its user."""
    return sorted(set(layout.published(searched=True)) - set(layout.published(searched=False)))


def bears_our_mark(path: Path) -> bool:
    """Say whether a file is a search's table or a report's figure, and not a user's own."""
    if not path.is_file():
        return False
    content = path.read_bytes()
    return bool(SEARCH_HEADER.match(content)) or CREATOR.encode() in content


def _history_parameters(layout: Layout) -> dict | None:
    if not layout.history.exists():
        return None
    try:
        return stored_parameters(layout.history)
    except InputError:
        return None


def _holds_real_study(layout: Layout) -> bool:
    parameters = _history_parameters(layout)
    if parameters is not None:
        return bool(parameters.get("files") or parameters.get("from_table"))
    # A run that could not read its results leaves no history, but the earlier tables.
    (ratings, _) = layout.tables("gather")
    if not ratings.exists():
        return False
    with ratings.open("rb") as table:
        return not table.readline().rstrip().endswith(b",data")


def lock(layout: Layout) -> IO[str]:
    """Lock `outdir` until the returned file is closed or the process ends, however it ends."""
    layout.work.mkdir(parents=True, exist_ok=True)
    handle = (layout.work / "lock").open("a")
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        handle.close()
        raise InputError(
            f"another run is using {layout.outdir}: wait for it, or choose another `outdir`"
        ) from None
    except OSError as error:
        warning = "%s cannot be locked (%s), so take care to run one study in it at a time"
        log.warning(warning, layout.outdir, error)
    return handle
