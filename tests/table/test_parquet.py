"""Every type that Parquet files hold is read, and comes through `clean` as it was."""

import random
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

import oddrow
from oddrow.table.load import load_table

ROWS = 12
EACH = range(ROWS)
MOMENTS = [datetime(2024, 3, 1 + at, 12) for at in EACH]
GEOMETRY = {"ARROW:extension:name": "geoarrow.wkb", "ARROW:extension:metadata": "{}"}
# A column, a value that it can be given, and what pyarrow then reads.
COLUMNS = {
    "size": (pa.array([at + 0.5 for at in EACH], pa.float32()), "2.25", 2.25),
    "count": (pa.array([at % 5 for at in EACH], pa.uint8()), "7", 7),
    "half": (pa.array([at / 2 for at in EACH]).cast(pa.float16()), "1.5", 1.5),
    "price": (pa.array([Decimal(at) / 4 for at in EACH], pa.decimal128(9, 2)), "1.5", 1.5),
    "vast": (pa.array([Decimal(at) / 4 for at in EACH], pa.decimal256(50, 2)), "1.5", 1.5),
    "day": (pa.array([each.date() for each in MOMENTS]), "2020-01-02", date(2020, 1, 2)),
    "day64": (
        pa.array([each.date() for each in MOMENTS], pa.date64()),
        "2020-01-02",
        date(2020, 1, 2),
    ),
    "at": (pa.array([time(at) for at in EACH], pa.time32("ms")), "17:25:00", time(17, 25)),
    "zoned": (
        pa.array(MOMENTS, pa.timestamp("ms", "+05:30")),
        "2020-01-02 03:00:00",
        pd.Timestamp("2020-01-02 03:00", tz="UTC"),
    ),
    "took": (pa.array([timedelta(hours=at) for at in EACH]), "90", timedelta(seconds=90)),
    "ok": (pa.array([at % 2 == 0 for at in EACH]), "true", True),
    "town": (pa.array(["Ayr", "Oban"] * 6, pa.string_view()), "Wick", "Wick"),
    "grade": (
        pa.DictionaryArray.from_arrays(
            pa.array([2, 0] * 6, pa.int8()), ["z", "y", "x"], ordered=True
        ),
        "y",
        "y",
    ),
    "key": (
        pa.array([uuid.UUID(int=at).bytes for at in EACH], pa.uuid()),
        str(uuid.UUID(int=99)),
        uuid.UUID(int=99),
    ),
    "extra": (pa.array([f'{{"a": {at}}}' for at in EACH], pa.json_()), "[]", "[]"),
    "home": (
        pa.array([{"zip": at, "to": {"n": 1}} if at % 4 else None for at in EACH]),
        None,
        None,
    ),
    "tags": (pa.array([["a"] * at for at in EACH]), None, None),
    "pairs": (pa.array([[("k", at)] for at in EACH], pa.map_(pa.string(), pa.int8())), None, None),
    "shape": (pa.array([b"\1\1" + bytes(at) for at in EACH]), None, None),
}
TABLE = pa.table({name: cells for name, (cells, _, _) in COLUMNS.items()})
TABLE = TABLE.set_column(
    len(COLUMNS) - 1, pa.field("shape", pa.binary(), metadata=GEOMETRY), TABLE["shape"]
)
TABLE = TABLE.replace_schema_metadata({"owner": "stores"})


def review(path):
    return oddrow.scan(path, "mad", columns="size").review()


def cleaned(path, decisions):
    oddrow.clean(path, decisions, output := path.with_name("out.parquet"))
    return output


def test_unusual_types_keep_their_meaning(tmp_path):
    frame = pd.DataFrame(
        {
            "month": pd.period_range("2024-01", periods=ROWS, freq="M"),
            "band": pd.interval_range(0.5, periods=ROWS),
        }
    )
    table = pa.table(frame)
    for name in ("zoned", "key", "vast", "extra"):
        table = table.append_column(name, TABLE[name])
    pq.write_table(table, path := tmp_path / "t.parquet")
    for data in (path, table):
        read = load_table(data)
        month, left, right, zoned, key, vast, extra = read.values.row(1)
        assert read.column("month").show(month) == "2024-02-01"
        assert read.column("zoned").show(zoned) == "2024-03-02 12:00:00"
        assert (left, right, key, vast, extra) == (
            1.5,
            2.5,
            str(uuid.UUID(int=1)),
            0.25,
            '{"a": 1}',
        )


@pytest.mark.parametrize("seed", range(12))
def test_clean_changes_only_the_decided_cells(tmp_path, seed):
    rng = random.Random(seed)
    options = {"row_group_size": rng.choice([5, 100]), "compression": rng.choice(["gzip", "none"])}
    pq.write_table(TABLE, path := tmp_path / "in.parquet", **options)
    old, made = pq.read_table(path), review(path)
    records, rows = old.to_pylist(), rng.sample(EACH, 8)
    settable = [name for name, (_, text, _) in COLUMNS.items() if text]
    for row in rows[:4]:
        names = rng.sample(settable, 4)
        made.set(row, {"home.zip": 77} | {name: COLUMNS[name][1] for name in names})
        records[row] |= {name: COLUMNS[name][2] for name in names}
        records[row]["home"] = (records[row]["home"] or {"to": None}) | {"zip": 77}
    for row in rows[4:6]:
        names = rng.sample([name for name in COLUMNS if name != "home"], 4)
        made.blank(row, names)
        records[row] |= dict.fromkeys(names)
    new = pq.read_table(output := cleaned(path, made.drop(rows[6:])))
    assert new.to_pylist() == [each for row, each in enumerate(records) if row not in rows[6:]]
    assert new.schema.equals(old.schema, check_metadata=True)
    assert new["grade"].chunk(0).dictionary.to_pylist() == ["z", "y", "x"]
    codecs = (pq.read_metadata(each).row_group(0).column(0).compression for each in (path, output))
    assert len(set(codecs)) == 1


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(ROWS),
        pd.RangeIndex(100, 100 + 2 * ROWS, 2),
        pd.RangeIndex(ROWS, name="visit"),
        pd.Index([*range(ROWS - 1), 9000]),
        pd.DatetimeIndex(MOMENTS, name="seen"),
        pd.MultiIndex.from_product([list("ab"), range(6)], names=["ward", None]),
    ],
)
def test_a_pandas_index_is_not_judged_and_survives(tmp_path, index):
    frame = pd.DataFrame(
        {
            "size": [at % 4 + 0.5 for at in EACH],
            "count": pd.array([1, None, 4] * 4, "Int64"),
            "month": pd.period_range("2024-01", periods=ROWS, freq="M"),
        },
        index,
    )
    frame.to_parquet(path := tmp_path / "in.parquet")
    assert oddrow.scan(path, "mad").detector.schema_.names == ["size", "count", "month"]
    output = cleaned(path, review(path).drop(2).set(3, {"size": 9.5, "month": "2020-05-01"}))
    frame.iloc[3, 0], frame.iloc[3, 2] = 9.5, pd.Period("2020-05")
    kept = frame.drop(index[2])
    kept = (
        kept.reset_index(drop=True)
        if index.equals(pd.RangeIndex(ROWS)) and not index.name
        else kept
    )
    pd.testing.assert_frame_equal(pd.read_parquet(output), kept)
    fraction = cleaned(path, review(path).set(0, {"count": 1.5}))
    assert pd.read_parquet(fraction)["count"].iloc[0] == 1.5


def test_the_timestamps_of_spark_keep_far_dates_and_nanoseconds(tmp_path):
    columns = {
        "size": TABLE["size"],
        "until": pa.array([datetime(9999, 12, 31), *MOMENTS[1:]]),
        "seen": pa.array([1_700_000_000_000_000_001 + at for at in EACH], pa.timestamp("ns")),
    }
    path = tmp_path / "in.parquet"
    pq.write_table(
        pa.table(columns), path, use_deprecated_int96_timestamps=True, store_schema=False
    )
    output = cleaned(path, review(path).set(3, {"size": 1}))
    coarse = pq.read_table(output, coerce_int96_timestamp_unit="us")
    assert coarse["until"].to_pylist() == columns["until"].to_pylist()
    assert pq.read_table(output)["seen"].combine_chunks() == columns["seen"]
    assert pq.ParquetFile(output).schema.column(1).physical_type == "INT96"


def test_a_value_that_the_type_in_the_file_cannot_hold_is_refused(tmp_path):
    pq.write_table(TABLE, path := tmp_path / "in.parquet")
    with pytest.raises(oddrow.InputError, match="'key'"):
        cleaned(path, review(path).set(0, {"key": "no key"}))
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "value", "cause"), [("price", "1.257", "Decimal"), ("took", "1:30:00", "seconds")]
)
def test_a_value_that_its_type_would_alter_is_refused(tmp_path, name, value, cause):
    pq.write_table(TABLE, path := tmp_path / "in.parquet")
    with pytest.raises(oddrow.InputError, match=cause):
        cleaned(path, review(path).set(1, {name: value}))


def test_intervals_as_duckdb_writes_them(tmp_path):
    took = "CASE WHEN i > 0 THEN INTERVAL (15 * i) HOUR + INTERVAL 1 DAY END AS took"
    query = f"SELECT i + 0.5 AS size, {took} FROM range(4) r(i)"
    duckdb.sql(query).write_parquet(str(path := tmp_path / "in.parquet"))
    assert load_table(path).raw["took"].dt.total_hours().to_list() == [None, 39, 54, 69]
    with pytest.raises(oddrow.InputError, match="would lose its Parquet type"):
        cleaned(path, review(path).drop(1))


def test_the_widest_integers_of_polars(tmp_path):
    frame = pl.DataFrame(
        {"size": [1.5, 2.5, 4.0], "key": pl.Series([1, 2, 2**90], dtype=pl.Int128)}
    )
    frame.write_parquet(path := tmp_path / "in.parquet")
    assert_frame_equal(pl.read_parquet(cleaned(path, review(path).drop(0))), frame[1:])
