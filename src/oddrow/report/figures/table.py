"""Pictures of the whole table: its sorted scores, a map of its rows, and each column."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from oddrow.checks.rows import Rows
from oddrow.detectors.per_column.column_rule import ColumnRule
from oddrow.detectors.per_column.iqr import IQR
from oddrow.explain.finding import Finding
from oddrow.report.figures import plots
from oddrow.report.figures.distributions import Scale, commonest, level_bars, level_counts
from oddrow.report.figures.plots import GREY, Figure, Part, plain
from oddrow.report.figures.scene import Scene
from oddrow.space.sampling import skim
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.table.model import Column

MAPPED_ROWS = 3000
# So many directions, refined so often, hold the main two closely enough to draw.
SPARE_DIRECTIONS, ITERATIONS = 12, 6
# The share of an axis around a mark within which the pointer belongs to that mark.
POINTER_REACH = 0.04
# How many widths of its ordinary span a column's axis may grow to take in more values, and for a
# column of few values, how many of their steps.
REACH, REACH_IN_STEPS = 0.5, 20
# An axis of so few steps would get ticks between its values.
FEW_STEPS = 4


def score_figure(scene: Scene, findings: list[Finding]) -> Figure:
    scores = scene.held.scores
    descending = np.sort(scores[~np.isnan(scores)])[::-1]
    ranks = np.searchsorted(-descending, [-each.score for each in findings]) + 1
    marks = _marks(scene, findings, ranks.tolist(), [each.score for each in findings])
    title = "rank" if len(scores) == scene.scan.row_count else "rank among the rows held"
    figure = ranked_figure(descending, title, "score", scene.scan.cut.value, "cut", marks)
    # The line runs through the marks, and would take their clicks.
    figure["data"][0] |= {"hovertemplate": None, "hoverinfo": "skip"}
    return figure


def ranked_figure(
    descending: Floats, across: str, up: str, cut: float, label: str, *marks: Part
) -> Figure:
    """Values by rank, on a scale that gives the first few most of the room."""
    ranks = thinned_ranks(len(descending))
    values = descending[ranks - 1]
    hover = "rank %{x:,}: %{y:.4g}<extra></extra>"
    line = plots.curve(ranks.tolist(), values.tolist(), GREY, hovertemplate=hover)
    is_steep = len(values) > 0 and 0 < 30 * cut < values[0]
    headroom = cut + (cut - values.min(initial=cut)) / 10
    y = plots.axis(up, autorangeoptions={"include": [float(min(headroom, 1e300))]})
    if is_steep:
        floor = max(float(values[-1]), cut / 30)
        span = np.log10([floor / 1.3, values[0]])
        y = plots.axis(
            f"{up} (log scale)", type="log", dtick=1, range=[span[0], span[1] + np.ptp(span) / 15]
        )
    x = plots.axis(f"{across} (log scale)", type="log", dtick=1, tickformat=",")
    return plots.figure([line, *marks], x, y, shapes=[plots.rule("y", cut, label)])


def thinned_ranks(count: int) -> Ints:
    """Ranks from 1, evenly spaced on a log scale."""
    return np.unique(np.geomspace(1, max(count, 1), 400).round().astype(np.int64))[:count]


def map_figure(scene: Scene, findings: list[Finding]) -> tuple[Figure, str]:
    """The figure, and a caption that says what its axes are."""
    marked, ordinary = scene.positions_of(findings), scene.ordinary[:MAPPED_ROWS]
    is_thinned = len(ordinary) < len(scene.unflagged) or scene.is_thinned
    positions = np.append(ordinary, marked)
    cells, schema = scene.cells[positions], scene.schema
    used = [at for at, each in enumerate(schema.columns) if each.role != "constant"] or [0]
    if not schema.columns or (len(used) <= 2 and not schema.is_category[used].any()):
        shown = [(scene.drawn_columns[at], cells[:, at]) for at in used if schema.columns]
        # A table of text alone has only its scores to show.
        shown = shown or [(Column("score", "numeric"), scene.held.scores[positions])]
        if len(used) == 1:
            shown.insert(0, (Column("row", "numeric"), scene.held.rows[positions].astype(float)))
        points = np.column_stack([values for _, values in shown])
        axes = [plots.axis_of(column) for column, _ in shown]
        x, y = (plots.on_axis(*each) for each in shown)
        caption = "Each point is a row."
    else:
        points, axes = _projection(scene, cells, len(ordinary))
        x, y = map(plots.compact, points.T)
        caption = (
            "Similar rows lie close together. Two directions cannot show every column, so a "
            "flagged row may lie inside the crowd."
        )
    if is_thinned:
        others = scene.scan.row_count - len(scene.scan.flagged_rows)
        axes[0] = plots.thinned(axes[0], len(ordinary), others, "ordinary rows")
    count, is_unmarked = len(ordinary), ~np.isin(ordinary, marked)
    is_near = _near_marks(points, count)
    clear, covered = (np.flatnonzero(is_unmarked & each).tolist() for each in (~is_near, is_near))
    names = [scene.place(ordinary[at]) for at in clear]
    traces = [
        plots.dots([x[at] for at in own], [y[at] for at in own], legendgroup="ordinary", **hover)
        for own, hover in (
            (clear, {"name": "ordinary", "hovertext": names, "hoverinfo": "text"}),
            (covered, {"hoverinfo": "skip"}),
        )
    ]
    marks = _marks(scene, findings, x[count:], y[count:]) | {"name": "flagged"}
    return plots.figure([*traces, marks], *axes), caption


def _near_marks(points: Floats, count: int) -> Bools:
    """Which of the first `count` points lie so near a later one that they would take its clicks."""
    half = np.nan_to_num(points) / 2
    unit = (half - half.min(axis=0)) / np.maximum(np.ptp(half, axis=0), np.finfo(float).tiny)
    is_near: Bools = KDTree(unit[count:]).query(unit[:count])[0] < POINTER_REACH
    return is_near


def _main_directions(space: Floats) -> Floats:
    """The first two, by subspace iteration: a full SVD is slow on a wide table."""
    basis = np.random.default_rng(0).normal(size=(space.shape[1], SPARE_DIRECTIONS))
    for _ in range(ITERATIONS):
        basis = np.linalg.qr(space.T @ (space @ basis))[0]
    return np.asarray(np.linalg.svd(space @ basis, full_matrices=False)[2][:2] @ basis.T)


def _projection(scene: Scene, cells: Floats, fitted: int) -> tuple[Floats, list[Part]]:
    """The two main directions of the first `fitted` rows, with far values drawn in."""
    space = np.arcsinh(scene.placed(cells) / 3)
    space = np.pad(space - space[:fitted].mean(axis=0), ((0, 0), (0, 1)))
    directions = np.zeros((2, space.shape[1]))
    found = _main_directions(space[:fitted])
    # Larger values of an axis's leading column lie to the right, or higher up.
    leads = np.take_along_axis(found, np.abs(found).argmax(axis=1, keepdims=True), axis=1)
    directions[: len(found)] = found * np.sign(leads)
    axes = []
    for shares in scene.embedding.by_column(directions[:, :-1] ** 2):
        leading = [at for at in np.argsort(-shares)[:3] if shares[at] >= shares.max() / 3]
        names = ", ".join(scene.schema.names[at] for at in leading)
        words = f"mostly {names}" if shares[leading].sum() > 0.4 else "a blend of many columns"
        axes.append(plots.axis(words, showticklabels=False))
    return space @ directions.T, axes


def fences_of(scene: Scene) -> tuple[Floats, Floats, str]:
    """The method's own fences if it has any, and otherwise Tukey's; with words for them."""
    detector = scene.scan.detector
    if isinstance(detector, ColumnRule):
        words = f"Dotted lines are {detector.fence_name} of this method."
        return detector.lower_, detector.upper_, words
    sample = skim(scene.cells, 2 * len(scene.ordinary) + 1000)
    if np.isnan(sample[:, ~scene.schema.is_category]).all():
        nowhere = np.full(sample.shape[1], np.nan)
        return nowhere, nowhere, ""
    # A quota spares the search for masking, which is of no use here.
    tukey = IQR(top=0).fit_rows(Rows(scene.schema, sample))
    words = "Dotted lines are Tukey's fences (1.5 IQR), for reference only."
    return *tukey.fences(tukey.coef), words


def column_figure(
    scene: Scene, column: int, scale: Scale, findings: list[Finding], fences: tuple[float, float]
) -> Figure:
    """All of a column's values, and the findings that blame it."""
    values, levels = scene.cells[:, column], scene.schema.levels[column]
    own, name = values[scene.positions_of(findings)], scene.schema.names[column]
    margin = {"l": 4, "r": 10, "t": 8, "b": 4}
    if scale.column.kind == "text":
        counts = level_counts(values, len(levels))
        shown = commonest(counts, *np.unique(own[~np.isnan(own)]).astype(int).tolist()[:3])
        names, heights = [levels[level] for level in shown], counts[shown].tolist()
        if others := np.count_nonzero(counts) - np.count_nonzero(heights):
            names, heights = [*names, f"({others:,} more)"], [*heights, counts.sum() - sum(heights)]
        trace, x, y = level_bars("", names, heights)
        bars = [shown.index(level) if level in shown else len(shown) for level in own]
        beside = np.where(np.isnan(own), np.nan, np.array([*heights, 0])[bars])
        marks = _marks(scene, findings, plots.compact(beside + 0.3 * x["range"][1]), bars, name)
        x |= {"visible": False, "range": [0, x["range"][1] * 1.2]}
        return plots.figure([trace, marks], x, y, margin=margin)
    scale = scale.reaching(values, max(REACH, REACH_IN_STEPS * scale.step / scale.width))
    trace, remarks = scale.histogram(values), scale.beyond(values)
    top = max(trace["y"], default=1)
    edges = scale.clamp([-np.inf, np.inf], 0.15)
    drawn = np.select([own < scale.low, own > scale.high], list(edges), own)
    marks = _marks(
        scene, findings, scale.on_axis(drawn), plots.compact(_stacked(own, scale) * top), name
    )
    marks["marker"]["symbol"] = np.select(
        [own > scale.high, own < scale.low], ["triangle-right", "triangle-left"], "diamond"
    ).tolist()
    near = [end for end in fences if scale.clamp(end, 0.1) == end and fences[0] < fences[1]]
    shapes = [plots.rule("x", end, dash="dot") for end in scale.on_axis(near)]
    x = scale.axis(title=None, showgrid=False)
    if scale.column.kind == "number" and scale.width <= FEW_STEPS * scale.step:
        x |= {"tick0": scale.low, "dtick": scale.step}
    y = plots.axis(nticks=4, range=[0, (1.4 if remarks else 1.05) * top])
    return plots.figure([trace, marks], x, y, shapes=shapes, annotations=remarks, margin=margin)


def _stacked(values: Floats, scale: Scale) -> Floats:
    """Heights from 0 to 1 for marks. Those beyond an edge rise in the order of their values."""
    heights = np.full(len(values), 0.08)
    for is_beyond in (values < scale.low, values > scale.high):
        distinct, order = np.unique(values[is_beyond], return_inverse=True)
        heights[is_beyond] += order * min(0.16, 0.8 / max(len(distinct), 1))
    return heights


def _marks(
    scene: Scene, findings: list[Finding], x: list[Any], y: list[Any], column: str = ""
) -> Part:
    """The page finds this trace by its `meta`, and shows the rows that its slider flags."""
    hovers = [
        plain(f"{scene.place(at)}: {_headline_cell(each, column)}")
        for each, at in zip(findings, scene.positions_of(findings).tolist(), strict=True)
    ]
    rows = [each.row for each in findings]
    return plots.flags(x, y, meta="findings", customdata=rows, hovertext=hovers, hoverinfo="text")


def _headline_cell(finding: Finding, column: str) -> str:
    """The row's cell in this column, or else its first."""
    cells = dict(zip(finding.columns, finding.values, strict=False))
    name = column if column in cells else next(iter(cells), None)
    return finding.cause if name is None else f"{name} is {cells[name]}"
