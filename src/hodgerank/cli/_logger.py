"""A Snakemake logger plugin that prints a line for each rule.

The log file still gets everything.
"""

import logging
import os
import re
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from snakemake.exceptions import RuleException, WorkflowError
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from hodgerank.cli._display import jobs_output_to
from hodgerank.cli._interrupts import PRESSED
from hodgerank.progress import Task, progress
from hodgerank.workflow.session import Session

log = logging.getLogger(__name__)

ROUTINE = re.compile(r"rank \d+ of \d+ on .*")  # a line that stays in a job's log
# Snakemake says this of a failed first run, which had no earlier file to put back.
NOTHING_TO_RESTORE = re.compile(r"Cannot restore .*: no backup found\.")
# With these options no study runs, and what Snakemake prints is the point.
OTHER_WORK = re.compile(
    r"-t|--(touch|lint|report|archive|unlock|(list|delete|cleanup)[-a-z]*)(=.*)?"
)
CHECKPOINT = "read_results"


def register() -> None:
    """Make this module Snakemake's logger `hodgerank`. profiles/default calls this."""
    name = "snakemake_logger_plugin_hodgerank"
    LoggerPluginRegistry().register_plugin(name, sys.modules[__name__])


class LogHandler(LogHandlerBase):
    """Replaces Snakemake's output on the terminal, unless an option such as -p asks for it."""

    has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    @property
    def writes_to_stream(self) -> bool:
        asked: Any = self.common_settings
        if asked.dryrun or asked.printshellcmds or asked.verbose or asked.debug_dag:
            return False
        return asked.quiet is None and not any(map(OTHER_WORK.fullmatch, sys.argv))

    def __post_init__(self) -> None:
        self._logs: dict[int, Path] = {}  # of the running jobs
        self._failed: set[int] = set()
        self._said: set[str] = set()
        self._last_words: list[str] = []  # errors that are told when the run ends
        self._is_idle = False
        self._bar: Task | None = None
        self._open = ExitStack()
        if self.writes_to_stream:  # what the jobs print is in their logs too
            with Path(os.devnull).open("w") as nowhere:
                self._open.enter_context(jobs_output_to(nowhere))

    def emit(self, record: Any) -> None:
        if not self.writes_to_stream:
            return
        event = getattr(record, "event", None)
        if PRESSED.is_set():  # Ctrl-C fails every job
            self._is_idle = False
        elif event == LogEvent.WORKFLOW_STARTED:
            self._is_idle = True
        elif event == LogEvent.RUN_INFO and hasattr(record, "stats"):
            self._is_idle = False
        elif event == LogEvent.JOB_INFO and record.log:
            self._start(record)
        elif event == LogEvent.JOB_FINISHED:
            self._finish(record.job_id)
        elif event == LogEvent.PROGRESS:
            self._count(record.total)
        elif event == LogEvent.JOB_ERROR:
            self._fail(record)
        elif record.levelno >= logging.ERROR:
            self._error(record)
        elif NOTHING_TO_RESTORE.fullmatch(record.getMessage()):
            return
        elif record.levelno == logging.WARNING or hasattr(record, "is_notice"):
            self._say_once(record.getMessage().rstrip())

    def close(self) -> None:
        self._open.close()
        for message in self._last_words:
            self._say_once(message)
        if self._is_idle:
            self._is_idle = False
            self._say_once("Nothing to be done: the study is up to date.")
            notice = Session.current.report_notice() if Session.current else None
            if notice:
                self._say_once(notice)
        super().close()

    def _start(self, record: Any) -> None:
        self._say_once(f"{title(record.rule_name)} ...")
        if record.jobid in self._failed:
            self._failed.remove(record.jobid)
            log.info("%s: trying the job again ...", title(record.rule_name))
        self._logs[record.jobid] = Path(record.log[0])

    def _finish(self, job: int) -> None:
        if job in self._logs:
            for note in notes_in_log(self._logs.pop(job)):
                self._say_once(f"  {note}")

    def _count(self, total: int) -> None:
        """Show a bar of the jobs. Their number is known once the first, the checkpoint, is done."""
        if self._bar is None:
            self._bar = self._open.enter_context(progress("Jobs", total))
        self._bar.advance()

    def _error(self, record: Any) -> None:
        self._is_idle = False
        message = record.getMessage().strip()
        exception = getattr(record, "exception", None)
        repeats_a_failure = self._failed and exception in (None, WorkflowError.__name__)
        if exception == RuleException.__name__:  # its job's error follows
            self._last_words.append(message)
        elif not repeats_a_failure:
            self._say_once(message)

    def _fail(self, record: Any) -> None:
        if record.jobid in self._failed:  # Snakemake reports each failure again as it ends
            return
        if self._last_words and record.shellcmd:  # the command's log says more than its exit status
            self._last_words.pop()
        self._failed.add(record.jobid)
        notes = notes_in_log(Path(record.log[0])) if record.log else []
        if record.rule_name == CHECKPOINT:  # bad input ends the run with its own one line
            self._last_words += notes
            return
        where = f" Its log, {record.log[0]}, says:" if record.log else ""
        log.error("%s failed.%s", title(record.rule_name), where)
        for line in filter(None, [*notes, record.rule_msg]):
            log.error("  %s", line)

    def _say_once(self, message: str) -> None:
        """Print a message unless it was printed before: many jobs may log the same one."""
        if message not in self._said:
            self._said.add(message)
            log.warning(message)


def notes_in_log(path: Path) -> list[str]:
    if not path.exists():  # a job that never started has no log
        return []
    lines = path.read_text(errors="replace").splitlines()
    return [line for line in lines if not ROUTINE.fullmatch(line)]


def title(rule: str) -> str:
    return rule.replace("_", " ").capitalize()
