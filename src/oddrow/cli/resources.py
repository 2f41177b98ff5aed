"""The options that say where a large table is worked on."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

_PANEL = "Large tables"
Memory = Annotated[
    str | None,
    Option(
        metavar="SIZE",
        help="Work in batches above this, such as 2GB. Half of what is free by default.",
        rich_help_panel=_PANEL,
    ),
]


@dataclass(frozen=True)
class Resources:
    memory: Memory = None
    scheduler: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="Work on a Dask cluster; 'local' starts one on this machine.",
            rich_help_panel=_PANEL,
        ),
    ] = None
