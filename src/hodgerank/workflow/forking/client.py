"""Have the fork server run this process's command. Every job imports this, so it imports little."""

import marshal
import os
import signal
import socket
import sys

from hodgerank.workflow.forking import ADDRESS, INTERRUPT, STREAMS


def run_in_fork() -> int | None:
    """Return the command's exit status, or None if no server listens."""
    address = os.environ.pop(ADDRESS, None)
    with socket.socket(socket.AF_UNIX) as server:
        if not address or server.connect_ex(address):
            return None
        try:
            status = _request(server)
        except (OSError, ValueError):
            sys.exit("hodgerank: error: the process that starts the jobs was killed")
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
    if status < 0:
        _die_of(-status)
    return status


def _request(server: socket.socket) -> int:
    """Send the command, and wait for its status, which is negative if a signal ended it."""
    command = (sys.argv, os.getcwd(), dict(os.environ))  # noqa: PTH109
    socket.send_fds(server, [b"."], STREAMS)
    server.sendall(marshal.dumps(command))
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: server.send(INTERRUPT))
    return int(server.recv(16))


def _die_of(number: int) -> None:
    """End by the signal that ended the fork, so that the shell names it."""
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
