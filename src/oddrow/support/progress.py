"""Tell whoever is watching how long work is going. The library itself prints nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Watcher:
    """Receives progress. This one ignores it; the command line draws it."""

    def advance(self, task: str, done: int, total: int) -> None:
        """`done` of `total` equal steps of `task` are finished."""

    def announce(self, message: str) -> None:
        """Something that the user should hear before the work is over."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def watcher() -> Watcher:
    return _watcher.get() or Watcher()


@contextmanager
def watching(new: Watcher) -> Iterator[None]:
    token = _watcher.set(new)
    try:
        yield
    finally:
        _watcher.reset(token)
