"""Settle what each column is for, from its values and its name."""

from dataclasses import replace

import numpy as np

from oddrow.checks.purposes.formula_search import find_formulas
from oddrow.checks.purposes.key import find_key
from oddrow.checks.purposes.model import Purpose, Purposes
from oddrow.checks.purposes.running_time import with_running_time
from oddrow.checks.purposes.scales import find_circles, noisy_decimals
from oddrow.checks.purposes.vocabulary import names_a_label
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.support.arrays import Floats
from oddrow.table.model import Column

# A column that fewer rows than this fill is optional: that it is filled is no surprise.
OPTIONAL_SHARE = 0.2
# Up to this many neighbouring whole numbers are answers, such as no, yes and not asked.
MOST_ANSWERS = 3
# A column is left to its formula if that can be worked out for this share of its cells.
COVERED_SHARE = 0.97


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
    settled = with_running_time(Purposes(purposes, optional), study.rows.table, study.named)
    circles = find_circles(sample, settled.of)
    purposes = settled.of | dict.fromkeys(circles, "angle")
    settled = replace(settled, of=purposes, circles=circles, decimals=noisy_decimals(sample))
    settled = _with_formulas(settled, sample.under(settled))
    key = find_key(study, settled) if study.named.key is None else study.named.key
    return replace(settled, key=key)


def _with_formulas(purposes: Purposes, sample: Rows) -> Purposes:
    flags = [at for at in sample.columns_for("code") if np.isin(sample.ordered(at), (0, 1)).all()]
    formulas = find_formulas(sample, sample.columns_for("measurement", "count", "time"), flags)
    results: dict[str, Purpose] = {
        sample.names[each.columns[0]]: "formula"
        for each in formulas
        if each.rows >= COVERED_SHARE * len(sample.ordered(each.columns[0]))
        and not sample.schema.columns[each.columns[0]].purpose
    }
    return replace(purposes, of=purposes.of | results, formulas=formulas)


def _purpose(column: Column, values: Floats) -> Purpose:
    if column.kind == "text" or column.purpose:
        return column.purpose or "category"
    if column.kind != "number" or not len(values) or (values != np.rint(values)).any():
        return "measurement"
    low, high = values.min(), values.max()
    if (low >= 0 and names_a_label(column.name)) or -1 <= low < high <= low + MOST_ANSWERS - 1 <= 3:
        return "code"
    return "count" if low >= 0 else "measurement"
