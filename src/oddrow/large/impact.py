"""Each column's statistics with and without the flagged rows, merged over the pieces."""

from typing import Any

import numpy as np
import polars as pl

from oddrow.explain.impact import impact
from oddrow.large.judge import Judge
from oddrow.large.scored import Scored
from oddrow.support.arrays import Floats, Ints


def merged_impact(scored: Scored, flagged_rows: Ints, sampled: pl.DataFrame) -> pl.DataFrame:
    """Make the means and standard deviations of a sample's `impact` exact."""
    if not sampled.height:
        return sampled
    pieces = scored.visit(
        _measure, np.sort(flagged_rows), "Measuring impact", terms=(), skips_others=False
    )
    measured, exact = pl.concat(list(pieces)), []
    for side in ("with", "without"):
        count, mean, spread = (pl.col(f"{name}_{side}") for name in ("count", "mean", "std"))
        center = (count * mean).sum() / count.sum()
        squares = (count - 1) * spread.fill_null(0) ** 2 + count * (mean - center) ** 2
        deviation = (squares.sum() / (count.sum() - 1)).sqrt()
        exact += [center.alias(f"mean_{side}"), deviation.alias(f"std_{side}")]
    merged = measured.group_by("column").agg(exact).fill_nan(None)
    merged = sampled.select("column").join(merged, "column", "left", maintain_order="left")
    return sampled.with_columns(each.fill_null(sampled[each.name]) for each in merged)


def _measure(judge: Judge, piece: Any, scores: Floats, flagged: Ints) -> pl.DataFrame:
    table = judge.reader.table(piece)
    is_flagged = np.zeros(len(table), bool)
    is_flagged[flagged] = True
    measured = impact(table, is_flagged)
    columns = [table.values[name] for name in measured["column"]]
    return measured.with_columns(
        count_with=pl.Series([each.count() for each in columns]),
        count_without=pl.Series([each.count() - each[flagged].count() for each in columns]),
    )
