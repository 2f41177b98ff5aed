"""`oddrow.compare`: several methods on one table, and where they agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from oddrow.api.keywords import handed_on
from oddrow.api.lineup import Methods, plans_for
from oddrow.api.scan import scan
from oddrow.checks.rows import Rows
from oddrow.detectors.distance.lof import LOF
from oddrow.detectors.per_column.column_rule import ColumnRule
from oddrow.detectors.per_column.iqr import IQR, QUANTILE_TYPES
from oddrow.detectors.per_column.mad import MAD
from oddrow.detectors.per_column.zscore import ZScore
from oddrow.errors import InputError
from oddrow.explain.labels import row_labels
from oddrow.neighbors.sharing import shared_searches
from oddrow.report.figures.plots import to_plotly
from oddrow.report.pages import comparison as comparison_page
from oddrow.report.pages.page import Section, write_page
from oddrow.review.marking import input_paths
from oddrow.scans.plan import Plan
from oddrow.scans.result import Result
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.docstrings import sharing_entries
from oddrow.support.files import PathLike
from oddrow.table.model import Table
from oddrow.table.names import Names
from oddrow.table.options import Spellings
from oddrow.table.schema import Schema

USUAL_METHODS = ("auto", "lof", "knn", "dbscan", "hdoutliers", "isolationforest", "ecod")
ONE_COLUMN_METHODS = ("auto", "iqr", "zscore", "mad", "lof", "hdoutliers")
LOF_SIZES = (5, 10, 20, 30, 50)
# A search holds 16 bytes for each row and neighbour, so a large table stops at LOF's usual k.
USUAL_LOF_SIZE, MOST_NEIGHBORS = 20, 10_000_000
TRACED_ROWS = 10
MOST_LISTED = 1000


@dataclass(eq=False, repr=False)
class Comparison:
    """What `compare` found: where the methods agree, and where they do not.

    Attributes
    ----------
    methods : polars.DataFrame
        How many rows each method flags, how many of them no other does, and its cut.
    agreement : polars.DataFrame
        For each pair of methods, the number of rows that both flag.
    rows : polars.DataFrame
        Every flagged row, most agreed on first: `votes`, `flagged_by`, each method's rank, `label`.
    lof_scores : dict
        If LOF is among the methods, its scores at k = 5, 10, 20, 30 and 50. k stops at half the
        rows, at 30 above 200,000 rows, and at 20 above 333,333.
    lof_ranks : polars.DataFrame or None
        The rank at each of those k of the rows that are in the top ten at some k.
    fences : polars.DataFrame or None
        For one column of numbers, the fences and flags of the ten quartile definitions, the z-score
        and MAD, each at its default cut.
    results : dict of Result
        Each method's scan, by name.
    table : Table
        The data as it was understood.
    notes : list of str
        The methods that were left out, and what the others could not see.

    Examples
    --------
    >>> import oddrow
    >>> fences = oddrow.compare({"x": [1, 2, 3, 4, 5, 9]}, ["iqr", "mad"]).fences
    >>> upper = dict(zip(fences["rule"], fences["upper"]))
    >>> upper["IQR, type 7 (linear)"], upper["IQR, Tukey's hinges"]
    (8.5, 9.5)
    """

    table: Table
    results: dict[str, Result]
    lof_scores: dict[int, Floats] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The rows that any method flags, most agreed on first, with each method's rank."""
        rows = np.flatnonzero(self._flags.any(axis=0))
        names, flags = list(self.results), self._flags[:, rows]
        ranks = [_ranks(result.scores, rows) for result in self.results.values()]
        purposes = self.results[names[0]].detector.purposes
        by = [
            pl.when(pl.Series(own)).then(pl.lit(name))
            for name, own in zip(names, flags, strict=True)
        ]
        frame = self._places(rows).with_columns(
            pl.Series("votes", flags.sum(axis=0)),
            pl.concat_list(by).list.drop_nulls().alias("flagged_by"),
            *(rank.alias(f"rank_{name}") for name, rank in zip(names, ranks, strict=True)),
            pl.Series("label", row_labels(self.table, purposes, rows), pl.String),
        )
        typical_rank = pl.DataFrame([each.alias(str(at)).log() for at, each in enumerate(ranks)])
        return frame.sort(-pl.col("votes"), typical_rank.mean_horizontal(), "row")

    @cached_property
    def methods(self) -> pl.DataFrame:
        """How many rows each method flags, how many of them no other does, and its cut."""
        is_alone = self._flags.sum(axis=0) == 1
        return pl.DataFrame(
            {
                "method": list(self.results),
                "flagged": self._flags.sum(axis=1),
                "alone": (self._flags & is_alone).sum(axis=1),
                "cut": [result.cut.description for result in self.results.values()],
            }
        )

    @cached_property
    def agreement(self) -> pl.DataFrame:
        """For each pair of methods, the number of rows that both flag."""
        flags = self._flags[:, self._flags.any(axis=0)].astype(np.int64)
        return pl.DataFrame(
            {"method": list(self.results)} | dict(zip(self.results, flags @ flags.T, strict=True))
        )

    @cached_property
    def fences(self) -> pl.DataFrame | None:
        """For a table with one column of numbers: the fences and flags of each column rule."""
        if (name := _only_number(self.table)) is None:
            return None
        schema = Schema.of_numbers(1, [name])
        cells = self.table.values[name].to_frame().to_numpy(order="c", writable=True)
        rules: dict[str, ColumnRule] = {
            f"IQR, type {kind} ({known})": IQR(quartile=kind)
            for kind, known in enumerate(QUANTILE_TYPES, 1)
        }
        rules |= {"IQR, Tukey's hinges": IQR(quartile="hinges"), "z-score": ZScore(), "MAD": MAD()}
        fitted = [rule.fit_rows(Rows(schema, cells)) for rule in rules.values()]
        flagged = [pl.Series(np.flatnonzero(rule.flagged_)) for rule in fitted]
        return pl.DataFrame(
            {
                "column": name,
                "rule": list(rules),
                "lower": np.nan_to_num([rule.lower_[0] for rule in fitted]),
                "upper": np.nan_to_num([rule.upper_[0] for rule in fitted]),
                "flagged": [len(rows) for rows in flagged],
                "rows": pl.Series(flagged, dtype=pl.List(pl.Int64)),
            }
        )

    @cached_property
    def lof_ranks(self) -> pl.DataFrame | None:
        """The rank at each k of the rows that LOF ranks highest at some k."""
        if len(self.lof_scores) < 2:
            return None
        tops = [
            np.argsort(-scores, kind="stable")[:TRACED_ROWS] for scores in self.lof_scores.values()
        ]
        rows = np.unique(np.concatenate(tops))
        ranks = {f"k={size}": _ranks(scores, rows) for size, scores in self.lof_scores.items()}
        frame = self._places(rows).with_columns(**ranks).drop_nulls(list(ranks))
        return frame.sort(pl.min_horizontal(*ranks), pl.sum_horizontal(*ranks))

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for strict JSON."""
        frames = {
            name: getattr(self, name) for name in ("methods", "agreement", "fences", "lof_ranks")
        }
        listed = {
            name: None if frame is None else frame.fill_nan(None).to_dicts()
            for name, frame in (frames | {"findings": self.rows}).items()
        }
        return {"rows": len(self.table), "flagged": self.rows.height, **listed, "notes": self.notes}

    def plot(self, kind: str = "agreement") -> Any:
        """A Plotly figure: "agreement", "fences" (for one column) or "lof"."""
        figures = comparison_page.figures(self)
        if kind not in figures:
            raise InputError(f"There is no picture {kind!r}; choose from {', '.join(figures)}.")
        return to_plotly(figures[kind])

    def sections(self, most_rows: int = MOST_LISTED) -> list[Section]:
        return comparison_page.sections(self, most_rows)

    def to_html(self, path: PathLike) -> None:
        title, lead = comparison_page.heading(self)
        write_page(path, title, lead, self.sections(), input_paths(self.table))

    def __repr__(self) -> str:
        return f"<oddrow.Comparison: {comparison_page.heading(self)[0]}>"

    @cached_property
    def _flags(self) -> Bools:
        return np.array([result.flagged for result in self.results.values()])

    def _places(self, rows: Ints) -> pl.DataFrame:
        lines = [None] * len(rows) if self.table.lines is None else self.table.lines[rows]
        return pl.DataFrame({"row": rows, "line": pl.Series(lines, dtype=pl.Int64)})


@sharing_entries(scan)
def compare(
    data: Any,
    methods: Methods | None = None,
    *,
    columns: Names = None,
    ignore: Names = None,
    by: Names = None,
    top: int | None = None,
    contamination: float | None = None,
    roles: Mapping[str, str] | None = None,
    valid: Mapping[str, Any] | None = None,
    rules: str | Sequence[str] | None = None,
    table: str | None = None,
    query: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    day_first: bool | None = None,
    year_first: bool = False,
    missing: Spellings = (),
    keep_codes: bool = False,
    **params: Any,
) -> Comparison:
    """Scan a table with several methods, which share one neighbour search.

    Each method uses its own cut, so give `top` to compare rankings at one budget.

    Parameters
    ----------
    methods : list of str or Detector, optional
        By default auto, lof, knn, dbscan, hdoutliers, isolationforest and ecod; for a single column
        of numbers auto, iqr, zscore, mad, lof and hdoutliers.
    **params
        Parameters of the methods. Each goes to those that have it.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import oddrow
    >>> comparison = oddrow.compare(oddrow.sample_path(), ["lof", "knn", "dbscan"], top=3)
    >>> comparison.rows["votes"].to_list()
    [3, 3, 3]
    """
    return run_comparison(data, methods, Plan.of(**handed_on(locals(), "data", "methods")))


def run_comparison(data: Any, methods: Methods | None, plan: Plan) -> Comparison:
    plans = plans_for(methods or [*USUAL_METHODS, *ONE_COLUMN_METHODS], plan)
    table = plan.load(data)
    if not methods:
        plans = plans_for(ONE_COLUMN_METHODS if _is_one_column(table) else USUAL_METHODS, plan)
    comparison = Comparison(table, {})
    with shared_searches():
        # The widest search comes first, and serves all the others.
        for lof in [each for each in plans.values() if isinstance(each.detector(), LOF)][:1]:
            comparison.lof_scores = _lof_by_size(table, lof)
        for name, own in plans.items():
            try:
                comparison.results[name] = Result.of_fit(table, own.detector(table).fit(table), own)
            except InputError as error:
                if methods or not comparison.results:
                    raise
                comparison.notes.append(f"{name} was left out: {error}")
    for name, result in comparison.results.items():
        comparison.notes += [f"{name}: {warning}" for warning in result.detector.blind_spots_]
    return comparison


def _lof_by_size(table: Table, plan: Plan) -> dict[int, Floats]:
    scores = {}
    largest = min(len(table) // 2, max(USUAL_LOF_SIZE, MOST_NEIGHBORS // len(table)))
    for size in [size for size in LOF_SIZES[::-1] if size <= largest]:
        sized = replace(plan, params={**plan.params, "n_neighbors": size})
        scores[size] = sized.detector(table).fit(table).scores_
    return dict(sorted(scores.items()))


def _only_number(table: Table) -> str | None:
    numbers = [each.name for each in table.columns if each.role == "numeric"]
    return numbers[0] if len(numbers) == 1 else None


def _is_one_column(table: Table) -> bool:
    varying = [each for each in table.columns if each.is_scored and each.role != "constant"]
    return len(varying) == 1 and varying[0].role == "numeric"


def _ranks(scores: Floats, rows: Ints) -> pl.Series:
    """1 for the strangest row. Tied rows share the best rank, and an unscored row has none."""
    ranks = pl.Series(np.searchsorted(np.sort(-scores), -scores[rows]) + 1)
    return ranks.scatter(np.flatnonzero(np.isnan(scores[rows])), None)
