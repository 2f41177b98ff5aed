"""Dates and times of day as people write them, in days from 1970."""

import polars as pl

from oddrow.table.model import SECONDS_PER_DAY

_CLOCK = (
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?::(?P<second>[0-6][0-9](?:[.,][0-9]+)?))?"
    r" ?(?P<half>[AaPp])?(?:\.?[Mm]\.?)?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?"
)
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = (
    r"[0-9]{1,4}[-/.年] ?[0-9]{1,2}[-/.月] ?[0-9]{1,4}日?|[0-9]{4}-[0-9]{2}"
    r"|(?:[0-9]{1,4}(?:st|nd|rd|th)?[-/. ]+)?[A-Za-z]{3,9}[-/., ]+"
    r"(?:[0-9]{1,2}(?:st|nd|rd|th)?[-/., ]+)?[0-9]{2,4}"
)
DATE_SHAPE = rf"^{_WEEKDAY}(?P<day>{_DAY})(?:(?:T|,? +){_CLOCK})?$"
TIME_SHAPE = rf"^{_CLOCK}$"

ISO, DAY_FIRST, MONTH_FIRST = "%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y"
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS, 1)
    for length in range(3, len(name) + 1)
}
_ISO_BY_LENGTH = {
    10: (ISO,),
    19: ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"),
    20: ("%Y-%m-%dT%H:%M:%SZ",),
}
# A spreadsheet counts days from the end of 1899, and puts a bare time on its day zero.
SERIAL_OF_1970 = 25_569
SHEET_DAY_ZERO = "1899-12-31 "


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0.0)


def _seconds_of_day() -> pl.Expr:
    half, hour = pl.col("half").str.to_lowercase(), _number("hour")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    zone = 3600 * _number("zone_hour") + 60 * _number("zone_minute")
    local = 3600 * hour + 60 * _number("minute") + _number("second")
    return local - pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone)


def _days(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    # Two-digit years follow POSIX: 69 is 1969 and 68 is 2068.
    century = pl.when(year.str.len_bytes() != 2).then(pl.lit(""))
    century = century.when(year >= "69").then(pl.lit("19")).otherwise(pl.lit("20"))
    written = pl.concat_str(century + year, month.str.zfill(2), day.str.zfill(2), separator="-")
    whole = pl.when(written.str.len_bytes() == 10).then(written)
    return whole.str.to_date(ISO, strict=False).cast(pl.Int64)


def read_dates(tidied: pl.Series) -> pl.DataFrame:
    """Each cell's value if the day comes first, and if the month does."""
    first, second, third = (pl.col("fields").list.get(i, null_on_oob=True) for i in range(3))
    numbers = {name: str(number) for name, number in _MONTH_NUMBERS.items()}
    named_first, named_second = (
        field.replace_strict(numbers, default=None) for field in (first, second)
    )
    year_first, no_day = first.str.contains("^[0-9]{4}$"), third.is_null()
    # "1.2.10" is more often a version than a date, so dots need a padded day or a whole year.
    is_version = pl.col("day").str.contains(r"^(?:[0-9]\.[0-9]+|[0-9]+\.[0-9])\.[0-9]{1,3}$")
    fields = pl.col("day").str.to_lowercase().str.replace(r"([0-9])(?:st|nd|rd|th)", "${1}")

    def reading(day: pl.Expr, month: pl.Expr) -> pl.Expr:
        days = (
            pl.when(year_first)
            .then(_days(first, pl.coalesce(named_second, second), third.fill_null("1")))
            .when(no_day)
            .then(
                pl.when(second.str.len_bytes() == 4).then(_days(second, named_first, pl.lit("1")))
            )
            .when(~is_version)
            .then(
                _days(
                    third,
                    pl.coalesce(named_first, named_second, month),
                    pl.when(named_first.is_not_null())
                    .then(second)
                    .when(named_second.is_not_null())
                    .then(first)
                    .otherwise(day),
                )
            )
        )
        return pl.when(_number("hour") <= 24).then(days * SECONDS_PER_DAY + _seconds_of_day())

    seconds = (
        tidied.str.extract_groups(DATE_SHAPE)
        .struct.unnest()
        .lazy()
        .with_columns(fields=fields.str.extract_all("[0-9]+|[a-z]+"))
        .select(reading(first, second).alias(DAY_FIRST), reading(second, first).alias(MONTH_FIRST))
        .collect()
    )
    return pl.DataFrame([_in_days(column) for column in seconds])


def choose_dates(readings: pl.DataFrame, spelling: str | None) -> pl.Series:
    """Prefer one order. With none to prefer, a cell that can be read both ways is not read."""
    day, month = pl.col(DAY_FIRST), pl.col(MONTH_FIRST)
    if spelling in (DAY_FIRST, MONTH_FIRST):
        return readings.select(pl.coalesce(pl.col(spelling), day, month)).to_series()
    return readings.select(
        pl.when((day == month).fill_null(True)).then(pl.coalesce(day, month))
    ).to_series()


def order_votes(readings: pl.DataFrame) -> int:
    """Cells that need the day first, less those that need the month first."""
    return readings[MONTH_FIRST].null_count() - readings[DAY_FIRST].null_count()


def read_iso_dates(text: pl.Series) -> pl.Series | None:
    """The quick route for a column written wholly in one ISO 8601 form."""
    lengths = text.str.len_bytes()
    length = lengths.max()
    if not isinstance(length, int) or lengths.min() != length:
        return None
    for form in _ISO_BY_LENGTH.get(length, ()):
        if not text.drop_nulls().head(1).str.contains("^[0-9]{4}-").all():
            break
        moments = text.str.to_datetime(form, strict=False, time_unit="us", cache=False)
        if moments.null_count() == text.null_count():
            return temporal_days(moments)
    return None


def read_times(tidied: pl.Series) -> pl.Series:
    """Times as fractions of a day. "18.00.00" is how several countries write 18:00:00."""
    text = tidied.str.replace(r"^([0-2][0-9])\.([0-5][0-9])\.([0-5][0-9])$", "${1}:${2}:${3}")
    parts = text.str.extract_groups(TIME_SHAPE).struct.unnest()
    is_time = pl.col("hour").is_not_null() & (_number("hour") <= 24)
    seconds = parts.select(pl.when(is_time).then(_seconds_of_day() % SECONDS_PER_DAY))
    return _in_days(seconds.to_series())


def temporal_days(cells: pl.Series) -> pl.Series:
    """A Date, Datetime or Time column in days. Zoned moments are taken in UTC."""
    if cells.dtype == pl.Date:
        return cells.cast(pl.Int64).cast(pl.Float64)
    micros = cells.cast(pl.Int64) // 1000 if cells.dtype == pl.Time else cells.dt.epoch("us")
    return _in_days(micros // 10**6 + (micros % 10**6) / 10**6)


def _in_days(seconds: pl.Series) -> pl.Series:
    # NumPy divides exactly; Polars may multiply by the reciprocal, and by batch size at that.
    days = seconds.cast(pl.Float64).to_numpy() / SECONDS_PER_DAY
    return pl.Series(seconds.name, days, nan_to_null=True)
