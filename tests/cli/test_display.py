"""Progress, on a real terminal and in a real file."""

import logging
import os
import pty
import re
import termios
import threading
from contextlib import redirect_stderr

import pytest
from local_slurm import wait_until

from hodgerank.cli import _display
from hodgerank.cli._display import LINE, Screen, as_line
from hodgerank.progress import Task, display, progress, tracked


@pytest.fixture
def screen(monkeypatch):
    for name in ("FIRST_BAR", "BETWEEN_BARS", "BETWEEN_LINES"):
        monkeypatch.setattr(_display, name, 0.01)
    screen = Screen()
    shown = display.set(screen.showing)
    yield screen
    display.reset(shown)


def read_until(terminal, wanted):
    seen = ""
    while wanted not in seen:
        seen += os.read(terminal, 4096).decode()
    return seen


def test_a_terminal_gets_a_bar_that_fits_yields_to_notes_and_is_wiped(screen):
    terminal, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 60))
    with os.fdopen(device, "w") as stream, redirect_stderr(stream):
        with progress("Rating days", 4) as task:
            task.advance()
            seen = read_until(terminal, "25% |=")
            screen.emit(logging.makeLogRecord({"msg": "A note"}))
        print("The end", file=stream, flush=True)
        seen += read_until(terminal, "The end")
    os.close(terminal)
    assert max(map(len, re.split("[\r\n]", seen))) == 59
    wipe = f"\r{' ' * 59}\r"
    assert f"{wipe}A note\r\n\rRating days" in seen
    assert f"{wipe}The end" in seen


def test_a_log_gets_plain_lines_of_the_widest_task_that_knows_its_size(screen, tmp_path):
    log = tmp_path / "log"
    with log.open("w") as stream, redirect_stderr(stream), progress("Ranking"):
        wait_until(lambda: "Ranking: 00:0" in log.read_text(), "a line with no share")
        for letter in tracked("ab", "Resampling"):
            if letter == "b":
                with progress("Solving", 10):
                    wait_until(
                        lambda: "Resampling: 50% after" in log.read_text(), "a line with a share"
                    )
    lines = log.read_bytes().decode().split("\n")[:-1]
    assert all(
        LINE.fullmatch(line) and line.isprintable() and "Solving" not in line for line in lines
    )


@pytest.mark.parametrize(
    ("total", "done", "line"),
    [
        (None, 0, r"Work: 1:00:0\d so far"),
        (8, 0, r"Work: 0% after 1:00:0\d"),
        (8, 2, r"Work: 25% after 1:00:0\d, about 3:00:\d\d left"),
        (8, 9, r"Work: 100% after 1:00:0\d, about 00:00 left"),
    ],
)
def test_a_line_says_how_long_is_left(total, done, line):
    task = Task("Work", total, done)
    task.started -= 3600
    assert re.fullmatch(line, as_line(task))


def test_only_the_first_rank_watches_and_no_thread_outlasts_a_failure(screen, monkeypatch):
    threads = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        for number in tracked([1, 0], "Dividing"):
            assert threading.active_count() == threads + 1 / number
    assert threading.active_count() == threads
    monkeypatch.setenv("PMI_RANK", "1")
    with progress("Solving"):
        assert threading.active_count() == threads
