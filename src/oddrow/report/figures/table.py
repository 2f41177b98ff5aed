"""Pictures of the whole table: its sorted scores, a map of its rows, and each column."""

from typing import Any

import numpy as np
from sklearn.utils.extmath import randomized_svd

from oddrow.detectors.per_column.column_rule import ColumnRule
from oddrow.detectors.per_column.iqr import IQR
from oddrow.explain.finding import Finding
from oddrow.report.figures import plots
from oddrow.report.figures.distributions import Scale, commonest, level_bars, level_counts
from oddrow.report.figures.plots import GREY, Figure, Part, plain
from oddrow.report.figures.scene import Scene
from oddrow.space.sampling import skim
from oddrow.support.arrays import Floats, Ints

MAPPED_ROWS = 3000


def score_figure(scene: Scene, findings: list[Finding]) -> Figure:
    scores = scene.held.scores
    descending = np.sort(scores[~np.isnan(scores)])[::-1]
    ranks = np.searchsorted(-descending, [-each.score for each in findings]) + 1
    marks = _marks(scene, findings, ranks.tolist(), [each.score for each in findings])
    title = "rank" if len(scores) == scene.scan.row_count else "rank among the rows held"
    return ranked_figure(descending, title, "score", scene.scan.cut.value, "cut", marks)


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
    if len(used) <= 2 and not schema.is_category[used].any():
        axes = [plots.axis_of(schema.columns[at]) for at in used]
        places = [plots.on_axis(schema.columns[at], cells[:, at]) for at in used]
        if len(used) == 1:
            axes, places = (
                [plots.axis("row"), *axes],
                [scene.held.rows[positions].tolist(), *places],
            )
        caption = "Each point is a row."
    else:
        places, axes = _projection(scene, cells, len(ordinary))
        caption = (
            "Similar rows lie close together. Two directions cannot show every column, so a "
            "flagged row may lie inside the crowd."
        )
    if is_thinned:
        caption += f" Ordinary rows are thinned to {len(ordinary):,}."
    (x, y), count = places, len(ordinary)
    names = list(map(scene.place, ordinary.tolist()))
    alone = np.flatnonzero(~np.isin(ordinary, marked)).tolist()
    across, up, hovers = ([values[at] for at in alone] for values in (x, y, names))
    crowd = plots.dots(across, up, name="ordinary", hovertext=hovers, hoverinfo="text")
    marks = _marks(scene, findings, x[count:], y[count:]) | {"name": "flagged"}
    return plots.figure([crowd, marks], *axes), caption


def _projection(scene: Scene, cells: Floats, fitted: int) -> tuple[list[list[Any]], list[Part]]:
    """The two main directions of the first `fitted` rows, with far values drawn in."""
    space = np.arcsinh(scene.placed(cells) / 3)
    space = np.pad(space - space[:fitted].mean(axis=0), ((0, 0), (0, 1)))
    directions = np.zeros((2, space.shape[1]))
    found = randomized_svd(space[:fitted], 2, random_state=0)[2]
    directions[: len(found)] = found
    axes = []
    for shares in scene.embedding.by_column(directions[:, :-1] ** 2):
        leading = [at for at in np.argsort(-shares)[:3] if shares[at] >= shares.max() / 3]
        names = ", ".join(scene.schema.names[at] for at in leading)
        words = f"mostly {names}" if shares[leading].sum() > 0.4 else "a blend of many columns"
        axes.append(plots.axis(words, showticklabels=False))
    return [plots.compact(each) for each in directions @ space.T], axes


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
    tukey = IQR(top=0).fit_cells(scene.schema, sample)
    words = "Dotted lines are Tukey's fences (1.5 IQR), for reference only."
    return *tukey.fences(tukey.coef), words


def column_figure(
    scene: Scene, column: int, scale: Scale, findings: list[Finding], fences: tuple[float, float]
) -> Figure:
    """All of a column's values, and the findings that blame it."""
    values, levels = scene.cells[:, column], scene.schema.levels[column]
    own = values[scene.positions_of(findings)]
    margin = {"l": 4, "r": 10, "t": 8, "b": 4}
    if scale.column.kind == "text":
        counts = level_counts(values, len(levels))
        shown = commonest(counts, *np.unique(own[~np.isnan(own)]).astype(int).tolist()[:3])
        trace, x, y = level_bars("", [levels[level] for level in shown], counts[shown].tolist())
        heights = [shown.index(level) if level in shown else None for level in own]
        beside = counts[np.nan_to_num(own).astype(int)] + 0.3 * x["range"][1]
        marks = _marks(scene, findings, plots.compact(beside), heights)
        x |= {"visible": False, "range": [0, x["range"][1] * 1.2]}
        return plots.figure([trace, marks], x, y, margin=margin)
    trace = scale.histogram(values)
    top = max(trace["y"], default=1)
    drawn = scale.clamp(own, 0.5)
    marks = _marks(scene, findings, scale.on_axis(drawn), [0.08 * top] * len(own))
    marks["marker"]["symbol"] = np.select(
        [drawn < own, drawn > own], ["triangle-right", "triangle-left"], "diamond"
    ).tolist()
    near = [end for end in fences if scale.clamp(end, 0.5) == end and fences[0] < fences[1]]
    shapes = [plots.rule("x", end, dash="dot") for end in scale.on_axis(near)]
    x, y = scale.axis(title=None, showgrid=False), plots.axis(nticks=4, range=[0, 1.05 * top])
    return plots.figure([trace, marks], x, y, shapes=shapes, margin=margin)


def _marks(scene: Scene, findings: list[Finding], x: list[Any], y: list[Any]) -> Part:
    """The page finds this trace by its `meta`, and shows the rows that its slider flags."""
    hovers = [
        plain(f"{scene.place(at)}: {each.columns[0]} is {each.values[0]}")
        for each, at in zip(findings, scene.positions_of(findings).tolist(), strict=True)
    ]
    rows = [each.row for each in findings]
    return plots.flags(x, y, meta="findings", customdata=rows, hovertext=hovers, hoverinfo="text")
