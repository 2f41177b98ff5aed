"""`oddrow clean`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from oddrow.cli.options import AsJson, File
from oddrow.cli.paths import check_paths
from oddrow.cli.terminal import print_json, say, tell


def clean(
    file: File,
    decisions: Annotated[Path, Option(help="The decisions downloaded from a report of FILE.")],
    output: Annotated[Path, Option("--output", "-o", help="Where to write the cleaned file.")],
    log: Annotated[
        Path | None, Option(help="The audit log; by default NAME.audit.csv beside the output.")
    ] = None,
    query: Annotated[
        str | None, Option(metavar="SQL", help="The query that was scanned, if there was one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Apply a review's decisions to a copy of a file, and log every change."""
    from oddrow.review import cleaning

    check_paths([output, log], file, decisions)
    cleaned = cleaning.clean(file, decisions, output, log=log, query=query)
    actions = cleaned.changes["action"].to_list()
    whole_rows = cleaned.changes.filter(cleaned.changes["column"].is_null())["action"].to_list()
    counts = {
        "rows": cleaned.frame.height,
        "dropped_rows": actions.count("drop"),
        "blanked_cells": actions.count("blank"),
        "set_cells": actions.count("set"),
        "accepted_rows": whole_rows.count("keep") + whole_rows.count("dismiss"),
    }
    if as_json:
        paths = {"output": str(output), "log": str(cleaned.log)}
        print_json(counts | paths | {"notes": cleaned.notes})
        return
    say((f"{output}: {counts.pop('rows'):,} rows", "bold"))
    for name, count in counts.items():
        say(f"{name.replace('_', ' ').capitalize()}: {count:,}", indent=2)
    say(f"Audit log: {cleaned.log}")
    for note in cleaned.notes:
        tell(note)
