"""The `oddrow` command. Commands import the library only when they run, so --help is quick."""

import io
import os
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from oddrow import __version__
from oddrow.cli.options import with_groups
from oddrow.cli.terminal import ProgressBar, tell
from oddrow.errors import InputError
from oddrow.support.progress import watching

# What a shell reports for a program that SIGPIPE ended.
CLOSED_PIPE = 141
COMMANDS = {
    "scan": "scan",
    "demo": "scan",
    "clean": "clean",
    "compare": "compare",
    "chart": "chart",
    "evaluate": "evaluate",
    "fit": "models",
    "score": "models",
    "update": "models",
    "methods": "methods",
}

app = typer.Typer(
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, module in COMMANDS.items():
    app.command(name)(with_groups(getattr(import_module(f"oddrow.cli.commands.{module}"), name)))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"oddrow {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the rows that do not belong in a table, and say why. Try: oddrow demo"""


def _refuse(message: str) -> NoReturn:
    tell(f"oddrow: {message}")
    sys.exit(2)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    bar = ProgressBar()
    try:
        with watching(bar):
            try:
                status = app(sys.argv[1:] or ["--help"], "oddrow", standalone_mode=False)
            except SystemExit as stop:
                # Typer and Rich exit with 1 on a closed pipe, but here that means outliers.
                raise BrokenPipeError if stop.code == 1 else stop from None
            finally:
                bar.close()
                sys.stdout.flush()
        sys.exit(status or 0)
    except typer.TyperException as error:
        _refuse(f"{error.format_message()} (--help shows the usage)")
    except InputError as error:
        _refuse(str(error))
    except BrokenPipeError:
        # The reader has all that it wants; keep the flush at exit from complaining again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(CLOSED_PIPE)
    except OSError as error:
        _refuse(
            f"{error.filename or 'A file'}: {error.strerror or error}; check the path and the disk."
        )
    except MemoryError:
        _refuse("Out of memory; scan fewer columns, or set a budget with --memory.")
