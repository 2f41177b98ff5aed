"""Find the running time, and the entity that it runs within."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oddrow.checks.purposes.clock import SHORT_MONTH, Clock, Hand, read_hand
from oddrow.checks.purposes.model import Purpose, Purposes
from oddrow.checks.purposes.named import Named
from oddrow.checks.purposes.vocabulary import names_a_label, vocabulary, words
from oddrow.errors import InputError
from oddrow.support.arrays import Floats, Ints, count_distinct
from oddrow.table.model import Column, Table

YEARS = vocabulary("year yr yyyy fy")
PARTS: dict[Hand, frozenset[str]] = {
    "month": vocabulary("month mon mo mm"),
    "quarter": vocabulary("quarter qtr"),
    "week": vocabulary("week wk"),
    "day": vocabulary("day dd"),
    "hour": vocabulary("hour hr hh"),
    "minute": vocabulary("minute"),
}
CLOCK_TIMES = vocabulary("time hhmm clock hour")
STAMPS = vocabulary("date day dt time timestamp datetime ts epoch unix at month period")
STEPS = vocabulary("time t period wave step visit occasion day days week weeks month quarter hour")
# Such a date is a trait of its row, and does not move on as rows are added.
TRAITS = vocabulary("birth born dob birthdate birthday built founded expiry expires")

FILLED = 0.9
# In a series, this share of the rows has a time of its own within its entity.
UNIQUE = 0.97
# A panel fills this share of its grid of entities and times, unless the entity's name speaks.
DENSE = 0.4
EVEN = 0.7
FEWEST_MOMENTS = 3
MOST_CLOCKS, MOST_ENTITIES, MOST_PAIRED = 4, 30, 5
STUDIED_ROWS = 40_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def with_running_time(purposes: Purposes, table: Table | None, named: Named) -> Purposes:
    """The first clock that makes a series of the table, or else the first that has a calendar."""
    if table is None:
        return purposes
    if named.time is None:
        usable = [
            each
            for each in table.columns
            if each.name in purposes.of and each.name not in (named.entity or ())
        ]
        clocks = list(islice(_clocks(table, usable), MOST_CLOCKS))
    else:
        clocks = [_named_clock(table, named.time)] if named.time else []
    clock, entity = next((each for each in clocks if named.time or _is_dated(each)), None), None
    for each in clocks:
        entity = _Search(table, purposes.of, each).entity(named.entity, bool(named.time))
        if entity is not None:
            clock = each
            break
    entity, time = entity or named.entity or (), clock.columns if clock else ()
    # A count that happens to tell series apart can still be too large.
    labels = [name for name in entity if named.entity or purposes.of.get(name) != "count"]
    settled: dict[str, Purpose] = dict.fromkeys(labels, "entity")
    settled |= dict.fromkeys(time, "time")
    return replace(purposes, of=purposes.of | settled, time=time, entity=entity, clock=clock)


def time_alone(columns: Iterable[Column], table: Table | None, named: Named) -> Purposes:
    """For a method that settles no other purposes."""
    kinds: dict[str, Purpose] = {
        each.name: "category" if each.kind == "text" else "measurement" for each in columns
    }
    return with_running_time(Purposes(kinds), table, named)


def names_a_time(name: str) -> bool:
    """Whether a column's name is that of a time or of a part of one, such as "day_of_week"."""
    said = set(words(name)) - {"of", "no", "num", "number", "id"}
    return bool(said) and said <= YEARS.union(STAMPS, STEPS, *PARTS.values(), {"wday", "weekday"})


def _is_dated(clock: Clock) -> bool:
    """A bare "time" or "day" may be a duration, and "model_year" a trait."""
    if clock.hands[0] == "year" and len(clock.columns) > 1:
        return True
    if clock.hands[0] == "year" or not clock.has_calendar:
        return YEARS.issuperset(words(clock.columns[0])) or "hhmm" in clock.hands
    return True


def _named_clock(table: Table, names: tuple[str, ...]) -> Clock:
    columns = [table.column(name) for name in names]
    for clock in _clocks(table, columns, is_named=True):
        if set(clock.columns) == set(names):
            return clock
    raise InputError(
        f"{' and '.join(map(repr, names))} cannot be read as a time; give --time a column of dates "
        "or numbers, a date with a time of day, or a year with a quarter, month or week."
    )


def _clocks(table: Table, columns: list[Column], is_named: bool = False) -> Iterator[Clock]:
    """Every reading that the names and values allow, the most telling first."""
    filled = [
        each
        for each in columns
        if is_named
        or (
            table.values[each.name].count() >= FILLED * len(table)
            and not TRAITS.intersection(words(each.name))
        )
    ]
    found = [(_first_hand(table, each, is_named), each.name) for each in filled]
    clocks = [_with_finer_hands(table, filled, name, hand) for hand, name in found if hand]

    def rank(clock: Clock) -> tuple[int, bool, float, str]:
        kind = {"year": 1, "season": 1, "steps": 2, "hour": 2}.get(clock.hands[0], 0)
        start = table.values[clock.columns[0]].mean() if clock.hands[0] == "days" else 0
        return kind, not names_a_time(clock.columns[0]), float(start or 0), clock.columns[0]  # type: ignore[arg-type]

    yield from sorted(clocks, key=rank)
    if is_named:
        yield from (Clock((name,), (hand,)) for hand, name in found if hand)
    # A time of day with no date beside it.
    if is_named or not clocks:
        yield from (Clock((each.name,), ("steps",)) for each in filled if each.kind == "time")


def _first_hand(table: Table, column: Column, is_named: bool) -> Hand | None:
    cells, said = table.values[column.name], words(column.name)
    if column.kind in ("date", "time") or not cells.count():
        return "days" if column.kind == "date" else None
    is_stamp = is_named or bool(STAMPS.union(YEARS, *PARTS.values()).intersection(said))
    if column.kind == "text":
        if (is_stamp or "season" in said) and _reads(table, column.name, "season"):
            return "season"
        if is_stamp and _reads(table, column.name, "period"):
            return None if _are_days_of_months(cells) else "period"
        # Numbers with more digits than a float holds are kept as text.
        cells = cells.cast(pl.Float64, strict=False) if is_stamp else cells.clear()
        if not cells.count() or cells.median() < 1e14:  # type: ignore[operator]
            return None
    is_year, is_step = bool(YEARS.intersection(said[-1:])), len(said) == 1 and said[0] in STEPS
    if not (is_stamp or is_step):
        return None
    low, high = (float(cells.quantile(share, "nearest") or 0) for share in (0.05, 0.95))
    if 1000 <= low <= high <= 2200 and (is_year or is_named or said in (["time"], ["date"])):
        return "year"
    if is_named or STAMPS.intersection(said):
        spans: dict[Hand, tuple[float, float]] = {
            "yyyymmdd": (1.7e7, 2.2e7),
            "yyyymm": (1.9e5, 2.1e5),
            "yymmdd": (1e4, 1e6 if "date" in said else 0),
            "seconds": (5e8, 4e9),
            "milliseconds": (5e11, 4e12),
            "microseconds": (5e14, 4e15),
            "nanoseconds": (5e17, 4e18),
        }
        for hand, (least, most) in spans.items():
            if least <= low <= high <= most and _reads(table, column.name, hand):
                return hand
    return "steps" if is_named or is_step or (is_year and len(said) == 1) else None


def _are_days_of_months(cells: pl.Series) -> bool:
    """Jan-28 is likelier a day than a month, unless other labels can only be years."""
    numbers = cells.unique().cast(pl.String).str.extract(SHORT_MONTH).drop_nulls().cast(int)
    return bool(numbers.is_between(1, 31).all() and (numbers >= 28).any())


def _reads(table: Table, name: str, hand: Hand) -> bool:
    read = np.count_nonzero(~np.isnan(Clock((name,), (hand,)).moments(table)))
    return bool(read >= UNIQUE * table.values[name].count())


def _with_finer_hands(table: Table, columns: list[Column], name: str, first: Hand) -> Clock:
    """Each part takes the next finer one beside it, from a year down to a minute."""
    hands: dict[str, Hand] = {name: first}

    def take(hand: Hand, least: int, most: int) -> bool:
        for each in columns:
            said = words(each.name)
            # "sale_month" goes with "sale_year".
            if PARTS[hand].intersection(said[-1:]) and said[:-1] in (said[:0], words(name)[:-1]):
                values = read_hand(table.values[each.name], hand)
                # Weeks may be counted within their month.
                is_coarser = hand == "week" and not (values > 6).any()
                if np.mean((values >= least) & (values <= most)) >= FILLED and not is_coarser:
                    hands[each.name] = hand
                    return True
        return False

    is_whole = table.column(name).kind != "text" and (table.values[name] % 1 == 0).all()
    counts = words(name)[0] if is_whole and first == "steps" and words(name) else ""
    is_day = counts in PARTS["day"] or (is_whole and first in ("days", "yyyymmdd", "yymmdd"))
    if is_whole and first == "year":
        is_day = take("month", 1, 12) and take("day", 1, 31)
        if not is_day and take("week", 0, 53):
            hands = {each: hand for each, hand in hands.items() if hand != "month"}
        elif len(hands) == 1:
            take("quarter", 1, 4)
    if is_day:
        if times := [each.name for each in columns if each.kind == "time"]:
            hands[times[0]] = "days"
        elif take("hour", 0, 24):
            take("minute", 0, 59)
        elif times := [each.name for each in columns if _is_hhmm(table, each)]:
            hands[times[0]] = "hhmm"
    elif counts in PARTS["hour"] and take("minute", 0, 59):
        hands[name] = "hour"
    return Clock(tuple(hands), tuple(hands.values()))


def _is_hhmm(table: Table, column: Column) -> bool:
    """Times of day such as 2350, 0 and 10. A duration would also have 60 to 99 at its end."""
    if column.kind not in ("number", "text") or not CLOCK_TIMES.issuperset(words(column.name)):
        return False
    values = read_hand(table.values[column.name], "hhmm")
    is_time = (values % 1 == 0) & (values % 100 < 60) & (values >= 0) & (values <= 2400)
    return bool(is_time.mean() >= UNIQUE and (values[is_time] >= 100).mean() > 0.5)


class _Search:
    """For the entity within which a clock gives each row a moment of its own."""

    def __init__(self, table: Table, purposes: Mapping[str, Purpose], clock: Clock) -> None:
        self.table, self.purposes, self.clock = table, purposes, clock
        moments = clock.moments(table)
        self.rows = np.flatnonzero(~np.isnan(moments))
        if len(self.rows) > STUDIED_ROWS:
            # Whole moments, since a sample of rows would hide those that coincide.
            known = moments[self.rows]
            last = np.partition(known, STUDIED_ROWS)[STUDIED_ROWS]
            for _ in range(2 * FEWEST_MOMENTS):
                last = np.min(known, where=known > last, initial=known.max())
            self.rows = self.rows[known <= last]
        self.distinct, self.times = np.unique(moments[self.rows], return_inverse=True)
        self._hashed: dict[str, NDArray[np.uint64]] = {}
        self._sizes: dict[str, int] = {}

    def entity(self, named: tuple[str, ...] | None, is_sure: bool) -> tuple[str, ...] | None:
        """() for a single series, and None if the rows form no series."""
        count = len(self.rows)
        if len(self.distinct) < FEWEST_MOMENTS:
            return None
        if named:
            return named if self._is_unique(named) else None
        is_single = len(self.distinct) >= UNIQUE * count
        is_even = _is_even(np.diff(self.distinct))
        if named is None and not (is_single and is_even):
            fitting = [
                (not self._is_label(names), len(names), int(self._codes(names).max()), names)
                for names in self._candidates()
                if self._is_panel(names, is_single)
            ]
            if fitting:
                return min(fitting)[-1]
        return (
            ()
            if is_single
            and (is_even or is_sure or self.clock.has_calendar or _is_dated(self.clock))
            else None
        )

    def _candidates(self) -> Iterator[tuple[str, ...]]:
        """Single columns, and then twos and threes of those that are too coarse alone."""
        names = [
            name
            for name, purpose in self.purposes.items()
            if purpose in ("category", "code", "key", "text", "count")
            and name not in self.clock.columns
            and not names_a_time(name)
            and self.table.values[name].count() >= FILLED * len(self.table)
        ]
        names.sort(key=lambda name: (not self._is_label((name,)), name))
        coarse = []
        for name in names[:MOST_ENTITIES]:
            if 1 < self._size(name) < len(self.rows) / 2 + 1:
                yield (name,)
                if self._is_label((name,)) and not self._is_unique((name,)):
                    coarse.append((-self._size(name), name))
        finest = {name for _, name in sorted(coarse)[:MOST_PAIRED]}
        parts = [name for name in self.table.values.columns if name in finest]
        yield from (*combinations(parts, 2), *combinations(parts, 3))

    def _is_panel(self, names: tuple[str, ...], is_single: bool) -> bool:
        if not self._is_unique(names):
            return False
        codes = self._codes(names)
        count, entities = len(codes), int(codes.max()) + 1
        if count < (2 if self._is_label(names) else 5) * entities:
            return False
        order = np.argsort(codes * len(self.distinct) + self.times)
        has_beat = _is_even(np.diff(self.distinct[self.times[order]])[np.diff(codes[order]) == 0])
        if is_single:
            # Devices that each keep their own beat.
            return self._is_label(names) and has_beat
        if count >= max(DENSE * entities, 1.5) * len(self.distinct):
            return True
        # Any fine label keeps a few rows apart by chance, unless it is known to be an entity.
        is_named = len(names) == 1 and names_a_label(names[0])
        pairs = [np.square(np.bincount(each)).sum() - count for each in (codes, self.times)]
        by_chance = pairs[0] * float(pairs[1]) / (2 * count**2)
        # An aircraft is in one place at a time, but its flights are events and no series.
        is_telling = by_chance > 10 * (self._repeats(names) + 1) and (has_beat or is_named)
        return self._is_label(names) and (is_telling or (is_named and count >= 5 * entities))

    def _is_label(self, names: tuple[str, ...]) -> bool:
        return all(self.purposes[name] != "count" for name in names)

    def _is_unique(self, names: tuple[str, ...]) -> bool:
        count = len(self.rows)
        allowed = max((1 - UNIQUE) * count, count > 20)
        # Most candidates have too few combinations to hold the rows, and need no counting.
        places = math.prod(map(self._size, names)) * len(self.distinct)
        return count - places <= allowed and self._repeats(names) <= allowed

    def _repeats(self, names: tuple[str, ...]) -> int:
        hashes = self.times.astype(np.uint64)
        for name in names:
            hashes = hashes * _MIXER + self._hashes(name)
        return len(hashes) - count_distinct(hashes)

    def _codes(self, names: tuple[str, ...]) -> Ints:
        cells = self.table.values[list(names)][self.rows]
        return np.unique(cells.hash_rows().to_numpy(), return_inverse=True)[1]

    def _size(self, name: str) -> int:
        if name not in self._sizes:
            self._sizes[name] = count_distinct(self._hashes(name))
        return self._sizes[name]

    def _hashes(self, name: str) -> NDArray[np.uint64]:
        if name not in self._hashed:
            self._hashed[name] = self.table.values[name].hash().to_numpy()[self.rows]
        return self._hashed[name]


def _is_even(steps: Floats) -> bool:
    return bool(len(steps)) and bool(
        np.mean(np.abs(steps / (np.median(steps) or 1) - 1) < 0.11) >= EVEN
    )
