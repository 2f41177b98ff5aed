"""Settle what each column is for, from its values and its name."""

import numpy as np

from oddrow.checks.purposes.model import Purpose, Purposes
from oddrow.checks.purposes.vocabulary import names_a_label
from oddrow.checks.study import Study
from oddrow.support.arrays import Floats
from oddrow.table.model import Column

# A column that fewer rows than this fill is optional: that it is filled is no surprise.
OPTIONAL_SHARE = 0.2
# Up to this many neighbouring whole numbers are answers, such as no, yes and not asked.
MOST_ANSWERS = 3


def settle_purposes(study: Study) -> Purposes:
    schema, sample = study.schema, study.sample
    purposes: dict[str, Purpose] = {
        each.name: "key" if each.role == "identifier" else "text"
        for each in schema.inputs
        if each.role in ("identifier", "text")
    }
    for column, values in zip(schema.columns, sample.by_column, strict=True):
        purposes[column.name] = _purpose(column, values[~np.isnan(values)])
    is_seldom = (~np.isnan(sample.by_column)).mean(axis=1) < OPTIONAL_SHARE
    optional = tuple(name for name, seldom in zip(schema.names, is_seldom, strict=True) if seldom)
    return Purposes(purposes, optional)


def _purpose(column: Column, values: Floats) -> Purpose:
    if column.kind == "text":
        return "category"
    if column.kind != "number" or not len(values) or (values != np.rint(values)).any():
        return "measurement"
    low, high = values.min(), values.max()
    if (low >= 0 and names_a_label(column.name)) or -1 <= low < high <= low + MOST_ANSWERS - 1 <= 3:
        return "code"
    return "count" if low >= 0 else "measurement"
