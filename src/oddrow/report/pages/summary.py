"""A scan as plain data: the findings that a page can hold, and the pictures that go with them."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.explain.finding import Finding
from oddrow.report.figures.methods import method_picture
from oddrow.report.figures.plots import Figure, to_plotly
from oddrow.report.figures.rows import RowPictures
from oddrow.report.figures.scene import Scan, Scene
from oddrow.report.figures.table import column_figure, fences_of, map_figure, score_figure
from oddrow.report.pages.page import to_json
from oddrow.review.identity import fingerprints, text_cells
from oddrow.support.arrays import Ints

MOST_FINDINGS = 2000
# How far under the cut the slider reaches.
FEWEST_RUNNERS_UP, MOST_RUNNERS_UP = 25, 200
# With Plotly's script and the other pictures, this keeps the page under 10 MB.
FINDING_BYTES = 3_000_000
MOST_DRAWN_COLUMNS = 250
MOST_SHOWN_COLUMNS = 40
LONGEST_CELL = 80
LONGEST_SENTENCE = 600
NEAREST_ROWS = 3


def summarise(scan: Scan) -> dict[str, Any]:
    """All that the page's script needs, fit for strict JSON."""
    scene = Scene(scan)
    pictures = RowPictures(scene)
    findings = scan.explain(listed_rows(scan))
    entries = _entries(scene, pictures, findings)
    findings = findings[: len(entries)]
    overview, caption = map_figure(scene, findings)
    own = method_picture(scene)
    columns, fence_words = _column_figures(scene, pictures, findings)
    return {
        "rows": scan.row_count,
        "flagged": len(scan.flagged_rows),
        "listed": sum(each.score > scan.cut.value for each in findings),
        "cut": scan.cut.value,
        "names": scene.held.table.raw.columns,
        "findings": entries,
        "backdrops": pictures.backdrops,
        "isThinned": scene.is_thinned,
        "scores": score_figure(scene, findings),
        "map": {"figure": overview, "caption": caption},
        "method": own and {"figure": own[0], "caption": own[1]},
        "columns": columns,
        "fences": fence_words,
        "review": scan.review().to_dict(),
    }


def one_figure(scan: Scan, kind: str, row: int | None, column: str | None) -> Any:
    scene = Scene(scan)
    pictures = RowPictures(scene)
    if row is not None:
        position = int(scene.held.positions(np.array([row]))[0])
        for finding in scan.explain([row]):
            return to_plotly(pictures.figure(pictures.picture(finding, position)))
        raise InputError(f"Row {row} was not scored, so it has no picture; choose another.")
    if kind == "method":
        if own := method_picture(scene):
            return to_plotly(own[0])
        raise InputError(f"{scan.method.name} has no picture of its own; ask for scores or map.")
    listed = listed_rows(scan)
    findings = scan.explain(listed[np.isin(listed, scan.flagged_rows)])
    if column is not None:
        if column not in scene.column_at:
            raise InputError(f"{column!r} is not a judged column; choose one that is.")
        at, (lower, upper, _) = scene.column_at[column], fences_of(scene)
        blaming = [each for each in findings if column in each.columns]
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


def _entries(scene: Scene, pictures: RowPictures, findings: list[Finding]) -> list[dict[str, Any]]:
    """As many findings as fit, each with its cells, its nearest ordinary rows and its picture."""
    raw, positions = scene.held.table.raw, scene.positions_of(findings)
    nearest = scene.nearest_ordinary(findings, NEAREST_ROWS)
    wanted = np.unique([*positions, *(other for others in nearest for other in others)]).astype(int)
    # The last digits of a computed float are noise.
    tidied = raw[wanted].with_columns(pl.col(pl.Float64).round_sig_figs(15))
    cells = dict(zip(wanted.tolist(), text_cells(tidied).rows(), strict=True))
    index = {name: at for at, name in enumerate(raw.columns)}
    # A page gets mailed, so it holds no cell of a column that the user left out.
    left_out = {each.name for each in scene.schema.inputs if each.role == "ignored"}
    context = [at for name, at in index.items() if name not in left_out][:MOST_SHOWN_COLUMNS]
    entries, size = [], 0
    for finding, position, others, fingerprint in zip(
        findings, positions.tolist(), nearest, fingerprints(raw, positions), strict=True
    ):
        named = [index[name] for name in (*finding.columns, *finding.suggestions)]
        shown = list(dict.fromkeys([*named, *context]))
        known = len(pictures.backdrops)
        entry = {
            "row": finding.row,
            "line": finding.line,
            "place": scene.place(position),
            "label": _short(finding.label, 40),
            "score": finding.score,
            "verdict": finding.verdict,
            "cause": _short(finding.cause, LONGEST_SENTENCE),
            "reason": _short(finding.reason, LONGEST_SENTENCE),
            "evidence": _short(finding.evidence, LONGEST_SENTENCE),
            "fingerprint": fingerprint,
            "blamed": len(finding.columns),
            "suggestions": [[index[name], text] for name, text in finding.suggestions.items()],
            "shown": shown,
            "cells": [_short(cells[position][at]) for at in shown],
            "nearest": [
                [scene.place(other)] + [_short(cells[other][at]) for at in shown]
                for other in others
            ],
            "picture": pictures.picture(finding, position),
        }
        # Three more pictures mark the row.
        size += len(to_json([entry, pictures.backdrops[known:]]).replace("<", "\\u003c").encode())
        size += 120 * (2 + len(finding.columns))
        if size > FINDING_BYTES:
            break
        entries.append(entry)
    return entries


def _column_figures(
    scene: Scene, pictures: RowPictures, findings: list[Finding]
) -> tuple[list[dict[str, Any]], str]:
    """The judged columns, those most often blamed first."""
    blaming: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        for name in finding.columns:
            blaming[name].append(finding)
    cut = scene.scan.cut.value
    names = [each.name for each in scene.schema.columns if each.role != "constant"]
    names.sort(key=lambda name: -sum(each.score > cut for each in blaming[name]))
    lower, upper, words = fences_of(scene)

    def draw(name: str) -> Figure:
        at = scene.column_at[name]
        return column_figure(scene, at, pictures.scale(at), blaming[name], (lower[at], upper[at]))

    return [{"name": name, "figure": draw(name)} for name in names[:MOST_DRAWN_COLUMNS]], words


def _short(text: str | None, most: int = LONGEST_CELL) -> str:
    text = text or ""
    return text if len(text) <= most else f"{text[: most - 1]}…"
