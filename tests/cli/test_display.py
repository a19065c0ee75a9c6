"""Notes and progress, on a real terminal and in a pipe."""

import os
import pty
import subprocess
import sys
import termios
from contextlib import suppress

import pytest

WORK = """
import logging, time
from hodgerank.cli import _display
from hodgerank.progress import progress

_display.FIRST_BAR_SECONDS = 0
_display.show_notes_and_progress()
with progress("Rating days", 4) as task:
    task.advance()
    logging.getLogger("hodgerank").info("A note")
logging.getLogger("hodgerank").info("The end")
"""


def on_a_terminal(**variables):
    terminal, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 60))
    subprocess.run(
        [sys.executable, "-c", WORK], stderr=device, env=os.environ | variables, check=True
    )
    os.close(device)
    seen = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error
        while chunk := os.read(terminal, 4096):
            seen += chunk
    os.close(terminal)
    return seen.decode()


def test_a_terminal_gets_a_bar_that_yields_to_notes_and_is_wiped():
    seen = on_a_terminal()
    assert "Rating days: 25% |" in seen
    lines = [line.rpartition("\r")[2] for line in seen.split("\r\n")]
    assert lines == ["A note", "The end", ""]


@pytest.mark.parametrize("variable", ["PMI_RANK", "OMPI_COMM_WORLD_RANK"])
def test_only_the_first_rank_draws_a_bar(variable):
    assert on_a_terminal(**{variable: "1"}) == "A note\r\nThe end\r\n"


def test_a_log_gets_only_the_notes():
    done = subprocess.run([sys.executable, "-c", WORK], capture_output=True, text=True, check=True)
    assert done.stderr == "A note\nThe end\n"
