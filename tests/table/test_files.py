"""Files in every format, and as people save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import sys
import zipfile
from datetime import date, datetime, time

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import oddrow
from oddrow.errors import InputError
from oddrow.table.load import expand_paths, load_table
from oddrow.table.options import ReadOptions

COLUMNS = {"kind": ["a", "b", "a", "b"], "size": [1.5, 2.25, None, 8.0]}
RECORDS = pl.DataFrame(COLUMNS).to_dicts()
CSV = b"kind,size\na,1.5\nb,2.25\na,\nb,8\n"


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return load_table(io.BytesIO(content), ReadOptions(**options))


def cells(table):
    return table.values.to_dict(as_series=False)


def kinds_of_issue(table):
    return [issue.kind for issue in table.issues]


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", content)
        archive.writestr("__MACOSX/._data.csv", b"\0")
    return stream.getvalue()


def parquet():
    stream = io.BytesIO()
    pl.DataFrame(COLUMNS).write_parquet(stream)
    return stream.getvalue()


def workbook(sheets, corner=(0, 0)):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for offset, row in enumerate(rows):
                sheet.write_row(corner[0] + offset, corner[1], row)
    return stream.getvalue()


ROWS = [list(COLUMNS), *(list(record.values()) for record in RECORDS)]
FORMATS = {
    "csv": CSV,
    "tsv": CSV.replace(b",", b"\t"),
    "declared separator": b"sep=:\n" + CSV.replace(b",", b":"),
    "space after separator": b'kind, size\n"a", "1.5"\n"b", "2.25"\n"a", ""\n"b", "8"\n',
    "double spaced": CSV.replace(b"\n", b"\r\r\n"),
    "comments": b"# made by a logger\n# version 2, build 7\n" + CSV,
    "gzip": gzip.compress(CSV),
    "bzip2": bz2.compress(CSV, 1),
    "xz": lzma.compress(CSV),
    "zip": zipped(CSV),
    "utf-16 without a mark": CSV.decode().encode("utf-16-le"),
    "parquet": parquet(),
    "excel": workbook({"data": ROWS}),
    "json records": json.dumps(RECORDS, indent=1).encode(),
    "json columns": json.dumps(COLUMNS).encode(),
    "json indexed": json.dumps({k: dict(enumerate(v)) for k, v in COLUMNS.items()}).encode(),
    "json split": json.dumps({"columns": ROWS[0], "data": ROWS[1:]}).encode(),
    "json rows": json.dumps(ROWS).encode(),
    "json wrapped": json.dumps({"count": 4, "page": {"results": RECORDS}}).encode(),
    "json lines": "\n".join(map(json.dumps, RECORDS)).encode(),
}


@pytest.mark.parametrize("name", FORMATS)
def test_content_decides_the_format(name, tmp_path):
    path = tmp_path / "wrong.xlsx"
    path.write_bytes(FORMATS[name])
    table = load_table(path)
    assert cells(table) == COLUMNS
    assert table.source.path == path


@pytest.mark.parametrize("name", ["csv", "gzip", "parquet", "excel", "json lines"])
def test_standard_input(name, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMATS[name])))
    assert cells(load_table("-")) == COLUMNS


def test_npy_but_no_pickle(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[1.5, 2], [3, 4.5]]))
    assert cells(load_table(tmp_path / "a.npy")) == {"x0": [1.5, 3], "x1": [2, 4.5]}
    np.save(tmp_path / "b.npy", np.array([{}], dtype=object))
    with pytest.raises(InputError, match="pickled"):
        load_table(tmp_path / "b.npy")


def test_folder_and_glob_are_one_table(tmp_path):
    for number in (10, 2):
        (tmp_path / f"year={number}").mkdir()
        (tmp_path / f"year={number}" / "part.csv").write_text(f"v\n{number}.5\n")
    (tmp_path / "_SUCCESS.csv").touch()
    assert [path.parent.name for path in expand_paths(tmp_path)] == ["year=2", "year=10"]
    for given in (tmp_path, f"{tmp_path}/*/*.csv"):
        assert cells(load_table(given)) == {"v": [2.5, 10.5], "year": [2, 10]}
    (tmp_path / "other.csv").write_text("w\n1\n")
    with pytest.raises(InputError, match="lacks the columns"):
        load_table(tmp_path)


def test_no_row_is_lost_as_a_header():
    assert cells(read("1,a\n2.5,b\n4,a\n")) == {"column_1": [1, 2.5, 4], "column_2": list("aba")}
    assert len(read("red,cat\nblue,dog\nred,dog\nblue,cat\n")) == 4
    assert len(read("1,oops,3,4\n5,6,7,8\n9,1,2,3\n4,5,6,7\n")) == 4
    assert len(read("1.5,,,\n5,6,7,8\n9,1,2,3\n4,5,6,7\n")) == 4
    assert len(read("a,b\nx,y\n", header=False)) == 2


@pytest.mark.parametrize(
    "header", ["land,2019,2020,2021", ",0,1,2", "land,2024-01-01,2024-02-01,2024-03-01"]
)
def test_numbers_and_dates_can_name_columns(header):
    table = read(f"{header}\nx,1.5,2.5,0.5\ny,3.5,1.5,9.5\nz,7.5,6.5,2.5\n")
    assert table.values.columns[1:] == header.split(",")[1:]


def test_semicolons_with_decimal_commas():
    assert read("1,5;2,25\n3,5;4\n").values.rows() == [(1.5, 2.25), (3.5, 4)]
    assert cells(read("v\n1,5\n2,25\n3\n")) == {"v": [1.5, 2.25, 3]}
    assert cells(read("a;b\n1,5;1.200\n2,5;950\n"))["b"] == [1200, 950]


def test_aligned_columns():
    assert cells(read("a   b\n1.5  2\n 30  4\n")) == {"a": [1.5, 30], "b": [2, 4]}


def test_names_are_made_unique():
    assert read("a,,a, b ,a_2\n1,2,3,4,5\n").values.columns == ["a", "column_2", "a_3", "b", "a_2"]
    assert read('"a","b"\n"r1",1,2\n"r2",3,4\n').values.columns == ["column_1", "a", "b"]


def test_names_are_never_patterns():
    assert cells(read("*,^a$\nx,1\ny,2\n")) == {"*_": ["x", "y"], "^a$_": [1, 2]}


def test_a_slip_in_the_first_row_is_not_a_units_row():
    table = read("kind,size\na,1o\nb,2\na,3\nb,4\n")
    assert cells(table)["size"] == [None, 2, 3, 4]
    assert (
        table.issues[0].message == "size: '1o' on line 2 is not a number, and is treated as a gap."
    )


def test_quotes_inside_cells_do_not_swallow_rows():
    table = read('item,n\n5" disk,1\nplain,2\n3" disk,3\n')
    assert table.raw["item"].to_list() == ['5" disk', "plain", '3" disk']
    assert table.lines.tolist() == [2, 3, 4]


def test_rows_that_are_no_records_keep_their_place():
    table = read("a,b,c\n1,2,3\n4,5,6\na,b,c\n7,8\n1,5,9\n3,5,7\n\nSource: a survey\n")
    assert sorted(kinds_of_issue(table)) == ["footnote", "ragged", "repeated_header"]
    assert cells(table)["a"] == [1, 4, None, None, 1, 3, None]
    assert kinds_of_issue(read("a,b,c\n1,2,3\n4,5,6\n7,8")) == ["truncated"]


def test_skip_rows_keeps_line_numbers():
    table = read("1,2\n3,4\na,b\n5,6\n", skip_rows=2)
    assert cells(table) == {"a": [5], "b": [6]}
    assert table.lines.tolist() == [4]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "城市 销售额 北京 上海"),
        ("cp932", "都市 売上 東京 さいたま"),
        ("cp1252", "unit size °C Århus"),
        ("cp1252", "unit size £/t Größe"),
        ("cp1251", "город продажи Тверь Омск"),
        ("koi8-r", "город продажи Тверь Омск"),
        ("cp949", "도시 매출 인천 광주"),
        ("cp1250", "miasto sprzedaż Łódź Świnoujście"),
    ],
)
def test_windows_encodings(encoding, words):
    city, sales, one, other = words.split()
    text = f"{city},{sales}\n{one},1.5\n{other},2.5\n{one},4\n"
    assert cells(read(text.encode(encoding))) == {city: [one, other, one], sales: [1.5, 2.5, 4]}


@pytest.mark.parametrize("odd", [*"µ½±°£éüÉ§©", "5½", "size_µm", "Zürich", "£ café ü"])
def test_a_few_western_letters_are_not_taken_for_another_script(odd):
    assert read(f"size,{odd}\n1.5,2\n2.5,3\n".encode("cp1252")).raw.columns == ["size", odd]
    assert read(f"size,town\n1.5,Ayr\n2.5,{odd}\n".encode("cp1252")).raw["town"][1] == odd


def test_a_table_as_r_writes_it():
    table = read('"size" "kind"\n"Ayr" 1.5 "a b"\n"Oban" NA "c"\n"Wick" 3 "c"\n')
    assert table.values.row(0) == ("Ayr", 1.5, "a b")
    assert table.values.columns[1:] == ["size", "kind"]


def test_error_cells_of_a_sheet_are_kept_and_reported():
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["ratio", 1.125, 2.375, None, 0.1 + 0.2, 4.625, 5.875])
        sheet.write_formula("A4", "=1/0", None, "#DIV/0!")
    table = read(stream.getvalue())
    assert table.values["ratio"].to_list()[:3] == [1.125, 2.375, None]
    assert [(each.kind, each.value, each.rows) for each in table.issues] == [
        ("unreadable", "#DIV/0!", (2,))
    ]


def test_json_keeps_digits_nesting_and_lines():
    big = 12345678901234567890123
    table = read(f'{{"id": {big}, "a": {{"b": 1}}}}\n\n{{"id": {big + 1}, "a": {{"b": 2.5}}}}\n')
    assert cells(table) == {"id": [str(big), str(big + 1)], "a.b": [1, 2.5]}
    assert table.lines.tolist() == [1, 3]
    assert cells(read('{"a": 1, "b": "x"}')) == {"a": [1], "b": ["x"]}


def test_sheet_cells_keep_their_meaning_and_place():
    rows = [
        ["Report"],
        [],
        ["code", "tiny", "day", "at", "moment"],
        ["007", 1.25e-12, date(2024, 3, 1), time(6), datetime(2024, 3, 1, 12)],
        ["012", "oops", 45353, time(0), datetime(2024, 3, 2)],
        ["345", 1 / 3, date(2024, 3, 3), time(18), datetime(2024, 3, 3, 6)],
    ]
    table = read(workbook({"cover": [["Welcome"]], "data": rows}, corner=(2, 1)))
    assert cells(table) == {
        "code": ["007", "012", "345"],
        "tiny": [1.25e-12, None, pytest.approx(1 / 3, rel=1e-15)],
        "day": [19783, 19784, 19785],
        "at": [0.25, 0, 0.75],
        "moment": [19783.5, 19784, 19785.25],
    }
    assert table.lines.tolist() == [6, 7, 8]
    assert (table.source.sheet, table.source.positions) == ("data", (1, 2, 3, 4, 5))


def test_choosing_a_sheet():
    content = workbook({"first": ROWS, "Second": [["v"], [7], [9]]})
    assert "sheet" in kinds_of_issue(read(content))
    for sheet in ("second", 1, "1"):
        assert cells(read(content, sheet=sheet)) == {"v": [7, 9]}
    with pytest.raises(InputError, match="'first', 'Second'"):
        read(content, sheet="third")


@pytest.mark.parametrize("name", FORMATS)
def test_damaged_files_are_read_or_refused_in_one_line(name):
    rng = np.random.default_rng(0)
    content = FORMATS[name]
    for cut in rng.integers(1, len(content), 5):
        for damaged in (content[:cut], content[:cut] + rng.bytes(1) + content[cut + 1 :]):
            try:
                assert len(read(damaged)) > 0
            except InputError as error:
                assert "\n" not in str(error)


def test_the_letters_of_a_long_file_may_come_late():
    text = "size,town\n" + "1.5,none\n" * 30_000 + "2.5,Тверь\n3.5,Новгород\n4.5,Казань\n"
    assert read(text.encode("cp1251")).raw["town"][-1] == "Казань"


@pytest.mark.parametrize("separator", "\t,")
@pytest.mark.parametrize("closing", ['bolt 3"', 'a 3" bolt', '"another'])
@pytest.mark.parametrize("first", [0, 20, 230])
def test_a_stray_quote_swallows_no_rows(separator, closing, first):
    notes = [f"box {at}" for at in range(320)]
    notes[first], notes[first + 70] = '"handle with care', closing
    lines = [f"{at}.5{separator}{note}" for at, note in enumerate(notes)]
    text = "\n".join([f"size{separator}note", *lines, ""])
    if closing == '"another':
        with pytest.raises(InputError, match=f"line {first + 72} .* never closed"):
            read(text)
        return
    table = read(text)
    assert table.raw["note"].to_list() == notes
    assert f"line {first + 2} " in table.issues[0].message


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (["none", "2.5"], ["1 High St,\nUpton", "3.5"]),
        (["none", "2.5"], ["1 High St,\nUpton,\nKent,\nUK", "3.5"]),
        (["none", "Ann"], ["1 High St,\nUpton,\nKent,\nUK", "Bob"]),
        (["Ann", "none", "2.5"], ["Bob", "1 High St,\nUpton, Kent", "3.5"]),
        (["2.5", "none"], ["3.5", "The Warden\n12, High St"]),
    ],
)
def test_lines_of_an_address_are_not_taken_for_records(usual, odd):
    rows = [usual] * 5 + [odd] + [usual] * 5
    csv.writer(stream := io.StringIO()).writerows([list("abc")[: len(odd)], *rows])
    assert read(stream.getvalue(), header=True).raw.rows() == [*map(tuple, rows)]


def test_an_address_with_the_commas_of_a_record_stays_one_cell():
    address = "1 High St\nFlat 2, Rear\nUpton, Kent\nUK, Europe\nEarth, Sol"
    table = read(f'size,address\n1.5,none\n2.5,"{address}"\n3.5,none\n4.5,none\n')
    assert table.raw["address"].to_list() == ["none", address, "none", "none"]


def test_a_lone_file_of_a_folder_keeps_its_partition(tmp_path):
    (tmp_path / "shop=a%20b").mkdir()
    (tmp_path / "shop=a%20b" / "0.parquet").write_bytes(parquet())
    assert cells(load_table(tmp_path)) == COLUMNS | {"shop": ["a b"] * 4}


def test_findings_in_a_folder_name_their_file_and_line(tmp_path):
    (tmp_path / "may.csv").write_text("size\n10.5\n11\n12.5\n")
    (tmp_path / "sep.csv").write_text("size\n11.5\n\n950\n10\n")
    result = oddrow.scan(tmp_path, "mad")
    assert result.findings.select("row", "file", "line").rows() == [(4, "sep.csv", 4)]
    assert result.place(4) == "line 4 of sep.csv"
    result.to_html(page := tmp_path / "report.html")
    assert "sep.csv" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize("long", ["51:12:00", "51:12", "2 days 03:12:00", "2 days, 3:12:00"])
def test_a_duration_may_pass_a_day(long):
    table = read(f"run;took\na;1:30:00\nb;24:00:00\nc;{long}\nd;-0:45:00\n")
    assert (table.values["took"] * 24).to_list() == pytest.approx([1.5, 24, 51.2, -0.75])
    assert table.column("took").show(table.values["took"][2]) == "51:12:00"
    assert not table.issues


@pytest.mark.parametrize("memory", [None, "1KB"])
def test_clean_reads_each_file_of_a_folder_in_its_own_way(tmp_path, memory):
    (folder := tmp_path / "parts").mkdir()
    (folder / "1.csv").write_text("size;town\n10;Köln\n11;Ayr\n12;Ayr\n", encoding="cp1252")
    (folder / "2.csv").write_text("size,town\n11,Köln\n950,Ayr\n10,Ayr\n", encoding="utf-8")
    decisions = oddrow.scan(folder, "mad", memory=memory).review().drop(4)
    assert oddrow.clean(folder, decisions).frame["town"].to_list().count("Köln") == 2
