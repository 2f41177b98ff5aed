"""What work on a table in pieces asks of the machine, or the cluster, that runs it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

from oddrow.support.arrays import Floats

Outcome = TypeVar("Outcome")
# A stand-in for a value that stays with the runner. Work that is given one receives the value.
Handle: TypeAlias = Any
Calls: TypeAlias = Sequence[tuple[Any, ...]]


class Runner(Protocol):
    def share(self, value: Any) -> Handle:
        """Hand over once a value that many calls need."""

    def each(
        self, work: Callable[..., Outcome], calls: Calls, task: str | None = None
    ) -> Iterator[Outcome]:
        """The outcomes in order, with few held at once. Naming the `task` reports its progress."""

    def keep(
        self, work: Callable[..., tuple[Floats, Outcome]], calls: Calls, task: str
    ) -> tuple[list[Handle], list[Outcome]]:
        """Keep the array that each call returns, and bring back only what comes beside it."""
