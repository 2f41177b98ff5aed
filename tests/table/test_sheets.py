"""Workbooks as people lay them out."""

import io
from datetime import time

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P

from oddrow import InputError
from oddrow.table.load import load_table


def read(save):
    save(stream := io.BytesIO())
    return load_table(io.BytesIO(stream.getvalue()))


def sheet_of(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for span in merged:
        book.active.merge_cells(span)
    return read(book.save)


def open_document(rows):
    document, table = OpenDocumentSpreadsheet(), Table(name="data")
    document.spreadsheet.addElement(table)
    for cells in rows:
        table.addElement(row := TableRow())
        for cell in cells:
            row.addElement(cell)
    return read(document.write)


def word(text, **spans):
    cell = TableCell(valuetype="string", **spans)
    cell.addElement(P(text=text))
    return cell


RECORDS = [["oak" if at < 4 else "elm", at + 0.5, at + 1.5, 9.5 - at, 2.5] for at in range(8)]


@pytest.mark.parametrize("title", [[], [["Growth in spring"]]])
def test_two_rows_of_headings_and_labels_merged_down(title):
    top = len(title) + 1
    headings = [["Tree", "April", None, "May", None], [None, "Low", "High", "Low", "High"]]
    spans = [f"A{top}:A{top + 1}", f"B{top}:C{top}", f"D{top}:E{top}", *["A1:E1"] * len(title)]
    spans += [f"A{top + 2}:A{top + 5}", f"A{top + 6}:A{top + 9}"]
    table = sheet_of([*title, *headings, *RECORDS], spans)
    assert table.raw.columns == ["Tree", "April Low", "April High", "May Low", "May High"]
    assert table.raw.rows() == [*map(tuple, RECORDS)]
    assert table.lines[0] == top + 2


def test_a_merged_title_is_no_heading():
    table = sheet_of([["Growth in spring"], list("abcde"), *RECORDS], ["A1:E1"])
    assert table.raw.columns == list("abcde")


def test_times_durations_and_merged_labels_of_an_open_document():
    times = ["PT06H00M00S", "PT51H00M00S", "PT12H00M00S"]
    labels = [word("oak", numberrowsspanned=2), CoveredTableCell(), word("elm")]
    rows = [
        [label, TableCell(valuetype="time", timevalue=each)]
        for label, each in zip(labels, times, strict=True)
    ]
    table = open_document([[word("tree"), word("took")], *rows])
    assert table.values.rows() == [("oak", 0.25), ("oak", 2.125), ("elm", 0.5)]


@pytest.mark.parametrize("is_1904", [False, True])
@pytest.mark.parametrize("pattern", ["[h]:mm", "hh:mm"])
def test_durations_are_days_under_any_format(pattern, is_1904):
    def save(stream):
        with xlsxwriter.Workbook(stream, {"date_1904": is_1904}) as book:
            style = book.add_format({"num_format": pattern})
            book.add_worksheet().write_column(0, 0, ["took", 0.5, 0.25, 1, 1.25, 70.5], style)

    assert read(save).values["took"].to_list() == [0.5, 0.25, 1, 1.25, 70.5]


def test_an_old_workbook_that_states_a_western_code_page():
    sheet = (book := xlwt.Workbook()).add_sheet("Größen")
    for row, cells in enumerate([["Größe", "Ort"], [1.5, "Łódź"], [2.5, "Köln"]]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(saved := io.BytesIO())
    code_page = b"\x42\x00\x02\x00"
    content = saved.getvalue().replace(code_page + b"\xb0\x04", code_page + b"\xe4\x04")
    assert content != saved.getvalue()
    table = load_table(io.BytesIO(content))
    assert table.raw.to_dict(as_series=False) == {"Größe": [1.5, 2.5], "Ort": ["Łódź", "Köln"]}


def test_formulas_without_results_are_reported():
    rows = [[at + 0.5, time(at), f"=A{at + 2}*2"] for at in range(4)]
    (issue,) = sheet_of([["size", "at", "twice"], *rows]).issues
    assert (issue.kind, issue.severity, issue.rows) == ("uncalculated", "fault", (0, 1, 2, 3))
    assert "C2" in issue.message
    with pytest.raises(InputError, match="no stored result"):
        sheet_of([["twice"], ["=1*2"], ["=2*2"]])


@pytest.mark.parametrize("spans", [["A1:C1"], ["A1:C1", "D1:E1"]])
def test_a_merged_caption_with_a_remark_beside_it_is_no_heading(spans):
    table = sheet_of([["Measured by:", None, None, "the warden"], list("abcde"), *RECORDS], spans)
    assert table.raw.columns == list("abcde") and len(table) == len(RECORDS)


def test_pandas_names_its_index_below_two_rows_of_headings():
    headings = pd.MultiIndex.from_product([["April", "May"], ["Low", "High"]])
    trees = pd.Index([each[0] for each in RECORDS], name="Tree")
    table = read(pd.DataFrame([each[1:] for each in RECORDS], trees, headings).to_excel)
    assert table.raw.columns == ["Tree", "April Low", "April High", "May Low", "May High"]
    assert table.raw.rows() == [*map(tuple, RECORDS)]
