"""Phrases that several checks use to say how few rows are like one."""

import math

from oddrow.checks.rows import Rows

# That more than this share of the rows are alike explains nothing.
RARE_SHARE = 0.05


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def within(rows: Rows, column: int, low: float, high: float) -> str:
    """Such as "age from 20 to 30". The bounds count as inside, and one may be infinite."""
    name = rows.names[column]
    if circle := rows.purposes.circles.get(name):
        low, high = max(low, circle.seam - circle.period), min(high, circle.seam)
    if low == high:
        return f"{name} = {rows.show(column, low)}"
    if math.isinf(low):
        return f"{name} <= {rows.show(column, high)}"
    if math.isinf(high):
        return f"{name} >= {rows.show(column, low)}"
    return f"{name} from {rows.show(column, low)} to {rows.show(column, high)}"


def few_have(count: int, total: int, is_sampled: bool, what: str) -> str:
    rows = f"{total:,} sampled rows" if is_sampled else f"the {total:,} rows"
    few = f"only {count:,}" if count else "none"
    return f"{few} of {rows} {'have' if count > 1 else 'has'} {what}"
