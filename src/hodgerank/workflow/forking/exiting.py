"""End a process as Python would, but without freeing each of its objects.

In a fork that takes a tenth of a second, since it copies all the pages shared with the server.
"""

import atexit
import ctypes
import gc
import io
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from hodgerank.numerics.solvers import end_mpi

FILE_TYPES = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


def exit_quickly(status: int) -> NoReturn:
    """Wait for any threads, run the exit handlers, flush the files that are open, and exit."""
    threading._shutdown()  # type: ignore[attr-defined]  # this also ends pools of processes
    # `isinstance` would ask each object for its class, and a proxy may answer with an error.
    left_open = [each for each in gc.get_objects() if issubclass(type(each), FILE_TYPES)]
    atexit._run_exitfuncs()
    for file in [*left_open, sys.stdout, sys.stderr]:
        with suppress(OSError, ValueError):  # it is closed
            file.flush()
    end_mpi()
    ctypes.PyDLL(None).exit(status)  # unlike `os._exit`, it lets OpenMP delete its file in /dev/shm
    raise AssertionError("exit never returns")
