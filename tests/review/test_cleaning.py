"""`clean` changes what it was told to, and nothing else."""

import codecs
import gzip
import json
import random
import zipfile
from datetime import date, datetime

import fastexcel
import numpy as np
import polars as pl
import pytest
import xlsxwriter

import oddrow

WORDS = ["plain", "café", " padded ", 'say "hi"', "a,b;c", "two\nlines", "=1+1", "007", "x\r\ny"]
ENCODINGS = [
    ("utf-8", b""),
    ("utf-8", codecs.BOM_UTF8),
    ("utf-16-le", codecs.BOM_UTF16_LE),
    ("utf-16-be", codecs.BOM_UTF16_BE),
    ("cp1252", b""),
]


def review(data, **options):
    return oddrow.scan(data, "mad", **options).review()


def cleaned_text(tmp_path, text, mark, name="in.csv", **options):
    (tmp_path / name).write_text(text, "utf-8", newline="")
    oddrow.clean(tmp_path / name, mark(review(tmp_path / name, **options)), tmp_path / f"o{name}")
    return (tmp_path / f"o{name}").read_bytes().decode()


@pytest.mark.parametrize("seed", range(60))
def test_every_other_byte_of_a_delimited_file_stays(tmp_path, seed):
    """The file is built from known fields, so the expected bytes need no parser."""
    rng = random.Random(seed)
    separator, (encoding, mark) = rng.choice(",;\t|"), rng.choice(ENCODINGS)
    endings = rng.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])

    def field(text, is_quoted):
        must = any(each in text for each in f'{separator}"\r\n')
        return '"' + text.replace('"', '""') + '"' if must or is_quoted else text

    def record(row):
        texts = [f"k{row}", f"{rng.random() * 100:.{rng.randint(0, 2)}f}", rng.choice(WORDS)]
        gap = rng.choice(["", "", "", endings[-1]])
        return [field(text, rng.random() < 0.3) for text in texts], rng.choice(endings), gap

    records = [record(row) for row in range(rng.randint(12, 30))]
    if rng.random() < 0.5:
        records[-1] = records[-1][0], "", ""
    head = (
        rng.choice(["", f"Export of May{endings[0] * 2}"])
        + separator.join(["key", "size", "text"])
        + endings[0]
    )

    def content():
        lines = (separator.join(fields) + end + gap for fields, end, gap in records)
        return mark + (head + "".join(lines)).encode(encoding)

    before = content()
    (tmp_path / "in.csv").write_bytes(before)
    made = review(tmp_path / "in.csv", **({} if "utf" in encoding else {"encoding": encoding}))
    for row in rng.sample(range(len(records)), 8):
        fields, action = records[row][0], rng.choice(["drop", "blank", "set", "keep"])
        if action == "drop":
            made.drop(row)
            records[row] = [], "", records[row][2]
        elif action == "blank":
            made.blank(row, "size")
            fields[1] = ""
        elif action == "set":
            text = rng.choice(["né", 'a "b"', "c,d;e|f", "g\nh"])
            made.set(row, {"text": text})
            fields[2] = field(text, fields[2].startswith('"'))
        else:
            made.keep(row)
    oddrow.clean(tmp_path / "in.csv", made, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == content()
    assert (tmp_path / "in.csv").read_bytes() == before


def test_new_values_follow_the_notation_of_the_file(tmp_path):
    text = "day;size;price\n25/01/2024;1,5;3,50 €\n26/01/2124;25,0;4,00 €\n27/01/2024;2,0;4,25 €\n"
    new = {"day": "2024-01-26", "size": 2.5, "price": 0.4}
    assert cleaned_text(tmp_path, text, lambda made: made.set(1, new)) == text.replace(
        "26/01/2124;25,0;4,00 €", "26/01/2024;2,5;0,4 €"
    )


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("x\n1\n2\n3\n", "x", 'x\n1\n""\n3\n'),
        ("1,2\n3,4\n5,6\n", "column_2", "1,2\n3,\n5,6\n"),
        ("x  y\n1   2\n3   4\n5   6\n", "x", 'x  y\n1   2\n""   4\n5   6\n'),
        ('t, x\n"a", 1\n"b, c", 2\n"d", 4\n', "x", 't, x\n"a", 1\n"b, c",\n"d", 4\n'),
        ('t,x\n3" a,1\n5" b,2\nc,4\n', "x", 't,x\n3" a,1\n5" b,\nc,4\n'),
    ],
)
def test_blanking_in_odd_layouts(tmp_path, text, column, expected):
    assert cleaned_text(tmp_path, text, lambda made: made.blank(1, column)) == expected


def test_the_reading_options_of_the_scan_carry_over(tmp_path):
    text = "a,b\n1,1\nc,d\n5,6\n7,8\n9,9\n"
    assert cleaned_text(tmp_path, text, lambda made: made.drop(0), skip_rows=2) == text.replace(
        "5,6\n", ""
    )


def test_the_log_gives_each_change_with_its_reason(tmp_path):
    (tmp_path / "in.csv").write_text("x,t\n1,a\n2,=b\n3,c\n2,d\n900,e\n")
    made = review(tmp_path / "in.csv").set(4, {"x": 9}, "=typo").drop(1).keep(0, "fine")
    oddrow.clean(tmp_path / "in.csv", made, tmp_path / "out.csv")
    log = pl.read_csv(tmp_path / "out.audit.csv", infer_schema=False)
    assert log.drop("reason").rows() == [
        ("0", "2", "keep", None, None, None, "fine"),
        ("1", "3", "drop", None, '{"x": "2", "t": "=b"}', None, None),
        ("4", "6", "set", "x", "900", "9", "'=typo"),
    ]
    assert log["reason"][2].startswith("x is 900")


def test_refusals_write_nothing(tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_bytes("x,t\n1,é\n2,b\n3,c\n".encode("cp1252"))
    made = review(source, encoding="cp1252").set(0, {"t": "雪"})
    for target, log, words in [
        (source, None, "is an input"),
        (output, source, "is an input"),
        (output, output, "its own name"),
        (output, None, "cannot be written in cp1252"),
    ]:
        with pytest.raises(oddrow.InputError, match=words):
            oddrow.clean(source, made, target, log=log)
    source.write_text("x,t\n1,a\n2,b\n4,c\n")
    with pytest.raises(oddrow.InputError, match="other data"):
        oddrow.clean(source, made, output)
    assert list(tmp_path.iterdir()) == [source]


def test_a_decision_moved_to_another_row_is_refused(tmp_path):
    document = review(oddrow.sample_path()).drop(5).to_dict()
    document["decisions"][0] |= {"row": 6, "line": 8}
    (tmp_path / "d.json").write_text(json.dumps(document))
    with pytest.raises(oddrow.InputError, match="not the row that was reviewed"):
        oddrow.clean(oddrow.sample_path(), tmp_path / "d.json")


def test_packed_files_and_changes_of_format(tmp_path):
    source = tmp_path / "in.csv.gz"
    source.write_bytes(gzip.compress(b"x;y\r\n1,50;a\r\n2,25;b\r\n3,00;c\r\n"))
    made = review(source).drop(0).set(2, {"x": 4.5})
    for name in ("out.csv.gz", "out.csv", "out.parquet"):
        oddrow.clean(source, made, tmp_path / name)
    expected = b"x;y\r\n2,25;b\r\n4,5;c\r\n"
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()) == expected
    assert (tmp_path / "out.csv").read_bytes() == expected
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == [(2.25, "b"), (4.5, "c")]


@pytest.mark.parametrize("dropped", [[], [0], [3], [2, 3], [0, 2]])
@pytest.mark.parametrize(
    ("name", "opening", "gap", "closing"),
    [("in.jsonl", "", "\n", "\n"), ("in.json", "[\n ", ",\n ", "\n]")],
)
def test_json_records_keep_their_text(tmp_path, dropped, name, opening, gap, closing):
    records = [f'{{"x": {row}.10, "at":{{"t":"é", "n": 1e{row}}}}}' for row in range(4)]
    text = opening + gap.join(records) + closing
    records[1] = '{"x": null, "at":{"t":"é", "n": 7}}'
    expected = (
        opening + gap.join(each for at, each in enumerate(records) if at not in dropped) + closing
    )
    assert (
        cleaned_text(
            tmp_path, text, lambda made: made.set(1, {"x": None, "at.n": 7}).drop(dropped), name
        )
        == expected
    )


def test_typed_columns_keep_their_types(tmp_path):
    frame = pl.DataFrame(
        {
            "n": pl.Series([1, 2, 300], dtype=pl.Int16),
            "day": [date(2024, 1, day) for day in (1, 2, 3)],
            "at": pl.Series(
                [datetime(2024, 1, 1, hour) for hour in (1, 2, 3)]
            ).dt.replace_time_zone("UTC"),
            "kind": pl.Series(list("aab"), dtype=pl.Categorical),
            "ok": [True, False, True],
        }
    )
    frame.write_parquet(tmp_path / "in.parquet")
    new = {"n": 3, "day": "2023-05-06", "at": "2024-02-02 10:00:00", "kind": "c", "ok": False}
    for data in (frame, tmp_path / "in.parquet"):
        oddrow.clean(data, review(data).set(2, new).blank(0, "day"), tmp_path / "out.parquet")
        out = pl.read_parquet(tmp_path / "out.parquet")
        assert out.schema == frame.schema and out.row(1) == frame.row(1) and out["day"][0] is None
        assert [str(cell)[:19] for cell in out.row(2)] == [str(cell) for cell in new.values()]
    assert frame["n"][2] == 300
    assert oddrow.clean(frame, review(frame).set(0, {"n": 1.5})).frame["n"].to_list() == [
        1.5,
        2,
        300,
    ]
    with pytest.raises(oddrow.InputError, match="holds Int16"):
        oddrow.clean(frame, review(frame).set(0, {"n": "many"}))


def test_an_array_file_stays_one(tmp_path):
    np.save(tmp_path / "in.npy", np.arange(8.0).reshape(4, 2))
    oddrow.clean(tmp_path / "in.npy", review(tmp_path / "in.npy").drop(1), tmp_path / "out.npy")
    assert np.load(tmp_path / "out.npy").tolist() == [[0, 1], [4, 5], [6, 7]]


@pytest.mark.parametrize("has_formula", [False, True])
def test_a_workbook_is_edited_where_it_stands(tmp_path, has_formula):
    source, output = tmp_path / "in.xlsx", tmp_path / "out.xlsx"
    with xlsxwriter.Workbook(source) as book:
        notes, sheet = book.add_worksheet("notes"), book.add_worksheet("data")
        notes.write("A1", "=SUM(data!C4:C11)" if has_formula else "Kept")
        sheet.write("A1", "A title")
        sheet.write_row("B3", ["name", "size", "day"])
        for row in range(8):
            sheet.write_row(3 + row, 1, [None if row == 4 else f"n{row}", row + 0.5])
            sheet.write(
                3 + row, 3, date(2024, 1, 1 + row), book.add_format({"num_format": "d mmm yy"})
            )
    made = review(source, sheet="data").drop(1).blank(2, "size")
    made.set(4, {"name": "=A1<&", "size": 44, "day": "2023-03-04"})
    cleaned = oddrow.clean(source, made, output)
    read = fastexcel.read_excel(output).load_sheet("data", header_row=2).to_polars()
    expected = [(f"n{row}", row + 0.5, datetime(2024, 1, 1 + row)) for row in range(8)]
    expected[2], expected[4] = ("n2", None, expected[2][2]), ("=A1<&", 44, datetime(2023, 3, 4))
    expected[1:2] = [(None, None, None)] if has_formula else []
    assert read.rows() == expected
    assert len(cleaned.notes) == 2 * has_formula
    assert any("old results" in note for note in cleaned.notes) == has_formula
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(output) as new:
        changed = {name for name in old.namelist() if old.read(name) != new.read(name)}
        assert changed - {"xl/workbook.xml"} == {"xl/worksheets/sheet2.xml", "xl/sharedStrings.xml"}
        assert b"<f>" not in new.read("xl/worksheets/sheet2.xml")


@pytest.mark.parametrize("header", ["", "SIZE,Weight\n"])
def test_a_review_of_scored_rows_applies_where_the_model_named_the_columns(tmp_path, header):
    model = oddrow.scan({"size": [1.0, 2, 3, 4], "weight": [5.0, 6, 7, 8]}, "mad").detector
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text(header + "1,5\n2,600\n3,7\n")
    oddrow.score(source, model).review().set(1, {"weight": 6}).save(tmp_path / "made.json")
    oddrow.clean(source, tmp_path / "made.json", output)
    assert output.read_text() == header + "1,5\n2,6\n3,7\n"
