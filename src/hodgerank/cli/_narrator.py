"""A study told in a line a stage, from the events that Snakemake logs. Its own log file still gets everything."""

import logging
import os
import re
import sys
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hodgerank.cli._display import LINE, SCREEN
from hodgerank.cli._interrupts import PRESSED
from hodgerank.progress import Task

log = logging.getLogger(__name__)

RANK_LINE = re.compile(r"rank \d+ of \d+ on .*")
# What Snakemake adds to a failure that has been told already.
AFTERMATH = ("RuleException:\nCalledProcessError", "Exiting because a job", "WorkflowError:\nAt least one job")


@dataclass(eq=False)
class Stage(Task):
    """The jobs of one rule. A running job's share is the last that it wrote to its log, on whatever node."""

    running: dict[int, Path] = field(default_factory=dict)

    def share(self) -> float | None:
        done = self.done + sum(map(share_in_log, list(self.running.values())))
        return min(done / self.total, 1.0) if done and self.total else None


def log_lines(path: Path) -> list[str]:
    with suppress(OSError):  # a queued job has no log yet
        return path.read_text(errors="replace").splitlines()
    return []


def share_in_log(path: Path) -> float:
    percents = [found["percent"] for found in map(LINE.fullmatch, log_lines(path)) if found and found["percent"]]
    return int(percents[-1]) / 100 if percents else 0.0


def notes_in_log(path: Path) -> list[str]:
    return [line for line in log_lines(path) if not (LINE.fullmatch(line) or RANK_LINE.fullmatch(line))]


class Narrator(ExitStack):
    """Takes over the screen from Snakemake's logger, whose records it filters. Closing it ends the progress."""

    def __init__(self, snakemake: logging.Logger) -> None:
        super().__init__()
        self._snakemake = snakemake
        self._telling = threading.Lock()  # jobs fail in threads of their own
        self._job_counts: dict[str, int] = {}
        self._stages: dict[str, Stage] = {}
        self._shown: Stage | None = None
        self._said: set[str] = set()
        self._failed = self.had_nothing_to_do = False
        snakemake.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        # Snakemake makes its handlers anew when it starts, so they can only be found from here.
        for handler in self._snakemake.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.setLevel(logging.CRITICAL + 1)
        with self._telling:
            if not PRESSED.is_set():  # which fails every job
                self._tell(str(getattr(record, "event", "")), record)
        return True

    def _tell(self, event: str, record: Any) -> None:
        message = record.getMessage()
        if event == "run_info" and hasattr(record, "stats"):
            self._job_counts = record.stats
            # The jobs would all write over each other and the bar. What they say is in their logs too.
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), sys.stdout.fileno())
        elif event == "job_info" and record.log:
            self._start(record.rule_name, record.jobid, Path(record.log[0]))
        elif event == "job_finished":
            self._finish(record.job_id)
        elif event == "job_error":
            self._fail(record)
        elif message.startswith("Nothing to be done"):
            self.had_nothing_to_do = True
            log.info("Nothing to be done: the study is up to date.")
        elif record.levelno >= logging.WARNING and not message.startswith(AFTERMATH):
            self._say_once(message.strip())
        elif message.startswith(("Trying to restart", "Waiting at most")) or (self._failed and "log(s)" in message):
            log.info(message)

    def _start(self, rule: str, job: int, job_log: Path) -> None:
        if rule not in self._stages:
            jobs = self._job_counts.get(rule, 1)
            self._stages[rule] = Stage(title(rule), jobs)
            log.info("%s%s ...", title(rule), f", in {jobs:,} jobs" if jobs > 1 else "")
        self._stages[rule].running[job] = job_log
        self._show_first_unfinished()

    def _show_first_unfinished(self) -> None:
        unfinished = next((stage for stage in self._stages.values() if stage.done != stage.total), None)
        if unfinished is not self._shown:
            self.close()
            self._shown = unfinished
            if unfinished:
                self.enter_context(SCREEN.showing(unfinished))

    def _finish(self, job: int) -> None:
        for stage in self._stages.values():
            if job_log := stage.running.pop(job, None):
                stage.advance()
                self._show_first_unfinished()
                for note in notes_in_log(job_log):
                    self._say_once(f"  {note}")

    def _say_once(self, message: str) -> None:
        """A hundred jobs may have the same thing to say."""
        if message not in self._said:
            self._said.add(message)
            log.warning(message)

    def _fail(self, record: Any) -> None:
        self._failed = True
        logs = [Path(name) for name in record.log]
        for stage in self._stages.values():
            if stage.what == title(record.rule_name) and not stage.running.pop(record.jobid, None):
                return  # Snakemake reports each failure again as it ends
        log.error("%s failed%s", title(record.rule_name), f". Its log, {logs[0]}, ends:" if logs else ".")
        for line in [*(notes_in_log(logs[0])[-20:] if logs else []), *filter(None, [record.rule_msg])]:
            log.error("  %s", line)


def title(rule: str) -> str:
    return rule.replace("_", " ").capitalize()
