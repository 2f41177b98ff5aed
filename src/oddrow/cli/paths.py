"""The files that a command is about to write, and the words that would run it again."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from oddrow.errors import InputError
from oddrow.support.files import PathLike, check_output, command_text
from oddrow.support.passwords import without_password


def check_paths(outputs: Sequence[Path | None], file: str, *other_inputs: PathLike | None) -> None:
    """Refuse outputs that cannot be written, or would replace an input or each other."""
    from oddrow.table.formats.sources import expand_paths

    wanted = [path for path in outputs if path is not None]
    if not wanted:
        return
    inputs = [*([] if file == "-" else expand_paths(file)), *other_inputs]
    for path in wanted:
        if str(path) == "-":
            raise InputError("An output needs a file name; for standard output, use --json.")
        check_output(path, inputs)
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{path} cannot be written; choose another place for the output.")
    if len({path.resolve() for path in wanted}) < len(wanted):
        raise InputError(f"{wanted[0]} is named for two outputs; give each its own name.")


def command_line() -> str:
    return command_text(["oddrow", *map(without_password, sys.argv[1:])])
