"""The fork server, which runs each client's command in a copy of itself."""

import gc
import marshal
import os
import pickle
import selectors
import signal
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from hodgerank.workflow.forking import INTERRUPT, STREAMS
from hodgerank.workflow.forking.exiting import exit_quickly

Preparation = Callable[[], object]


class _Fork(NamedTuple):
    pid: int
    client: socket.socket
    pipe: int  # brings what it suggests, and closes when it ends


class ForkServer:
    """Serves until its standard input closes, as it does when Snakemake ends or is killed.

    Args:
        listener: The socket to which the clients connect.
        preparations: What to do for later jobs, in turn, once the first has begun. None may start
            a thread or MPI, since a fork would have neither.
    """

    def __init__(self, listener: socket.socket, preparations: Sequence[Preparation]) -> None:
        self._listener = listener
        self._preparations = list(preparations)
        self._forks: list[_Fork] = []
        self._to_server = -1  # in a fork, its end of the pipe

    def serve(self) -> None:
        """Return only in a fork, which has its client's `sys.argv`, environment and streams."""
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        while True:
            ready = self._wait()
            if sys.stdin in ready:
                self._shut_down()
            for fork in list(self._forks):
                if fork.pipe in ready:
                    self._hear_from(fork)
                elif fork.client in ready:
                    self._pass_on_signal(fork)
            if self._listener in ready and self._fork():
                signal.signal(signal.SIGINT, on_interrupt)
                return
            if not ready:
                with suppress(Exception):  # the job that needs it will meet the fault, and log it
                    self._preparations.pop(0)()

    def suggest(self, preparations: Sequence[Preparation]) -> None:
        """From a fork, add to the server's preparations. Call this at most once."""
        with suppress(OSError), open(self._to_server, "wb", closefd=False) as pipe:
            pickle.dump(preparations, pipe)

    def _wait(self) -> list[Any]:
        """Return what can be read. Only wait for it if there is nothing to prepare meanwhile."""
        with selectors.PollSelector() as selector:
            selector.register(sys.stdin, selectors.EVENT_READ)
            selector.register(self._listener, selectors.EVENT_READ)
            for fork in self._forks:
                selector.register(fork.client, selectors.EVENT_READ)
                selector.register(fork.pipe, selectors.EVENT_READ)
            timeout = 0 if self._forks and self._preparations else None
            return [key.fileobj for key, _ in selector.select(timeout)]

    def _fork(self) -> bool:
        """Start the next client's command, and say whether this process is now the fork."""
        client, _ = self._listener.accept()
        streams: list[int] = []
        try:
            _, streams, _, _ = socket.recv_fds(client, 1, len(STREAMS))
            arguments = _adopt_surroundings(client)
        except (OSError, EOFError):  # the client has been killed
            _close(streams)
            client.close()
            return False

        from_fork, self._to_server = os.pipe()
        pid = os.fork()
        self._forks.append(_Fork(pid, client, from_fork))
        if pid:
            _close([*streams, self._to_server])
            return False
        sys.argv = arguments
        for stream, number in zip(streams, STREAMS, strict=True):
            os.dup2(stream, number)
        _close([*streams, *(fork.pipe for fork in self._forks)])
        for connection in [self._listener, *(fork.client for fork in self._forks)]:
            connection.close()
        return True

    def _hear_from(self, fork: _Fork) -> None:
        try:
            with open(fork.pipe, "rb", closefd=False) as pipe:
                self._preparations += pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            self._reap(fork)

    def _pass_on_signal(self, fork: _Fork) -> None:
        """Interrupt a fork whose client was interrupted, and kill one whose client has gone."""
        with suppress(OSError):
            if fork.client.recv(1) == INTERRUPT:
                os.kill(fork.pid, signal.SIGINT)
                return
        self._kill(fork)

    def _kill(self, fork: _Fork) -> None:
        os.kill(fork.pid, signal.SIGKILL)
        self._reap(fork)

    def _reap(self, fork: _Fork) -> None:
        """Tell a client how its fork has ended."""
        _, status = os.waitpid(fork.pid, 0)
        self._forks.remove(fork)
        os.close(fork.pipe)
        with fork.client, suppress(OSError):
            fork.client.sendall(b"%d" % os.waitstatus_to_exitcode(status))

    def _shut_down(self) -> NoReturn:
        for fork in list(self._forks):
            self._kill(fork)
        gc.freeze()  # so that no time goes on looking for open files
        exit_quickly(0)


def _adopt_surroundings(client: socket.socket) -> list[str]:
    """Take on the client's folder and environment, and return its arguments.

    The server does this before it forks, since its later imports read the environment too.
    """
    with client.makefile("rb") as message:
        arguments, folder, environment = marshal.load(message)
    os.chdir(folder)
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment)
    return arguments


def _close(descriptors: Sequence[int]) -> None:
    for descriptor in descriptors:
        os.close(descriptor)
