"""The cores and the memory that this process may use.

Containers, systemd and Slurm set their limits on a control group, where the machine's own figures
do not show them.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

MEMBERSHIP, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def core_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return math.ceil(min(cores, _cpu_quota()))


def free_memory() -> int:
    import psutil

    limits = [psutil.virtual_memory().available]
    for group in _own_groups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _numbers(group / name)
    return int(min(limits))


@cache
def _cpu_quota() -> float:
    quotas = [math.inf]
    for group in _own_groups("cpu"):
        names = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
        found = [number for name in names for number in _numbers(group / name)]
        if len(found) == 2:
            quotas.append(found[0] / found[1])
    return min(quotas)


def _own_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those above it, in version 1 and 2 of cgroups."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                path = PurePosixPath(name.lstrip("/"))
                yield from (GROUPS / controllers / each for each in (path, *path.parents))


def _numbers(file: Path) -> list[int]:
    """No limit is written as "max" or -1, or by leaving the file out."""
    with suppress(OSError):
        return [int(word) for word in file.read_text().split() if word.isdigit()]
    return []
