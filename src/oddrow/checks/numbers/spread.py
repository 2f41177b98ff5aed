"""Fit the tails of one column, in the whole table or within groups, and put them into words."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oddrow.checks.evidence import Expected, Suspect
from oddrow.checks.groupings import Grouping, Groups
from oddrow.checks.numbers.tail_test import (
    COUNT,
    HIGH,
    LOW,
    MEDIAN,
    ORDINARY,
    Failure,
    TailTest,
    joint_groups,
)
from oddrow.checks.numbers.tails import Tail, fit_upper_tail
from oddrow.checks.rows import Rows
from oddrow.kernels.tails import SCALE, START
from oddrow.support.arrays import Floats

FEWEST_VALUES = 4
# Values are held within this, so that their differences stay finite.
LARGEST = 1e300
# A tail is no finer than this share of the step between rounded values.
STEP_SHARE = 0.5
# Nor, within a group, than this share of the whole column's interquartile range.
FINEST = 0.002
# The other groups' spread counts for this many rows of a group's own.
POOLED_ROWS = 5
# More than two strays on one side of a group, and more than this share of it, are a minority.
MINORITY = 0.04
# The tail that groups share may be heavy from other kinds of row, and must not hide a value that
# stands apart from its own kind: by this factor, by so many of its spreads, and by so many times
# the range of the others, or twice that in a group of so many rows. It gets this surprise above a
# one-of-a-kind row.
APART_TIMES, APART_SPREADS, APART_RANGES, APART_ROWS, APART_SURPRISE = 5.0, 8.0, 2.0, 10, 3.0
# From this many rows, that range leaves out a stray at the other end too.
TRIMMED_ROWS = 7
# Among more groups than this, some will hold such a value by chance.
MOST_KINDS = 40
# Strays have gathered in a range that has this many, and as many more for each in the usual range.
GATHERED = 2.5
# Logarithms are tried if no more than this share of a column is negative.
NEGATIVE_SHARE = 0.02


def column_tests(rows: Rows, column: int, groupings: Sequence[Grouping] = ()) -> list[TailTest]:
    """Tests in the column's own units and, for amounts, in logarithms.

    Only logarithms show a value that is far too small. They also judge the upper side of a skewed
    column, whose long tail would otherwise raise false flags.
    """
    ordered = rows.ordered(column)
    if len(ordered) < FEWEST_VALUES:
        return []
    plain = _fit(rows, column, groupings, in_logs=False)
    negative, nonpositive = np.searchsorted(ordered, [0, 1e-300])
    is_amount = (
        rows.schema.columns[column].kind == "number"
        and negative <= max(NEGATIVE_SHARE * len(ordered), len(ordered) >= 8)
        and len(ordered) - nonpositive >= FEWEST_VALUES
    )
    logged = _fit(rows, column, groupings, in_logs=True) if is_amount else None
    if plain is None or logged is None:
        return [fitted[0] for fitted in (plain, logged) if fitted]
    is_skewed = plain[1] > abs(logged[1])
    (plain if is_skewed else logged)[0].tails[:, 1, START] = np.inf
    return [plain[0], replace(logged[0], omits_rows=bool(nonpositive))]


def fit_both_tails(
    ordered: Floats, floor: float, in_logs: bool = False, is_mixture: bool = False
) -> tuple[Tail, Tail]:
    sides = -ordered[::-1], ordered
    low, high = (fit_upper_tail(side, floor, in_logs, is_mixture=is_mixture) for side in sides)
    return low, high


def whole_table_fit(ordered: Floats, low: Tail, high: Tail) -> tuple[Floats, Floats]:
    """The `tails` and `summaries` of a test without groups."""
    ordinary = ordered[int(low.strays) : len(ordered) - int(high.strays)]
    summary = [len(ordered), len(ordinary), ordinary[0], ordinary[-1], ordered[len(ordered) // 2]]
    return np.array([[low[:4], high[:4]]]), np.array([summary], float)


def _fit(
    rows: Rows, column: int, groupings: Sequence[Grouping], in_logs: bool
) -> tuple[TailTest, float] | None:
    """A test, and the skewness of its statistic."""
    ordered = rows.ordered(column).clip(-LARGEST, LARGEST)
    if in_logs:
        ordered = np.log(ordered[np.searchsorted(ordered, 0, "right") :])
    floor = STEP_SHARE * _step(ordered, in_logs)
    if not groupings:
        tails, summaries = whole_table_fit(
            ordered, *fit_both_tails(ordered, floor, in_logs=in_logs)
        )
        return TailTest((column,), tails, summaries, in_logs), _skewness(ordered)
    values = (rows.logs(column) if in_logs else rows.by_column[column]).clip(-LARGEST, LARGEST)
    order = rows.remember(("order", column), lambda: np.argsort(rows.by_column[column]))
    order = order[~np.isnan(values[order])]
    floor = max(floor, FINEST * float(ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4]))
    count = math.prod(map(len, groupings))
    groups = joint_groups(groupings, rows)[order]
    are_kinds = in_logs and groupings[0].is_discrete and count <= MOST_KINDS
    fitted = _fit_groups(values[order], groups, count, floor, are_kinds)
    if fitted is None:
        return None
    if not groupings[0].is_discrete:
        _widen_to_neighbours(fitted[0])
        _spare_leaky_ranges(*fitted[:2])
    return TailTest((column,), *fitted[:2], in_logs, tuple(groupings)), fitted[2]


def _fit_groups(
    values: Floats, groups: Groups, group_count: int, floor: float, are_kinds: bool
) -> tuple[Floats, Floats, float] | None:
    """From sorted values. Each group has a centre and a spread of its own; all share one tail.

    The groups `are_kinds` if they are a few levels and the values are logarithms.
    """
    counts = np.bincount(groups + 1, minlength=group_count + 1)[1:]
    used = np.flatnonzero(counts >= FEWEST_VALUES - 1)
    is_used = np.zeros(group_count + 1, bool)
    is_used[used] = True
    values, groups, sizes = values[is_used[groups]], groups[is_used[groups]], counts[used]
    if len(values) < 2 * FEWEST_VALUES:
        return None
    values = values[np.argsort(groups.astype(np.min_scalar_type(group_count)), kind="stable")]
    starts = np.cumsum(sizes) - sizes
    centers = (values[starts + sizes // 2] + values[starts + (sizes - 1) // 2]) / 2
    # Of a small group a quarter may be wrong; of a large one, few enough to leave the tails in.
    trim = np.maximum(np.minimum((sizes + 1) // 4, np.sqrt(sizes).astype(int)), sizes // 10)
    widths = values[starts + sizes - 1 - trim] - values[starts + trim]
    own = widths / _normal_width(trim, sizes)
    pooled = max(float(np.median(np.repeat(own, sizes))), floor)
    spreads = np.hypot(np.sqrt(sizes) * own, math.sqrt(POOLED_ROWS) * pooled)
    spreads = np.maximum(spreads / np.sqrt(sizes + POOLED_ROWS), floor)
    residuals = (values - np.repeat(centers, sizes)) / np.repeat(spreads, sizes)
    ordered = np.sort(residuals)
    low, high = fit_both_tails(ordered, min(floor / pooled, 1.0), is_mixture=True)

    tails = np.full((group_count, 2, 4), np.inf)
    tails[used] = low[:4], high[:4]
    tails[used, :, START] = tails[used, :, START] * spreads[:, None] + np.outer(centers, [-1, 1])
    tails[used, :, SCALE] = np.maximum(tails[used, :, SCALE] * spreads[:, None], floor)
    below = np.add.reduceat(residuals < ordered[int(low.strays)], starts, dtype=int)
    above = np.add.reduceat(residuals > ordered[-1 - int(high.strays)], starts, dtype=int)
    for side, sign, strays in ((0, -1, below), (1, 1, above)) if are_kinds else ():
        ends, far_ends = (starts, starts + sizes - 1)[::-sign]
        gaps = sign * (values[ends] - values[ends - sign])
        ranges = sign * (values[ends - sign] - values[far_ends + sign * (sizes >= TRIMMED_ROWS)])
        least = np.maximum(
            APART_RANGES * (1 + APART_ROWS / sizes) * ranges, APART_SPREADS * spreads
        )
        is_apart = (gaps > np.maximum(least, math.log(APART_TIMES))) & (sizes > FEWEST_VALUES)
        for at in np.flatnonzero(is_apart).tolist():
            tail, surprise = Tail(*tails[used[at], side]), math.log10(len(values)) + APART_SURPRISE
            tails[used[at], side] = tail.reaching(surprise, sign * values[ends[at]])[:4]
            strays[at] = max(strays[at], 1)
    is_minority = np.column_stack([below, above]) > np.maximum(2, MINORITY * sizes)[:, None]
    tails[used, :, START] = np.where(is_minority, np.inf, tails[used, :, START])
    summaries = np.zeros((group_count, 5))
    summaries[used, COUNT], summaries[used, ORDINARY] = sizes, sizes - below - above
    summaries[used, LOW] = values[starts + below]
    summaries[used, HIGH] = values[starts + sizes - 1 - above]
    summaries[used, MEDIAN] = centers
    return tails, summaries, _skewness(ordered)


def _spare_leaky_ranges(tails: Floats, summaries: Floats) -> None:
    """Errors fall anywhere. Strays that gather in one range are the edge of another cluster."""
    strays = summaries[:, COUNT] - summaries[:, ORDINARY]
    elsewhere = (strays.sum() - strays) / max(len(strays) - 1, 1)
    tails[strays >= GATHERED * (1 + elsewhere), :, START] = np.inf


def _widen_to_neighbours(tails: Floats) -> None:
    """Ranges are cut at arbitrary points, so each allows half of what the next one allows."""
    starts = np.pad(tails[:, :, START], ((1, 1), (0, 0)), mode="edge")
    starts[np.isinf(starts)] = -np.inf
    widest = np.maximum(starts[:-2], starts[2:])
    tails[:, :, START] = np.maximum(
        tails[:, :, START], (tails[:, :, START] + widest.clip(-LARGEST)) / 2
    )


def _normal_width(trim: np.ndarray, sizes: np.ndarray) -> Floats:
    """The width of a standard normal sample without `trim` values at each end (Tukey's lambda)."""
    share = (trim + 0.625) / (sizes + 0.25)
    return np.asarray(np.maximum(2 * 4.91 * ((1 - share) ** 0.14 - share**0.14), 0.5))


def _step(ordered: Floats, in_logs: bool) -> float:
    """The usual distance between neighbouring values, leaving out the far ones of a few rows."""
    trim = min(2, len(ordered) // 4)
    steps = np.diff(ordered[trim : len(ordered) - trim])
    steps = steps[steps > 0]
    if len(steps):
        return float(np.partition(steps, len(steps) // 2)[len(steps) // 2])
    # A constant may be off by a tenth. Zero has no such standard, and so any amount is allowed.
    constant = abs(ordered[len(ordered) // 2])
    return 0.1 if in_logs else 0.1 * float(constant or np.abs(ordered).max() * 10 or 1)


def _skewness(ordered: Floats) -> float:
    """The logarithm of how much farther the values reach above their median than below it."""
    trim = max(len(ordered) // 20, min(2, len(ordered) // 4))
    low, middle, high = ordered[[trim, len(ordered) // 2, -1 - trim]].tolist()
    slack = 0.01 * (high - low)
    return math.log((high - middle + slack) / (middle - low + slack)) if slack else math.inf


def range_suspect(test: TailTest, failure: Failure, rows: Rows, peers: str) -> Suspect:
    """`peers` are the rows of the group in words, such as "rows with kind = child"."""
    column, summary = test.columns[0], test.summaries[failure.group]
    expected = Expected(*test.expected(failure.cells, group=failure.group).tolist())
    low, usual, high = rows.show_range(column, *expected)
    if test.omits_rows:
        peers = peers.replace("rows", "rows above zero", 1)
    slack = 1e-9 * (expected.high - expected.low)
    if expected.low - slack <= failure.cells[column] <= expected.high + slack:
        side = "highest" if failure.cells[column] > expected.typical else "lowest"
        is_end = np.isclose(failure.cells[column], (expected.low, expected.high), 1e-9, 0).any()
        side = f"the {side}" if is_end and not test.strays(failure.group) else f"among the {side}"
        text = f"that is {side} of the {summary[COUNT]:,.0f} {peers}, with median {usual}"
    else:
        is_alone = peers == "rows" and summary[ORDINARY] == summary[COUNT] - 1
        subject = "the other rows" if is_alone else f"{test.most(failure.group)} {peers}"
        text = f"{subject} have {low}" if low == high else f"{subject} run from {low} to {high}"
    is_angle = rows.names[column] in rows.purposes.circles
    return Suspect(rows.names[column], text, None if is_angle else expected)
