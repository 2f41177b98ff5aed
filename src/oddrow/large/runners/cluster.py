"""Run work on Dask's workers.

Everything is a task, and nothing is scattered, so Dask can redo whatever a lost worker held.
"""

import atexit
import logging
import sys
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from operator import getitem
from typing import Any

from oddrow.errors import InputError
from oddrow.large.runners.runner import Calls, Handle, Outcome
from oddrow.support.arrays import Floats
from oddrow.support.pool import Pace
from oddrow.support.progress import watcher
from oddrow.support.resources import core_count

CONNECT_SECONDS = 15
# How long a cluster may have no worker, and how much longer if it is known to have asked for one.
WORKER_SECONDS, QUEUED_WORKER_SECONDS = 30, 3600


class Cluster:
    """`scheduler` is a Client, an address, or "local".

    A client that is started here lives for as long as a result needs it.
    """

    def __init__(self, scheduler: Any) -> None:
        self.client = scheduler
        if not hasattr(scheduler, "submit"):
            self.client = _new_client(scheduler)
            # At exit this must run before Dask's own handlers, and the last one added runs first.
            atexit.register(weakref.finalize(self, self.client.close))
        threads = self.client.nthreads()
        if not threads:
            watcher().announce("Waiting for the cluster to start a worker.")
            # An adaptive cluster starts one only for a task, and keeps it while it holds a result.
            self._await(first := self.submit(int))
            threads = self.client.nthreads()
            first.release()
        self.workers, self.thread_count = sorted(threads), sum(threads.values())

    def hold(self, partitions: list[Any]) -> list[Handle]:
        """Compute delayed partitions once, and keep them on the workers."""
        with _large_arguments():
            return list(self.client.compute(partitions))

    def submit(self, work: Callable[..., Any], *arguments: Any, home: int | None = None) -> Handle:
        """Tasks with the same `home` run on one worker, for as long as it lives."""
        place = {}
        if home is not None:
            place = {"workers": self.workers[home % len(self.workers)], "allow_other_workers": True}
        with _large_arguments():
            return self.client.submit(work, *arguments, pure=False, **place)

    def share(self, value: Any) -> Handle:
        # Dask would search a tuple or a dataclass for futures, and rebuild it.
        return self.submit(_Sealed(value).open)

    def gather(self, handles: list[Handle], task: str | None = None) -> list[Any]:
        return list(self._results(iter(handles), len(handles), task))

    def each(
        self, work: Callable[..., Outcome], calls: Calls, task: str | None = None
    ) -> Iterator[Outcome]:
        return self._results((self.submit(work, *call) for call in calls), len(calls), task)

    def keep(
        self, work: Callable[..., tuple[Floats, Outcome]], calls: Calls, task: str
    ) -> tuple[list[Handle], list[Outcome]]:
        pairs = [self.submit(work, *call) for call in calls]
        kept, beside = ([self.submit(getitem, pair, at) for pair in pairs] for at in (0, 1))
        del pairs
        return kept, self.gather(beside, task)

    def _results(self, futures: Iterator[Handle], count: int, task: str | None) -> Iterator[Any]:
        pace = Pace(task, count) if task else None
        running: deque[Handle] = deque()
        for done in range(1, count + 1):
            # Waiting tasks make an adaptive cluster grow, and more threads then need more tasks.
            if done % self.thread_count == 0:
                self.thread_count = sum(self.client.nthreads().values()) or self.thread_count
            running.extend(islice(futures, max(0, 2 * self.thread_count - len(running))))
            outcome = self._await(running.popleft())
            if pace:
                pace.reach(done)
            yield outcome

    def _await(self, future: Handle) -> Any:
        from distributed import KilledWorker

        unattended = 0
        while True:
            try:
                return future.result(WORKER_SECONDS)
            except KilledWorker:
                raise InputError(
                    "Workers kept dying on one task, most likely for want of memory; "
                    "use smaller partitions, or give the workers more."
                ) from None
            except TimeoutError:
                if future.done():
                    return future.result()
            unattended = 0 if self.client.nthreads() else unattended + WORKER_SECONDS
            is_queued = getattr(self.client.cluster, "plan", None)
            if unattended >= (QUEUED_WORKER_SECONDS if is_queued else WORKER_SECONDS):
                raise InputError(
                    f"The Dask cluster has had no workers for {unattended} seconds; start some."
                )


class _Sealed:
    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def is_dask(data: Any) -> bool:
    return hasattr(type(data), "__dask_graph__")


def partitions_of(collection: Any) -> list[Any]:
    """The delayed partitions of a Dask frame, or blocks of rows of a Dask array, in order."""
    if not hasattr(collection, "rechunk"):
        return list(collection.to_delayed())
    whole_rows = dict.fromkeys(range(1, collection.ndim), -1)
    return list(collection.rechunk(whole_rows).to_delayed().ravel())


def active_client() -> Any:
    with suppress(KeyError, ValueError):
        return sys.modules["distributed"].get_client()
    return None


def _new_client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask; install oddrow with its extra 'dask'.") from None
    if scheduler == "local":
        return Client(
            n_workers=core_count(),
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
            set_as_default=False,
        )
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r}; give an address such as "
            "tcp://HOST:8786, or local."
        ) from None


def _large_arguments() -> "warnings.catch_warnings[None]":
    """A model may be large, and is sent as part of a task on purpose."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)
