"""A comparison of methods as text, tables and figures."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
import polars as pl

from oddrow.explain.labels import row_labels, row_name
from oddrow.report.clocks import offset_notes
from oddrow.report.figures import plots
from oddrow.report.figures.distributions import Scale
from oddrow.report.figures.plots import BLUE, GREY, PALETTE, VERMILION, Figure, plain
from oddrow.report.figures.scene import Scan
from oddrow.report.issues import told_once
from oddrow.report.pages.page import Block, Grid, Marked, Section, name_of
from oddrow.support.arrays import Floats
from oddrow.table.model import Table, show_number

ROWS_PER_METHOD = 5
MOST_VALUES = 6
MOST_FAULTS = 5


class PlacedScan(Scan, Protocol):
    def place(self, row: int) -> str: ...


class Compared(Protocol):
    """What this page asks of `oddrow.Comparison`."""

    table: Table
    lof_scores: dict[int, Floats]
    notes: list[str]

    @property
    def results(self) -> Mapping[str, PlacedScan]: ...
    @property
    def rows(self) -> pl.DataFrame: ...
    @property
    def methods(self) -> pl.DataFrame: ...
    @property
    def agreement(self) -> pl.DataFrame: ...
    @property
    def fences(self) -> pl.DataFrame | None: ...
    @property
    def lof_ranks(self) -> pl.DataFrame | None: ...


def heading(comparison: Compared) -> tuple[str, str]:
    votes, count, table = comparison.rows["votes"], len(comparison.results), comparison.table
    most = int((2 * votes > count).sum())
    title = f"Most of {count} methods agree on {most:,} of {len(table):,} rows"
    if not most:
        who = "No majority" if len(votes) else "None"
        title = f"{who} of {count} methods flags any of {len(table):,} rows"
    lead = (
        f"{name_of(table)}: {len(votes):,} flagged by any method, "
        f"{int((votes == count).sum()):,} by all, and {int((votes == 1).sum()):,} by only one."
    )
    return title, lead


def figures(comparison: Compared) -> dict[str, Figure]:
    found = {"agreement": _agreement_figure(comparison.agreement)}
    if comparison.fences is not None:
        found["fences"] = _fence_figure(comparison, comparison.fences)
    if comparison.lof_ranks is not None:
        found["lof"] = _rank_figure(comparison, comparison.lof_ranks)
    return found


def sections(comparison: Compared, most_rows: int) -> list[Section]:
    drawn, rows, names = figures(comparison), comparison.rows, list(comparison.results)
    counts = [(name, f"{a:,}", f"{b:,}", cut) for name, a, b, cut in comparison.methods.rows()]
    methods = Grid(("method", "flagged", "only by it", "cut"), counts)
    notes = [*comparison.notes, *offset_notes(comparison.table)]
    found = [
        Section("What to conclude", [*_faults(comparison), *_conclusions(comparison)]),
        Section("Methods", [methods, *notes, *[drawn["agreement"]] * bool(len(rows))]),
    ]
    is_shared = rows["votes"] > min(1, len(names) - 1)
    if is_shared.any():
        found.append(
            Section("Where they agree", _listing(comparison, rows.filter(is_shared), most_rows))
        )
    if not is_shared.all():
        alone = rows.filter(~is_shared).with_columns(by=pl.col("flagged_by").list.first())
        each = max(ROWS_PER_METHOD, most_rows // 20)
        firsts = [alone.filter(by=name).sort(f"rank_{name}").head(each) for name in names]
        blocks = _listing(comparison, pl.concat(firsts), most_rows * len(names), alone.height)
        found.append(Section("Flagged by only one", blocks))
    if (fences := comparison.fences) is not None:
        title = f"Fences for {fences['column'][0]}"
        found.append(Section(title, [_fence_grid(comparison, fences), drawn["fences"]]))
    if (ranks := comparison.lof_ranks) is not None:
        places = _places(comparison, ranks["row"])
        listed = [
            (places[row], *(f"{rank:,}" for rank in rest))
            for row, _, *rest in ranks.head(most_rows).rows()
        ]
        words = "Rank 1 is the strangest. A row that stays near the top at every k is a safer flag."
        grid = Grid(("where", *ranks.columns[2:]), listed)
        found.append(Section("How LOF's ranking moves with k", [words, drawn["lof"], grid]))
    return found


def _conclusions(comparison: Compared) -> list[str]:
    votes, count = comparison.rows["votes"], len(comparison.results)
    if not len(votes):
        return [
            "No method flags a row at its own cut, which does not prove that the table is clean.",
            "Try --top 10, which compares the strangest rows of each method all the same, or "
            "--columns, which keeps many ordinary columns from hiding an odd one.",
        ]
    words, most = [], int((2 * votes > count).sum())
    if most and count > 1:
        words.append(f"Look first at the {_rows(most)} that most methods flag.")
    if rest := len(votes) - most:
        words.append(
            f"The methods disagree on {_rows(rest)}. Each looks for another kind of oddness, so a "
            "row that few flag can still be an error: judge it by its reason."
        )
    return [
        *words,
        "Agreement does not show which method is right; with labels, oddrow evaluate measures "
        "that. To review one method's rows, run oddrow scan with --method and --report.",
    ]


def _faults(comparison: Compared) -> list[str]:
    """Rows that share a fault are told of once and not flagged, so no count here has them."""
    issues = {each.message: each for scan in comparison.results.values() for each in scan.faults}
    flagged = set(comparison.rows["row"])
    faults = [
        each for each in told_once(issues.values()) if each.count > 1 or not each.is_within(flagged)
    ]
    if not faults:
        return []
    more = f" And {len(faults) - MOST_FAULTS:,} more." * (len(faults) > MOST_FAULTS)
    words = " ".join(each.message for each in faults[:MOST_FAULTS]) + more
    return [f"Apart from any flags, the table as a whole is at fault. {words}"]


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def _listing(
    comparison: Compared, rows: pl.DataFrame, most: int, total: int | None = None
) -> list[Block]:
    """Rows with each method's rank, and the reason that the first method to flag them gives."""
    shown, results = rows.head(most), comparison.results
    first = shown["flagged_by"].list.first()
    leader = next(iter(results.values()))
    reasons = {
        finding.row: finding.reason
        for name, result in results.items()
        for finding in result.explain(shown["row"].filter(first == name).to_numpy())
    }
    listed = [
        (
            row_name(leader.place(row["row"]), row["label"]),
            *(_rank(row[f"rank_{name}"], name in row["flagged_by"]) for name in results),
            reasons[row["row"]],
        )
        for row in shown.iter_rows(named=True)
    ]
    words = "Each method's rank of the row, 1 being the strangest; * marks a flag."
    if len(listed) < (total := total or rows.height):
        words += f" {len(listed):,} of {total:,} rows are shown; --json lists them all."
    return [words, Grid(("where", *results, "reason"), listed)]


def _rank(rank: int | None, is_flagged: bool) -> str:
    return "-" if rank is None else Marked(f"{rank:,}*") if is_flagged else f"{rank:,}"


def _places(comparison: Compared, rows: pl.Series) -> dict[int, str]:
    """Each row as the first method's scan names it."""
    first = next(iter(comparison.results.values()))
    labels = row_labels(comparison.table, first.detector.purposes, rows.to_numpy())
    return {row: row_name(first.place(row), label) for row, label in zip(rows, labels, strict=True)}


def _agreement_figure(agreement: pl.DataFrame) -> Figure:
    """The colour is the share of the rows that either flags."""
    names, both = list(map(plain, agreement["method"])), agreement.drop("method").to_numpy()
    either = both.diagonal() + both.diagonal()[:, None] - both
    trace = {
        "type": "heatmap",
        "x": names,
        "y": names,
        "z": (both / np.maximum(either, 1)).round(3).tolist(),
        "text": [[f"{count:,}" for count in row] for row in both.tolist()],
        "texttemplate": "%{text}",
        "hovertemplate": "%{x} and %{y} both flag %{text}: %{z:.0%} of either's<extra></extra>",
        "colorscale": [[0, "#f5f7f9"], [1, BLUE]],
        "showscale": False,
        "zmin": 0,
        "zmax": 1,
        "xgap": 2,
        "ygap": 2,
    }
    across = plots.axis("rows that both flag", showgrid=False)
    return plots.figure([trace], across, plots.axis(autorange="reversed", showgrid=False))


def _fence_grid(comparison: Compared, fences: pl.DataFrame) -> Grid:
    listed = []
    for name, rule, lower, upper, count, rows in fences.rows():
        values = comparison.table.values[name].gather(rows).unique().sort().to_list()
        shown = [show_number(value, 6) for value in values]
        if len(shown) > MOST_VALUES:
            shown[MOST_VALUES // 2 : -MOST_VALUES // 2] = ["..."]
        listed.append(
            (rule, show_number(lower, 6), show_number(upper, 6), f"{count:,}", ", ".join(shown))
        )
    return Grid(("rule", "lower", "upper", "flagged", "values flagged"), listed)


def _fence_figure(comparison: Compared, fences: pl.DataFrame) -> Figure:
    """Each rule's span between its fences, below the distribution of the values."""
    column = comparison.table.column(fences["column"][0])
    values = comparison.table.values[column.name].to_numpy()
    scale = Scale.of(column, values)
    spans: tuple[list[Any], list[Any]] = [], []
    marked: tuple[list[Any], list[Any]] = [], []
    for at, (lower, upper, rows) in enumerate(fences.select("lower", "upper", "rows").rows()):
        spans[0].extend([*plots.compact(np.array([lower, upper])), None])
        spans[1].extend([at, at, None])
        distinct = np.unique(values[rows])
        distinct = distinct[
            np.unique(np.linspace(0, len(distinct) - 1, 150).astype(int))[: len(distinct)]
        ]
        marked[0].extend(distinct.tolist())
        marked[1].extend([at] * len(distinct))
    caps = {"symbol": "line-ns", "size": 8, "line": {"color": BLUE, "width": 2}}
    traces = [
        scale.histogram(values, yaxis="y2"),
        plots.curve(
            *spans, name="inside the fences", mode="lines+markers", marker=caps, hoverinfo="x"
        ),
        plots.flags(*marked, 7, name="flagged", hoverinfo="x"),
    ]
    ticks: dict[str, Any] = {
        "tickvals": list(range(fences.height)),
        "ticktext": [rule.partition(" (")[0] for rule in fences["rule"]],
    }
    rules = plots.axis(range=[fences.height - 0.4, -0.6], domain=[0, 0.8], showgrid=False, **ticks)
    return plots.figure(traces, scale.axis(), rules, yaxis2={"domain": [0.82, 1], "visible": False})


def _rank_figure(comparison: Compared, ranks: pl.DataFrame) -> Figure:
    sizes, traces, places = list(comparison.lof_scores), [], _places(comparison, ranks["row"])
    colours = [VERMILION, *(each for each in PALETTE if each != VERMILION)]
    for at, (row, _, *own) in enumerate(ranks.rows()):
        place = plain(places[row])
        named = {"name": place} if at < len(colours) else {"opacity": 0.4}
        hover = f"{place}: rank %{{y:,}} at k = %{{x}}<extra></extra>"
        colour = colours[at] if at < len(colours) else GREY
        traces.append(
            plots.curve(sizes, own, colour, mode="lines+markers", hovertemplate=hover, **named)
        )
    up = plots.axis("rank (log scale)", type="log", autorange="reversed", dtick=1, tickformat=",")
    return plots.figure(traces, plots.axis("k", tickvals=sizes), up)
