"""The one thread pool. Kernels release the GIL, so plain threads use every core.

Numba's own `parallel=True` is avoided: it kills forked children under OpenMP, and aborts on
concurrent calls under its workqueue.
"""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any, TypeVar

from oddrow.support.progress import watcher
from oddrow.support.resources import core_count

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Work that promises to take longer than this says so after its first steps.
LONG_SECONDS = 30.0


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core, -2 all but one, and so on."""
    if n_jobs is None:
        return core_count()
    return max(1, n_jobs if n_jobs > 0 else core_count() + 1 + n_jobs)


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(core_count(), 4), thread_name_prefix="oddrow")


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_executor.cache_clear)


class Pace:
    """Reports the steps of one task, and forecasts its length once if it will be long."""

    def __init__(self, task: str, total: int) -> None:
        self.task, self.total = task, total
        self.first: tuple[float, int] | None = None
        self.has_forecast = False

    def reach(self, done: int) -> None:
        watcher().advance(self.task, done, self.total)
        now = time.monotonic()
        # The clock starts after the first step, which may have included compiling.
        self.first = self.first or (now, done)
        elapsed, steps = now - self.first[0], done - self.first[1]
        if elapsed > 1 and steps and not self.has_forecast:
            self.has_forecast = True
            left = elapsed / steps * (self.total - done)
            if left > LONG_SECONDS:
                length = f"{left / 60:.0f} minutes" if left > 120 else f"{left:.0f} seconds"
                watcher().announce(f"{self.task} will take about {length}.")


def run_each(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    n_jobs: int | None = None,
    task: str | None = None,
) -> list[Outcome]:
    """Call `work` on every item, in parallel, and return the outcomes in order.

    The calling thread takes items too, so nested calls cannot deadlock and Ctrl-C is felt between
    items: keep each under a second. Naming the `task` reports its progress.
    """
    extra_threads = min(thread_count(n_jobs), len(items)) - 1 if len(items) > 1 else 0
    if not extra_threads and not task:
        return [work(item) for item in items]
    outcomes: list[Any] = [None] * len(items)
    queue = iter(range(len(items)))
    taking, stop = threading.Lock(), threading.Event()

    def drain(pace: Pace | None) -> None:
        try:
            while not stop.is_set():
                with taking:
                    position = next(queue, None)
                if position is None:
                    return
                outcomes[position] = work(items[position])
                if pace:
                    pace.reach(position + 1)
        except BaseException:
            stop.set()
            raise

    futures = [_executor().submit(drain, None) for _ in range(extra_threads)]
    try:
        drain(Pace(task, len(items)) if task else None)
    finally:
        started = [future for future in futures if not future.cancel()]
        wait(started)
    for future in started:
        future.result()
    if task:
        watcher().advance(task, len(items), len(items))
    return outcomes


def run_blocks(
    work: Callable[[int, int], Outcome],
    count: int,
    block: int,
    n_jobs: int | None = None,
    task: str | None = None,
) -> list[Outcome]:
    """Call `work(start, stop)` on consecutive blocks of `range(count)`, in parallel."""
    block = max(1, block)
    return run_each(
        lambda start: work(start, min(start + block, count)), range(0, count, block), n_jobs, task
    )
