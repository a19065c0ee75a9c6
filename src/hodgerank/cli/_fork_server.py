"""The program of the fork server: what it loads for the jobs. See `workflow.forking`."""

import gc
import os
import socket
import sys
from functools import partial
from importlib import import_module

from hodgerank.cli import build_parser, main
from hodgerank.numerics.jit.preloading import loaded_kernels
from hodgerank.workflow.forking.exiting import exit_quickly
from hodgerank.workflow.forking.server import ForkServer

# Polars and PETSc are left to each job, since importing them starts threads.
FIRST_MODULES = ["h5py", "hodgerank.workflow.jobs.read"]
LATER_MODULES = [
    "hodgerank.workflow.jobs.rate",
    "hodgerank.ratings.windows.daily",
    "hodgerank.workflow.jobs.standings",
    "hodgerank.workflow.jobs.gather",
    "hodgerank.workflow.jobs.fit",
    "hodgerank.workflow.jobs.bet",
    "hodgerank.workflow.jobs.report",
    "matplotlib.backends.backend_svg",
    "matplotlib.backends.backend_pdf",
]


def prepare(listener: socket.socket) -> ForkServer:
    """Load what the first job needs, and leave the rest until that job is running."""
    gc.disable()
    build_parser()  # this imports the commands
    for module in FIRST_MODULES:
        import_module(module)
    # Or a user's function would draw the same numbers from NumPy's global generator in every job.
    os.register_at_fork(after_in_child=import_module("numpy.random").seed)
    return ForkServer(listener, [partial(import_module, module) for module in LATER_MODULES])


def run_job(server: ForkServer) -> int:
    """Run a fork's command, and have the server load any further kernels that it needed."""
    gc.freeze()  # a search of the server's objects for garbage would copy all their pages
    gc.enable()
    inherited = loaded_kernels()
    status = main()
    server.suggest([kernel.load for kernel in loaded_kernels() - inherited])
    return status


if __name__ == "__main__":
    server = prepare(socket.socket(fileno=int(sys.argv[1])))
    server.serve()
    exit_quickly(run_job(server))
