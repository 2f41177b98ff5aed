"""Write one table in many dialects, and read the same table back."""

import csv
import gzip
import io
from datetime import datetime, timedelta

import numpy as np
import pytest

from oddrow.table.load import conform_table, load_table

CITIES = ["Zürich", "São Paulo", "Paris, TX", 'The "Big" Apple', "Two\nlines", "L'Aquila; IT"]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y", "%d-%b-%y", "%Y/%m/%d"]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def make_columns(rng):
    rows = int(rng.integers(12, 260))
    days = rng.integers(15_000, 19_000, rows)
    days[rng.integers(rows)] = 18_287  # 26 January: the order of day and month can be told.
    amounts = rng.normal(900, 2000, rows).round(2).tolist()
    amounts[rng.integers(1, rows)] = None
    columns = {
        "city": [pick(rng, CITIES) for _ in range(rows)],
        "day": days.tolist(),
        "count": rng.integers(0, 9, rows).tolist(),
        "zip": [f"{code:05d}" for code in rng.choice([501, 2134, 90210], rows)],
    }
    columns["zip"][0] = "00501"
    names = ["amount", "count", *(name for name in ("city", "day", "zip") if rng.random() < 0.7)]
    columns["amount"] = amounts
    return {str(name): columns[name] for name in rng.permutation(names)}


def spell_amount(value, decimal, group, style):
    digits = f"{abs(value):,.2f}".translate({ord(","): group, ord("."): decimal})
    positive, negative = style
    return (negative if value < 0 else positive).format(digits)


def write(rng, columns):
    """The file's bytes, the line on which each record starts, and whether it has a header."""
    separator, decimal = pick(rng, [",.", ",,", ";,", ";.", "\t.", "\t,", "|."])
    group = pick(rng, ["", "", " ", "," if decimal == "." else "."])
    style = pick(rng, [("{}", "-{}"), ("${}", "-${}"), ("{} €", "-{} €"), ("{}", "({})")])
    date_format, gap = pick(rng, DATE_FORMATS), pick(rng, ["", "NA", "?", "n/a", "-"])
    spell = {
        "amount": lambda v: gap if v is None else spell_amount(v, decimal, group, style),
        "day": lambda v: (datetime(1970, 1, 1) + timedelta(v)).strftime(date_format),
    }
    end = pick(rng, ["\n", "\r\n", "\r"])
    stream = io.StringIO(newline="")
    quoting = pick(rng, [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(stream, delimiter=separator, quoting=quoting, lineterminator=end)
    left, right = pick(rng, [([], []), ([], []), ([], [""]), ([""], [])])
    has_header = rng.random() < 0.8
    if has_header:
        titles = [["Quarterly report"], ["Exported", "2024-05-01"], []]
        writer.writerows(pick(rng, [[], [], titles[:1], titles]))
        writer.writerow([*left, *columns, *right])
        if rng.random() < 0.2:
            units = {"amount": "(EUR)", "count": "(pieces)"}
            writer.writerow([*left, *(units.get(name, "") for name in columns), *right])
    lines = []
    for record in zip(*columns.values(), strict=True):
        if rng.random() < 0.02:
            writer.writerow([])
        lines.append(len(stream.getvalue().splitlines()) + 1)
        cells = [spell.get(name, str)(cell) for name, cell in zip(columns, record, strict=True)]
        if end == "\r" and any("\n" in cell for cell in cells):
            # Older Pythons quote only the line end that they were told to write.
            csv.writer(
                stream, delimiter=separator, quoting=csv.QUOTE_ALL, lineterminator=end
            ).writerow([*left, *cells, *right])
        else:
            writer.writerow([*left, *cells, *right])
    text = stream.getvalue()
    encoding = pick(rng, ["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
    content = (text if rng.random() < 0.8 else text.removesuffix(end)).encode(encoding)
    return gzip.compress(content) if rng.random() < 0.1 else content, lines, has_header


@pytest.mark.parametrize("seed", range(120))
def test_any_dialect_reads_back(seed):
    rng = np.random.default_rng(seed)
    columns = make_columns(rng)
    content, lines, has_header = write(rng, columns)
    table = load_table(io.BytesIO(content))
    assert table.source.has_header == has_header
    if has_header:
        assert table.values.columns == list(columns)
    assert [cells.to_list() for cells in table.values] == list(columns.values())
    assert table.lines.tolist() == lines
    assert {issue.kind for issue in table.issues} <= {"title", "units", "encoding"}
    assert conform_table(io.BytesIO(content), table.columns).values.equals(table.values)
