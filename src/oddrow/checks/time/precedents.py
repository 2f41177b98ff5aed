"""Events beside each other: what a series does again and again is its way, and no news."""

import math
from collections import defaultdict

import numpy as np

from oddrow.checks.time.course import Course
from oddrow.checks.time.events import Event

# Stretches or shifts are a habit from this many, if there is one in every so many points.
FEWEST_REPEATS, RAREST = 6, 1000
# An event is a precedent for those up to this many times its size.
ALIKE = 2.0


def split_off_habits(
    course: Course, events: list[Event], cut: float
) -> tuple[list[Event], list[Event]]:
    """The events that are news, each with its `company`, and those that are habits.

    Lone spikes set no precedent, since that is how errors come too.
    """
    track, news, habits = course.track, list(events), {}
    kin: dict[tuple[int, bool], list[tuple[float, int]]] = defaultdict(list)
    for at, event in enumerate(events):
        if event.surprise > cut and event.kind != "spread":
            change = _change(course, event)
            kin[track.entities[event.points[0]], change > 0].append((abs(change), at))
    for group in kin.values():
        lasting = sorted(each for each in group if events[each[1]].kind != "spike")
        sizes = np.array([size for size, _ in lasting])
        points = np.cumsum([0, *(len(events[at].points) for _, at in lasting)])
        for size, at in group:
            least = max(size / ALIKE, size - math.log(ALIKE) if course.form.knee else 0)
            smaller, first = int(np.searchsorted(sizes, least)), events[at].points[0]
            length = track.before[first] + track.after[first]
            news[at] = events[at]._replace(company=int(points[-1] - points[smaller]))
            if len(sizes) - smaller >= max(FEWEST_REPEATS, length / RAREST):
                habits[at] = events[at]
    return [each for at, each in enumerate(news) if at not in habits], list(habits.values())


def _change(course: Course, event: Event) -> float:
    reached = event.reached if event.kind == "shift" else np.median(course.adjusted[event.points])
    return float(reached - event.expected)
