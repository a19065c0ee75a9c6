"""Count the progress of long work. Nothing is shown unless a display is set, as the command line does."""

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
        """Return the share that is done, from 0 to 1, or None if the total is unknown."""
        return min(self.done / self.total, 1.0) if self.total else None


display: ContextVar[Callable[[Task], AbstractContextManager[object]]] = ContextVar(
    "display", default=nullcontext
)


@contextmanager
def progress(what: str, total: float | None = None) -> Iterator[Task]:
    """Show a task under the title `what` while the block runs. With no `total`, only its elapsed time is shown."""
    with display.get()(task := Task(what, total)):
        yield task


def tracked(items: Iterable[Item], what: str, total: float | None = None) -> Iterator[Item]:
    """Yield the items, and count each as done when the next is requested.

    >>> list(tracked("ab", "Spelling"))
    ['a', 'b']
    """
    with progress(
        what, len(items) if total is None and isinstance(items, Sized) else total
    ) as task:
        for item in items:
            yield item
            task.advance()
