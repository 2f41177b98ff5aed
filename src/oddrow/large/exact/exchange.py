"""Carry each region's search through the other regions, one after another.

With few columns only the rows near a border travel. With many, every radius reaches every box, and
this becomes block against block. A region has one block under way at a time, and each answer
tightens the radii for the next.
"""

from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from oddrow.large.exact.regions import Atlas, Box, Region
from oddrow.large.exact.searches import Search
from oddrow.large.runners.runner import Handle
from oddrow.support.arrays import Floats, Ints

Question = tuple[type[Search], Ints, Floats, tuple[Any, ...]]


def complete(
    atlas: Atlas, searches: list[Handle], values: list[Handle] | None = None
) -> tuple[list[Handle], int]:
    """The finished searches, and the number of rows sent. `values` belong to each region."""
    cluster, searches = atlas.cluster, list(searches)
    submit, task = cluster.submit, "Finding neighbours"
    routes = cluster.gather(atlas.at_home(_route, searches, cluster.share(atlas.boxes)), task)
    routes = [[each for each in route if each != home] for home, route in enumerate(routes)]
    for leg in range(max(map(len, routes))):
        for home, route in enumerate(routes):
            if leg < len(route):
                host, search = route[leg], searches[home]
                question = submit(_ask, atlas.regions[home], search, atlas.boxes[host], home=home)
                reply = submit(
                    _answer, atlas.regions[host], question, values and values[host], home=host
                )
                searches[home] = submit(_absorb, search, reply, home=home)
    sent = [submit(attrgetter("sent"), each, home=home) for home, each in enumerate(searches)]
    return searches, sum(cluster.gather(sent, f"{task} across borders"))


def _near_border(region: Region, search: Search) -> tuple[Ints, Floats, Floats]:
    """Boxes do not overlap, so a ball that stays inside its own can reach no other."""
    radii = search.radii
    near = np.flatnonzero(region.box.is_left(region.index.points[search.which], radii))
    return near, region.rows[search.which[near]], radii[near]


def _route(region: Region, search: Search, boxes: list[Box]) -> list[int]:
    """The regions within reach, those that most rows reach first."""
    _, rows, radii = _near_border(region, search)
    counts = np.array([box.is_within(rows, radii).sum() for box in boxes])
    route: list[int] = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    return route


def _ask(region: Region, search: Search, box: Box) -> Question:
    near, rows, radii = _near_border(region, search)
    reaches = box.is_within(rows, radii)
    return type(search), near[reaches], rows[reaches], search.terms(near[reaches])


def _answer(region: Region, question: Question, values: Floats | None) -> tuple[Ints, Any]:
    kind, asking, rows, terms = question
    return asking, kind.answer(region.index, rows, values, *terms) if len(rows) else None


def _absorb(search: Search, reply: tuple[Ints, Any]) -> Search:
    asking, answer = reply
    if not len(asking):
        return search
    return replace(search.with_answer(asking, answer), sent=search.sent + len(asking))
