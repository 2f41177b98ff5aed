"""After `clean`, another reader finds only the decided cells changed; or nothing is written."""

import csv
import json
import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import oddrow
from oddrow import InputError
from oddrow.review import cleaning


def review(data):
    return oddrow.scan(data, "mad", columns=0).review()


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("suffix", ["json", "jsonl"])
def test_json_records(tmp_path, suffix, seed):
    """The key "a.b" stands beside an object "a", and any key may be absent or null."""
    rng = random.Random(seed)

    def record(row):
        others = {"a": {"b": row + 0.25, "c": "é"}, "a.b": row + 0.75, "ok": True}
        kept = rng.sample(list(others), rng.randint(0, 3)) if row else others
        return {"size": row + 0.5} | {
            key: rng.choice([others[key], None][: row + 1]) for key in kept
        }

    records = [record(row) for row in range(12)]
    path, output = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
    path.write_text(
        json.dumps(records) if suffix == "json" else "\n".join(map(json.dumps, records))
    )
    made, rows = review(path), rng.sample(range(12), 9)
    for row in rows[:4]:
        made.set(row, {"a.b": 77, "a.c": "new"})
        records[row]["a"] = {"b": 77, "c": "new"}
    for row in rows[4:7]:
        made.set(row, {"a.b_2": 88.5, "ok": False})
        records[row] |= {"a.b": 88.5, "ok": False}
    oddrow.clean(path, made.drop(rows[7:]), output)
    text = output.read_text()
    found = json.loads(text) if suffix == "json" else [*map(json.loads, text.splitlines())]
    assert found == [each for row, each in enumerate(records) if row not in rows[7:]]


@pytest.mark.parametrize("seed", range(8))
def test_arrays_keep_their_type_and_shape(tmp_path, seed):
    rng = np.random.default_rng(seed)
    array = rng.integers(0, 99, [(9,), (9, 3)][seed % 2]).astype(
        ["u1", ">i4", "f2", "f4"][seed // 2]
    )
    np.save(path := tmp_path / "in.npy", array)
    changed, dropped = rng.choice(9, 2, replace=False)
    oddrow.clean(path, review(path).set(changed, {"x0": 101}).drop(dropped), tmp_path / "out.npy")
    array.reshape(9, -1)[changed, 0] = 101
    np.testing.assert_array_equal(
        np.load(tmp_path / "out.npy"), np.delete(array, dropped, 0), strict=True
    )


READERS = {
    "csv": lambda path: [*csv.reader(path.read_text().splitlines())][1:],
    "tsv": lambda path: [*csv.reader(path.read_text().splitlines(), delimiter="\t")][1:],
    "xlsx": lambda path: [*openpyxl.load_workbook(path).active.values][1:],
    "parquet": lambda path: pd.read_parquet(path).to_numpy().tolist(),
    "json": lambda path: [[*each.values()] for each in json.loads(path.read_text())],
    "jsonl": lambda path: [[*json.loads(line).values()] for line in path.read_text().splitlines()],
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("suffix", READERS)
def test_a_change_of_format(tmp_path, suffix, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"size": rng.normal(size=9), "town": rng.choice(["Ayr", "a, b"], 9)})
    frame.to_stata(path := tmp_path / "in.dta", write_index=False)
    changed, dropped = rng.choice(9, 2, replace=False)
    made = review(path).set(changed, {"size": 2.5}).drop(dropped)
    oddrow.clean(path, made, output := tmp_path / f"out.{suffix}")
    frame.loc[changed, "size"] = 2.5
    sizes, towns = zip(*READERS[suffix](output), strict=True)
    assert list(towns) == frame.drop(dropped)["town"].tolist()
    assert [*map(float, sizes)] == pytest.approx(frame.drop(dropped)["size"].tolist(), rel=1e-14)


@pytest.mark.parametrize("suffix", READERS)
def test_no_kind_of_cell_is_taken_for_harm(tmp_path, suffix):
    frame = pl.DataFrame(
        {
            "size": pl.Series([0.1, float("nan"), 1e30, None], dtype=pl.Float32),
            "far": [1.5, 1e-300, -0.0, 1 / 3],
            "long": [2**60 + 1, 2, 3, None],
            "price": [Decimal("1.10"), Decimal("2.25"), None, Decimal(4)],
            "comma": ["1,50", "1.200,25", "NA", "2,75"],
            "pay": ["$5", "$1,200", "(7)", "oops"],
            "code": ["007", "012", "+44", " 9 "],
            "=text": ["=1+1", "a_x0041_b", "two\r\nlines", ""],
            "born": ["25/03/1899", "01/02/2024", "26/02/2024 10:30", None],
            "day": [date(1850, 1, 1), date(2024, 1, 1), None, date(9999, 12, 31)],
            "seen": [datetime(2024, 1, 1, 2, 3, 4, 567891), datetime(2024, 1, 1), None, None],
            "zoned": pl.Series([datetime(2024, 1, 1)] * 4).dt.replace_time_zone("Asia/Kolkata"),
            "at": [time(1, 2, 3), time(0), None, time(23, 59, 59, 5000)],
            "took": [timedelta(days=2)] * 4,
            "ok": [True, False, None, True],
            "kind": pl.Series(list("aabb"), dtype=pl.Categorical),
            "tags": [[1], [], None, [2, 3]],
            "raw": [b"a", b"", None, b"\0"],
            "none": [None] * 4,
        }
    )
    oddrow.clean(frame, review(frame).keep(0), output := tmp_path / f"out.{suffix}")
    assert output.stat().st_size


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"3.5", b"3.50", "'size' on line 4"),
        (b"4.5,d\n", b"", "number of rows"),
        (b"size", b"x", "above"),
    ],
)
def test_harm_to_another_cell_is_refused(tmp_path, monkeypatch, old, new, cause):
    (path := tmp_path / "in.csv").write_text("size,town\n1.5,a\n2.5,b\n3.5,c\n4.5,d\n")
    (output := tmp_path / "out.csv").write_text("earlier")
    edit = cleaning.edit_delimited
    monkeypatch.setattr(cleaning, "edit_delimited", lambda *given: edit(*given).replace(old, new))
    with pytest.raises(InputError, match=cause):
        oddrow.clean(path, review(path).set(0, {"size": 9}), output)
    assert output.read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_format_that_cannot_hold_a_value_is_refused(tmp_path):
    frame = {"size": [1.5, 2.5, 4], "ratio": [1.5, float("inf"), 2]}
    with pytest.raises(InputError, match="'ratio' on row 1"):
        oddrow.clean(frame, review(frame).drop(0), tmp_path / "out.json")


def test_a_line_with_a_stray_quote_is_edited_alone(tmp_path):
    text = 'size\tnote\n1.5\t"open\n2.5\tb\n3.5\tpipe 2"\n4.5\td\n'
    (path := tmp_path / "in.tsv").write_text(text)
    oddrow.clean(path, review(path).set(0, {"size": 9}).drop(1), tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text() == text.replace("1.5", "9").replace("2.5\tb\n", "")
