"""`oddrow methods`."""

import inspect
from typing import Annotated

from typer import Argument

from oddrow.cli.options import AsJson, complete_method
from oddrow.cli.terminal import print_json, print_table, say
from oddrow.detectors.registry import METHODS, find_method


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
        detector = chosen[0].load()
        defaults = (f"{key}={value!r}" for key, value in detector().get_params(deep=False).items())
        for paragraph in [
            *(inspect.getdoc(detector) or "").split("\n\n"),
            f"Defaults: {', '.join(defaults)}",
        ]:
            say("")
            say(" ".join(paragraph.split()))
