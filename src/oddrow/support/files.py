"""Write outputs whole or not at all, and never over an input."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from oddrow.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


def standard_input() -> BinaryIO:
    if sys.stdin is None:
        raise InputError("Standard input is closed; name a file.")
    allow_interrupts()
    return sys.stdin.buffer


def allow_interrupts() -> None:
    """Importing Polars makes a read from a pipe carry on through Ctrl-C. Python's own does not."""
    if hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Path:
    """Refuse an output that cannot be written or that is one of the inputs."""
    target = Path(path)
    if re.match(r"\w[\w+]+:[/\\]", str(path)):
        raise InputError("An output is a file; oddrow never writes to a database or a URL.")
    if target.is_dir():
        raise InputError(f"{target} is a folder; give a file name for the output.")
    if not target.parent.is_dir():
        raise InputError(f"The folder {target.parent} does not exist; create it first.")
    for source in inputs:
        if source and target.exists() and Path(source).exists() and target.samefile(source):
            raise InputError(f"{target} is an input; choose another name for the output.")
    return target


def command_text(words: list[str]) -> str:
    """A command, quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


@contextmanager
def atomic_write(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once the block has finished."""
    target = check_output(path, inputs)
    try:
        # A pipe or a device cannot be replaced, only written to.
        is_device = target.exists() and not target.is_file()
        with target.open("wb") if is_device else _replacing(target.resolve()) as stream:
            yield stream
    except OSError as error:
        # The error names a draft, or no file at all.
        raise OSError(error.errno, error.strerror or str(error), str(target)) from None


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    """The draft is closed first: Windows can neither rename nor remove an open file."""
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
