"""What openpyxl, which shares no code with us, finds in a cleaned workbook."""

import random
import re
import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter

import oddrow
from oddrow import InputError

ROWS = 10
# A column's cells and format, a value that it can be given, and what is then read.
COLUMNS = {
    "size": ([at + 0.5 for at in range(ROWS)], "0.00", "44.25", 44.25),
    "name": ([f"person {at}" for at in range(ROWS)], "@", "<&> =1", "<&> =1"),
    "day": (
        [datetime(2024, 1, 1 + at) for at in range(ROWS)],
        "d mmm yy",
        "2023-03-04",
        datetime(2023, 3, 4),
    ),
    "at": ([time(at + 1) for at in range(ROWS)], "hh:mm", "17:25:00", time(17, 25)),
    "took": (
        [timedelta(hours=5 * at + 1) for at in range(ROWS)],
        "[h]:mm",
        "30:00:00",
        timedelta(hours=30),
    ),
    "paid": ([False] * ROWS, "General", "true", True),
}


def write(path, extra=lambda book, sheet: None, gaps=(), **options):
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet("data")
        book.add_worksheet("notes").write_column(0, 0, ["person 1", 7])
        sheet.write_row(0, 0, COLUMNS)
        for column, (cells, pattern, _, _) in enumerate(COLUMNS.values()):
            style = book.add_format({"num_format": pattern})
            for row in (row for row in range(ROWS) if (row, column) not in gaps):
                sheet.write(row + 1, column, cells[row], style)
        extra(book, sheet)
    return path


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        parts = {each: archive.read(each) for each in archive.namelist()}
    parts[name] = change(parts.get(name, b"").decode())
    with zipfile.ZipFile(path, "w") as archive:
        for each, part in parts.items():
            archive.writestr(each, part)


def part(path, name):
    with zipfile.ZipFile(path) as archive:
        return archive.read(name).decode()


def sheets(path):
    return {each.title: [*map(list, each.values)] for each in openpyxl.load_workbook(path)}


def cleaned(path, mark, name="out.xlsx"):
    made = oddrow.scan(path, "mad", columns="size").review()
    oddrow.clean(path, mark(made), output := path.with_name(name))
    return output


def with_prefix(markup):
    return re.sub(r"<(/?)(?=\w)", r"<\1x:", markup).replace("xmlns=", "xmlns:x=")


@pytest.mark.parametrize("seed", range(16))
def test_only_the_decided_cells_change(tmp_path, seed):
    rng = random.Random(seed)
    gaps = [(rng.randrange(ROWS), column) for column in range(len(COLUMNS))]
    path = write(tmp_path / "in.xlsx", gaps=gaps, date_1904=seed % 2, constant_memory=False)
    if seed % 4 > 1:
        rewrite(path, "xl/worksheets/sheet1.xml", with_prefix)
    wanted, names = sheets(path), list(COLUMNS)
    dropped = rng.sample(range(ROWS), 2)

    def mark(made):
        for row in range(ROWS):
            chosen = {rng.randrange(len(names)), *(column for at, column in gaps if at == row)}
            new = {
                at: COLUMNS[names[at]][2:] if rng.random() < 0.8 else ("", None) for at in chosen
            }
            made.set(row, {names[at]: text for at, (text, _) in new.items()})
            for at, (_, value) in new.items():
                wanted["data"][row + 1][at] = value
        return made.drop(dropped)

    found = sheets(cleaned(path, mark))
    wanted["data"] = [each for row, each in enumerate(wanted["data"], -1) if row not in dropped]
    assert found == wanted
    assert {type(row[-1]) for row in found["data"][1:]} <= {bool, type(None)}


def test_cells_that_do_not_state_their_place(tmp_path):
    path = write(tmp_path / "in.xlsx")
    wanted = sheets(path)
    rewrite(path, "xl/worksheets/sheet1.xml", lambda text: re.sub(r' r="\w+"', "", text))
    wanted["data"][4][1] = "new"
    del wanted["data"][2]
    assert sheets(cleaned(path, lambda made: made.drop(1).set(3, {"name": "new"}))) == wanted


def test_a_date_gets_a_format_where_its_cell_had_another(tmp_path):
    def extra(book, sheet):
        sheet.write_blank("C3", None, book.add_format({"bold": True}))

    output = cleaned(write(tmp_path / "in.xlsx", extra), lambda m: m.set(1, {"day": "2023-03-04"}))
    cell = openpyxl.load_workbook(output)["data"]["C3"]
    assert (cell.value, cell.font.bold) == (datetime(2023, 3, 4), True)


def test_text_that_looks_like_an_escape_is_escaped(tmp_path):
    output = cleaned(write(tmp_path / "in.xlsx"), lambda made: made.set(1, {"name": "a_x0041_b"}))
    assert "a_x005F_x0041_b" in part(output, "xl/worksheets/sheet1.xml")


def test_removed_text_leaves_the_file_unless_another_cell_holds_it(tmp_path):
    output = cleaned(write(tmp_path / "in.xlsx"), lambda made: made.drop([1, 2]).blank(3, "name"))
    strings = part(output, "xl/sharedStrings.xml")
    assert [f"person {at}" in strings for at in range(5)] == [True, True, False, False, True]


@pytest.mark.parametrize("settings", ["", '<calcPr fullCalcOnLoad="0"/>', "<extLst/>"])
def test_formulas_are_recalculated_on_opening(tmp_path, settings):
    def extra(book, sheet):
        book.get_worksheet_by_name("notes").write_formula("B1", "=SUM(data!A:A)", None, 50)

    path = write(tmp_path / "in.xlsx", extra)
    rewrite(path, "xl/workbook.xml", lambda text: re.sub("<calcPr[^>]*>", settings, text))
    book = part(cleaned(path, lambda made: made.set(1, {"size": 3})), "xl/workbook.xml")
    assert re.findall("</sheets><calcPr[^>]*>", book) == ['</sheets><calcPr fullCalcOnLoad="1"/>']


@pytest.mark.parametrize("suffix", ["xlsx", "xlsm"])
def test_macros_stay_only_where_the_extension_allows_them(tmp_path, suffix):
    (macros := tmp_path / "vbaProject.bin").write_bytes(b"macros")
    path = write(tmp_path / "in.xlsm", lambda book, _: book.add_vba_project(str(macros)))
    output = cleaned(path, lambda made: made.drop(1), f"out.{suffix}")
    with zipfile.ZipFile(output) as archive:
        traces = [
            "xl/vbaProject.bin" in archive.namelist(),
            "macroEnabled" in part(output, "[Content_Types].xml"),
            "vbaProject" in part(output, "xl/_rels/workbook.xml.rels"),
        ]
    assert traces == [suffix == "xlsm"] * 3


def test_a_cell_that_cannot_change_alone_is_refused(tmp_path):
    def extra(book, sheet):
        sheet.write_array_formula("A2:A4", "{=ROW(A2:A4)}", None, 2)
        sheet.merge_range("B6:B8", "both")

    path = write(tmp_path / "in.xlsx", extra)
    for row, name, cause in [(1, "size", "A3 is part of an array"), (5, "name", "B7 is merged")]:
        with pytest.raises(InputError, match=cause):
            cleaned(path, lambda made, row=row, name=name: made.set(row, {name: 5}))
    assert list(tmp_path.iterdir()) == [path]
    found = sheets(cleaned(path, lambda made: made.drop(4)))["data"]
    assert found[5] == [None, "both", None, None, None, None]
