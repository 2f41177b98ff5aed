"""Let several detectors on the same rows share one index and one search."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from oddrow.neighbors.metric import Metric
from oddrow.neighbors.shortlist import Ties
from oddrow.support.arrays import Floats, Ints


@dataclass(eq=False)
class Shared:
    """An index, the rows that it was built from, and the widest search of its own locations."""

    rows: Floats
    metric: Metric
    index: object
    nearest: tuple[Floats, Ints, list[Ties]] | None = None


_shared: ContextVar[list[Shared] | None] = ContextVar("shared searches", default=None)


@contextmanager
def shared_searches() -> Iterator[None]:
    """Reuse indexes and searches inside the block. Fit the detector with the largest k first."""
    token = _shared.set([])
    try:
        yield
    finally:
        _shared.reset(token)


def share(rows: Floats, metric: Metric, index: object) -> None:
    if (entries := _shared.get()) is not None:
        entries.append(Shared(rows, metric, index))


def index_over(rows: Floats, metric: Metric) -> object:
    for entry in _shared.get() or ():
        if entry.metric == metric and np.array_equal(entry.rows, rows):
            return entry.index
    return None


def entry_of(index: object) -> Shared | None:
    return next((entry for entry in _shared.get() or () if entry.index is index), None)
