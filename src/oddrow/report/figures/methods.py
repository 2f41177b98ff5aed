"""The pictures that belong to particular methods, each with a caption."""

from collections.abc import Callable
from typing import Any

import numpy as np

from oddrow.report.figures import plots
from oddrow.report.figures.control import Series, control_figure
from oddrow.report.figures.plots import BLUE, Figure
from oddrow.report.figures.scene import Scene
from oddrow.report.figures.table import ranked_figure, thinned_ranks

MOST_CLUSTERS = 3000

Picture = tuple[Figure, str]


def method_picture(scene: Scene) -> Picture | None:
    model, cut = scene.scan.detector, scene.scan.cut
    draw = _PICTURES.get(type(model).__name__)
    picture = draw(model, scene) if draw else None
    if picture is None or cut.value == model.default_cut_.value or draw is _clusters:
        return picture
    return picture[0], f"{picture[1]} This scan flagged rows by another rule: {cut.description}."


def _k_distances(model: Any, scene: Scene) -> Picture:
    up = f"distance that takes in {model.min_samples_} rows"
    figure = ranked_figure(
        model.k_distance_curve_, "rank", up, model.eps_, f"eps = {model.eps_:.4g}"
    )
    caption = "The k-distance curve. A row above eps is noise unless a core row lies within eps."
    return figure, caption


def _tail(model: Any, scene: Scene) -> Picture:
    tail = model.tail_
    limits = tail.limits[::-1]
    ranks = thinned_ranks(len(limits))
    hover = "rank %{x:,}: must pass %{y:.4g}<extra></extra>"
    name = "limit from the fitted tail"
    fitted = plots.compact(limits[ranks - 1])
    line = plots.curve(ranks.tolist(), fitted, BLUE, "dot", name=name, hovertemplate=hover)
    above = ranks[tail.ordered[::-1][ranks - 1] > scene.scan.cut.value]
    marks = plots.flags(above.tolist(), tail.ordered[-above].tolist(), name="above the cut")
    figure = ranked_figure(
        tail.ordered[::-1], "rank", "score", scene.scan.cut.value, "the scan's cut", line, marks
    )
    return figure, "The tail test. Left to itself, it cuts at the lowest score to pass its limit."


def _clusters(model: Any, scene: Scene) -> Picture:
    sizes, factors, cut = model.cluster_sizes_, model.cluster_factors_, scene.scan.cut.value
    remotest = np.argsort(-factors)
    hover = "%{x:,} rows, factor %{y:.4g}<extra></extra>"
    traces = []
    for draw, name, is_own in (
        (plots.dots, "ordinary", factors <= cut),
        (plots.flags, "flagged", factors > cut),
    ):
        own = remotest[is_own[remotest]]
        own = own[:: max(1, -(-len(own) // MOST_CLUSTERS))]
        label = f"{name} clusters ({is_own.sum():,})"
        traces.append(
            draw(
                sizes[own].tolist(),
                plots.compact(factors[own]),
                size=9,
                name=label,
                hovertemplate=hover,
            )
        )
    across = plots.axis("rows in the cluster (log scale)", type="log", dtick="D2", tickformat=",")
    figure = plots.figure(traces, across, "outlier factor", shapes=[plots.rule("y", cut, "cut")])
    return figure, "Each point is a cluster. Its factor is its mean distance to the other clusters."


def _control_chart(model: Any, scene: Scene) -> Picture | None:
    if not model.is_judged_.any():
        return None
    violations = np.count_nonzero(model.broken_rules(scene.cells), axis=0) + model.is_judged_
    figure = control_figure(
        Series.of(model, scene.cells, int(violations.argmax()), scene.held.rows)
    )
    return figure, "The control chart of the column with the most violations."


_PICTURES: dict[str, Callable[[Any, Scene], Picture | None]] = {
    "CBOD": _clusters,
    "ControlChart": _control_chart,
    "DBSCAN": _k_distances,
    "HDOutliers": _tail,
    "Stray": _tail,
}
