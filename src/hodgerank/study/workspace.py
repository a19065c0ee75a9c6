"""Locking `outdir`, finding its damaged files, and deleting those that are no longer used."""

import fcntl
import hashlib
import json
import logging
import re
import shutil
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import IO

from hodgerank.errors import InputError
from hodgerank.io.atomic import written_aside
from hodgerank.io.stored_tables import load_tables
from hodgerank.study.report.names import CREATOR
from hodgerank.study.plan import STAGE_FILES, Layout, Plan
from hodgerank.study.stages.batch_files import file_stamp, read_batch

log = logging.getLogger(__name__)

# Only files whose names match these patterns are ever deleted.
KEY = "[0-9a-f]{16}"
DAY = r"\d{4}-\d\d-\d\d"
BATCH = f"{DAY}_{DAY}_{KEY}"
PARTIAL = r"\.partial-[0-9a-f]{32}-.+"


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
        log.warning(
            "%s cannot be locked (%s), so take care to run one study in it at a time",
            layout.outdir,
            error,
        )
    return handle


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def record_checksums(plan: Plan, stage: str) -> None:
    sums = {
        path.name: checksum(path) for path in plan.outputs(stage) if path != plan.checksums(stage)
    }
    with written_aside(plan.checksums(stage)) as scratch:
        scratch.write_text(json.dumps(sums, indent=2))


def damaged_tables(plan: Plan) -> set[Path]:
    """Return the files that are no longer as their stage wrote them, and warn of each."""
    damaged = [path for stage in plan.stages for path in altered_files(plan, stage)]
    damaged += [path for path in plan.published if is_cut_short(path, plan.original(path.name))]
    for path in damaged:
        log.warning("%s is damaged, and will be made again", path)
    return set(damaged)


def damaged_trials(layout: Layout, trials: Iterable[str]) -> set[Path]:
    """Return the search's stored trials that cannot be read, and warn of each."""
    damaged = set()
    for path in filter(Path.exists, map(layout.trial_file, trials)):
        try:
            load_tables(path, "trial", "logliks")
        except InputError as error:
            log.warning("%s. It will be made again.", str(error).rstrip("."))
            damaged.add(path)
    return damaged


def altered_files(plan: Plan, stage: str) -> list[Path]:
    try:
        recorded = json.loads(plan.checksums(stage).read_bytes())
    except FileNotFoundError:
        return []
    except ValueError:
        return [plan.checksums(stage)]
    files = {plan.folder(stage) / name: expected for name, expected in recorded.items()}
    return [
        path for path, expected in files.items() if path.exists() and checksum(path) != expected
    ]


def is_cut_short(copy: Path, original: Path) -> bool:
    """Say whether a copy is truncated. One that differs in any other way was edited by the user, and is kept."""
    return (
        copy.exists()
        and original.exists()
        and copy.stat().st_size < original.stat().st_size
        and original.read_bytes().startswith(copy.read_bytes())
    )


def named_like(folder: Path, pattern: str) -> set[Path]:
    return {path for path in folder.glob("*") if re.fullmatch(pattern, path.name)}


def stored_batches(layout: Layout) -> list[Path]:
    """List the batch files, newest first, since the newer of two ratings of a day replaces the older."""
    return sorted(
        named_like(layout.batch_folder, rf"{BATCH}\.h5"),
        key=lambda path: (-path.stat().st_mtime_ns, path),
    )


def stored_plans(layout: Layout) -> set[Path]:
    return named_like(layout.work, rf"plan-{KEY}\.json")


def stored_complexes(layout: Layout) -> set[Path]:
    return named_like(layout.complexes, rf"{DAY}\.h5")


def earlier_copies(plan: Plan) -> list[Path]:
    """List the files in `outdir` that are still from an earlier run, because this one failed or stopped early."""
    originals = {copy: plan.original(copy.name) for copy in plan.published if copy.exists()}
    return [
        copy
        for copy, original in originals.items()
        if not original.exists() or original.stat().st_mtime_ns > copy.stat().st_mtime_ns
    ]


def remove_other_stages(plan: Plan) -> None:
    """Delete the stages of other settings before a run, so that going back to them publishes their tables again."""
    stages = named_like(plan.work, f"({'|'.join(STAGE_FILES)})-{KEY}")
    for folder in stages - {plan.folder(stage) for stage in plan.stages}:
        shutil.rmtree(folder)
    for copy in set(plan.copies(STAGE_FILES)) - set(plan.published):
        if holds_search(copy) or holds_figure(copy):
            copy.unlink()


def holds_search(path: Path) -> bool:
    """Say whether the file is a search's table, and not a user's file of the same name."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return bool(
            re.match(
                rb"candidate,.*,validation_races,validation_r2,behind,", stream.readline(10_000)
            )
        )


def holds_figure(path: Path) -> bool:
    """Say whether the file is a figure of the report."""
    return path.is_file() and CREATOR.encode() in path.read_bytes()


def remove_leftovers(plan: Plan) -> None:
    """Delete what other settings, other results and killed jobs left. Call this after a successful run."""
    leftovers = set(stored_batches(plan)) - set(plan.rating_files)
    leftovers |= named_like(plan.trial_folder, rf"{KEY}\.h5") - set(
        map(plan.trial_file, plan.trials)
    )
    leftovers |= stored_plans(plan) - {plan.file}
    jobs = {
        *(f"rate-{name}" for name in plan.batches | plan.waiting),
        *(f"trial-{name}" for name in plan.trials),
    }
    for folder in (plan.logs, plan.benchmarks):
        found = named_like(folder, rf"(rate-{BATCH}|trial-{KEY})\.(log|tsv)")
        leftovers |= {path for path in found if path.stem not in jobs}
    if complexes := stored_complexes(plan):
        leftovers |= complexes - current_complexes(plan)
    folders = (plan.outdir, plan.work, plan.complexes, plan.batch_folder, plan.trial_folder)
    for folder in (*folders, *map(plan.folder, plan.stages)):
        leftovers |= named_like(folder, PARTIAL)
    for path in leftovers:
        path.unlink(missing_ok=True)


def current_complexes(plan: Plan) -> set[Path]:
    current = set()
    if all(path.exists() for path in plan.search_files):
        plan = plan.settled()
    for name, batch in plan.batches.items():
        if plan.batch_file(name).exists():
            days = set(batch.days)
            for window in read_batch(plan.batch_file(name)).windows:
                day = date.fromisoformat(window["date"].decode())
                if day in days and window["complex"].decode() == file_stamp(plan.complex_file(day)):
                    current.add(plan.complex_file(day))
    return current
