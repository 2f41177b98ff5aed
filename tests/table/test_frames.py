"""Tables in memory, and new data held to a model's columns."""

import io
import subprocess
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from oddrow.errors import InputError
from oddrow.sample import sample_path
from oddrow.table.load import conform_table, load_table

COLUMNS = {
    "n": [1.5, None, 4.0],
    "kind": ["a", None, "b"],
    "ok": [True, False, None],
    "day": [date(1970, 1, 2), None, date(1970, 1, 4)],
}
EXPECTED = [(1.5, "a", "true", 1.0), (None, None, "false", None), (4.0, "b", None, 3.0)]


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pl.DataFrame,
        pl.LazyFrame,
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns).astype({"kind": "category", "day": "datetime64[s]"}),
        lambda columns: pl.DataFrame(columns).cast({"kind": pl.Categorical, "n": pl.Decimal(5, 1)}),
        lambda columns: pl.DataFrame(columns).to_dicts(),
        lambda columns: pl.DataFrame(columns).rows(),
        lambda columns: np.array(pl.DataFrame(columns).rows(), dtype=object),
        lambda columns: pytest.importorskip("pyarrow").table(columns),
    ],
)
def test_the_container_changes_nothing(make):
    table = load_table(make(COLUMNS))
    assert table.values.rows() == EXPECTED
    assert [column.role for column in table.columns] == ["numeric", "category", "category", "date"]
    assert load_table(table) is table


def test_pandas_needs_no_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
import pandas as pd
from oddrow.table.load import load_table
frame = pd.DataFrame({"s": ["a", None], "i": pd.array([None, 2]), "c": pd.Categorical(["x", None])})
frame["t"] = pd.to_datetime(["1970-01-02 01:00", None]).tz_localize("Etc/GMT-1")
assert load_table(frame).values.rows() == [("a", None, "x", 1.0), (None, 2.0, None, None)]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "make",
    [
        np.array,
        np.asfortranarray,
        sparse.csr_matrix,
        lambda rows: np.array(rows, dtype=">f4"),
        lambda rows: np.array(rows, dtype=np.float16),
        lambda rows: np.array(rows).astype(str),
        lambda rows: np.ma.array(rows),
        lambda rows: [[Decimal(cell) for cell in row] for row in rows],
    ],
)
def test_arrays(make):
    table = load_table(make([[0, 1.5], [2.5, 0]]))
    assert table.values.to_dict(as_series=False) == {"x0": [0, 2.5], "x1": [1.5, 0]}


def test_one_column_and_structured_arrays():
    assert load_table([1.5, 2.5]).values.columns == ["x0"]
    assert load_table(pd.Series([1.5, 2.5], name="v")).values.columns == ["v"]
    assert load_table(np.ma.array([1.5, 9], mask=[0, 1])).values.rows() == [(1.5,), (None,)]
    records = np.array([(1.5, b"a"), (2.5, b"b")], dtype=[("v", "f8"), ("k", "S1")])
    assert load_table(records).values.rows() == [(1.5, "a"), (2.5, "b")]


def test_nested_cells_are_text():
    frame = pl.DataFrame({"tags": [[1], [2, 3]] * 10, "blob": [b"\xff", b"a"] * 10, "v": range(20)})
    assert load_table(frame).column("tags").role == "text"


@pytest.mark.parametrize(
    "data",
    [None, 3, [], {}, [[1, 2], [3]], {"a": [1], "b": [1, 2]}, np.zeros((2, 2, 2)), np.array([1j])],
)
def test_what_is_no_table_is_refused(data):
    with pytest.raises(InputError):
        load_table(data)


def test_a_row_means_the_same_alone():
    table = load_table(sample_path())
    header, *lines = sample_path().read_bytes().splitlines(keepends=True)
    gaps = table.values.select(pl.any_horizontal(pl.all().is_null())).to_series().arg_true()
    for row in (0, 57, 143, 218, 305, *gaps[:5]):
        for content in (header + lines[row], lines[row]):
            alone = conform_table(io.BytesIO(content), table.columns)
            assert alone.values.row(0) == table.values.row(row)


def test_new_cells_are_read_as_the_model_says():
    content = "price;day;zone;grade\n" + "".join(
        f"{price};25/01/2024;{zone};{grade}\n"
        for price, zone, grade in zip(
            ["1,5", "2,5", "3,5", "4,5", "-999"] * 4,
            ["North", "South"] * 10,
            "12" * 10,
            strict=True,
        )
    )
    columns = load_table(io.BytesIO(content.encode()), roles={"grade": "category"}).columns
    new = {
        "Zone ": ["NORTH", "West"],
        "note": ["x", "y"],
        "grade": [1.0, 2.0],
        "day": ["01/02/1970", "1970-01-03"],
        "price": ["1.200", "-999"],
    }
    table = conform_table(new, columns)
    assert table.values.rows() == [("North", "x", "1", 31, 1200), ("West", "y", "2", 2, None)]
    assert not table.column("note").is_scored


def test_missing_columns_are_named():
    columns = load_table({"age": [1.5, 2], "pay": [3.5, 4]}).columns
    with pytest.raises(InputError, match="lacks 'pay'"):
        conform_table({"age": [1], "other": [2]}, columns)
    with pytest.raises(InputError, match="3 unnamed columns"):
        conform_table(np.zeros((1, 3)), columns)
    assert conform_table(np.zeros((1, 2)), columns).values.columns == ["age", "pay"]
