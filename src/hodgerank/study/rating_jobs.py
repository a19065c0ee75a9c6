"""Which stored batches still hold, and the batches that are left to rate."""

import logging
from collections.abc import Sequence
from typing import Literal

from hodgerank.errors import InputError
from hodgerank.study.batch_files import file_stamp, read_batch
from hodgerank.study.batching import batch_of, split_days
from hodgerank.study.plan import Batch, Layout, fingerprint
from hodgerank.study.race_days import RaceDay
from hodgerank.study.workspace import stored_batches

log = logging.getLogger(__name__)


def kept_batches(layout: Layout, days: Sequence[RaceDay], need_complexes: bool) -> dict[str, Batch]:
    """The stored batches, each with those of the days that it rated from exactly today's inputs."""
    wanted = {day.fingerprint: day for day in days}
    kept = {}
    for path in stored_batches(layout):
        try:
            windows = read_batch(path).windows
        except InputError as error:
            log.warning("%s. It is not used: its days will be rated again.", str(error).rstrip("."))
            continue
        held = []
        for key, stamp in zip(windows["fingerprint"].astype(str), windows["complex"].astype(str), strict=True):
            if key in wanted and (not need_complexes or has_complex(layout, wanted[key], stamp)):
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
    """Batches of the days, under names that no file has: Snakemake takes a file that exists for a job done."""
    named = {}
    for batch in split_days(days, windows_per_job, slots):
        key = fingerprint(list(batch.days.values()))
        while layout.batch_file(name := f"{min(batch.days)}_{max(batch.days)}_{key}").exists():
            key = fingerprint(key)
        named[name] = batch
    return named
