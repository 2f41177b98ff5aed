"""What the values of a column look like, and those that look otherwise."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from oddrow.checks.evidence import Witness
from oddrow.checks.labels.cell_check import SHARED_FROM, Doubt, DoubtfulCells
from oddrow.checks.labels.edits import near_pairs
from oddrow.checks.labels.levels import Levels
from oddrow.checks.labels.shapes import loose, pattern_of, shape_of, shapes_of
from oddrow.checks.rows import Rows
from oddrow.space.sampling import skim
from oddrow.support.arrays import Ints
from oddrow.support.stored import require
from oddrow.table.model import Column

ADDRESSES = {
    "e-mail addresses": r"^[^@\s,;]+@[^@\s.,;]+(?:\.[^@\s.,;]+)+(?:[,;] ?[^@\s]+@\S+)*$",
    "web addresses": r"^(?i:(?:ht|f)tps?://|www\.)[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?#].*)?$",
}
# These are meant as they stand: a remark, a site without its scheme, an address beside a name.
_NO_SLIPS = {
    "e-mail addresses": re.compile(r"[^\W\d]+(?: [^\W\d]+)*|.*<\S+@\S+\.\S+>"),
    "web addresses": re.compile(r"[^\W\d]+(?: [^\W\d]+)*|[\w-]+(?:\.[\w-]+)+(?:/.*)?"),
}
ADDRESS_SHARE = 2 / 3
LEARNED_ROWS, LONGEST_SHAPE = 10_000, 40
# A pattern is a few shapes, each of which this share of the rows has.
MOST_SHAPES, ESTABLISHED_SHARE = 4, 0.06
# It takes so many distinct values to show one; more for letters alone, whose lengths agree by luck.
FEWEST_VALUES, FEWEST_WORDS = 12, 40
# It holds if there is one stray in so many rows, or if strays are typos of many different shapes.
ROWS_PER_STRAY, CARELESS_SHAPES, CARELESS_NEAR, CARELESS_SHARE = 40, 4, 0.6, 1 / 3
# So many rows with one value, or with a sign of their own, are no typos.
RECURRING = 5
# A counter may grow or shrink by this factor, and change its width as it does.
COUNTER_REACH = 3
# A run of digits that takes more values than this is no year or branch.
MANY_NUMBERS = 50
_DIGITS = re.compile("[0-9]+")
_LIKE_DIGITS = "OoIl"
_SCIENTIFIC = re.compile(r"\d([.,]\d+)?E\+\d+")


class Counting(NamedTuple):
    """The numbers that one run of digits may reach by counting on."""

    low: float
    high: float
    is_padded: bool

    def allows(self, digits: str, width: int) -> bool:
        if len(digits) > width:
            return not digits.startswith("0") and float(digits) <= self.high
        return len(digits) == width or (not self.is_padded and float(digits) >= self.low)


@dataclass(frozen=True)
class ValueForm:
    """What a column's values look like: an `address`, or else one of some `shapes`.

    In careless text, `rarer_shapes` are real too: they recur as no typo does. Values that
    `differ_in_letters` come from many sources with their own habits, as flight numbers do.
    """

    column: str
    address: str | None = None
    shapes: tuple[str, ...] = ()
    is_loose: bool = False
    is_careless: bool = False
    counters: tuple[Counting, ...] = ()
    rarer_shapes: tuple[str, ...] = ()
    differ_in_letters: bool = False

    @classmethod
    def fit(cls, rows: Rows, column: Column, sampled: Ints) -> "ValueForm | None":
        if column.role == "category" and 0 < len(column.labels) < FEWEST_VALUES:
            return None
        picked = skim(sampled, LEARNED_ROWS)
        levels = Levels.of_series(_filled(rows, column.name, picked)[1])
        values, counts = levels.values, levels.counts
        if len(values) < FEWEST_VALUES:
            return None
        if values.str.contains_any(["@", "//", "www"]).any():
            for address, pattern in ADDRESSES.items():
                if counts @ values.str.contains(pattern).to_numpy() >= ADDRESS_SHARE * counts.sum():
                    return cls(column.name, address)
        shapes = shapes_of(values).to_list()
        exact = cls._of_shapes(column.name, values, counts.tolist(), shapes, False)
        if exact or column.kind != "text":
            return exact
        distinct = {each: loose(each) for each in set(shapes)}
        return cls._of_shapes(
            column.name, values, counts.tolist(), [*map(distinct.__getitem__, shapes)], True
        )

    @classmethod
    def _of_shapes(
        cls, name: str, values: pl.Series, counts: list[int], shapes: list[str], is_loose: bool
    ) -> "ValueForm | None":
        rows: Counter[str] = Counter()
        for shape, count in zip(shapes, counts, strict=True):
            rows[shape] += count
        total, distinct = rows.total(), Counter(shapes)
        usual = [
            each for each, count in rows.most_common() if count >= max(ESTABLISHED_SHARE * total, 3)
        ]
        if not 0 < len(usual) <= MOST_SHAPES or max(map(len, usual)) > LONGEST_SHAPE:
            return None
        has_digits = all("9" in each for each in usual)
        if not has_digits and (is_loose or len(usual) > 1):
            return None
        others = [each for each in rows if each not in usual]
        strays = sum(rows[each] for each in others)
        near = (
            {others[at] for at, _, _ in near_pairs(others[: 50 * total], usual)}
            if len(others) >= CARELESS_SHAPES
            else set()
        )
        is_careless = (
            not is_loose
            and len(near) >= CARELESS_SHAPES * len(usual)
            and CARELESS_NEAR * strays <= sum(rows[each] for each in near)
            and strays <= CARELESS_SHARE * total
            and len({loose(each) for each in near}) >= 3
            and has_digits
        )
        shown = sum(distinct[each] for each in usual)
        holds = (
            ROWS_PER_STRAY * len(usual) * strays <= total
            and 10 * sum(distinct[each] for each in others) <= shown
        )
        if not (holds or is_careless) or shown < (FEWEST_VALUES if has_digits else FEWEST_WORDS):
            return None
        typical = values.filter([each == usual[0] for each in shapes])
        counters = () if is_loose else _counters(typical, usual[0])
        recurrence = max(RECURRING, (total - strays) / shown / 3)
        rarer = [
            each
            for each in (others if is_careless else ())
            if rows[each] >= recurrence * distinct[each]
            or (rows[each] >= RECURRING and set(each) - set("".join(usual)) - set("Aa9"))
        ]
        differ_in_letters = typical.str.replace_all("[0-9]", "").n_unique() > 1
        return cls(
            name,
            shapes=tuple(usual),
            is_loose=is_loose,
            is_careless=is_careless,
            counters=counters,
            rarer_shapes=tuple(sorted(rarer)),
            differ_in_letters=differ_in_letters,
        )

    def doubtful(self, rows: Rows) -> DoubtfulCells:
        pattern = (
            ADDRESSES[self.address] if self.address else pattern_of(self.shapes, self.is_loose)
        )
        odd = (~_written(rows, self.column).str.contains(pattern)).arg_true().to_numpy()
        if not len(odd):
            return DoubtfulCells.of(self.column, Levels(pl.Series(), odd), {})
        holders, cells = _filled(rows, self.column, odd.astype(np.int64))
        levels = Levels.of_series(cells.set(cells.str.contains(pattern), None))
        is_read = any(
            each.name == self.column and each.kind != "text" for each in rows.schema.inputs
        )
        doubts = self._doubts(levels.values.to_list(), is_read)
        if len(holders) > max(SHARED_FROM, CARELESS_SHARE * len(rows)):
            # So many in a later batch are a new format, and no slips.
            doubts = {at: each._replace(witness=None) for at, each in doubts.items()}
        found = DoubtfulCells.of(self.column, levels, doubts)
        return found._replace(rows=holders[found.rows])

    def _doubts(self, strays: list[str], is_read: bool) -> dict[int, Doubt]:
        """A date that `is_read` in another format is fine. One that lacks a character is not."""
        if self.address:
            text = f"most of the column's values are {self.address}, and this is none"
            is_meant = _NO_SLIPS[self.address].fullmatch
            return {
                at: Doubt(each, text, None if is_meant(each) else Witness.RULE)
                for at, each in enumerate(strays)
            }
        shapes = [shape_of(each) for each in strays]
        near = set() if self.is_loose else {at for at, _, _ in near_pairs(shapes, self.shapes)}
        runs = " (in runs of any length)" if self.is_loose else ""
        text = f"the usual shape is {' or '.join(self.shapes)}{runs}"
        doubts = {}
        for at, (value, shape) in enumerate(zip(strays, shapes, strict=True)):
            is_doubted = at in near or not (is_read or self.is_careless)
            if is_doubted and shape not in self.rarer_shapes and not self._counts_on(value, shape):
                is_slip = at in near and (self.is_careless or self._is_slip(value, shape))
                witness = Witness.RULE if is_slip or _SCIENTIFIC.fullmatch(value) else None
                if not is_read:
                    may_be_meant = not witness and (at in near or self.differ_in_letters)
                    doubts[at] = Doubt(value, text, witness, may_be_meant=may_be_meant)
                elif not any(
                    _signs_and_digits(shape) == _signs_and_digits(each) for each in self.shapes
                ):
                    doubts[at] = Doubt(value, f"it is written {value}, and {text}", witness)
        return doubts

    def _is_slip(self, value: str, shape: str) -> bool:
        """For a value that is one character off. Real codes differ so too, by a suffix or a shorter
        prefix, but not by a sign, or by an O for a 0.
        """
        usual, *others = self.shapes
        if others:
            return False
        if len(value) == len(usual) and any(
            symbol == "9" and each in _LIKE_DIGITS
            for each, symbol in zip(value, usual, strict=True)
        ):
            return True
        changed = set(Counter(shape) - Counter(usual)) | set(Counter(usual) - Counter(shape))
        return bool(changed - set("Aa9")) or (changed == {"9"} and not self.differ_in_letters)

    def _counts_on(self, value: str, shape: str) -> bool:
        """Whether it differs only as S100 does from S99."""
        usual = self.shapes[0]
        if self.is_loose or _DIGITS.sub("9", shape) != _DIGITS.sub("9", usual):
            return False
        runs = zip(self.counters, _DIGITS.findall(value), _DIGITS.findall(usual), strict=True)
        return all(counter.allows(digits, len(width)) for counter, digits, width in runs)

    def _validate_stored(self, width: int) -> None:
        require(self.address in ADDRESSES if self.address else self.shapes)


def _signs_and_digits(shape: str) -> str:
    """The names of months differ in length."""
    return re.sub("[Aa]+", "a", shape)


def _written(rows: Rows, name: str) -> pl.Series:
    """A column's text, or its dates as they were written."""
    if rows.table is not None and (values := rows.text(name)) is not None:
        for text in (values, rows.table.raw[name]):
            if text.dtype == pl.String:
                return text
    return pl.Series(dtype=pl.String).clear(len(rows))


def _filled(rows: Rows, name: str, among: Ints) -> tuple[Ints, pl.Series]:
    """Those of some rows whose cell is no gap by now, and their text."""
    if name in rows.names:
        among = among[~np.isnan(rows.cells[among, rows.names.index(name)])]
    elif (values := rows.text(name)) is not None:
        among = among[values.gather(among).is_not_null().to_numpy()]
    return among, _written(rows, name).gather(among).str.strip_chars()


def _counters(values: pl.Series, shape: str) -> tuple[Counting, ...]:
    runs = [(run, values.str.slice(run.start(), len(run[0]))) for run in _DIGITS.finditer(shape)]
    # Only one number counts on. Several long ones that vary are the parts of a telephone number.
    varied = sum(len(run[0]) > 2 and digits.n_unique() > MANY_NUMBERS for run, digits in runs)
    counters = []
    for run, digits in runs:
        numbers = digits.cast(pl.Float64).to_numpy()
        # Only the order of size is kept, so that a model holds no key.
        low, high = (float(f"{end:.1g}") for end in (numbers.min(), numbers.max()))
        low = 0 if len(run[0]) <= 2 else low / COUNTER_REACH
        is_padded = len(run[0]) > 1 and bool(digits.str.starts_with("0").any())
        counters.append(
            Counting(0, 0, True) if varied > 1 else Counting(low, high * COUNTER_REACH, is_padded)
        )
    return tuple(counters)
