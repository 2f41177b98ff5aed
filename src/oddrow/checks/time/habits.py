"""Two habits that a series can break: never to stand still, and never to fall."""

from collections.abc import Iterator

import numpy as np

from oddrow.checks.purposes.vocabulary import vocabulary, words
from oddrow.checks.time.events import Event
from oddrow.checks.time.norms import BY_CHANCE, FEWEST_VALUES, STUCK_SHARE, chance_of_so_few
from oddrow.checks.time.track import Track
from oddrow.support.arrays import Bools, Floats, Ints

# A value is stuck from this many points, and this many times the longest ordinary rest.
SHORTEST_STUCK, STUCK_FACTOR = 6, 4
# In a sensor that moves, at most this share of the other points repeat their predecessor.
MOST_TIES = 0.3
# A running total rises this many times for each fall.
RISES_PER_FALL, MOST_RESETS = 40, 2
TOTALS = vocabulary("total cumulative cum running odometer meter counter ytd lifetime")


def longest_rest(track: Track) -> int:
    """How many equal values in a row are ordinary; 0 if the series often stands still."""
    lengths = _rests(track)[1]
    if len(lengths) < 30 or np.mean(lengths > 1) > MOST_TIES:
        return 0
    # The longest few may be the very faults.
    usual = int(np.sort(lengths)[-2 - len(lengths) // 2000 - len(track.starts) // 10 :][0])
    return max(SHORTEST_STUCK, STUCK_FACTOR * usual) - 1


def stuck_events(track: Track, longest: int, certain: float) -> Iterator[Event]:
    """Nothing happening is a state of its own, so a rest at zero counts only amid larger values."""
    firsts, lengths = _rests(track)
    is_long = (lengths > longest) & (longest > 0)
    for first, length in zip(firsts[is_long].tolist(), lengths[is_long].tolist(), strict=True):
        own = track.values[first - track.before[first] : first + track.after[first] + 1]
        value = track.values[first]
        # At either end of its range, or from its start, a quantity may truly rest.
        if own.min() < value < own.max() and track.before[first] and value:
            yield Event("stuck", np.arange(first + 1, first + length), certain, value)


def is_running_total(track: Track, name: str) -> bool:
    """Prices and populations mostly rise too, and a counter may be reset again and again."""
    changes = track.at(track.values, 1) - track.values
    rises, falls = np.count_nonzero(changes > 0), np.count_nonzero(changes < 0)
    is_named = not TOTALS.isdisjoint(words(name))
    needed = RISES_PER_FALL * max(int(falls), 1) ** (1 if is_named else 2)
    return bool(rises >= needed and _resets(track).max() <= MOST_RESETS)


def fall_events(track: Track, cut: float) -> Iterator[Event]:
    """Where the point before a fall had leapt ahead, that one is the odd one."""
    values, at = track.values, track.at
    changes = values - at(values, -1)
    rises, falls = changes[changes > 0], np.flatnonzero(changes < 0)
    if not len(falls) or len(rises) < RISES_PER_FALL * len(falls):
        return
    surprise = cut + 0.1 + float(np.log10(len(rises) / len(falls) / RISES_PER_FALL))
    earlier, later = at(values, -2), at(values, 1)
    falls = falls[track.spread(_resets(track))[falls] <= MOST_RESETS]
    # A price index, which merely tends to rise, slows down before it dips.
    for point in falls[-changes[falls] > np.median(rises) / 2].tolist():
        had_leapt = earlier[point] <= values[point] and not later[point] >= values[point - 1]
        odd, beside = (point - 1, point) if had_leapt else (point, point - 1)
        yield Event("fall", np.array([odd]), surprise, values[beside])


def stale_points(track: Track, is_new: Bools) -> int:
    """How many new points there are, if they repeat their entities' last values as never before."""
    previous = track.at(track.values, -1)
    is_same, is_known = track.values == previous, ~np.isnan(previous)
    old, new = is_known & ~is_new, is_known & is_new
    count, same = int(new.sum()), int(is_same[new].sum())
    if not old.any() or same < max(STUCK_SHARE * count, FEWEST_VALUES):
        return 0
    ties, points = (np.bincount(track.moments[old], each) for each in (is_same[old], None))
    # A feed may carry its values over every weekend.
    likeliest = float(((ties + 0.5) / (points + 1))[points > 0].max())
    return (
        same
        if likeliest < 0.5 and chance_of_so_few(count - same, count, 1 - likeliest) < BY_CHANCE
        else 0
    )


def _resets(track: Track) -> Floats:
    """For each entity. After a slip a total is back at once, and after a reset it climbs anew."""
    values, at = track.values, track.at
    return track.total((at(values, 1) < values) & (at(values, 3) < at(values, -2)))


def _rests(track: Track) -> tuple[Ints, Ints]:
    """The first point and the length of each stretch of equal values."""
    previous: Floats = track.at(track.values, -1)
    firsts = np.flatnonzero(track.values != previous)
    return firsts, np.diff(firsts, append=len(track))
