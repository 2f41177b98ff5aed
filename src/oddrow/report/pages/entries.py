"""What a reviewer decides on, as plain data: findings, and the faults that many rows share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from oddrow.explain.finding import Finding
from oddrow.report.figures.rows import RowPictures
from oddrow.report.figures.scene import Scene
from oddrow.report.issues import Told, told_once
from oddrow.report.pages.page import size_in_page
from oddrow.review.decisions import remedy_of
from oddrow.review.identity import fingerprints, text_cells
from oddrow.review.records import Fix

# With Plotly's script and the other pictures, these keep the page under 10 MB.
FINDING_BYTES, FAULT_BYTES = 3_000_000, 1_000_000
# What a finding adds to each picture that marks it.
MARK_BYTES = 120
MOST_SHOWN_COLUMNS = 40
FEWEST_PREVIEWED, MOST_PREVIEWED = 3, 200
LONGEST_LABEL, LONGEST_CELL, LONGEST_SENTENCE = 60, 80, 600
NEAREST_ROWS = 3

Entry = dict[str, Any]


@dataclass(eq=False)
class Entries:
    scene: Scene
    pictures: RowPictures

    def of_findings(self, findings: list[Finding]) -> list[Entry]:
        """As many as fit, each with its cells, the rows to set beside it, and its picture."""
        scene, positions = self.scene, self.scene.positions_of(findings)
        nearest = scene.nearest_ordinary(findings, NEAREST_ROWS)
        twins = scene.held.found(each.twin for each in findings if each.twin is not None)
        beside = [
            [twins[finding.twin]] if finding.twin in twins else others
            for finding, others in zip(findings, nearest, strict=True)
        ]
        cells = self._cells([*positions, *(other for others in beside for other in others)])
        prints = fingerprints(scene.held.table.raw, positions)
        entries, size = [], 0
        for finding, position, others, fingerprint in zip(
            findings, positions.tolist(), beside, prints, strict=True
        ):
            known = len(self.pictures.backdrops)
            entry = self._finding(finding, position, others, cells)
            entry |= {"fingerprint": fingerprint, "isBesideTwin": finding.twin in twins}
            size += size_in_page([entry, self.pictures.backdrops[known:]])
            size += MARK_BYTES * (2 + len(finding.columns))
            if size > FINDING_BYTES:
                break
            entries.append(entry)
        return entries

    def of_faults(self) -> list[Entry]:
        """The faults that have a remedy. One for which the page has no room has no `fixes`."""
        flagged, entries, size = set(self.scene.scan.flagged_rows.tolist()), [], 0
        for told in told_once(self.scene.scan.faults):
            fixes = [fix for fix in map(remedy_of, told.issues) if fix]
            # A fault of one flagged row is decided with that row.
            if len(fixes) < len(told.issues) or (told.count == 1 and told.is_within(flagged)):
                continue
            entry = self._fault(told, fixes)
            if size + size_in_page(entry) > FAULT_BYTES:
                entry |= {"fixes": [], "preview": entry["preview"][:FEWEST_PREVIEWED]}
            size += size_in_page(entry)
            entries.append(entry)
        return entries

    def _finding(
        self, finding: Finding, position: int, others: list[int], cells: dict[int, tuple[Any, ...]]
    ) -> Entry:
        named = [self._index[name] for name in finding.columns]
        shown = list(dict.fromkeys([*named, *self._context]))
        suspects = [
            {
                "column": cell.column,
                "verdict": cell.verdict,
                "reason": _short(cell.reason),
                "suggestion": cell.suggestion,
            }
            for cell in finding.cells
        ]
        is_stretch = finding.event and len(self.pictures.events[finding.event]) > 1
        longest = [LONGEST_SENTENCE if at in named else LONGEST_CELL for at in shown]

        def texts(row: int) -> list[str]:
            return list(map(_short, (cells[row][at] for at in shown), longest))

        return {
            "row": finding.row,
            "line": finding.line,
            "place": self.scene.place(position),
            "label": _short(finding.label, LONGEST_LABEL),
            "score": finding.score,
            "verdict": finding.verdict,
            "isStretch": bool(is_stretch),
            "cause": _short(finding.event if is_stretch else finding.cause),
            "reason": _short(finding.reason),
            "evidence": _short(finding.evidence),
            "suspects": suspects,
            "shown": shown,
            "cells": texts(position),
            "beside": [{"place": self.scene.place(at), "cells": texts(at)} for at in others],
            "picture": self.pictures.picture(finding, position),
        }

    def _fault(self, told: Told, fixes: list[Fix]) -> Entry:
        each = max(1, MOST_PREVIEWED // len(fixes))
        return {
            "message": _short(told.message),
            "remedy": told.remedy,
            "count": told.count,
            "fixes": [vars(fix) for fix in fixes],
            "preview": [line for fix in fixes for line in self._preview(fix, each)],
        }

    def _preview(self, fix: Fix, most: int) -> list[Entry]:
        """The first rows of a fix, each with what it holds and what it would get."""
        held = dict(list(self.scene.held.found(fix.rows).items())[:most])
        column = None if fix.action == "drop" else fix.column
        shown = self._context if column is None else [self._index[column]]
        cells, new = (
            self._cells(held.values(), shown),
            dict(zip(fix.rows, fix.values, strict=False)),
        )
        return [
            {
                "row": row,
                "place": self.scene.place(position),
                "column": column,
                "old": _short(", ".join(cell or "" for cell in cells[position])),
                "new": new.get(row, ""),
            }
            for row, position in held.items()
        ]

    def _cells(
        self, positions: Iterable[int], columns: list[int] | None = None
    ) -> dict[int, tuple[Any, ...]]:
        wanted = np.unique(np.fromiter(positions, np.int64))
        raw = self.scene.held.table.raw
        rows = (raw if columns is None else raw[:, columns])[wanted]
        # The last digits of a computed float are noise.
        rows = rows.with_columns(pl.col(pl.Float64).round_sig_figs(15))
        return dict(zip(wanted.tolist(), text_cells(rows).rows(), strict=True))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.scene.held.table.raw.columns)}

    @cached_property
    def _context(self) -> list[int]:
        shown = [at for name, at in self._index.items() if name not in self.scene.left_out]
        return shown[:MOST_SHOWN_COLUMNS]


def _short(text: str | None, most: int = LONGEST_SENTENCE) -> str:
    text = text or ""
    return text if len(text) <= most else f"{text[: most - 1]}…"
