"""From the long signature of a public function to the keywords that it hands on."""

import inspect
from collections.abc import Callable
from difflib import get_close_matches
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from oddrow.errors import InputError

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


def naming_nearest(function: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
    """Answer a misspelt keyword with the nearest right one."""
    known = inspect.signature(function).parameters

    @wraps(function)
    def checked(*given: Arguments.args, **named: Arguments.kwargs) -> Outcome:
        for name in named.keys() - known.keys():
            close = get_close_matches(name, known, n=1, cutoff=0.7)
            remedy = f"did you mean {close[0]!r}?" if close else "help() lists its options."
            raise InputError(f"{function.__name__} has no option {name!r}; {remedy}")
        return function(*given, **named)

    return checked


def handed_on(arguments: dict[str, Any], *kept: str) -> dict[str, Any]:
    """A function's `locals()` on entry, without those that it keeps, and with `**params` spread."""
    named = {name: value for name, value in arguments.items() if name not in (*kept, "params")}
    return named | dict(arguments.get("params", {}))
