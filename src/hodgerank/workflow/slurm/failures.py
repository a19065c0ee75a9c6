"""Saying in a few lines how a job failed."""

import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hodgerank.workflow.slurm.limits import resources
from hodgerank.workflow.slurm.queue import QueueEntry

LINES_SHOWN = 8
LINE_WIDTH = 200
# A job's state shows a kill for memory only under cgroups, and only of its batch script.
MEMORY_KILL = re.compile(r"oom[-_]kill event|Exceeded (job|step) memory limit")


def how_it_ended(entry: QueueEntry | None, slurm_log: Path) -> str:
    """Finish the sentence "The job ...", for one that failed. Slurm may have forgotten it."""
    state = entry.state if entry else None
    if state == "OUT_OF_MEMORY" or any(map(MEMORY_KILL.search, _lines(slurm_log))):
        memory = resources(entry.request).get("mem") if entry else None
        allowed = f"its {memory} of memory" if memory else "its memory"
        return f"was killed for using more than {allowed}"
    if state == "TIMEOUT":
        return "was killed at its time limit"
    return f"ended as {state}" if state else "left the queue unfinished"


def end_of_log(slurm_log: Path, rule_logs: Iterable[str]) -> str:
    """Name Slurm's log, and quote its last lines but for those that the rule's own logs show."""
    if not slurm_log.exists():
        return ""
    shown = set()
    for rule_log in rule_logs:
        shown.update(_lines(Path(rule_log)))
    lines = [line for line in _lines(slurm_log) if line.strip() and line not in shown]
    quoted = [textwrap.shorten(line, LINE_WIDTH) for line in lines[-LINES_SHOWN:]]
    return "\n    ".join([f" Slurm's log is {slurm_log}", *quoted])


def _lines(log: Path) -> list[str]:
    with suppress(OSError):  # a job that never ran has no log
        return log.read_text(errors="replace").splitlines()
    return []
