"""Let several detectors on the same rows share one index and one search."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from oddrow.neighbors.metric import Metric
from oddrow.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from oddrow.neighbors.index import NeighborIndex


@dataclass(eq=False)
class Shared:
    """An index, the rows that it was built from, and the widest search of its own locations."""

    rows: Floats
    index: "NeighborIndex"
    nearest: tuple[Floats, Ints] | None = None


_shared: ContextVar[list[Shared] | None] = ContextVar("shared searches", default=None)


@contextmanager
def shared_searches() -> Iterator[None]:
    """Reuse indexes and searches inside the block. Fit the detector with the largest k first."""
    token = _shared.set([])
    try:
        yield
    finally:
        _shared.reset(token)


def share(rows: Floats, index: "NeighborIndex") -> "NeighborIndex":
    if (entries := _shared.get()) is not None:
        entries.append(Shared(rows, index))
    return index


def index_over(rows: Floats, metric: Metric) -> "NeighborIndex | None":
    for entry in _shared.get() or ():
        if entry.index.metric == metric and np.array_equal(entry.rows, rows):
            return entry.index
    return None


def entry_of(index: "NeighborIndex") -> Shared | None:
    return next((entry for entry in _shared.get() or () if entry.index is index), None)
