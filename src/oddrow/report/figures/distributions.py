"""One column's values as bars, on a scale that a far value does not squeeze."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oddrow.report.figures.plots import GREY, Part, axis, axis_of, bars, on_axis, plain, remark
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import SECONDS_PER_DAY, Column

BINS = 40
MOST_LEVELS = 8
LARGEST = 1e300


@dataclass(frozen=True)
class Scale:
    """The span of a column's ordinary values. A value far beyond is drawn at the edge."""

    column: Column
    low: float
    high: float
    step: float = 0.0

    @classmethod
    def of(cls, column: Column, values: Floats) -> "Scale":
        """`step` is the distance between values, if they lie on a grid."""
        present = np.clip(values[~np.isnan(values)], -LARGEST, LARGEST)
        if not len(present):
            return cls(column, 0.0, 1.0)
        first, last = np.quantile(present, [0.005, 0.995], method="nearest")
        if first < last:
            present = present[np.abs(present - np.clip(present, first, last)) <= last - first]
        distinct = np.unique(present[:5000])
        steps = np.diff(distinct)
        step = float(steps.min()) if len(steps) else max(1.0, abs(float(distinct[0])) / 10)
        with np.errstate(over="ignore", invalid="ignore"):
            is_grid = np.allclose(steps / step, np.rint(steps / step), rtol=0, atol=1e-3)
        return cls(column, float(present.min()), float(present.max()), step if is_grid else 0.0)

    @property
    def width(self) -> float:
        return max(self.high - self.low, self.step)

    def is_outside(self, value: float) -> bool:
        return value < self.low or value > self.high

    def clamp(self, values: Any, reach: float) -> Floats:
        """Keep values within `reach` widths of the span."""
        margin = min(reach * self.width, LARGEST)
        kept: Floats = np.clip(np.asarray(values, float), self.low - margin, self.high + margin)
        return kept

    def reaching(self, values: Floats, reach: float) -> "Scale":
        """The span, widened to take in the values within `reach` widths of it."""
        near = values[self.clamp(values, reach) == values]
        ends = near.min(initial=self.low), near.max(initial=self.high)
        return replace(self, low=float(ends[0]), high=float(ends[1]))

    def beyond(self, values: Floats) -> list[Part]:
        """Annotations that give the count and the range of the values outside the span."""
        remarks = []
        for side, outside in (("left", values < self.low), ("right", values > self.high)):
            if len(far := values[outside]):
                ends = dict.fromkeys(self.column.show(end, 6) for end in (far.min(), far.max()))
                where = "below" if side == "left" else "above"
                remarks.append(remark(f"{len(far):,} far {where}:<br>{' to '.join(ends)}", side))
        return remarks

    def on_axis(self, values: Any) -> list[Any]:
        return on_axis(self.column, np.asarray(values, float))

    def axis(self, **settings: Any) -> Part:
        return axis_of(self.column) | settings

    def histogram(self, values: Floats, span: float = 0, **more: Any) -> Part:
        """Bins suit an axis of at least this span, and hold whole steps of any grid."""
        size = max(self.width, span) / BINS
        size = float(np.ceil(size / self.step)) * self.step if self.step else size
        start = self.low - (self.step if size <= self.width else size - (self.high - self.low)) / 2
        inside = values[(values >= self.low) & (values <= self.high)]
        counts = np.bincount(((inside - start) / size).astype(np.int64), minlength=1)
        filled = np.flatnonzero(counts)
        unit = 1 if self.column.kind == "number" else SECONDS_PER_DAY * 1000
        centres = self.on_axis(start + (filled + 0.5) * size)
        hover = "about " * (size != self.step) + "%{x}: %{y:,} rows<extra></extra>"
        heights = counts[filled].tolist()
        return bars(centres, heights, width=0.92 * size * unit, hovertemplate=hover, **more)


def level_counts(codes: Floats, level_count: int) -> Ints:
    return np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=level_count)


def commonest(counts: Ints, *always: int) -> list[int]:
    """The commonest levels, and any that must be among them."""
    order = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    return list(dict.fromkeys([*order[counts[order] > 0].tolist(), *always]))


def level_axis(title: str, names: list[str], **settings: Any) -> Part:
    """Levels stand at whole numbers, so that no name is taken for a number or a date."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [plain(each, 22) for each in names]}
    return axis(title, showgrid=False, **ticks, **settings)


def level_bars(
    title: str, names: list[str], counts: list[int], colours: str | list[str] = GREY
) -> tuple[Part, Part, Part]:
    """Horizontal bars with their counts, and their two axes."""
    labels = {"text": [f"{count:,}" for count in counts], "textposition": "outside"}
    trace = bars(
        counts, list(range(len(names))), colours, orientation="h", hoverinfo="skip", **labels
    )
    across = axis("rows", range=[0, 1.18 * max([*counts, 1])])
    return trace, across, level_axis(title, names, range=[max(len(names), 3) - 0.4, -0.6])
