"""The `oddrow` command. Commands import the library only when they run, so --help is quick."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from oddrow import __version__
from oddrow.cli.options import with_groups
from oddrow.cli.terminal import ProgressBar, tell
from oddrow.errors import InputError
from oddrow.support.passwords import without_password
from oddrow.support.progress import watching

# A shell reports 128 and the number of the signal that ended a program, here SIGINT and SIGPIPE.
SIGNALLED, INTERRUPTED, CLOSED_PIPE = 128, 130, 141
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


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"oddrow {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the rows that do not belong in a table, and say why. Try: oddrow demo"""


def _app(arguments: list[str]) -> typer.Typer:
    """Typer builds every option of every command that it is given, so it gets the one asked for."""
    app = typer.Typer(
        callback=_root,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in arguments[:1] if arguments[0] in COMMANDS else COMMANDS:
        module = import_module(f"oddrow.cli.commands.{COMMANDS[name]}")
        app.command(name)(with_groups(getattr(module, name)))
    return app


def _refuse(message: str) -> NoReturn:
    with suppress(OSError):
        tell(f"oddrow: {without_password(message)}")
    _exit(2)


def _exit(status: int) -> NoReturn:
    """A stream that cannot be flushed at exit would complain, and change the status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def _stop(number: int, frame: object) -> NoReturn:
    """Unwinding removes drafts and temporary copies, which the default action would leave."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit(SIGNALLED + number)


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports a write to a closed pipe as an invalid argument."""
    is_invalid = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return is_invalid or isinstance(error, BrokenPipeError)


def _run() -> int:
    bar, arguments = ProgressBar(), sys.argv[1:] or ["--help"]
    with watching(bar):
        try:
            return _app(arguments)(arguments, "oddrow", standalone_mode=False) or 0
        except SystemExit as stop:
            # Typer and Rich exit with 1 on a closed pipe, but here that means outliers.
            raise BrokenPipeError if stop.code == 1 else stop from None
        finally:
            bar.close()
            sys.stdout.flush()


def main() -> None:
    # Nearly all objects belong to modules, so collecting them often, or at exit, only takes time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # A scheduler may start a program with a stream closed.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _stop)
    try:
        sys.exit(_run())
    except SystemExit:
        raise
    except KeyboardInterrupt:
        _exit(INTERRUPTED)
    except typer.TyperException as error:
        _refuse(f"{error.format_message()} (--help shows the usage)")
    except InputError as error:
        _refuse(str(error))
    except OSError as error:
        if _is_closed_pipe(error):
            _exit(CLOSED_PIPE)
        # Windows denies access to a file that another program has open.
        is_denied = isinstance(error, PermissionError)
        remedy = "close it if it is open elsewhere" if is_denied else "check the path and the disk"
        _refuse(f"{error.filename or 'A file'}: {error.strerror or error}; {remedy}.")
    except MemoryError:
        _refuse("Out of memory; scan fewer columns, or set a budget with --memory.")
    # Python would exit with 1, which means outliers. A panic in Rust is no Exception.
    except BaseException as error:
        if sys.flags.dev_mode:
            sys.excepthook(type(error), error, error.__traceback__)
        cause = str(error).partition("\n")[0][:200]
        _refuse(
            f"Unexpected {type(error).__name__}: {cause}. Please report this; "
            "PYTHONDEVMODE=1 shows where it happened."
        )
