"""Scored rows in files: nothing is lost, and no cell runs as a formula."""

import csv
import json
import zipfile
from datetime import timedelta
from xml.etree import ElementTree

import fastexcel
import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow.export.rows import csv_safe, write_batches
from oddrow.table.load import load_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =cmd|x", "\t=1", "<r><t>x</t></r><f>1</f><r></r>"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "in.csv"
    amounts = np.random.default_rng(0).normal(-20, 3, 60).round(2)
    amounts[11] = 900
    with path.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "zip", "=note", "amount", "score"])
        for row, amount in enumerate(amounts):
            writer.writerow([10**18 + row, f"{row:05}", FORMULAS[row % 7], amount, row % 3])
    return path


@pytest.fixture(scope="module")
def result(source):
    return oddrow.scan(source, "mad", columns="amount")


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_delimited_output_disarms_formulas_and_keeps_numbers(
    result, source, tmp_path, name, separator
):
    result.write(tmp_path / name)
    with (tmp_path / name).open(newline="") as written, source.open(newline="") as given:
        (header, *rows), (_, *before) = csv.reader(written, delimiter=separator), csv.reader(given)
    assert header[:7] == [
        "id",
        "zip",
        "'=note",
        "amount",
        "score",
        "oddrow_score",
        "oddrow_flagged",
    ]
    for row, old in zip(rows, before, strict=True):
        assert row[:2] + row[3:5] == old[:2] + old[3:5]
        assert row[2] == (old[2] if old[2].startswith("<") else f"'{old[2]}")
    assert [at for at, row in enumerate(rows) if row[6] == "true"] == [11]
    assert rows[11][8].startswith("amount is 900")


def test_signed_numbers_and_dashes_are_left_alone():
    cells = ["-5", "-1,5", "+3.2e-4", "-12%", "-$4.00", "-", None, "a=b"]
    assert csv_safe(pl.DataFrame({"x": cells}))["x"].to_list() == cells


def test_workbook_has_types_highlights_and_no_formula(result, tmp_path):
    result.write(tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        sheet = ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml"))
    cells = {cell.get("r"): cell for cell in sheet.iterfind(".//{*}c")}
    assert not sheet.findall(".//{*}f")
    assert cells["D2"].get("t") is None and float(cells["D2"].findtext("{*}v")) < 0
    styles = [cells[f"D{line}"].get("s") for line in range(2, 62)]
    assert [at for at, style in enumerate(styles) if style != styles[0]] == [11]
    read = fastexcel.read_excel(tmp_path / "out.xlsx").load_sheet(0, dtypes="string").to_polars()
    assert read["id"].to_list() == [str(10**18 + row) for row in range(60)]
    assert read["zip"][7] == "00007"
    assert read["=note"].to_list()[:7] == FORMULAS


def test_typed_formats_get_numbers_where_no_digit_is_lost(result, tmp_path):
    for name in ("out.parquet", "out.jsonl", "out.json"):
        result.write(tmp_path / name)
    records = pl.read_parquet(tmp_path / "out.parquet").to_dicts()
    assert records == [
        json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()
    ]
    assert records == json.loads((tmp_path / "out.json").read_text())
    assert (records[11]["amount"], records[11]["zip"]) == (900.0, "00011")
    assert int(records[11]["id"]) == 10**18 + 11
    assert [each["oddrow_score"] for each in records] == result.scores.tolist()


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_batches_join_into_one_file(tmp_path, suffix):
    whole = pl.DataFrame({"a": range(10), "b": list("abcdefghij")})
    write_batches(whole.iter_slices(3), tmp_path / f"out.{suffix}")
    assert getattr(pl, f"read_{suffix}")(tmp_path / f"out.{suffix}").equals(whole)


def test_an_input_is_never_replaced(result, source):
    before = source.read_bytes()
    for write in (result.write, result.to_html, result.review().save):
        with pytest.raises(oddrow.InputError, match="is an input"):
            write(source)
    assert source.read_bytes() == before


def test_a_failed_write_leaves_the_old_file(tmp_path):
    frame = pl.DataFrame({"x": [1.0, 2, 3, 50], "text": ["a" * 40_000, "b", "c", "d"]})
    (tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(oddrow.InputError, match="more than a sheet holds"):
        oddrow.scan(frame, "mad", columns="x").write(tmp_path / "out.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_durations_read_back_as_durations(tmp_path, suffix):
    seconds = [0, 90.5, 184_354, -2700, None, 3600]
    spans = [each if each is None else timedelta(seconds=each) for each in seconds]
    result = oddrow.scan({"size": [1, 2, 4, 3, 2, 5], "took": spans}, "mad")
    result.write(path := tmp_path / f"out.{suffix}")
    assert (load_table(path).values["took"] * 86_400).round(3).to_list() == seconds
