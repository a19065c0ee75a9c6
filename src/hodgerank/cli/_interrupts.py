"""Ctrl-C as one KeyboardInterrupt, whatever library it lands in."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

INTERRUPTED = 128 + signal.SIGINT


@contextmanager
def interruptible() -> Iterator[threading.Event]:
    """Once the yielded event is set by Ctrl-C, the block ends in KeyboardInterrupt however it ends.

    Compiled libraries turn an interrupt into errors of their own, such as ImportError. Python drops one that lands in
    a finaliser or in a callback from C, which Numba's compiler is full of.
    """
    pressed, report_dropped = threading.Event(), sys.unraisablehook

    def interrupt(*_: object) -> None:
        pressed.set()
        if not isinstance(sys.exception(), KeyboardInterrupt):  # a second press must not cut the cleaning up short
            raise KeyboardInterrupt

    def press_again(dropped: Any) -> None:
        if not pressed.is_set():
            report_dropped(dropped)
        elif isinstance(dropped.exc_value, KeyboardInterrupt):
            threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()

    with ExitStack() as stack:
        # A shell's background job ignores Ctrl-C, and only the main thread can have a handler.
        listening = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if listening and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, interrupt)
            sys.unraisablehook = press_again
            stack.callback(setattr, sys, "unraisablehook", report_dropped)
            stack.callback(
                lambda: signal.signal(signal.SIGINT, signal.SIG_IGN if pressed.is_set() else signal.default_int_handler)
            )
        try:
            yield pressed
        finally:
            if pressed.is_set():
                raise KeyboardInterrupt
