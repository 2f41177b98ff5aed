"""Measure time and memory."""

import os
import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any

import psutil


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The best of up to five runs and the outcome. Slow work is run once, or twice at most.

    The first run of a quick call pays for imports and for loading compiled code, so it never wins.
    """
    times: list[float] = []
    while len(times) < 5 and sum(times) < (4 if len(times) == 1 else 2):
        started = time.perf_counter()
        outcome = work()
        times.append(time.perf_counter() - started)
    return min(times), outcome


def with_peak(work: Callable[[], Any]) -> tuple[float, float]:
    """Seconds for one run, and the most megabytes by which the process grew meanwhile."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    started = time.perf_counter()
    try:
        work()
    finally:
        seconds = time.perf_counter() - started
        done.set()
        watcher.join()
    return seconds, (max(sizes) - sizes[0]) / 1e6


def run_process(*arguments: object, **settings: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a command, which must succeed. Bytecode caching is on."""
    environment = os.environ | settings
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    started, peak = time.perf_counter(), 0
    with psutil.Popen(
        list(map(str, arguments)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
    ) as child:
        while child.poll() is None:
            try:
                peak = max(peak, child.memory_info().rss)
            except psutil.Error:
                break
            time.sleep(0.003)
        assert child.wait() == 0, arguments
    return time.perf_counter() - started, peak / 1e6
