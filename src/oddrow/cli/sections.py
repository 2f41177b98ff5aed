"""A page: its text and tables in the terminal, and its file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from oddrow.cli.terminal import print_table, say, tell

if TYPE_CHECKING:
    from oddrow.report.pages.page import Section


def print_section(section: "Section", drawing: list[str] | None = None) -> None:
    """Figures are left out; a `drawing` in characters may stand in for them."""
    say("")
    say((section.heading, "bold"))
    for line in drawing or ():
        say(line)
    for block in section.blocks:
        if isinstance(block, str):
            say(block)
        elif not isinstance(block, dict):
            print_table(block.headings, block.rows)


def write_report(to_html: Callable[[Path], object], path: Path | None) -> None:
    if path:
        to_html(path)
        tell(f"Wrote {path}")
