"""Run the work on one piece after another, and keep scores on disk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from oddrow.large.runners.runner import Calls, Handle, Outcome
from oddrow.support.arrays import Floats
from oddrow.support.pool import Pace
from oddrow.support.progress import Watcher, watching


@dataclass(frozen=True)
class _Stored:
    file: Path


class OneMachine:
    """Its `scratch` folder is private to the user, and goes when the last result does."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="oddrow-")
        self.scratch = Path(self._folder.name)
        self._stored = 0

    def share(self, value: Any) -> Handle:
        return value

    def each(
        self, work: Callable[..., Outcome], calls: Calls, task: str | None = None
    ) -> Iterator[Outcome]:
        pace = Pace(task, len(calls)) if task else None
        for done, call in enumerate(calls, 1):
            given = (np.load(each.file) if isinstance(each, _Stored) else each for each in call)
            with watching(Watcher()):
                outcome = work(*given)
            if pace:
                pace.reach(done)
            yield outcome

    def keep(
        self, work: Callable[..., tuple[Floats, Outcome]], calls: Calls, task: str
    ) -> tuple[list[Handle], list[Outcome]]:
        handles, outcomes = [], []
        for array, outcome in self.each(work, calls, task):
            self._stored += 1
            handles.append(_Stored(self.scratch / f"{self._stored}.npy"))
            np.save(handles[-1].file, array)
            outcomes.append(outcome)
        return handles, outcomes
