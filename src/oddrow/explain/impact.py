"""How much some rows move each column's statistics."""

import polars as pl

from oddrow.support.arrays import Bools
from oddrow.table.model import Table

STATISTICS = {"mean": pl.Expr.mean, "median": pl.Expr.median, "std": pl.Expr.std}


def impact(table: Table, removed: Bools) -> pl.DataFrame:
    """Each numeric column's mean, median and standard deviation with and without the rows."""
    names = [each.name for each in table.columns if each.role == "numeric"]
    numbers = pl.DataFrame([table.values[name] for name in names])
    kept = numbers.filter(~removed) if names else numbers
    summary = [pl.Series("column", names, pl.String)]
    for name, statistic in STATISTICS.items():
        for suffix, frame in (("with", numbers), ("without", kept)):
            values = frame.select(statistic(pl.all())).row(0) if names else ()
            summary.append(pl.Series(f"{name}_{suffix}", values, pl.Float64))
    return pl.DataFrame(summary)
