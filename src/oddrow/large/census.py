"""What the default scan counts over all the pieces, where a sample would mislead it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from oddrow.checks.base import Counts
from oddrow.checks.rows import Rows
from oddrow.detectors.auto import Auto
from oddrow.detectors.base import Detector
from oddrow.detectors.grouped import Grouped
from oddrow.large.judge import Judge
from oddrow.large.pieces.parts import Parts
from oddrow.large.pieces.piece import read_piece
from oddrow.table.model import Table
from oddrow.table.schema import Schema

# By a default scan's place among the groups, and the name of one of its checks.
Census: TypeAlias = dict[tuple[int, str], Counts]

# A column with more levels than this has none that is rare, and they would fill the memory.
MOST_LEVELS = 50_000


def takes_census(detector: Detector) -> bool:
    return isinstance(detector.detector if isinstance(detector, Grouped) else detector, Auto)


def countable_columns(schema: Schema, sample: Table, rows: int) -> list[str]:
    """The categories of which a table of so many rows has few enough levels to list."""
    names = [each.name for each in schema.columns if each.kind == "text"]
    singles = (sample.values[name].is_unique().sum() for name in names)
    return [
        name
        for name, count in zip(names, singles, strict=True)
        if count * rows / len(sample) <= MOST_LEVELS
    ]


def recount(parts: Parts, judge: Judge, sample: Rows) -> None:
    """Give the judge's detector the counts of the whole table."""
    scans = _scans(judge.detector)
    has_labels = any(each.kind == "text" for each in sample.schema.inputs)
    if not has_labels and not any(_count_rows(judge.detector, sample).values()):
        return
    shared = parts.runner.share(judge)
    total: Census = {}
    for census in parts.runner.each(_count, [(shared, each) for each in parts.pieces], "Counting"):
        for check, counts in census.items():
            sums = total.setdefault(check, {})
            for name, count in counts.items():
                sums[name] = np.add(sums.get(name, 0), count)
    for at, auto in enumerate(scans):
        checks = (
            each.recounted(total[at, each.name]) if (at, each.name) in total else each
            for each in auto.scan_.checks
        )
        auto.scan_ = replace(auto.scan_, checks=tuple(checks))


def _count(judge: Judge, piece: Any) -> Census:
    raw = read_piece(piece)
    if not raw.cells.height:
        return {}
    return _count_rows(judge.detector, judge.detector.rows(judge.reader.conform(raw)))


def _count_rows(detector: Detector, rows: Rows) -> Census:
    places = {id(auto): at for at, auto in enumerate(_scans(detector))}
    return {
        (places[id(auto)], check.name): check.count(seen)
        for auto, own in _shares(detector, rows)
        for check, seen in auto.scan_.views(own)
    }


def _scans(detector: Detector) -> list[Auto]:
    members = detector.members_ if isinstance(detector, Grouped) else [detector]
    return [each for each in members if isinstance(each, Auto)]


def _shares(detector: Detector, rows: Rows) -> Iterator[tuple[Auto, Rows]]:
    if isinstance(detector, Auto):
        yield detector, rows
    elif isinstance(detector, Grouped):
        for member, group, *_ in detector.parts(rows.cells):
            yield from _shares(member, detector.judged(rows, group))
