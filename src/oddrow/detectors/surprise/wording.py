"""What a failed rule expected of a cell, in words."""

import numpy as np

from oddrow.detectors.surprise.rules import Rule
from oddrow.kernels.tails import COUNT, INSIDE
from oddrow.support.arrays import Floats
from oddrow.table.schema import Schema

MOST_QUOTED = 4


def describe_range(
    column: int, cells: Floats, ends: Floats, summary: Floats, rows: str, schema: Schema
) -> str:
    """For a column or a group. `ends` are the lowest, usual and highest ordinary values."""
    low, usual, high = (schema.show(column, end, 4) for end in ends)
    slack = 1e-9 * (ends[2] - ends[0])
    if ends[0] - slack <= cells[column] <= ends[2] + slack:
        return f"it is at the edge of the {summary[COUNT]:,.0f} {rows}, whose median is {usual}"
    is_alone = rows == "rows" and summary[INSIDE] == summary[COUNT] - 1
    subject = "the other rows" if is_alone else f"{_most(summary)} {rows}"
    return f"{subject} have {low}" if low == high else f"{subject} run from {low} to {high}"


def describe_link(
    rule: Rule, column: int, cells: Floats, ends: Floats, rows: str, schema: Schema
) -> str:
    """For a bound, a relation or a trend."""
    most = f"{_most(rule.summaries[0])} {rows}"
    others = {
        schema.names[at]: schema.show(at, cells[at], 6) for at in rule.columns if at != column
    }
    if rule.kind == "bound" and not others:
        return f"{most} have 0 or more"
    if rule.kind == "bound":
        ((name, value),) = others.items()
        side = "least" if column == rule.columns[0] else "most"
        return f"in {most} it is at {side} {name}, here {value}"
    # Show no more digits than the rule can vouch for.
    sharpness = abs(ends[1]) / max(ends[2] - ends[0], 1e-5 * abs(ends[1]), 1e-300)
    digits = 3 + int(np.log10(np.clip(np.nan_to_num(sharpness), 1, 1e5)))
    low, usual, high = (schema.show(column, end, digits) for end in ends)
    expected = f"about {usual}" if low == high or rule.kind == "relation" else f"{low} to {high}"
    given = ", ".join([f"{name} = {value}" for name, value in others.items()][:MOST_QUOTED])
    if len(others) > MOST_QUOTED:
        given += f" and {len(others) - MOST_QUOTED} more"
    return f"with {given}, the pattern of {most} calls for {expected}"


def few_have(count: int) -> str:
    return "none has" if count == 0 else "only 1 has" if count == 1 else f"only {count:,} have"


def _most(summary: Floats) -> str:
    count, inside = int(summary[COUNT]), int(summary[INSIDE])
    return f"all {count:,}" if inside == count else f"{inside:,} of the {count:,}"
