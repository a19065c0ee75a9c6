"""Notes and progress on standard error: a bar on a terminal, and a plain line now and then in a log."""

import logging
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from hodgerank.cli._interrupts import PRESSED
from hodgerank.progress import Task, display

# In seconds. Work that is over before the first is never shown.
FIRST_BAR, BETWEEN_BARS = 1.0, 0.2
BETWEEN_LINES = 5.0
RANK_VARIABLES = ("PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK")
LINE = re.compile(r".*: (?:(?P<percent>\d+)% after [\d:]+(?:, about [\d:]+ left)?|[\d:]+ so far)")


class Screen(logging.Handler):
    """Shows one task at a time from a thread of its own, so that the work only counts. Notes go above the bar."""

    def __init__(self) -> None:
        super().__init__()
        self._writing = threading.Lock()
        self._tasks: list[Task] = []
        self._bar = ""

    def emit(self, record: logging.LogRecord) -> None:
        if not (record.exc_info and PRESSED.is_set()):  # an MPI rank reports whatever ends it
            self._write(note=self.format(record) + "\n")

    @contextmanager
    def showing(self, task: Task) -> Iterator[None]:
        with ExitStack() as stack:
            outermost = not self._tasks
            self._tasks.append(task)
            stack.callback(self._tasks.remove, task)
            if outermost and all(os.environ.get(name, "0") == "0" for name in RANK_VARIABLES):
                over = threading.Event()
                show = self._draw_bars if sys.stderr and sys.stderr.isatty() else self._write_lines
                watcher = threading.Thread(target=show, args=(task, over), daemon=True)
                watcher.start()
                stack.callback(watcher.join)
                stack.callback(over.set)
            yield

    def _most_telling(self, outermost: Task) -> Task:
        """The widest task that knows its size, else the narrowest."""
        tasks = [outermost, *self._tasks]
        return next((task for task in tasks if task.total), tasks[-1])

    def _draw_bars(self, task: Task, over: threading.Event) -> None:
        over.wait(FIRST_BAR)
        while not over.is_set():
            self._write(bar=as_bar(self._most_telling(task)))
            over.wait(BETWEEN_BARS)
        self._write(bar="")

    def _write_lines(self, task: Task, over: threading.Event) -> None:
        # Ever rarer, down to one a minute.
        while not over.wait(min(max(BETWEEN_LINES, (time.monotonic() - task.started) / 3), 60)):
            self._write(note=as_line(self._most_telling(task)) + "\n")

    def _write(self, note: str = "", bar: str | None = None) -> None:
        with self._writing, suppress(OSError):  # a closed terminal is no reason to lose the work
            wipe = f"\r{' ' * len(self._bar)}\r" if self._bar else ""
            self._bar = self._bar if bar is None else bar
            if sys.stderr:
                print(wipe + note + self._bar, end="", file=sys.stderr, flush=True)


def as_line(task: Task) -> str:
    return _meter(task, "{desc}: {percentage:.0f}% after {elapsed}", columns=None)


def as_bar(task: Task) -> str:
    # One column is spare, since a full line would wrap. Standard output may be a file, so it is not asked.
    columns = min(os.get_terminal_size(sys.stderr.fileno()).columns or 80, 100) - 1
    return _meter(task, "{desc}: {percentage:3.0f}% |{bar}| {elapsed}", columns)


def _meter(task: Task, layout: str, columns: int | None) -> str:
    from tqdm import tqdm

    share = task.share()
    layout = "{desc}: {elapsed} so far" if share is None else layout + ", about {remaining} left" * (share > 0)
    elapsed = time.monotonic() - task.started
    return tqdm.format_meter(share or 0, 1, elapsed, columns, task.what, ascii=" =", bar_format=layout)


SCREEN = Screen()


def show_notes_and_progress() -> None:
    log = logging.getLogger("hodgerank")
    log.setLevel(logging.INFO)
    log.addHandler(SCREEN)
    display.set(SCREEN.showing)
