"""Cycles: what a point's place in the day, week or year adds, and what all entities do at once."""

import numpy as np
import polars as pl

from oddrow.checks.purposes.clock import YEAR
from oddrow.checks.time.track import Track
from oddrow.support.arrays import Floats, Ints

# A point's season is the median of the same moment in so many neighbouring cycles.
COMPARED_CYCLES = 10
FEWEST_CYCLES = 2.9
# A cycle must cut the changes from point to point, and over a quarter of it, by this share.
LEAST_GAIN = 0.12
# A series that fills less of its span than this has no grid to look up earlier cycles on.
SPARSEST = 0.05
FEWEST_ENTITIES, SHARED_EVENT = 5, 10.0
CYCLE_NAMES = {1 / 24: "hourly", 1.0: "daily", 7.0: "weekly", YEAR: "yearly"}


def find_cycles(track: Track, step: float | None) -> tuple[float, ...]:
    """The periods that help, in ticks, best first. `step` is a tick in days, if that is known."""
    periods = [days / step for days in CYCLE_NAMES] if step else []
    periods = [float(round(each)) if abs(each - round(each)) < 0.01 else each for each in periods]
    span = float(
        np.median(track.ticks[track.starts + track.lengths - 1] - track.ticks[track.starts])
    )
    found: list[float] = []
    while gains := {
        period: _gain(track, period)
        for period in periods or _echoes(track)
        if period not in found and 2 <= period <= (span + 1) / FEWEST_CYCLES
    }:
        best = max(gains, key=gains.__getitem__)
        if gains[best] < LEAST_GAIN + 1 / np.sqrt(len(track)):
            if found or not periods:
                break
            periods = []
            continue
        found.append(best)
        track = track.of(track.values - np.nan_to_num(season(track, best)))
        if not periods:
            break
    return tuple(found)


def name_of_cycle(period: float, step: float | None) -> str:
    days = period * (step or 0)
    named = (name for length, name in CYCLE_NAMES.items() if abs(days / length - 1) < 0.01)
    return next(named, f"{period:.0f}-step")


def season(track: Track, period: float, is_trial: bool = False) -> Floats:
    """Each point's departure from its level in the neighbouring cycles, and NaN if there are none.

    Of two other cycles either may be the odd one, so the point itself decides, unless `is_trial`.
    """
    first = track.spread(track.ticks[track.starts])
    slots = np.rint(track.ticks - first).astype(np.int64)
    spans = slots[track.starts + track.lengths - 1] + 1
    if spans.sum(dtype=float) * SPARSEST > len(track):
        return np.full(len(track), np.nan)
    origins, spans = track.spread(np.cumsum(spans) - spans), track.spread(spans)
    grid = np.full(origins[-1] + spans[-1] + 1, np.nan)
    grid[origins + slots] = track.values
    own = track.values - _mean_of_cycle(grid, origins, slots, spans, round(period))
    grid[origins + slots] = own
    cycles_before, cycles_after = slots // period, (spans - 1 - slots) // period
    earliest = np.minimum(
        cycles_before, np.maximum(COMPARED_CYCLES // 2, COMPARED_CYCLES - cycles_after)
    )
    others = np.empty((len(track), COMPARED_CYCLES))
    for at in range(COMPARED_CYCLES):
        wanted = slots + np.rint((at - earliest + (at >= earliest)) * period).astype(np.int64)
        others[:, at] = grid[np.where((wanted >= 0) & (wanted < spans), origins + wanted, -1)]
    others.sort(axis=1)
    counts, points = np.count_nonzero(~np.isnan(others), axis=1), np.arange(len(track))
    low, high = others[points, np.maximum(counts - 1, 0) // 2], others[points, counts // 2]
    decides = (counts == 2) & ~np.isnan(own) & (not is_trial)
    return np.where(decides, np.clip(own, low, high), (low + high) / 2)


def common_course(track: Track) -> Floats:
    """What the entities do together, from the median of their changes at each moment.

    A change far larger than their usual ones is left in the data, as an event that they share.
    """
    changes = track.values - track.at(track.values, -1)
    frame = pl.DataFrame({"moment": track.moments, "change": changes}, nan_to_null=True)
    change = pl.col("change")
    shared = frame.group_by("moment").agg(
        pl.when(change.count() >= FEWEST_ENTITIES).then(change.median())
    )
    medians = shared.sort("moment")["change"].to_numpy()
    if np.isnan(medians).all():
        return np.zeros(len(track))
    usual = float(np.nanmedian(medians))
    most = SHARED_EVENT * float(np.nanmedian(np.abs(medians - usual)))
    medians = np.where(np.abs(medians - usual) <= most, medians, usual)
    totals = np.cumsum(medians[track.moments])
    return np.asarray(totals - track.spread(totals[track.starts]))


def _mean_of_cycle(grid: Floats, origins: Ints, slots: Ints, spans: Ints, length: int) -> Floats:
    """Over the cycle around each point. At an entity's ends, their trend is carried on."""
    is_filled = ~np.isnan(grid)
    sums = np.concatenate([[0.0], np.cumsum(np.where(is_filled, grid - np.nanmean(grid), 0))])
    counts = np.concatenate([[0], np.cumsum(is_filled)])

    def mean_from(first: Ints, origins: Ints, spans: Ints) -> Floats:
        start, stop = (
            origins + np.clip(first, 0, spans),
            origins + np.clip(first + length, 0, spans),
        )
        return np.asarray((sums[stop] - sums[start]) / np.maximum(counts[stop] - counts[start], 1))

    wanted = slots - length // 2
    first = np.clip(wanted, 0, np.maximum(spans - length, 0))
    means = mean_from(first, origins, spans)
    ends = np.flatnonzero(wanted != first)
    beyond = (wanted - first)[ends]
    inner = mean_from(first[ends] - np.sign(beyond) * length, origins[ends], spans[ends])
    means[ends] += (means[ends] - inner) * np.abs(beyond) / length * (spans[ends] >= 2 * length)
    return np.asarray(means + np.nanmean(grid))


def _gain(track: Track, period: float) -> float:
    """By how much the changes shrink, on average and as a logarithm, once the cycle is removed."""
    rest = track.values - season(track, period, is_trial=True)
    if np.isnan(rest).mean() > 0.1:
        return 0.0
    gains = []
    for lag in (1, max(1, round(period / 4))):
        old, new = (_roughness(track.at(each, lag) - each) for each in (track.values, rest))
        gains.append(np.log(max(old, 1e-300)) - np.log(max(new, old * 1e-6, 1e-300)))
    return float(np.mean(gains))


def _roughness(changes: Floats) -> float:
    changes = changes[~np.isnan(changes)]
    if not len(changes):
        return 0.0
    sizes = np.abs(changes - np.median(changes))
    return float(np.minimum(sizes, np.quantile(sizes, 0.97, method="lower")).mean())


def _echoes(track: Track) -> list[float]:
    """For a single series: the lag at which its changes repeat most, if they clearly do."""
    count = len(track)
    if len(track.starts) > 1 or count < 24 or track.ticks[-1] - track.ticks[0] > 1.05 * count:
        return []
    changes = np.diff(track.values)
    changes = np.clip(changes, *np.quantile(changes, [0.01, 0.99]))
    power = np.abs(np.fft.rfft(changes - changes.mean(), 2 * count)) ** 2
    echo = np.fft.irfft(power)[: count // 3]
    # A smooth series resembles itself at any short lag, so the echo must have faded first.
    faded = int(np.argmax(echo < 0))
    lag = faded + int(echo[faded:].argmax())
    return [float(lag)] if faded and echo[lag] > 0.3 * echo[0] else []
