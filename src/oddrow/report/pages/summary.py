"""A scan as plain data: the findings that a page can hold, and the pictures that go with them."""

import hashlib
from collections import defaultdict
from typing import Any

import numpy as np

from oddrow.errors import InputError
from oddrow.explain.finding import Finding
from oddrow.report.clocks import clock_limits
from oddrow.report.figures.methods import method_picture
from oddrow.report.figures.plots import Figure, to_plotly
from oddrow.report.figures.rows import RowPictures
from oddrow.report.figures.scene import Scan, Scene
from oddrow.report.figures.table import column_figure, fences_of, map_figure, score_figure
from oddrow.report.pages.entries import Entries
from oddrow.report.pages.page import to_json
from oddrow.review.edits import accepted_values
from oddrow.support.arrays import Ints

MOST_FINDINGS = 2000
# How far under the cut the slider reaches.
FEWEST_RUNNERS_UP, MOST_RUNNERS_UP = 25, 200
MOST_DRAWN_COLUMNS = 250


def summarise(scan: Scan) -> dict[str, Any]:
    """All that the page's script needs, fit for strict JSON."""
    scene = Scene(scan)
    findings = scan.explain(listed_rows(scan))
    pictures = RowPictures(scene, findings)
    entries, table, review = Entries(scene, pictures), scene.held.table, scan.review().to_dict()
    listed = entries.of_findings(findings)
    findings = findings[: len(listed)]
    overview, caption = map_figure(scene, findings)
    own = method_picture(scene)
    columns, fence_words = _column_figures(scene, pictures, findings)
    return {
        "rows": scan.row_count,
        "flagged": len(scan.flagged_rows),
        "listed": sum(each.score > scan.cut.value for each in findings),
        "cut": scan.cut.value,
        "names": table.raw.columns,
        "accepted": [
            None
            if name in scene.left_out
            else accepted_values(table, name) | clock_limits(table, name)
            for name in table.raw.columns
        ],
        "findings": listed,
        "faults": entries.of_faults(),
        "backdrops": pictures.backdrops,
        "isThinned": scene.is_thinned,
        "scores": score_figure(scene, findings),
        "map": {"figure": overview, "caption": caption},
        "method": own and {"figure": own[0], "caption": own[1]},
        "columns": columns,
        "fences": fence_words,
        "review": review,
        "reviewDigest": hashlib.sha256(to_json(review).encode(errors="replace")).hexdigest(),
    }


def one_figure(scan: Scan, kind: str, row: int | None, column: str | None) -> Any:
    scene = Scene(scan)
    listed = listed_rows(scan)
    findings = scan.explain(listed[np.isin(listed, scan.flagged_rows)])
    pictures = RowPictures(scene, findings)
    if row is not None:
        position = int(scene.held.positions(np.array([row]))[0])
        for finding in scan.explain([row]):
            if picture := pictures.picture(finding, position):
                return to_plotly(pictures.figure(picture))
        raise InputError(f"Row {row} has no score or no number to draw; choose another.")
    if kind == "method":
        if own := method_picture(scene):
            return to_plotly(own[0])
        raise InputError(f"{scan.method.name} has no picture of its own; ask for scores or map.")
    if column is not None:
        if column not in scene.column_at:
            raise InputError(f"{column!r} is not a judged column; choose one that is.")
        at, (lower, upper, _) = scene.column_at[column], fences_of(scene)
        blaming = [each for each in findings if column in (cell.column for cell in each.cells)]
        figure = column_figure(scene, at, pictures.scale(at), blaming, (lower[at], upper[at]))
        return to_plotly(figure)
    if kind not in ("scores", "map"):
        raise InputError(f"There is no picture {kind!r}; choose scores, map or method.")
    return to_plotly(
        score_figure(scene, findings) if kind == "scores" else map_figure(scene, findings)[0]
    )


def listed_rows(scan: Scan) -> Ints:
    """The strangest rows, down to a little under the cut. Accepted rows are not raised again."""
    held, flagged = scan.held, len(scan.flagged_rows)
    open_rows = ~np.isnan(held.scores)
    open_rows[held.positions(scan.accepted_rows)] = False
    positions = np.flatnonzero(open_rows)
    count = min(flagged + int(np.clip(flagged, FEWEST_RUNNERS_UP, MOST_RUNNERS_UP)), MOST_FINDINGS)
    scores = held.scores[positions]
    if count < len(scores):
        positions = positions[scores >= np.partition(scores, -count)[-count]]
    return held.rows[positions[np.argsort(-held.scores[positions], kind="stable")[:count]]]


def _column_figures(
    scene: Scene, pictures: RowPictures, findings: list[Finding]
) -> tuple[list[dict[str, Any]], str]:
    """The judged columns, those with the most suspect cells first."""
    blaming: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        for cell in finding.cells:
            blaming[cell.column].append(finding)
    cut = scene.scan.cut.value
    names = [each.name for each in scene.schema.columns if each.role != "constant"]
    names.sort(key=lambda name: -sum(each.score > cut for each in blaming[name]))
    lower, upper, words = fences_of(scene)

    def draw(name: str) -> Figure:
        at = scene.column_at[name]
        return column_figure(scene, at, pictures.scale(at), blaming[name], (lower[at], upper[at]))

    return [{"name": name, "figure": draw(name)} for name in names[:MOST_DRAWN_COLUMNS]], words
