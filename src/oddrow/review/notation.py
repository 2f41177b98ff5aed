"""New values in the notation of their column: its decimal mark, its unit, its pattern of dates.

A decision gives a value in machine form, as 1234.5, 2024-05-18 or 17:25. A moment without an
offset is in UTC. Anything else is written as it was typed, provided that the column's reader
understands it.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property
from itertools import product

import numpy as np
import polars as pl

from oddrow.table.columns.cells import Cells
from oddrow.table.columns.dates import DATE_SHAPE
from oddrow.table.model import EPOCH, SECONDS_PER_DAY, Column
from oddrow.table.options import ReadOptions

PLAIN_NUMBER = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_CLOCK = r"[0-9]{2}:[0-9]{2}(?::[0-9]{2})?"
_ISO_DATE = re.compile(rf"[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(?:[ T]{_CLOCK}(?:[-+]{_CLOCK})?)?")
_FRACTION = re.compile(r"(?<=:[0-9]{2}:[0-9]{2}[.,])[0-9]+")
_TOKEN = re.compile(r"[0-9]+|[A-Za-z]+|[^0-9A-Za-z]+")
EXAMPLE_CELLS = 300

Field = Callable[[datetime], str]


def _numbers(code: str) -> list[Field]:
    return [lambda at: at.strftime(code), lambda at: str(int(at.strftime(code)))]


def _words(*codes: str) -> list[Field]:
    def field(code: str, case: Callable[[str], str]) -> Field:
        return lambda at: case(at.strftime(code))

    return [field(code, case) for code in codes for case in (str, str.upper, str.lower)]


# The ways of writing each part of a moment. The order settles a tie, as among the 00s of midnight.
_CLOCK_PARTS = {
    "hour": [*_numbers("%H"), *_numbers("%I")],
    "minute": _numbers("%M"),
    "second": _numbers("%S"),
    "half": _words("%p"),
}
_DATE_PARTS: dict[str, list[Field]] = {
    "year": [lambda at: f"{at.year:04}", lambda at: at.strftime("%y")],
    "month": [*_numbers("%m"), *_words("%b", "%B")],
    "day": _numbers("%d"),
    "date": [lambda at: f"{at.year:04}{at:%m%d}"],
    "weekday": _words("%a", "%A"),
    **_CLOCK_PARTS,
    "offset": [
        lambda at: f"{at:%z}"[:3] + ":" + f"{at:%z}"[3:],
        lambda at: f"{at:%z}",
        lambda at: f"{at:%z}"[:3],
    ],
}


class Notation:
    """How one column of text is written. `raw` holds its cells and `values` their meaning."""

    def __init__(
        self, column: Column, raw: pl.Series, values: pl.Series, options: ReadOptions
    ) -> None:
        self.column, self.raw, self.values, self.options = column, raw, values, options

    def written(self, rows: list[int], texts: Sequence[str]) -> list[str | None]:
        """What each row's cell becomes, or None where the column cannot hold the text."""
        olds = self.raw.gather(rows).fill_null("").to_list()
        if self.column.kind == "text":
            return list(texts)
        if self.column.kind == "number":
            return self._checked(list(map(self._number, texts, olds)))
        cells: list[str | None] = [*self._checked(texts)]
        moments = {at: moment for at, text in enumerate(texts) if (moment := self._moment(text))}
        patterns = self._patterns(rows)
        commonest = next(iter(patterns.values()), [])
        # A pattern can lose part of a moment, such as its century; then the ISO form stands.
        own = [patterns.get(_shape(olds[at]), []) for at in moments]
        # A moment keeps the offset that it was given, or else takes that of its cell.
        zones = [zone_of(split_offset(texts[at])[1] or split_offset(olds[at])[1]) for at in moments]
        for clocks, chosen in product(([UTC] * len(own), zones), ([commonest] * len(own), own)):
            local = map(_in_zone, moments.values(), clocks)
            pairs = zip(chosen, local, strict=True)
            tried = ["".join(field(moment) for field in pattern) for pattern, moment in pairs]
            for at, text, days in zip(moments, tried, self._read(tried)[0], strict=True):
                if days is not None and _moment_of(days) == moments[at]:
                    cells[at] = text
        return cells

    def _number(self, text: str, old: str) -> str:
        if not PLAIN_NUMBER.fullmatch(text):
            return text
        number = text.replace(".", ",") if self.column.spelling == "," else text
        unit = re.escape(self.column.unit or "\0")
        example = old if re.search(unit, old) else self._usual_cell
        if before := re.match(rf"[-+( ]*({unit} ?)", example):
            return re.sub("^-?", lambda sign: sign[0] + before[1], number)
        after = re.search(rf"( ?{unit})[) ]*$", example)
        return number + after[1] if after else number

    @cached_property
    def _usual_cell(self) -> str:
        has_unit = self.raw.str.contains(self.column.unit or "\0", literal=True)
        return str(self.raw.filter(has_unit & self.values.is_not_null()).first() or "")

    def _checked(self, texts: Sequence[str]) -> list[str | None]:
        """A spelling of a gap passes. Among dates, a bare number would be read as a day count."""
        is_number = self.column.kind == "number"
        values, unreadable = self._read(texts)
        return [
            None
            if is_unreadable
            or not math.isfinite(value or 0)
            or (not is_number and PLAIN_NUMBER.fullmatch(text) and len(text) != len("20240518"))
            else text
            for text, value, is_unreadable in zip(texts, values, unreadable, strict=True)
        ]

    def _read(self, texts: Sequence[str]) -> tuple[list[float | None], list[bool]]:
        if not texts:
            return [], []
        cells = Cells(pl.Series(self.column.name, texts, pl.String), self.options)
        values, unreadable = cells.parse(self.column)
        return values.to_list(), [False] * len(texts) if unreadable is None else list(unreadable)

    def _moment(self, text: str) -> datetime | None:
        whole = f"{EPOCH.date()} {text}" if self.column.kind == "time" else text
        try:
            moment = datetime.fromisoformat(whole) if _ISO_DATE.fullmatch(whole) else None
        except ValueError:
            return None
        return moment and moment.replace(tzinfo=moment.tzinfo or UTC)

    def _patterns(self, rows: list[int]) -> dict[str, list[Field]]:
        """A pattern for each shape of cell, the commonest first."""
        spread = np.linspace(0, len(self.raw) - 1, EXAMPLE_CELLS).astype(np.int64)
        chosen = np.union1d(spread, np.array(rows[:EXAMPLE_CELLS], np.int64))
        examples: dict[str, list[tuple[list[str], datetime]]] = defaultdict(list)
        for cell, days in zip(self.raw[chosen], self.values[chosen], strict=True):
            if days is not None and (moment := _moment_of(days)):
                local = _in_zone(moment, zone_of(split_offset(cell)[1]))
                examples[_shape(cell)].append((_tokens(cell), local))
        parts = _CLOCK_PARTS if self.column.kind == "time" else _DATE_PARTS
        shapes = sorted(examples, key=lambda shape: -len(examples[shape]))
        return {shape: _pattern(examples[shape], parts) for shape in shapes}


def _pattern(
    examples: list[tuple[list[str], datetime]], parts: dict[str, list[Field]]
) -> list[Field]:
    """For each token, the part of the moment that it most often spells, or else its fixed text."""
    moments, unused = [moment for _, moment in examples], dict(parts)
    pattern: list[Field] = []
    for tokens in zip(*(tokens for tokens, _ in examples), strict=True):
        matches = [
            (sum(map(str.__eq__, map(field, moments), tokens)), part, field)
            for part, fields in unused.items()
            for field in fields
            if tokens[0][-1].isalnum()
        ]
        count, part, field = max(matches, key=lambda match: match[0], default=(0, "", str))
        if 2 * count > len(tokens):
            pattern.append(field)
            del unused[part]
        elif len(set(tokens)) == 1:
            pattern.append(_fixed(tokens[0]))
        else:
            return []
    return pattern


def _fixed(text: str) -> Field:
    return lambda _: text


def _tokens(cell: str) -> list[str]:
    """An offset is one token. New moments are whole seconds, so a fraction becomes zeros."""
    rest, offset = split_offset(_FRACTION.sub(lambda digits: "0" * len(digits[0]), cell))
    return _TOKEN.findall(rest) + [offset] * bool(offset)


def _shape(cell: str) -> str:
    """Cells of one shape have their tokens in the same places."""
    rest, offset = split_offset(cell)
    return re.sub("[A-Za-z]+", "a", re.sub("[0-9]{1,2}", "0", rest)) + "+" * len(offset)


def split_offset(cell: str) -> tuple[str, str]:
    """A date up to its offset from UTC, and that offset, such as +01:00, or else ""."""
    cell = cell.strip()
    date = re.match(DATE_SHAPE, cell)
    start = date.start("sign") if date and date["sign"] else len(cell)
    return cell[:start], cell[start:]


def zone_of(offset: str) -> timezone:
    size = timedelta(
        hours=int(offset[1:3] or 0) % 24, minutes=int(offset[3:].lstrip(":") or 0) % 60
    )
    return timezone(-size if offset.startswith("-") else size)


def _in_zone(moment: datetime, zone: timezone) -> datetime:
    try:
        return moment.astimezone(zone)
    except OverflowError:
        return moment


def _moment_of(days: float) -> datetime | None:
    """To the second that a clock would show."""
    try:
        seconds = math.floor(round(days * SECONDS_PER_DAY, 4))
        return EPOCH.replace(tzinfo=UTC) + timedelta(seconds=seconds)
    except OverflowError:
        return None
