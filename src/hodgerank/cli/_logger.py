"""A Snakemake logger plugin that prints one progress line per rule. Snakemake's log file still gets everything."""

import logging
import os
import re
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from snakemake.exceptions import RuleException, WorkflowError
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from hodgerank.cli._display import LINE, SCREEN, jobs_output_to
from hodgerank.cli._interrupts import PRESSED
from hodgerank.progress import Task
from hodgerank.workflow.session import Session

log = logging.getLogger(__name__)

ROUTINE = re.compile(r"rank \d+ of \d+ on .*|stored \d+ runs")  # lines that stay in a job's log
# With these options no study runs, and what Snakemake prints is the point. A plugin is not told of them.
OTHER_WORK = re.compile(
    r"-t|--(touch|lint|report|archive|unlock|(list|delete|cleanup)[-a-z]*)(=.*)?"
)


def register() -> None:
    """Make this module Snakemake's logger `hodgerank`. profiles/default calls this."""
    LoggerPluginRegistry().register_plugin(
        "snakemake_logger_plugin_hodgerank", sys.modules[__name__]
    )


@dataclass(eq=False)
class Stage(Task):
    """The jobs of one rule. Each running job counts for the last percentage in its log."""

    running: dict[int, Path] = field(default_factory=dict)

    def share(self) -> float | None:
        done = self.done + sum(map(share_in_log, list(self.running.values())))
        return min(done / self.total, 1.0) if done and self.total else None


def log_lines(path: Path) -> list[str]:
    with suppress(OSError):  # a queued job has no log yet
        return path.read_text(errors="replace").splitlines()
    return []


def share_in_log(path: Path) -> float:
    percents = [
        found["percent"]
        for found in map(LINE.fullmatch, log_lines(path))
        if found and found["percent"]
    ]
    return int(percents[-1]) / 100 if percents else 0.0


def notes_in_log(path: Path) -> list[str]:
    return [
        line for line in log_lines(path) if not (LINE.fullmatch(line) or ROUTINE.fullmatch(line))
    ]


class LogHandler(LogHandlerBase):
    """Replaces Snakemake's output on the terminal, unless an option such as -n, -p or --verbose asks for it."""

    has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    @property
    def writes_to_stream(self) -> bool:
        asked: Any = self.common_settings
        own = (
            asked.dryrun
            or asked.printshellcmds
            or asked.verbose
            or asked.debug_dag
            or asked.quiet is not None
        )
        return not (own or any(map(OTHER_WORK.fullmatch, sys.argv)))

    def __post_init__(self) -> None:
        self._job_counts: dict[str, int] = {}
        self._stages: dict[str, Stage] = {}
        self._shown: Stage | None = None
        self._bar = ExitStack()
        self._said: set[str] = set()
        self._failed: set[int] = set()
        self._raised: list[str] = []
        self._idle = False
        self._silence = ExitStack()
        if self.writes_to_stream:  # what the jobs print is in their logs too
            with Path(os.devnull).open("w") as nowhere:
                self._silence.enter_context(jobs_output_to(nowhere))

    def emit(self, record: Any) -> None:
        if not self.writes_to_stream:
            return
        event = getattr(record, "event", None)
        if PRESSED.is_set():  # Ctrl-C fails every job
            self._idle = False
        elif event == LogEvent.WORKFLOW_STARTED:
            self._idle = True
        elif event == LogEvent.RUN_INFO and hasattr(record, "stats"):
            self._job_counts, self._idle = record.stats, False
        elif event == LogEvent.JOB_INFO and record.log:
            self._start(record.rule_name, record.jobid, Path(record.log[0]))
        elif event == LogEvent.JOB_FINISHED:
            self._finish(record.job_id)
        elif event == LogEvent.JOB_ERROR:
            self._fail(record)
        elif record.levelno >= logging.ERROR:
            self._idle = False
            exception = getattr(record, "exception", None)
            if exception == RuleException.__name__:  # its job's error follows
                self._raised.append(record.getMessage().strip())
            elif not self._failed or exception not in (
                None,
                WorkflowError.__name__,
            ):  # or it only repeats a job's
                self._say_once(record.getMessage().strip())
        elif record.levelno == logging.WARNING or hasattr(record, "is_notice"):
            self._say_once(record.getMessage().rstrip())

    def close(self) -> None:
        self._bar.close()
        self._silence.close()
        for message in self._raised:
            self._say_once(message)
        if self._idle:
            self._idle = False
            self._say_once("Nothing to be done: the study is up to date.")
            if Session.current and (notice := Session.current.report_notice()):
                self._say_once(notice)
        super().close()

    def _start(self, rule: str, job: int, job_log: Path) -> None:
        if rule not in self._stages:
            jobs = self._job_counts.get(rule, 1)
            self._stages[rule] = Stage(title(rule), jobs)
            log.info("%s%s ...", title(rule), f", in {jobs:,} jobs" if jobs > 1 else "")
        if job in self._failed:
            self._failed.remove(job)
            log.info("%s: trying the job again ...", title(rule))
        self._stages[rule].running[job] = job_log
        self._show_first_unfinished()

    def _show_first_unfinished(self) -> None:
        unfinished = next(
            (stage for stage in self._stages.values() if stage.done != stage.total), None
        )
        if unfinished is not self._shown:
            self._bar.close()
            self._shown = unfinished
            if unfinished:
                self._bar.enter_context(SCREEN.showing(unfinished))

    def _finish(self, job: int) -> None:
        for stage in self._stages.values():
            if job_log := stage.running.pop(job, None):
                stage.advance()
                self._show_first_unfinished()
                for note in notes_in_log(job_log):
                    self._say_once(f"  {note}")

    def _say_once(self, message: str) -> None:
        """Print a message unless it was printed before: many jobs may log the same one."""
        if message not in self._said:
            self._said.add(message)
            log.warning(message)

    def _fail(self, record: Any) -> None:
        if self._raised and record.shellcmd:  # the command's log says more than its exit status
            self._raised.pop()
        if record.jobid in self._failed:  # Snakemake reports each failure again as it ends
            return
        self._failed.add(record.jobid)
        for stage in self._stages.values():
            stage.running.pop(record.jobid, None)
        logs = [Path(name) for name in record.log]
        log.error(
            "%s failed%s", title(record.rule_name), f". Its log, {logs[0]}, says:" if logs else "."
        )
        for line in [*(notes_in_log(logs[0]) if logs else []), *filter(None, [record.rule_msg])]:
            log.error("  %s", line)


def title(rule: str) -> str:
    return rule.replace("_", " ").capitalize()
