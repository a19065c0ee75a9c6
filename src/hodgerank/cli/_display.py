"""Show notes and progress on standard error: a tqdm bar on a terminal, and an occasional plain line in a log."""

import logging
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from typing import IO, Any

from hodgerank.cli._interrupts import PRESSED
from hodgerank.progress import Task, display

FIRST_BAR, BETWEEN_BARS, BETWEEN_LINES = 1.0, 0.2, 5.0  # seconds
RANK_VARIABLES = ("PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK")
LINE = re.compile(r".*: (?:(?P<percent>\d+)% after [\d:]+(?:, about [\d:]+ left)?|[\d:]+ so far)")


class Screen(logging.Handler):
    """Shows progress from its own thread, so that the time advances during a long compiled call."""

    def __init__(self) -> None:
        super().__init__()
        self._tasks: list[Task] = []
        self._write: Callable[..., None] = print

    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr and not (
            record.exc_info and PRESSED.is_set()
        ):  # an MPI rank logs whatever ends it
            with suppress(OSError):  # a closed terminal must not stop the work
                self._write(self.format(record) + "\n", file=sys.stderr, end="")
                sys.stderr.flush()

    @contextmanager
    def showing(self, task: Task) -> Iterator[None]:
        with ExitStack() as stack:
            self._tasks.append(task)
            stack.callback(self._tasks.remove, task)
            if len(self._tasks) == 1 and all(
                os.environ.get(name, "0") == "0" for name in RANK_VARIABLES
            ):
                over = threading.Event()
                show = self._draw_bar if sys.stderr and sys.stderr.isatty() else self._write_lines
                watcher = threading.Thread(target=show, args=(task, over), daemon=True)
                watcher.start()
                stack.callback(watcher.join)
                stack.callback(over.set)
            yield

    def _shown(self, outermost: Task) -> Task:
        """Return the outermost task that has a total, or else the innermost."""
        tasks = [outermost, *self._tasks]
        return next((task for task in tasks if task.total), tasks[-1])

    def _draw_bar(self, task: Task, over: threading.Event) -> None:
        if over.wait(FIRST_BAR):
            return
        from tqdm import tqdm

        tqdm.set_lock(threading.RLock())  # its default leaks a semaphore if the process is killed
        tqdm.monitor_interval, self._write = 0, tqdm.write
        columns = (
            min(os.get_terminal_size(sys.stderr.fileno()).columns or 80, 100) - 1
        )  # a full line would wrap
        with (
            suppress(OSError),
            tqdm(bar_format="{desc}", leave=False, ncols=columns, nrows=2) as bar,
        ):
            while not over.is_set():
                bar.set_description_str(
                    as_line(self._shown(task), "|{bar}|", ncols=columns, ascii=" =")
                )
                over.wait(BETWEEN_BARS)

    def _write_lines(self, task: Task, over: threading.Event) -> None:
        while not over.wait(min(max(BETWEEN_LINES, (time.monotonic() - task.started) / 3), 60)):
            self.handle(logging.makeLogRecord({"msg": as_line(self._shown(task))}))


def as_line(task: Task, middle: str = "after", **style: Any) -> str:
    from tqdm import tqdm

    share, layout = task.share(), "{desc}: {elapsed} so far"
    if share is not None:
        layout = (
            "{desc}: {percentage:.0f}% "
            + middle
            + " {elapsed}"
            + ", about {remaining} left" * (share > 0)
        )
    elapsed = time.monotonic() - task.started
    return tqdm.format_meter(share or 0, 1, elapsed, prefix=task.what, bar_format=layout, **style)


SCREEN = Screen()


def show_notes_and_progress() -> None:
    log = logging.getLogger("hodgerank")
    log.setLevel(logging.INFO)
    log.addHandler(SCREEN)
    display.set(SCREEN.showing)


@contextmanager
def jobs_output_to(stream: IO) -> Iterator[None]:
    """Redirect the standard output of child processes. What this process prints, such as a --dag, stays."""
    with os.fdopen(os.dup(1), "w") as original, redirect_stdout(original):
        os.dup2(stream.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 1)
