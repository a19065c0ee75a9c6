"""Which stored batches still hold, and the batches that are left to rate."""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from hodgerank.errors import InputError
from hodgerank.io.fingerprints import fingerprint
from hodgerank.study.plan import Batch, Layout
from hodgerank.study.planning.batching import batch_of, split_days
from hodgerank.study.planning.days import RaceDay
from hodgerank.study.stages.batch_files import file_stamp, read_batch
from hodgerank.study.workspace import stored_batches

log = logging.getLogger(__name__)


def kept_batches(
    layout: Layout, days: Sequence[RaceDay], with_complexes: Collection[str]
) -> dict[str, Batch]:
    """Return the stored batches, each with those of the `days` that it rated from the same inputs.

    `with_complexes` are the raters whose days must also have their complexes.
    """
    wanted = {day.fingerprint: day for day in days}
    kept = {}
    for path in stored_batches(layout):
        try:
            windows = read_batch(path).windows
        except InputError as error:
            log.warning("%s. It is not used: its days will be rated again.", str(error).rstrip("."))
            continue
        held = []
        for key, stamp in zip(
            windows["fingerprint"].astype(str), windows["complex"].astype(str), strict=True
        ):
            if key in wanted and (
                wanted[key].rater not in with_complexes or has_complex(layout, wanted[key], stamp)
            ):
                held.append(wanted.pop(key))
        if held:
            kept[path.stem] = batch_of(held)
    return kept


def has_complex(layout: Layout, day: RaceDay, stamp: str) -> bool:
    path = layout.complex_file(day.day)
    if stamp and stamp != file_stamp(path):
        log.warning("%s is missing or not as it was written, so its day will be rated again.", path)
        return False
    return bool(stamp)


def new_batches(
    layout: Layout, days: Sequence[RaceDay], windows_per_job: int | Literal["auto"], slots: int
) -> dict[str, Batch]:
    return {free_name(layout, [batch]): batch for batch in split_days(days, windows_per_job, slots)}


def waiting_batches(
    layout: Layout,
    alternatives: Mapping[str, Sequence[RaceDay]],
    windows_per_job: int | Literal["auto"],
    slots: int,
) -> dict[str, dict[str, Batch]]:
    """Plan the jobs that follow a search, each with a batch for every rater that may win and still needs one."""
    by_cost = sorted(
        (day for days in alternatives.values() for day in days), key=lambda day: day.pairs
    )
    jobs = {}
    for part in split_days(
        sorted({day.day: day for day in by_cost}.values()), windows_per_job, slots
    ):
        dates = set(part.days)
        shares = {
            rater: [day for day in days if day.day in dates] for rater, days in alternatives.items()
        }
        batches = {rater: batch_of(days) for rater, days in shares.items() if days}
        jobs[free_name(layout, list(batches.values()))] = batches
    return jobs


def free_name(layout: Layout, batches: Sequence[Batch]) -> str:
    """Choose a name that no file has, since Snakemake takes a file that exists for a finished job."""
    days = [day for batch in batches for day in batch.days]
    key = fingerprint(
        *(list(each.values()) for batch in batches for each in batch.fingerprints.values())
    )
    while layout.batch_file(name := f"{min(days)}_{max(days)}_{key}").exists():
        key = fingerprint(key)
    return name
