"""Start and stop the fork server, from the process that runs Snakemake."""

import atexit
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from hodgerank.workflow.forking import ADDRESS
from hodgerank.workflow.variables import ONE_RANK, ONE_THREAD

PROGRAM = [sys.executable, "-P", "-m", "hodgerank.cli._fork_server"]
# The C library is to keep freed memory and use huge pages, since page faults take a fifth of a job.
MALLOC = {
    "hugetlb": 1,
    "mmap_threshold": 32 << 20,
    "trim_threshold": 256 << 20,
    "top_pad": 16 << 20,
}
TUNING = {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{key}={MALLOC[key]}" for key in MALLOC)}

_running = ExitStack()
atexit.register(_running.close)


@cache
def start_fork_server() -> None:
    """Start a server for this process's jobs. A second call does nothing until it is stopped."""
    os.environ.pop(ADDRESS, None)  # an enclosing workflow's server may run other code
    if sys.platform != "linux":  # the libraries of macOS may crash in a fork
        return
    # Without one the jobs only start more slowly, as where TMPDIR is too long for a socket's path.
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        # No other user can enter this folder, and so none can have a command run.
        folder = _running.enter_context(tempfile.TemporaryDirectory(prefix="hodgerank-jobs-"))
        address = str(Path(folder, "jobs"))
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        defaults = TUNING | ONE_RANK  # the user's own variables override these
        server = subprocess.Popen(
            [*PROGRAM, str(listener.fileno())],
            pass_fds=[listener.fileno()],
            env=defaults | dict(os.environ) | ONE_THREAD,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _running.enter_context(server)
        os.environ[ADDRESS] = address


def stop_fork_server() -> None:
    """Have each later job start by itself."""
    os.environ.pop(ADDRESS, None)
    _running.close()
    start_fork_server.cache_clear()
