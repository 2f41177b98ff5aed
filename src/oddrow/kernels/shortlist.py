"""Shortlist each row's neighbours in 16-bit integers, and measure only those in float64.

Squared distances between rounded rows are exact integers, at twice the products a cycle of float32.
Two columns share each 32-bit lane. Rows lie in slots, block by block, padded to whole panels.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddrow.kernels.block_search import measure_four
from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import (
    at,
    bit_count,
    bits,
    larger,
    load,
    lowest_bit,
    pair_gaps,
    pair_products,
    put,
    splat,
    store,
)
from oddrow.kernels.sink import Sink, offer
from oddrow.support.arrays import Bools, Floats, Ints

Words: TypeAlias = NDArray[np.int32]

PANEL, TILE, LARGEST_BLOCK = 16, 4, 512
# No rounded row is longer than RADIUS, so every squared distance is under OPEN. A padding slot has
# the squared length OPEN + 1, and so is beyond every bound; two of those still fit a lane.
RADIUS, OPEN = 16_000, 2**30 - 2


class Rounded(NamedTuple):
    """`panels` is (panels, lanes, PANEL), and `doubled` holds minus twice each slot's row.

    Block `i` has the slots from `starts[i]` to `starts[i + 1]`, and its box is `lower[i]` to
    `upper[i]`. `locations` is each slot's row number. The last slot is padding.
    """

    panels: Words
    doubled: Words
    norms: Words
    lower: Words
    upper: Words
    starts: Ints
    locations: Ints


class Shortlists(NamedTuple):
    """A slot's list holds every slot met so far within its squared `bounds`, if those are not -1.

    It has `counts` entries from `starts` on, in `distances` and `slots`. When the count is `due`,
    the bound drops to `margin` beyond the `wanted` nearest, or further if the list is crowded.
    """

    wanted: int
    margin: float
    capacity: int
    bounds: Words
    counts: Words
    due: Words
    starts: Ints
    distances: Words
    slots: Words


class Workspace(NamedTuple):
    """A tile's distances to a block, and the masks of its hits with their panels."""

    strip: Words
    masks: Ints
    panels: Ints


@kernel
def round_rows(rows: Floats, center: Floats, unit: float, out: NDArray[np.int16]) -> float:
    """Centre, scale and round the rows, and return the farthest that rounding moved one.

    A row beyond the radius is first drawn in to it, which lengthens no distance.
    """
    width, worst = len(center), 0.0
    for row in range(len(rows)):
        length = moved = 0.0
        for axis in range(width):
            length += (rows[row, axis] - center[axis]) ** 2
        scale = min(unit, (RADIUS - width**0.5) / length**0.5)
        for axis in range(width):
            value = (rows[row, axis] - center[axis]) * scale
            out[row, axis] = np.rint(value)
            moved += (value - np.rint(value)) ** 2
        worst = max(worst, moved)
    return float(worst**0.5)


@helper
def _count_within(values: Words, start: int, count: int, bound: int) -> int:
    within = 0
    for offset in range(0, count, PANEL):
        filled = (1 << min(PANEL, count - offset)) - 1
        within += bit_count(bits(load(values, start + offset, PANEL) <= bound) & filled)
    return within


@helper
def _bisect(values: Words, start: int, count: int, high: int, least: int, enough: int) -> int:
    """The lowest bound with `least` values within it, or any with no more than `enough` too."""
    low, within = -1, count
    while high - low > 1 and within > enough:
        middle = (low + high) >> 1
        found = _count_within(values, start, count, middle)
        is_high = found >= least
        low, high = low if is_high else middle, middle if is_high else high
        within = found if is_high else within
    return high


@helper
def _lowered(lists: Shortlists, values: Words, start: int, count: int, bound: int) -> int:
    last = _bisect(values, start, count, bound, lists.wanted, lists.wanted + 2)
    return min(bound, int((np.sqrt(max(last, 0)) + lists.margin) ** 2 + 0.5))


@kernel
def _shorten(lists: Shortlists, slot: int, most: int) -> None:
    start, count, values = at(lists.starts, slot), at(lists.counts, slot), lists.distances
    bound = _lowered(lists, values, start, count, at(lists.bounds, slot))
    if count > most and _count_within(values, start, count, bound) > most:
        bound = _bisect(values, start, count, bound, most + 1, 0) - 1
    end = start
    for entry in range(start, start + count):
        distance = at(values, entry)
        put(values, end, distance)
        put(lists.slots, end, at(lists.slots, entry))
        end += distance <= bound
    put(lists.bounds, slot, bound)
    put(lists.counts, slot, end - start)
    put(lists.due, slot, min(end - start + max(lists.wanted, PANEL), lists.capacity))


@helper
def _append(lists: Shortlists, slot: int, other: int, distance: int) -> None:
    """Without a branch on the distance, which could not be predicted."""
    count = at(lists.counts, slot)
    put(lists.distances, at(lists.starts, slot) + count, distance)
    put(lists.slots, at(lists.starts, slot) + count, other)
    count += distance <= at(lists.bounds, slot)
    put(lists.counts, slot, count)
    if count == at(lists.due, slot):
        _shorten(lists, slot, lists.capacity - PANEL // 2)


@helper
def _measure_strip(
    rounded: Rounded, bounds: Words, rows: Ints, start: int, count: int, mutual: bool, to: Workspace
) -> int:
    """Measure TILE rows against the first `count` of `to.panels`, in the block from `start` on.

    Only the panels with a hit stay there, and their number is returned.
    """
    lanes, doubled, norms = rounded.doubled.shape[1], rounded.doubled, rounded.norms
    a, b, c, d, hits = at(rows, 0), at(rows, 1), at(rows, 2), at(rows, 3), 0
    for listed in range(count):
        panel = at(to.panels, listed)
        theirs = load(norms, panel, PANEL)
        s0, s1 = theirs + at(norms, a), theirs + at(norms, b)
        s2, s3 = theirs + at(norms, c), theirs + at(norms, d)
        for lane in range(lanes):
            values = load(rounded.panels, panel * lanes + lane * PANEL, PANEL)
            s0 = s0 + pair_products(values, at(doubled, a * lanes + lane))
            s1 = s1 + pair_products(values, at(doubled, b * lanes + lane))
            s2 = s2 + pair_products(values, at(doubled, c * lanes + lane))
            s3 = s3 + pair_products(values, at(doubled, d * lanes + lane))
        gates, mask = load(bounds, panel, PANEL) | (mutual - 1), 0
        for place, (sums, row) in enumerate(((s0, a), (s1, b), (s2, c), (s3, d))):
            store(to.strip, place * LARGEST_BLOCK + panel - start, sums)
            mask |= bits(sums <= larger(gates, at(bounds, row))) << (place * PANEL)
        put(to.masks, hits, mask)
        put(to.panels, hits, panel)
        hits += mask != 0
    return hits


@kernel
def _meet(
    rounded: Rounded,
    screen: Rounded,
    lists: Shortlists,
    rows: Ints,
    count: int,
    block: int,
    mutual: bool,
    space: Workspace,
) -> int:
    """Let the first `count` rows list a block's slots and, if `mutual`, be listed by them.

    Returns the number of pairs that were measured in full.
    """
    start, stop, work = rounded.starts[block], rounded.starts[block + 1], 0
    is_screened = screen.doubled.shape[1] < rounded.doubled.shape[1]
    for place in range(count, count + TILE):
        rows[place] = len(rounded.norms) - 1
    for first in range(0, count, TILE):
        tile, hits = rows[first:], (stop - start) // PANEL
        for place in range(hits):
            put(space.panels, place, start + place * PANEL)
        if is_screened:
            hits = _measure_strip(screen, lists.bounds, tile, start, hits, mutual, space)
        work += min(TILE, count - first) * hits * PANEL
        hits = _measure_strip(rounded, lists.bounds, tile, start, hits, mutual, space)
        if start <= at(rows, first) < stop:
            # A row's own block comes first, and gives it a bound before anything is listed.
            for place in range(min(TILE, count - first)):
                offset = place * LARGEST_BLOCK
                bound = _lowered(lists, space.strip, offset, stop - start, OPEN)
                put(lists.bounds, at(rows, first + place), bound)
            hits = _measure_strip(rounded, lists.bounds, tile, start, hits, mutual, space)
        done = 0
        while done < hits:
            mask, panel = at(space.masks, done), at(space.panels, done)
            # The rest of a mask goes to the back of the queue, which spares an inner loop.
            put(space.masks, hits, mask & (mask - 1))
            put(space.panels, hits, panel)
            done, hits = done + 1, hits + (mask & (mask - 1) != 0)
            place, other = lowest_bit(mask) >> 4, panel + (lowest_bit(mask) & 15)
            distance = at(space.strip, place * LARGEST_BLOCK + other - start)
            _append(lists, at(rows, first + place), other, distance)
            if mutual:
                _append(lists, other, at(rows, first + place), distance)
    return work


@helper
def _rows_reaching(rounded: Rounded, bounds: Words, block: int, other: int, rows: Ints) -> int:
    """List the slots of a block whose bounds reach another block's box, and count them."""
    lanes, count = rounded.doubled.shape[1], 0
    for panel in range(at(rounded.starts, block), at(rounded.starts, block + 1), PANEL):
        limits = load(bounds, panel, PANEL)
        if not bits(limits > -1):
            continue
        sums = splat(np.int32(0), PANEL)
        for lane in range(lanes):
            gaps = pair_gaps(
                load(rounded.panels, panel * lanes + lane * PANEL, PANEL),
                at(rounded.lower, other * lanes + lane),
                at(rounded.upper, other * lanes + lane),
            )
            sums = sums + pair_products(gaps, gaps)
        reaching = bits(sums <= limits)
        if reaching:
            for place in range(PANEL):
                put(rows, count, panel + place)
                count += (reaching >> place) & 1
    return count


@kernel
def meet_groups(
    rounded: Rounded,
    screen: Rounded,
    lists: Shortlists,
    first: int,
    second: int,
    size: int,
    all_ask: bool,
) -> int:
    """Let two groups of `size` blocks, a power of two, list each other; count the pairs measured.

    Only the rows that reach a block's box are measured against it. If most do, and every row has a
    list, the two blocks are measured once for both sides. The boxes are those of `screen`,
    which is `rounded` itself or a narrower projection of it that dismisses rows first.
    """
    room, starts, work = TILE * LARGEST_BLOCK, rounded.starts, 0
    space = Workspace(
        np.empty(room, np.int32), np.empty(room + 1, np.int64), np.empty(room + 1, np.int64)
    )
    ours, theirs = np.empty(room, np.int64), np.empty(room, np.int64)
    for step in range(size * size):
        a, b = first * size + step % size, second * size + ((step % size) ^ (step // size))
        if not a <= b < len(starts) - 1:
            continue
        our_size, their_size = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
        our_count = _rows_reaching(screen, lists.bounds, a, b, ours)
        their_count = _rows_reaching(screen, lists.bounds, b, a, theirs) if a < b else 0
        mutual = all_ask and our_count * their_size + their_count * our_size > our_size * their_size
        if mutual:
            our_count, their_count = our_size, 0
            for place in range(our_size):
                ours[place] = starts[a] + place
        for rows, count, block in ((ours, our_count, b), (theirs, their_count, a)):
            if count:
                work += _meet(rounded, screen, lists, rows, count, block, mutual, space)
    return work


@kernel
def decide(
    rounded: Rounded,
    lists: Shortlists,
    asking: Ints,
    queries: Ints,
    points: Floats,
    unit: float,
    sink: Sink,
    is_settled: Bools,
) -> None:
    """Offer the sink each asking slot's list, and say if no other row can be as near.

    `queries` are their places in the sink and in `is_settled`. A settled list is left with
    the row numbers of those that tie with the last in the sink, but found no room there.
    """
    pairs, exact = np.zeros((lists.capacity + 4, 2), np.int64), np.empty(lists.capacity + 4)
    for place in range(len(asking)):
        slot, query = asking[place], queries[place]
        _shorten(lists, slot, lists.capacity)
        row, start, count = rounded.locations[slot], lists.starts[slot], lists.counts[slot]
        for entry in range(count):
            pairs[entry, 0] = row
            pairs[entry, 1] = at(rounded.locations, at(lists.slots, start + entry))
            exact[entry] = at(lists.distances, start + entry)
        reach = float(lists.bounds[slot])
        if lists.margin:
            for entry in range(0, count, 4):
                measure_four(points, points, pairs, entry, exact[entry:])
            # Half the margin is what rounding can add to a distance.
            reach = (max(np.sqrt(max(reach, 0.0)) - lists.margin / 2, 0.0) / unit) ** 2
        within = 0
        for entry in range(count):
            within += exact[entry] <= reach
        is_settled[query], ties = within >= lists.wanted, 0
        if is_settled[query]:
            for entry in range(count):
                if exact[entry] <= sink.bounds[query]:
                    offer(sink, query, pairs[entry, 1], exact[entry])
            last = sink.bounds[query]
            last_row = sink.indices[sink.starts[query] + lists.wanted - 1]
            for entry in range(count):
                put(lists.slots, start + ties, pairs[entry, 1])
                ties += (exact[entry] == last) & (pairs[entry, 1] > last_row)
        lists.counts[slot] = ties
