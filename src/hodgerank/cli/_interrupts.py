"""Turn Ctrl-C into one KeyboardInterrupt, whichever library is running."""

import math
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

INTERRUPTED = 128 + signal.SIGINT
SAME_PRESS = 1.0  # seconds: a process may get one press from the terminal and again from its parent
PRESSED = threading.Event()


@contextmanager
def interruptible() -> Iterator[None]:
    """Wrap a process's whole work, so that after Ctrl-C it always ends in KeyboardInterrupt.

    Compiled libraries turn an interrupt into errors of their own, such as ImportError. Python drops
    one that lands in a finaliser or in a callback from C, which Numba's compiler is full of.
    """
    raised_at = -math.inf
    report_dropped = sys.unraisablehook

    def interrupt(_signal: int, frame: FrameType | None) -> None:
        nonlocal raised_at
        PRESSED.set()
        cleaning_up = isinstance(sys.exception(), KeyboardInterrupt)
        callers = [caller.f_code for caller, _ in traceback.walk_stack(frame)]
        if on_dropped.__code__ in callers:
            _press_again()  # an exception in that hook is lost for good
        elif not cleaning_up and time.monotonic() > raised_at + SAME_PRESS:
            raised_at = time.monotonic()
            raise KeyboardInterrupt

    def on_dropped(dropped: Any) -> None:
        nonlocal raised_at
        if not PRESSED.is_set():
            report_dropped(dropped)
        elif isinstance(dropped.exc_value, KeyboardInterrupt):
            raised_at = -math.inf
            _press_again()

    # A shell's background job ignores Ctrl-C, and only the main thread can have a handler.
    listening = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not listening or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = on_dropped
    try:
        yield
    finally:
        sys.unraisablehook = report_dropped
        # Nothing is left to stop. And mpiexec kills every rank if one dies of the signal, before
        # they can tidy up.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if PRESSED.is_set():
            PRESSED.clear()
            raise KeyboardInterrupt


def _press_again() -> None:
    threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
