"""Count the progress of long work. Nothing is shown unless a display is set, as commands do."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Task(NamedTuple):
    advance: Callable[..., object]  # counts so much more as done, by default 1


Display = Callable[[str, float | None], AbstractContextManager[Task]]


def no_display(what: str, total: float | None) -> AbstractContextManager[Task]:
    return nullcontext(Task(lambda amount=1: None))


display: ContextVar[Display] = ContextVar("display", default=no_display)


def progress(what: str, total: float | None = None) -> AbstractContextManager[Task]:
    """Show a task under the title `what` while the block runs."""
    return display.get()(what, total)


def tracked(items: Iterable[Item], what: str, total: float | None = None) -> Iterator[Item]:
    """Yield the items, and count each as done when the next is requested.

    >>> list(tracked("ab", "Spelling"))
    ['a', 'b']
    """
    if total is None and isinstance(items, Sized):
        total = len(items)
    with progress(what, total) as task:
        for item in items:
            yield item
            task.advance()
