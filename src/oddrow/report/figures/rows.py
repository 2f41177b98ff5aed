"""For each finding, the picture that shows its reason.

A picture is a backdrop of ordinary rows, which findings share, and the row's own marks.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from oddrow.checks.evidence import Peers
from oddrow.explain.finding import Finding
from oddrow.report.clocks import titled
from oddrow.report.figures import plots
from oddrow.report.figures.distributions import (
    Scale,
    commonest,
    level_axis,
    level_bars,
    level_counts,
)
from oddrow.report.figures.history import Episode
from oddrow.report.figures.plots import BLUE, INK, VERMILION, Figure, Part, plain
from oddrow.report.figures.scene import Scene
from oddrow.support.arrays import Bools, Floats

SCATTERED_ROWS = 1200
MOST_SCATTERS, MOST_EPISODES = 50, 150
ASSOCIATED = 0.5
FEWEST_PEERS = 5
ALIKE_ROWS = 40
# How many widths of its column's range a value may lie out and still be drawn where it is.
FAR, FARTHEST = 20, 1e6


@dataclass(eq=False)
class RowPictures:
    scene: Scene
    findings: list[Finding]
    backdrops: list[Figure] = field(default_factory=list)
    _known: dict[Hashable, int] = field(default_factory=dict)
    _scales: dict[int, Scale] = field(default_factory=dict)
    _scatters: int = 0
    _episodes: dict[int, tuple[Episode, int]] = field(default_factory=dict)
    _histories: int = 0

    def picture(self, finding: Finding, position: int) -> dict[str, Any] | None:
        """`backdrop` is a place in `backdrops`; `marks` are traces to draw over it.

        A repeat has no picture, nor has a cell of free text or a key.
        """
        scene, cells = self.scene, self.scene.cells[position]
        if finding.twin is not None or finding.columns[0] not in scene.column_at:
            return None
        first, *others = scene.judged_columns(finding)
        if finding.event and (in_time := self._in_history(finding, first)):
            return in_time
        # A cell with a reason of its own is another fault, and no part of the first one's picture.
        apart = {each.column for each in finding.cells if each.reason != finding.cells[0].reason}
        names = scene.schema.names
        others = [at for at in others if not np.isnan(cells[at]) and names[at] not in apart]
        if np.isnan(cells[first]):
            others = []
        if self._is_category(first):
            if others and not finding.peers and not self._is_category(others[0]):
                return self._pair(finding, first, others[0], cells) or self._levels(
                    first, cells, ()
                )
            beside = tuple(self._level_of(at, cells) for at in others[:1] if self._is_category(at))
            return self._levels(first, cells, finding.peers or beside)
        partner = None if finding.peers else self._partner(first, others, cells)
        paired = None if partner is None else self._pair(finding, partner, first, cells)
        return paired or self._against_peers(finding, first, cells, finding.peers)

    def figure(self, picture: dict[str, Any]) -> Figure:
        backdrop: Figure = self.backdrops[picture["backdrop"]]
        traces = [{"x": backdrop.get("x")} | trace for trace in backdrop["data"]]
        return {"data": traces + picture["marks"], "layout": backdrop["layout"]}

    @cached_property
    def events(self) -> dict[str | None, list[int]]:
        """The rows of each event."""
        events = defaultdict(list)
        for finding in self.findings:
            events[finding.event].append(finding.row)
        return events

    def scale(self, column: int) -> Scale:
        if column not in self._scales:
            values = self.scene.sample[:, column]
            self._scales[column] = Scale.of(self.scene.drawn_columns[column], values)
        return self._scales[column]

    def _in_history(self, finding: Finding, column: int) -> dict[str, Any] | None:
        """The rows of one event and entity share a backdrop, while the page has room for it."""
        if finding.row not in self._episodes and self._histories < MOST_EPISODES:
            self._histories += 1
            if series := self.scene.scan.history(finding.row, finding.columns[0]):
                rows = [finding.row, *self.events[finding.event]]
                time = titled(self.scene.held.table, series.time)
                episode = Episode.of(series, time, self.scene.drawn_columns[column], rows)
                backdrop = self._backdrop(("history", finding.row), episode.figure)
                self._episodes |= dict.fromkeys(episode.places, (episode, backdrop))
        if finding.row not in self._episodes:
            return None
        episode, backdrop = self._episodes[finding.row]
        place = episode.places[finding.row]
        x, y = episode.points([place])
        # In a stretch, the event's other marks lie to each side.
        clear = "bottom" if episode.series.values[place] < episode.series.low[place] else "top"
        side = f"{clear} center" if len(episode.places) > 1 else "middle right"
        return {"backdrop": backdrop, "marks": [_this_row(x, y, finding.values[0], side)]}

    def _against_peers(
        self, finding: Finding, column: int, cells: Floats, peers: tuple[Peers, ...]
    ) -> dict[str, Any]:
        scale = self.scale(column)
        x = float(scale.clamp(cells[column], FARTHEST))
        # Bars widen with the axis, or a far value would thin them to nothing.
        reach = (
            np.fmax(scale.high, x) - np.fmin(scale.low, x) if peers or scale.is_outside(x) else 0
        )
        zoom = math.ceil(math.log2(max(reach / scale.width, 1)))

        def draw() -> Figure:
            values, words = self._among(column, peers)
            own = Scale.of(scale.column, values) if words else scale
            own, span = own.reaching(values, 2**zoom - 1), scale.width * 2**zoom / 3
            far = np.count_nonzero((values < own.low) | (values > own.high))
            name = plain(f"ordinary rows{words}", 90) + f" ({far:,} far ones not drawn)" * bool(far)
            trace = own.histogram(values, span, name=name)
            height = 1.55 * max(trace["y"], default=1)
            count = plots.axis(self._count_title, range=[0, height], fixedrange=True)
            strip = {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True}
            return plots.figure([trace], scale.axis(), count, yaxis2=strip)

        marks = []
        if finding.expected:
            ends = scale.on_axis(scale.clamp(finding.expected, FARTHEST))
            marks.append(_expected_range(ends, [0.74, 0.74], "line-ns") | {"yaxis": "y2"})
        if not np.isnan(x):
            text = finding.values[0] + ("" if x == cells[column] else " (off the scale)")
            side = "left" if x > np.mean(finding.expected or (scale.low, scale.high)) else "right"
            stem = {"type": "data", "array": [0], "arrayminus": [0.86], "color": VERMILION}
            mark = _this_row(scale.on_axis([x]), [0.86], text, f"middle {side}")
            marks.append(mark | {"yaxis": "y2", "error_y": stem | {"width": 0, "thickness": 1.5}})
        return {"backdrop": self._backdrop(("peers", column, peers, zoom), draw), "marks": marks}

    def _levels(self, column: int, cells: Floats, peers: tuple[Peers, ...]) -> dict[str, Any]:
        levels = self.scene.schema.levels[column]
        own = [] if np.isnan(cells[column]) else [int(cells[column])]

        def draw() -> Figure:
            codes, words = self._among(column, peers)
            counts = level_counts(codes, len(levels))
            shown = commonest(counts, *own)
            names = [levels[level] for level in shown]
            title = self.scene.schema.names[column]
            trace, across, down = level_bars(title, names, counts[shown].tolist())
            across["title"]["text"] = self._count_title
            traces = [trace | {"name": plain(f"ordinary rows{words}", 90)}]
            for level in own:
                x = counts[level] + 0.1 * across["range"][1]
                traces.append(
                    _this_row([float(x)], [shown.index(level)], "this row", "middle right")
                )
            across["range"][1] *= 1.2
            return plots.figure(traces, across, down)

        return {"backdrop": self._backdrop(("levels", column, peers, *own), draw), "marks": []}

    def _pair(self, finding: Finding, across: int, up: int, cells: Floats) -> dict[str, Any] | None:
        """A scatter plot, unless the page already holds as many as it has room for."""
        schema, sample, scale = self.scene.schema, self.scene.sample, self.scale(up)
        shown: list[int] = []
        if self._is_category(across):
            counts = level_counts(sample[:SCATTERED_ROWS, across], len(schema.levels[across]))
            shown = commonest(counts, int(cells[across]))
        key = ("pair", across, up, *shown)
        if key not in self._known and self._scatters >= MOST_SCATTERS:
            return None
        backdrop = self._backdrop(key, lambda: self._scatter(across, up, shown))
        text, y = f"{schema.show(up, cells[up], 6)}", float(scale.clamp(cells[up], FAR))
        if shown:
            x, is_off = [shown.index(int(cells[across]))], False
            is_right = 2 * x[0] >= len(shown)
        else:
            other = self.scale(across)
            at = float(other.clamp(cells[across], FAR))
            x, is_off = other.on_axis([at]), at != cells[across]
            is_right = at >= other.low / 2 + other.high / 2
            text = f"{schema.show(across, cells[across], 6)}, {text}"
        text += " (off the scale)" if is_off or y != cells[up] else ""
        marks = [] if shown else self._alike_in_third(finding, across, up, cells)
        if finding.expected and finding.columns[0] == schema.names[up]:
            ends = scale.on_axis(scale.clamp(finding.expected, FAR))
            marks.append(_expected_range(x * 2, ends, "line-ew"))
        side = "middle left" if is_right else "middle right"
        marks.append(_this_row(x, scale.on_axis([y]), text, side))
        return {"backdrop": backdrop, "marks": marks}

    def _scatter(self, across: int, up: int, shown: list[int]) -> Figure:
        self._scatters += 1
        schema, sample, scale = self.scene.schema, self.scene.sample, self.scale(up)
        x, y = sample[:SCATTERED_ROWS, across], sample[:SCATTERED_ROWS, up]
        is_drawn = scale.clamp(y, FAR) == y
        if shown:
            is_drawn &= np.isin(x, shown)
            jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(x))
            places = plots.compact(((x[:, None] == shown).argmax(axis=1) + jitter)[is_drawn])
            axis = level_axis(schema.names[across], [schema.levels[across][at] for at in shown])
        else:
            is_drawn &= self.scale(across).clamp(x, FAR) == x
            places, axis = self.scale(across).on_axis(x[is_drawn]), self.scale(across).axis()
        name = "ordinary rows" + " (a sample)" * (len(sample) > SCATTERED_ROWS)
        hover = "y" if shown else "x+y"
        trace = plots.dots(places, scale.on_axis(y[is_drawn]), name=name, hoverinfo=hover)
        return plots.figure([trace], axis, scale.axis())

    def _alike_in_third(self, finding: Finding, across: int, up: int, cells: Floats) -> list[Part]:
        """A relation of three columns shows in two among the rows that agree in the third."""
        blamed = self.scene.judged_columns(finding)
        third = next(
            (at for at in blamed if at not in (across, up) and not np.isnan(cells[at])), None
        )
        if third is None or self.scale(third).is_outside(cells[third]):
            return []
        rows = self.scene.sample[:SCATTERED_ROWS, [across, up, third]]
        rows = rows[~np.isnan(rows).any(axis=1)]
        name, value = self.scene.schema.names[third], self.scene.schema.show(third, cells[third], 4)
        if self._is_category(third):
            rows, words = rows[rows[:, 2] == cells[third]][:ALIKE_ROWS], f"{name} = {value}"
        else:
            order = np.argsort(np.abs(rows[:, 2] - cells[third]))
            rows, words = rows[order[: min(ALIKE_ROWS, len(rows) // 8)]], f"{name} nearest {value}"
        x, y = self.scale(across).on_axis(rows[:, 0]), self.scale(up).on_axis(rows[:, 1])
        return [plots.dots(x, y, INK, 6, name=plain(words), hoverinfo="x+y", showlegend=True)]

    def _partner(self, column: int, blamed: list[int], cells: Floats) -> int | None:
        """The blamed column that best predicts this one.

        If no other is blamed, any that predicts it well, unless its own range shows what is odd.
        """
        ranks = self._standard_ranks
        strength = np.abs(ranks[:, column] @ ranks) * ~np.isnan(cells)
        strength[column] = 0
        if blamed:
            return blamed[0] if self._is_category(blamed[0]) else blamed[strength[blamed].argmax()]
        if np.isnan(cells[column]) or self.scale(column).is_outside(cells[column]):
            return None
        return int(strength.argmax()) if strength.max() > ASSOCIATED else None

    @cached_property
    def _standard_ranks(self) -> Floats:
        """Their products are rank correlations. Gaps and categories count for nothing."""
        rows = self.scene.sample[:500]
        ranks = np.column_stack([np.searchsorted(np.sort(values), values) for values in rows.T])
        is_used = ~np.isnan(rows) & ~self.scene.schema.is_category
        means = (ranks * is_used).sum(axis=0) / np.maximum(is_used.sum(axis=0), 1)
        centred = (ranks - means) * is_used
        standard: Floats = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
        return standard

    def _among(self, column: int, peers: tuple[Peers, ...]) -> tuple[Floats, str]:
        """A column's values in the peers and words for them, or in all if too few were sampled."""
        values = self.scene.sample[:, column]
        peers = tuple(each for each in peers if each.column in self.scene.column_at)
        is_peer = ~np.isnan(values)
        for each in peers:
            is_peer &= self._satisfy(each)
        if not peers or is_peer.sum() < FEWEST_PEERS:
            return values, ""
        return values[is_peer], " with " + " and ".join(map(self._describe, peers))

    def _satisfy(self, peers: Peers) -> Bools:
        column = self.scene.column_at[peers.column]
        values, levels = self.scene.sample[:, column], self.scene.schema.levels[column]
        if peers.low is not None and peers.high is not None:
            return (values >= peers.low) & (values <= peers.high)
        is_held: Bools = (
            values == levels.index(peers.level) if peers.level in levels else np.isnan(values)
        )
        return is_held

    def _describe(self, peers: Peers) -> str:
        if peers.level is not None:
            return f"{peers.column} = {peers.level}"
        show = self.scene.schema.columns[self.scene.column_at[peers.column]].show
        low, high = (
            show(end, 4) if end is not None and np.isfinite(end) else ""
            for end in (peers.low, peers.high)
        )
        if low == high:
            return f"{peers.column} = {low or 'empty'}"
        span = f"{low} to {high}" if low and high else f"from {low}" if low else f"up to {high}"
        return f"{peers.column} {span}"

    def _level_of(self, column: int, cells: Floats) -> Peers:
        return Peers(self.scene.schema.names[column], self.scene.schema.show(column, cells[column]))

    def _is_category(self, column: int) -> bool:
        return self.scene.schema.columns[column].kind == "text"

    @property
    def _count_title(self) -> str:
        return f"rows, of {len(self.scene.ordinary):,} sampled" if self.scene.is_thinned else "rows"

    def _backdrop(self, key: Hashable, draw: Callable[[], Figure]) -> int:
        if key not in self._known:
            self._known[key] = len(self.backdrops)
            self.backdrops.append(draw())
        return self._known[key]


def _this_row(x: list[Any], y: list[Any], text: str, side: str) -> Part:
    label = {
        "text": [f"<b>{plain(text)}</b>"],
        "textposition": side,
        "textfont": {"color": "#a84400", "shadow": "auto"},
    }
    hover = {"hoverinfo": "text", "hovertext": "this row"}
    return plots.flags(x, y, 14, mode="markers+text", cliponaxis=False, **hover, **label) | {
        "showlegend": False
    }


def _expected_range(x: list[Any], y: list[Any], cap: str) -> Part:
    ends = {"symbol": cap, "size": 10, "line": {"color": BLUE, "width": 2}}
    return plots.curve(
        x,
        y,
        BLUE,
        name="expected",
        mode="lines+markers",
        marker=ends,
        hoverinfo="skip",
        showlegend=True,
    )
