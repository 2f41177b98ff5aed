"""Dates and times of day as people write them, in days from 1970."""

import re

import numpy as np
import polars as pl

from oddrow.table.model import SECONDS_PER_DAY

_CLOCK = (
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?::(?P<second>[0-6][0-9](?:[.,][0-9]+)?))?"
    r" ?(?P<half>[AaPp])?(?:\.?[Mm]\.?)?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?"
)
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = (
    r"[0-9]{1,4}[-/.年] ?[0-9]{1,2}[-/.月] ?[0-9]{1,4}日?|[0-9]{4}-[0-9]{2}|(?:19|20)[0-9]{6}"
    r"|(?:[0-9]{1,4}(?:st|nd|rd|th)?[-/. ]+)?[A-Za-z]{3,9}[-/., ]+"
    r"(?:[0-9]{1,2}(?:st|nd|rd|th)?[-/., ]+)?[0-9]{2,4}"
)
DATE_SHAPE = rf"^{_WEEKDAY}(?P<day>{_DAY})(?:(?:T|,? +){_CLOCK})?$"
TIME_SHAPE = rf"^{_CLOCK}$"
# As a spreadsheet writes one, 51:12:34, and as Python and pandas do, 2 days 03:12:34.
DURATION_SHAPE = (
    r"^(?:(?P<days>-?[0-9]{1,5}) days?,? \+?)?(?P<minus>-)?(?P<hour>[0-9]{1,6})"
    r":(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9](?:[.,][0-9]+)?))?$"
)

ISO, DAY_FIRST, MONTH_FIRST = "%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y"
YEAR_FIRST = "%y-%m-%d"
_THREE_PAIRS = r"^([0-9]{2})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})((?:[T, ].*)?)$"
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {
    name[:length]: str(number)
    for number, name in enumerate(_MONTHS, 1)
    for length in range(3, len(name) + 1)
}
_ISO_SHAPE = (
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:([T ])[0-9]{2}:[0-9]{2}(:[0-9]{2}[.0-9]*)?(Z|[-+][0-9:]{5})?)?$"
)
_DAYS_PER_CENTURY = 36_525
_MICROSECONDS_PER_DAY = SECONDS_PER_DAY * 10**6
# A spreadsheet counts days from the end of 1899.
SERIAL_OF_1970 = 25_569


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0.0)


def _microseconds_of_day() -> pl.Expr:
    half, hour = pl.col("half").str.to_lowercase(), _number("hour")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    zone = 60 * _number("zone_hour") + _number("zone_minute")
    minutes = (
        60 * hour + _number("minute") - pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone)
    )
    return pl.when(_number("hour") <= 24).then(_microseconds(minutes))


def _microseconds(minutes: pl.Expr) -> pl.Expr:
    # The nudge undoes rounding in the product, so that digits past the sixth are simply cut off.
    return minutes.cast(pl.Int64) * 60_000_000 + (_number("second") * 1e6 + 1e-4).cast(pl.Int64)


def _days(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    # Two-digit years follow POSIX, 1969 to 2068, until `choose_dates` moves them.
    in_full = pl.when(year.str.len_bytes() != 2).then(pl.lit(""))
    century = in_full.when(year >= "69").then(pl.lit("19")).otherwise(pl.lit("20"))
    written = pl.concat_str(century + year, month.str.zfill(2), day.str.zfill(2), separator="-")
    whole = pl.when(written.str.len_bytes() == 10).then(written)
    return whole.str.to_date(ISO, strict=False).cast(pl.Int64)


def _read_days(written: pl.Series) -> pl.DataFrame:
    """Distinct dates without a time: the day in both orders, and the year if it has two digits."""
    fields = (
        written.str.to_lowercase()
        .str.replace(r"([0-9])(?:st|nd|rd|th)", "${1}")
        .str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})$", "${1}-${2}-${3}")
        .str.extract_all("[0-9]+|[a-z]+")
    )
    first, second, third = (fields.list.get(at, null_on_oob=True) for at in range(3))
    named_first, named_second = (
        field.replace_strict(_MONTH_NUMBERS, default=None, return_dtype=pl.String)
        for field in (first, second)
    )
    is_year_first = first.str.contains("^[0-9]{4}$")
    has_day = third.is_not_null()
    # "1.2.10" is more often a version than a date, so dots need a padded day or a whole year.
    is_version = written.str.contains(r"^(?:[0-9]\.[0-9]+|[0-9]+\.[0-9])\.[0-9]{1,3}$")
    last = third.zip_with(has_day, second.set(second.str.len_bytes() != 4, None))
    year = first.zip_with(is_year_first, last).set(is_version, None)

    def reading(day: pl.Series, month: pl.Series) -> pl.Expr:
        month = named_first.fill_null(named_second).fill_null(second.zip_with(is_year_first, month))
        day = second.zip_with(
            named_first.is_not_null(), first.zip_with(named_second.is_not_null(), day)
        )
        day = third.zip_with(is_year_first | ~has_day, day).fill_null("1")
        return _days(pl.lit(year), pl.lit(month), pl.lit(day))

    return pl.select(
        reading(first, second).alias(DAY_FIRST),
        reading(second, first).alias(MONTH_FIRST),
        day=written,
        short_year=year.set(year.str.len_bytes() != 2, None).cast(pl.Int64, strict=False),
    )


def read_dates(tidied: pl.Series) -> pl.DataFrame:
    """Each cell in microseconds, with the day first and with the month first; and "short_year"."""
    parts = tidied.str.extract_groups(DATE_SHAPE).struct.unnest()
    days = _read_days(parts["day"].drop_nulls().unique())
    return (
        parts.select("day", clock=_microseconds_of_day())
        .join(days, on="day", how="left", maintain_order="left")
        .select(
            pl.col(DAY_FIRST, MONTH_FIRST) * _MICROSECONDS_PER_DAY + pl.col("clock"), "short_year"
        )
    )


def with_year_last(tidied: pl.Series) -> pl.Series:
    """24-03-25, taken to start with its year, as 25-03-24."""
    return tidied.str.replace(_THREE_PAIRS, "${3}-${2}-${1}${4}")


def end_fields(tidied: pl.Series) -> pl.DataFrame:
    """The "first" and "last" fields of the dates in which either might be the year."""
    fields = tidied.str.extract_groups(_THREE_PAIRS).struct
    return pl.DataFrame({"first": fields.field("1"), "last": fields.field("3")})


def choose_dates(readings: pl.DataFrame, order: str | None, first_year: int) -> pl.Series:
    """Prefer one order. With none to prefer, a cell that can be read both ways is not read."""
    day, month = pl.col(DAY_FIRST), pl.col(MONTH_FIRST)
    if order in (DAY_FIRST, MONTH_FIRST):
        moment = pl.coalesce(pl.col(order), day, month)
    else:
        moment = pl.when((day == month).fill_null(True)).then(pl.coalesce(day, month))
    posix_year = 1969 + (pl.col("short_year") - 69) % 100
    centuries = ((posix_year - first_year) // 100).fill_null(0)
    moment -= centuries * _DAYS_PER_CENTURY * _MICROSECONDS_PER_DAY
    return _in_days(readings.select(moment).to_series())


def find_first_year(readings: pl.DataFrame) -> int:
    """Start the century of two-digit years where the column has none, so as not to split it."""
    years = np.unique(readings["short_year"].drop_nulls().to_numpy())
    if np.count_nonzero((years >= 45) & (years <= 68)) < 2:
        return 1969
    gaps = np.diff(years, append=years[0] + 100)
    widest = int(np.argmax(gaps))
    middle = 30 if gaps[widest] == 1 else int(years[widest] + (gaps[widest] + 1) // 2)
    return 1901 + (middle - 1) % 100


def order_votes(readings: pl.DataFrame) -> tuple[int, int]:
    """How many cells need the day first, and how many the month."""
    by_day, by_month = readings[DAY_FIRST].is_not_null(), readings[MONTH_FIRST].is_not_null()
    return int((by_day & ~by_month).sum()), int((by_month & ~by_day).sum())


def read_iso_dates(text: pl.Series, example: str) -> pl.Series | None:
    """The quick route for a column written wholly in the ISO 8601 form of one of its cells."""
    shape = re.match(_ISO_SHAPE, example)
    if not shape or not text.str.contains(_ISO_SHAPE).all():
        return None
    mark, seconds, zone = shape.groups()
    clock = f"{mark}%H:%M{':%S%.f' if seconds else ''}" if mark else ""
    form = ISO + clock + {None: "", "Z": "Z"}.get(zone, "%:z")
    moments = text.str.to_datetime(form, strict=False, time_unit="us")
    return temporal_days(moments) if moments.null_count() == text.null_count() else None


def read_times(tidied: pl.Series) -> pl.Series:
    """Times of day and durations, in days. Several countries write 18:00:00 as 18.00.00."""
    text = tidied.str.replace(r"^([0-2][0-9])\.([0-5][0-9])\.([0-5][0-9])$", "${1}:${2}:${3}")
    parts = text.str.extract_groups(TIME_SHAPE).struct.unnest()
    time = pl.when(pl.col("hour").is_not_null()).then(_microseconds_of_day())
    clock = parts.select(time % _MICROSECONDS_PER_DAY).to_series()
    size = _microseconds(60 * (24 * _number("days") + _number("hour")) + _number("minute"))
    signed = pl.when(pl.col("minus").is_null()).then(size).otherwise(-size)
    parts = text.str.extract_groups(DURATION_SHAPE).struct.unnest()
    elapsed = parts.select(pl.when(pl.col("hour").is_not_null()).then(signed)).to_series()
    return _in_days(elapsed.fill_null(clock))


def temporal_days(cells: pl.Series) -> pl.Series:
    """A Date, Datetime or Time column in days. Zoned moments are taken in UTC."""
    if cells.dtype == pl.Date:
        return cells.cast(pl.Int64).cast(pl.Float64)
    micros = cells.cast(pl.Int64) // 1000 if cells.dtype == pl.Time else cells.dt.epoch("us")
    return _in_days(micros)


def _in_days(microseconds: pl.Series) -> pl.Series:
    # NumPy divides exactly, where Polars may multiply by the reciprocal.
    days = microseconds.cast(pl.Float64).to_numpy() / _MICROSECONDS_PER_DAY
    return pl.Series(microseconds.name, days, nan_to_null=True)
