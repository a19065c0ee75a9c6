"""Faults for the workflow's jobs.

Python loads this at start-up wherever its folder is on PYTHONPATH.

FAULT names the fault. All but `raise` strike when a job opens, for writing, a file whose name holds
FAULT_TARGET. `census` does no harm: it counts threads.
"""

import atexit
import os
import resource
import signal
import sys
import time
from pathlib import Path


def full():
    """The kernel refuses the write part of the way through."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))


def kill():
    """The kernel kills the job part of the way through the write."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    full()


def stall():
    """The first job to come here leaves its Slurm id in FAULT_MARKER and waits to be ended."""
    marker = Path(os.environ["FAULT_MARKER"])
    if not marker.exists():
        marker.write_text(os.environ.get("SLURM_JOB_ID", "local"))
        time.sleep(600)


def on_audit(event, arguments):
    if (
        event == "open"
        and arguments[2] & os.O_WRONLY
        and os.environ["FAULT_TARGET"] in Path(str(arguments[0])).name
    ):
        {"full": full, "kill": kill, "stall": stall}[os.environ["FAULT"]]()


def on_call(frame, event, argument):
    """The second rank alone runs out of memory, in the function FAULT_TARGET."""
    if event == "call" and frame.f_code.co_name == os.environ["FAULT_TARGET"]:
        raise MemoryError("planted on one rank")


def census():
    """Add the stage and its number of threads to FAULT_MARKER.

    A pool's threads keep their program's name.
    """
    if "stage" not in sys.argv or "numpy" not in sys.modules:  # the fork server, or its client
        return
    import numpy as np

    np.ones((800, 800)) @ np.ones(
        (800, 800)
    )  # a pool starts only at work that is larger than a tiny study's
    names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    with Path(os.environ["FAULT_MARKER"]).open("a") as marker:
        print(sys.argv[2], names.count(Path("/proc/self/comm").read_text()), file=marker)


if {"stage", "hodgerank.cli._fork_server"} & set(sys.orig_argv):
    if os.environ["FAULT"] == "census":
        atexit.register(census)
    elif os.environ["FAULT"] != "raise":
        sys.addaudithook(on_audit)
    elif os.environ.get("PMI_RANK") == "1":
        sys.setprofile(on_call)
