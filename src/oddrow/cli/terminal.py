"""Write to the terminal. Users' text is shown, never acted on as markup or escape codes."""

import json
import re
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from oddrow.support.progress import Watcher

# Control characters, and the marks that reorder the text around them.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
QUIET_SECONDS = 0.7


def inert(text: object) -> str:
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def _console(*, stderr: bool = False) -> Console:
    """Lines that go to a pipe or a file are not wrapped, so that they can be searched."""
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr,
        width=None if is_terminal else 100_000,
        markup=False,
        emoji=False,
        highlight=False,
    )


def say(*parts: str | tuple[str, str], indent: int = 0) -> None:
    """Print one paragraph of results, from plain parts and (text, style) pairs."""
    styled = [
        (inert(part), "") if isinstance(part, str) else (inert(part[0]), part[1]) for part in parts
    ]
    console, text = _console(), Text.assemble(*styled)
    if console.is_terminal:
        console.print(Padding(text, (0, 0, 0, indent), expand=False))
    else:
        console.print(" " * indent + text.plain, soft_wrap=True)


def tell(message: str) -> None:
    """Print a message, as opposed to a result."""
    print(inert(message), file=sys.stderr)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(Text(inert(heading)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(inert(cell)) for cell in row))
    _console().print(table)


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False))


class ProgressBar(Watcher):
    """Draws a bar on standard error, once the work has proved to be long."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.bar: Any = None
        self.task = 0

    def advance(self, task: str, done: int, total: int) -> None:
        if done >= total:
            self.close()
        elif self.bar:
            self.bar.update(self.task, description=task, completed=done, total=total)
        elif sys.stderr.isatty() and time.monotonic() - self.started > QUIET_SECONDS:
            from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

            parts = (
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TimeRemainingColumn(),
            )
            self.bar = Progress(
                *parts, console=_console(stderr=True), transient=True, redirect_stdout=False
            )
            self.task = self.bar.add_task(task, completed=done, total=total)
            self.bar.start()

    def announce(self, message: str) -> None:
        tell(message)

    def close(self) -> None:
        if self.bar:
            self.bar.stop()
            self.bar = None
