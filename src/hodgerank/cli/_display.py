"""Show notes on standard error, and tqdm's bars too if that is a terminal.

tqdm is imported only for a terminal, so that a job or `--help` starts sooner.
"""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import IO

from hodgerank.cli._interrupts import PRESSED
from hodgerank.progress import Task, display

FIRST_BAR_SECONDS = 1.0
BAR = "{desc}: {percentage:.0f}% |{bar}| {elapsed}, about {remaining} left"
RANK_VARIABLES = ("PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK")


class Notes(logging.Handler):
    """Prints each record as a line, above any bar."""

    def emit(self, record: logging.LogRecord) -> None:
        is_interrupt = record.exc_info and PRESSED.is_set()  # an MPI rank logs whatever ends it
        if is_interrupt or not sys.stderr:
            return
        with suppress(OSError):  # a closed terminal must not stop the work
            if _shows_bars():
                from tqdm import tqdm

                tqdm.write(self.format(record), file=sys.stderr)
            else:
                print(self.format(record), file=sys.stderr, flush=True)


NOTES = Notes()


def show_notes_and_progress() -> None:
    log = logging.getLogger("hodgerank")
    log.setLevel(logging.INFO)
    log.addHandler(NOTES)
    if _shows_bars():
        from tqdm import tqdm

        tqdm.set_lock(threading.RLock())  # its default leaks a semaphore if the process is killed
        display.set(_bar)


def _shows_bars() -> bool:
    is_first_rank = all(os.environ.get(name, "0") == "0" for name in RANK_VARIABLES)
    return is_first_rank and bool(sys.stderr) and sys.stderr.isatty()


@contextmanager
def _bar(what: str, total: float | None) -> Iterator[Task]:
    from tqdm import tqdm

    if total:
        bar = tqdm(desc=what, total=total, bar_format=BAR, delay=FIRST_BAR_SECONDS, leave=False)
    else:
        bar = tqdm(desc=what, bar_format="{desc} ...", leave=False)
    with bar:
        yield Task(bar.update)


@contextmanager
def jobs_output_to(stream: IO) -> Iterator[None]:
    """Redirect the standard output of child processes. What this process prints stays."""
    with os.fdopen(os.dup(1), "w") as original, redirect_stdout(original):
        os.dup2(stream.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 1)
