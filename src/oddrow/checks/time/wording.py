"""An event in a series, as evidence."""

from collections.abc import Iterator

import numpy as np

from oddrow.checks.evidence import Evidence, Expected, Suspect, Witness
from oddrow.checks.rows import Rows
from oddrow.checks.time.course import BAND, Course
from oddrow.checks.time.events import Event
from oddrow.checks.time.memory import NO_ROW
from oddrow.checks.time.slips import Nature, Slips
from oddrow.checks.time.timeline import for_entity, time_of
from oddrow.support.arrays import Ints
from oddrow.table.model import Issue, Severity


def describe(
    event: Event, slips: Slips, point_rows: Ints, rows: Rows, column: int
) -> Iterator[Evidence]:
    """For each of the event's points that is one of the rows."""
    course, points = slips.course, event.points[point_rows[event.points] != NO_ROW]
    own, name = point_rows[points].tolist(), rows.names[column]
    first, last = time_of(rows, own[0]), time_of(rows, own[-1])
    when = f"at {first}" if len(own) == 1 else f"from {first} to {last}"
    whose = for_entity(rows, own[0])
    if event.sharing:
        whose = f" for {event.sharing:,} of the {' and '.join(rows.purposes.entity)} values at once"
    alike = f", as it does{whose}" if event.sharing else ""

    def show(scaled: float, point: int) -> str:
        return rows.show(column, _value(course, scaled, point), 4)

    for point, row in zip(points.tolist(), own, strict=True):
        expected, nature = None, Nature.UNKNOWN
        is_high = course.adjusted[point] > event.expected
        match event.kind:
            case "spike" | "run":
                ends = (event.expected + BAND * event.spread * side for side in (-1, 0, 1))
                expected = Expected(*(_value(course, each, point) for each in ends))
                oddity = "a spike" if event.kind == "spike" else "a stretch out of line"
                oddity = "a dip" if event.kind == "spike" and not is_high else oddity
                text = f"its history leads one to expect about {show(event.expected, point)}"
                text += f", and it departs from that{whose}" if event.sharing else ""
                what = f"{name} is unusually {'high' if is_high else 'low'}{whose} {when}"
                nature = slips.nature(event, point, expected.typical)
                expected = slips.narrowed(expected, point) if nature is Nature.SLIP else expected
            case "record":
                oddity, level = "its largest departure yet", show(event.expected, point)
                text = f"about {level} is usual then, and the earlier values strayed less"
                what = f"{name} is unusually {'high' if is_high else 'low'}{whose} {when}"
            case "shift":
                old, new = show(event.expected, point), show(event.reached, point)
                oddity, text = "a shift in level", f"here its level moves from about {old} to {new}"
                text += alike
                what = (
                    f"{name} {'rises' if event.reached > event.expected else 'drops'}{whose} {when}"
                )
            case "spread":
                factor = float(np.exp(abs(event.reached - event.expected)))
                way = "more" if event.reached > event.expected else "less"
                oddity = "a change of spread"
                text = f"from here on it varies about {factor:.2g} times {way} than just before"
                what = f"{name} starts to vary {way}{whose} {when}"
            case "stuck":
                oddity = "a stuck value"
                text = (
                    f"it otherwise moves, but here {len(event.points) + 1:,} in a row are the same"
                )
                what = f"{name} is stuck at {rows.show(column, event.expected)}{whose} {when}"
            case "fall":
                oddity, other = "a running total that falls", rows.show(column, event.expected)
                is_leap = course.track.values[point] > event.expected
                text = (
                    f"it {'then falls to' if is_leap else 'was'} {other}, and all but never falls"
                )
                what = f"{name} falls{whose} {when}"
        suspects = (Suspect(name, text, expected),)
        yield Evidence(
            row,
            "history",
            event.surprise,
            oddity,
            suspects,
            Witness.HISTORY if nature is Nature.SLIP else None,
            event=what,
            company=event.company,
            true_event_rows=len(event.points) if nature is Nature.EVENT else 0,
        )


def long_stretches(stretches: list[Ints], is_stuck: bool, rows: Rows, column: int) -> Issue:
    """From the rows of each, in the order of time."""
    name, longest = rows.names[column], max(stretches, key=len)
    first, last, listed = int(longest[0]), int(longest[-1]), np.sort(np.concatenate(stretches))
    value = rows.show(column, rows.by_column[column, first])
    whose = for_entity(rows, first)
    others = f", the longest of {len(stretches):,} such stretches" if len(stretches) > 1 else ""
    message = (
        f"{name} {f'is stuck at {value}' if is_stuck else 'is out of line'}{whose} in "
        f"{len(longest):,} rows, from {time_of(rows, first)} to {time_of(rows, last)}{others}. "
        "Only the first row of such a stretch is flagged."
    )
    severity: Severity = "fault" if is_stuck else "note"
    return Issue("long_stretch", message, name, None, len(listed), (*listed.tolist(),), severity)


def habit(own: Ints, count: int, rows: Rows, column: int) -> Issue:
    name = rows.names[column]
    message = (
        f"{name} bursts or shifts alike again and again, so that is taken as its way: "
        f"{count:,} such event{'s are' if count > 1 else ' is'} not flagged."
    )
    return Issue("recurring_events", message, name, None, len(own), (*np.sort(own).tolist(),))


def _value(course: Course, scaled: float, point: int) -> float:
    """A level, with the point's cycles, in the column's own units."""
    value = float(course.form.unscaled(scaled + course.seasons[point]))
    return value if value >= 0 or course.has_negatives else 0.0
