"""`oddrow methods`."""

from typing import Annotated

from typer import Argument

from oddrow.cli.options import AsJson, complete_method
from oddrow.cli.terminal import print_json, print_table, say
from oddrow.detectors.registry import METHODS, find_method
from oddrow.support.docstrings import entries_of, sections_of


def methods(
    name: Annotated[
        str | None, Argument(help="A method to describe in full.", autocompletion=complete_method)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the methods, or describe one with its parameters."""
    chosen = [find_method(name)] if name else list(METHODS.values())
    rows = [(each.name, each.family, each.score_meaning, each.citation) for each in chosen]
    headings = "name", "family", "score", "source"
    if as_json:
        print_json({"methods": [dict(zip(headings, row, strict=True)) for row in rows]})
        return
    print_table(headings, rows)
    if name:
        sections = sections_of(chosen[0].load())
        entries = dict.fromkeys(entries_of(sections.get("Parameters", "")).values())
        parameters = [entry.replace("\n", ". ", 1) for entry in entries]
        summary, notes = (sections.get(heading, "").split("\n\n") for heading in ("", "Notes"))
        for paragraph in filter(None, [*summary, *notes, *parameters]):
            say("")
            say(" ".join(paragraph.split()))
