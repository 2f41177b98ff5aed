"""Write outputs whole or not at all, and never over an input."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from oddrow.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Path:
    """Refuse an output that cannot be written or that is one of the inputs."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder; give a file name for the output.")
    if not target.parent.is_dir():
        raise InputError(f"The folder {target.parent} does not exist; create it first.")
    for source in inputs:
        if source and target.exists() and Path(source).exists() and target.samefile(source):
            raise InputError(f"{target} is an input; choose another name for the output.")
    return target


@contextmanager
def atomic_write(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once the block has finished."""
    target = check_output(path, inputs)
    if target.exists() and not target.is_file():
        # A pipe or a device cannot be replaced, only written to.
        with target.open("wb") as stream:
            yield stream
        return
    target = target.resolve()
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
