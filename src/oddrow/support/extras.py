"""Libraries that come with one of the package's extras."""

from importlib import import_module
from types import ModuleType

from oddrow.errors import InputError


def import_extra(module: str, extra: str, need: str) -> ModuleType:
    """`need` says what the library is wanted for, as in "visits.dta is a Stata file"."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f'{need}, which needs an extra: pip install "oddrow[{extra}]"') from None
