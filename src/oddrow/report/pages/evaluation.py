"""The tables and figures of an evaluation, and the page that holds them."""

from collections.abc import Mapping
from itertools import cycle

from oddrow.metrics import Metrics
from oddrow.report.figures.plots import (
    INK,
    PALE,
    PALETTE,
    Figure,
    Part,
    axis,
    compact,
    curve,
    figure,
    flags,
    plain,
)
from oddrow.report.pages.page import Block, Grid, Section

TITLES = {
    "false_positive_rate": "false-positive rate",
    "detection_rate": "detection rate",
    "precision": "precision",
    "roc_auc": "ROC area",
    "average_precision": "average precision",
    "precision_at_n": "precision at n",
}
# With the colours, these keep many curves apart.
DASHES = ("solid", "dash", "dot")
# A ranking with a ROC area below this is of little use, and fewer outliers make a rough measure.
USEFUL_ROC_AREA, ENOUGH_OUTLIERS = 0.6, 30


def _ranking_grid(methods: Mapping[str, Metrics]) -> Grid:
    names = ("roc_auc", "average_precision", "precision_at_n")
    rows = [
        [method, *(_shown(getattr(metrics, name), ".3f") for name in names)]
        for method, metrics in methods.items()
    ]
    return Grid(["method", *(TITLES[name] for name in names)], rows)


def _confusion_grid(methods: Mapping[str, Metrics]) -> Grid:
    names = ("detection_rate", "false_positive_rate", "precision")
    rows = [
        [
            method,
            *(f"{count:,}" for count in (each.tp, each.fn, each.fp, each.tn)),
            *(_shown(getattr(each, name), ".2%") for name in names),
        ]
        for method, each in methods.items()
    ]
    counts = ("found (TP)", "missed (FN)", "false alarms (FP)", "passed (TN)")
    return Grid(["method", *counts, *(TITLES[name] for name in names)], rows)


def _class_grid(methods: Mapping[str, Metrics]) -> Grid | None:
    """The share of each class that is flagged; None if the confusion matrix says it all."""
    rows = [
        [
            rates[0].label,
            "normal" if rates[0].is_normal else "outlier",
            f"{rates[0].rows:,}",
            *(f"{each.rate:.1%}" for each in rates),
        ]
        for rates in zip(*(each.by_class for each in methods.values()), strict=True)
    ]
    return Grid(["label", "counts as", "rows", *methods], rows) if len(rows) > 2 else None


def roc_figure(methods: Mapping[str, Metrics]) -> Figure:
    chance = curve([0, 1], [0, 1], PALE, "dash", hoverinfo="skip")
    return _figure(methods, "false_positive_rate", "detection_rate", "linear", [chance])


def precision_recall_figure(methods: Mapping[str, Metrics]) -> Figure:
    # Steps, so that the area under the curve is the average precision.
    return _figure(methods, "detection_rate", "precision", "vh", [])


def sections(
    methods: Mapping[str, Metrics], remarks: list[str], in_faults: Mapping[str, int]
) -> list[Section]:
    """`in_faults` counts each method's missed outliers that it reports in a fault of the table."""
    ranking: list[Block] = [_ranking_grid(methods)]
    if any(each.curves for each in methods.values()):
        ranking += [roc_figure(methods), precision_recall_figure(methods)]
    found = [
        Section("What to conclude", _conclusions(methods, in_faults)),
        Section("Ranking, whatever the cut", ranking),
        Section("At each method's cut", [_confusion_grid(methods), *remarks]),
    ]
    if classes := _class_grid(methods):
        found.append(Section("Share flagged, by class", [classes]))
    return found


def _conclusions(methods: Mapping[str, Metrics], in_faults: Mapping[str, int]) -> list[str]:
    name, best = max(methods.items(), key=lambda each: each[1].average_precision or 0)
    outliers, rows = best.tp + best.fn, best.tp + best.fn + best.fp + best.tn
    if best.roc_auc is None:
        return ["The labels need both normal rows and outliers; check --label and --normal."]
    rivals = [key for key, m in methods.items() if m.average_precision == best.average_precision]
    who = " and ".join(rivals)
    lead = f"{who} has an average" if len(methods) == 1 else f"In the lead: {who}, with an average"
    words = [
        f"{lead} precision of {best.average_precision:.3f}; a random order gives about "
        f"{outliers / rows:.3f}. At its own cut, {name} finds {best.tp:,} of the {outliers:,} "
        f"outliers and flags {best.fp:,} of the normal rows."
    ]
    if in_faults[teller := max(in_faults, key=in_faults.__getitem__)]:
        words.append(
            f"These figures count flags alone. Of the {methods[teller].fn:,} outliers that "
            f"{teller} misses, it reports {in_faults[teller]:,} within a fault of the table as a "
            "whole; oddrow scan shows it."
        )
    if best.roc_auc < USEFUL_ROC_AREA and 2 * in_faults[name] <= best.fn:
        words.append(
            "Its ranking as a whole is little or no better than chance, so these outliers may not "
            "be unusual rows. Try other methods, fewer --columns, or learn from the labels with "
            "oddrow fit --label."
        )
    if (widest := max(methods, key=lambda key: methods[key].roc_auc or 0)) not in rivals:
        words.append(f"{widest} has the largest ROC area, which counts the top of the list less.")
    silent = [key for key, each in methods.items() if not each.tp + each.fp]
    reachable = round((best.precision_at_n or 0) * outliers)
    if silent:
        words.append(f"Nothing is flagged by {', '.join(silent)}; try --top {outliers}.")
    if reachable > best.tp:
        words.append(f"With --top {outliers}, {name} would find about {reachable:,}.")
    if outliers < ENOUGH_OUTLIERS:
        words.append("With so few outliers these figures are rough, and a lead may be chance.")
    return words


def _figure(
    methods: Mapping[str, Metrics], x: str, y: str, shape: str, traces: list[Part]
) -> Figure:
    looks = cycle([(colour, dash) for dash in DASHES for colour in PALETTE])
    for (method, metrics), (colour, dash) in zip(methods.items(), looks, strict=False):
        if metrics.curves is None:
            continue
        points, name = metrics.curves.thinned(), plain(method)
        along = compact(getattr(points, x)), compact(getattr(points, y))
        line = curve(*along, colour, dash, name=name, legendgroup=name)
        cut = flags(
            [getattr(metrics, x)],
            [getattr(metrics, y)],
            legendgroup=name,
            text=[f"the cut of {name}"],
        )
        line["line"]["shape"], cut["marker"]["color"] = shape, colour
        traces += [line, cut]
    traces.append(flags([None], [None], name="each method's cut"))
    traces[-1]["marker"]["color"] = INK
    return figure(
        traces, axis(TITLES[x], range=[-0.02, 1.02]), axis(TITLES[y], range=[-0.02, 1.02])
    )


def _shown(value: float | None, style: str) -> str:
    return "undefined" if value is None else format(value, style)
