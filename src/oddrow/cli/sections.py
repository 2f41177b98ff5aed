"""A page: its text and tables in the terminal, and its file."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from oddrow.cli.terminal import print_table, say, tell

if TYPE_CHECKING:
    from oddrow.report.pages.page import Grid, Section

# In characters: between two columns, and the least that a column of sentences needs.
GAP, NARROWEST_PROSE = 2, 30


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
            _print_grid(block)


def _print_grid(grid: "Grid") -> None:
    """A table that the terminal would squeeze is printed as a paragraph for each row."""
    columns = zip(grid.headings, *grid.rows, strict=True)
    *widths, last = (max(len(str(cell)) for cell in column) for column in columns)
    needed = sum(widths) + GAP * len(widths) + min(last, NARROWEST_PROSE)
    if not sys.stdout.isatty() or needed <= shutil.get_terminal_size().columns:
        print_table(grid.headings, grid.rows)
        return
    prose_from = len(widths) + (last <= NARROWEST_PROSE)
    for row in grid.rows:
        say((str(row[0]), "bold"))
        say("; ".join(f"{grid.headings[at]} {row[at]}" for at in range(1, prose_from)), indent=2)
        for sentence in row[prose_from:]:
            say(str(sentence), indent=2)


def write_report(to_html: Callable[[Path], object], path: Path | None) -> None:
    if path:
        to_html(path)
        tell(f"Wrote {path}")
