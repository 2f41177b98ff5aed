"""Degenerate and hostile files get a right answer or a one-line refusal."""

import gzip
import io
import json

import numpy as np
import pytest
import xlsxwriter

from oddrow.errors import InputError
from oddrow.table import limits
from oddrow.table.load import load_table
from oddrow.table.options import ReadOptions


def far_cell_workbook():
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    return stream.getvalue()


REFUSED = {
    "empty": (lambda: b"", "no rows"),
    "blank": (lambda: b"\n \n,,\n", "no rows"),
    "header only": (lambda: b"a,b\n", "no rows"),
    "noise": (lambda: np.random.default_rng(0).bytes(5000), "not text"),
    "zeros": (lambda: bytes(5000), "not text"),
    "web page": (lambda: b"<!DOCTYPE html><p>404</p>", "web page"),
    "open quote": (lambda: b'a,b\n1,2\n3,"x\n4,5\n', "line 3.*never closed"),
    "extra field": (lambda: b"a,b\n" + b"1,2\n" * 30 + b"3,4,5\n", "Line 32.*3 fields"),
    "cut gzip": (lambda: gzip.compress(b"a,b\n1,2\n" * 99)[:-12], "unpacked"),
    "cut json": (lambda: b'[{"a": 1}, {"a"', "not valid JSON"),
    "bad json line": (lambda: b'{"a": 1}\n{"a": 2}\n\n{"a": }\n', "Line 4"),
    "fenced json": (lambda: b'```json\n[{"a": 1}]\n```', "not valid JSON"),
    "columns": (lambda: b"1," * 60_000 + b"1\n", "limit is 50,000"),
    "early cell": (lambda: b"a,b\n1," + b"x" * 1_100_000 + b"\n", "cell of over"),
    "late cell": (lambda: b"a,b\n" + b"1,x\n" * 300 + b"1," + b"x" * 1_100_000, "cell of over"),
    "nesting": (lambda: b"[" * 100_000, "levels deep"),
    "bomb": (lambda: gzip.compress(b"1\n" * 2**19) * 300, "unpacks to over"),
    "far cell": (far_cell_workbook, "limit is 100,000,000"),
    "no shared keys": (lambda: json.dumps([{f"k{i}": 1} for i in range(20_000)]).encode(), "limit"),
    "line ends": (lambda: b"a,b\n1,2" + b"\n" * 5_000_000, "blank lines"),
    "short lines": (lambda: b"a," * 999 + b"a\n" + b"1\n" * 200_000, "limit"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusal_names_the_cause(case):
    make, cause = REFUSED[case]
    with pytest.raises(InputError, match=cause) as refusal:
        load_table(io.BytesIO(make()))
    assert "\n" not in str(refusal.value)


def test_brackets_in_strings_are_not_nesting():
    document = [{"a": '\\"' + "[" * 100, "b": "\\"}]
    assert limits.parse_json(json.dumps(document).encode(), "f") == document


def test_missing_file_and_empty_folder(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path, "a\0b", "x" * 5000):
        with pytest.raises(InputError):
            load_table(path)


@pytest.mark.parametrize(
    "option", [{"separator": "ab"}, {"decimal": ";"}, {"skip_rows": -1}, {"encoding": "rot13"}]
)
def test_bad_options(option):
    with pytest.raises(InputError, match=next(iter(option)).replace("_", "-")):
        ReadOptions(**option)


def test_degenerate_tables_are_read():
    table = load_table(io.BytesIO(b"a,b,c,d\n1,,x,1e308\n1,,y,1.7e308\n1,,z,1e308\n"))
    assert [column.role for column in table.columns] == ["constant", "text", "text", "numeric"]
    assert load_table(io.BytesIO(b"5")).values.rows() == [(5,)]


def test_ten_thousand_columns():
    matrix = np.random.default_rng(0).random((3, 10_000)).round(3)
    content = "\n".join(",".join(map(str, row)) for row in matrix).encode()
    assert np.array_equal(load_table(io.BytesIO(content)).values.to_numpy(), matrix)
