"""Saying how far long work has got. Nothing is shown unless a display is set, as the command line does."""

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(eq=False)
class Task:
    what: str
    total: float | None = None
    done: float = 0
    started: float = field(default_factory=time.monotonic)

    def advance(self, amount: float = 1) -> None:
        self.done += amount

    def share(self) -> float | None:
        """How much is done, from 0 to 1, if that is known."""
        return min(self.done / self.total, 1.0) if self.total else None


Display = Callable[[Task], AbstractContextManager[object]]
display: ContextVar[Display] = ContextVar("display", default=nullcontext)


@contextmanager
def progress(what: str, total: float | None = None) -> Iterator[Task]:
    """A piece of work that may take long. With no `total`, only its time so far is shown."""
    task = Task(what, total)
    with display.get()(task):
        yield task


def tracked(items: Iterable[Item], what: str, total: float | None = None) -> Iterator[Item]:
    """The items, each counted as done when the next is asked for.

    >>> list(tracked("ab", "Spelling"))
    ['a', 'b']
    """
    with progress(what, len(items) if total is None and isinstance(items, Sized) else total) as task:
        for item in items:
            yield item
            task.advance()
