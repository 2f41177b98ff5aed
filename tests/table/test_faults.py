"""Missing-value codes, totals rows and rows loaded twice."""

import io
from datetime import date

import numpy as np
import polars as pl
import pytest

from oddrow.sample import sample_path
from oddrow.table.load import load_table
from oddrow.table.options import ReadOptions

CLEAN = {
    "normal": lambda rng, n: rng.normal(0, 300, n).round(),
    "around zero": lambda rng, n: rng.normal(6, 3, n).round(),
    "counts": lambda rng, n: rng.poisson(rng.uniform(0.2, 15), n),
    "hundreds": lambda rng, n: rng.normal(0, 300, n).round(-2),
    "lognormal": lambda rng, n: rng.lognormal(3, 1.5, n).round(),
    "mostly zero": lambda rng, n: rng.normal(50, 5, n).round(2) * (rng.random(n) < 0.2),
    "some zeros": lambda rng, n: rng.lognormal(3, 1, n).round(2) * (rng.random(n) < 0.97),
    "two values": lambda rng, n: rng.choice([-1, 1], n),
    "scale": lambda rng, n: rng.integers(-1, 6, n),
    "capped": lambda rng, n: np.minimum(rng.exponential(400, n).round(), 999),
    "percent": lambda rng, n: rng.integers(0, 100, n),
    "prices": lambda rng, n: rng.choice([19, 49, 99, 149, 199, 999], n),
    "losses": lambda rng, n: np.maximum(rng.normal(0, 60, n), -100).round(1),
}


@pytest.mark.parametrize("name", CLEAN)
def test_clean_columns_have_no_faults(name):
    rng = np.random.default_rng(0)
    for rows in (30, 300, 3000):
        table = load_table(np.column_stack([CLEAN[name](rng, rows) for _ in range(20)]))
        assert table.issues == ()


def test_minus_one_is_no_code_on_a_scale_that_runs_past_it():
    values = [0] * 8 + [1] * 3 + [-1] * 4 + [-1.25] * 2 + [1.25, 1.5, 1.75]
    assert not load_table({"duration": np.array(values, float)}).issues


@pytest.mark.parametrize(
    ("code", "count", "mean"),
    [(-999, 40, 0), (-200, 900, 50), (99999, 20, 50), (-1, 30, 50), (999.9, 9, 0), (0, 25, 70)],
)
def test_a_common_code_becomes_a_gap(code, count, mean):
    values = np.random.default_rng(0).normal(mean, 10, 1000).round(1)
    values[:count] = code
    table = load_table(values)
    assert table.columns[0].missing_codes == (code,)
    assert table.values["x0"].null_count() == count
    assert [(i.kind, i.value, i.count) for i in table.issues] == [("sentinel", code, count)]
    for kept in (
        load_table(values, ReadOptions(keep_codes=True)),
        load_table(values, find_codes=False),
    ):
        assert kept.values["x0"].null_count() == 0


def test_a_rare_code_stays_and_a_slip_hides_no_code():
    values = np.random.default_rng(0).normal(70, 10, 1000).round(1)
    values[:2], values[2:30], values[30:50], values[50] = 0, -999, 999, 70_000
    table = load_table(values)
    assert (table.columns[0].missing_codes, table.columns[0].rare_codes) == ((-999, 999), (0,))
    assert table.values["x0"][0] == 0


def test_a_date_code():
    days = [date(2024, 1, day) for day in range(1, 21)] + [date(9999, 12, 31)] * 5
    table = load_table({"until": days})
    assert [(issue.value, issue.count) for issue in table.issues] == [("9999-12-31", 5)]


@pytest.mark.parametrize("label", ["Total", ""])
def test_a_totals_row_changes_nothing_else(label):
    clean = load_table(sample_path())
    quantity, total = clean.values["quantity"].sum(), clean.values["total"].sum()
    content = sample_path().read_bytes() + f",{label},,,,{quantity:.0f},,{total:.2f},,\n".encode()
    table = load_table(io.BytesIO(content))
    assert [(issue.kind, issue.rows) for issue in table.issues] == [("totals", (600,))]
    assert table.columns == clean.columns
    assert table.values.head(600).equals(clean.values)
    assert set(table.values.row(600)) == {None}
    assert table.raw["total"][600] == f"{total:.2f}"


def test_a_sum_by_chance_is_no_totals_row():
    assert load_table({"a": [1, 2, 3, 6], "b": [5, 1, 2, 4]}).issues == ()


def test_a_block_loaded_twice():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"n": range(200), "a": rng.random(200), "b": rng.integers(0, 5, 200)})
    doubled = pl.concat([frame, frame[50:130]])
    for table in (load_table(doubled), load_table(doubled.with_columns(n=pl.int_range(280)))):
        assert [(i.kind, i.rows) for i in table.issues] == [("duplicate_load", (*range(200, 280),))]
        assert table.column("n").role == "identifier"


def test_rows_that_repeat_by_nature_are_no_double_load():
    assert load_table(np.random.default_rng(0).integers(0, 3, (5000, 2))).issues == ()
    assert load_table(np.tile(np.arange(12).reshape(6, 2), (40, 1))).issues == ()


def test_subtotals_and_closing_summaries():
    content = (
        "shop,a,b\nx,1,2\ny,4,5\nNorth total,5,7\nz,2,2\nw,5,3\nSouth total,7,5\n"
        "Total,12,12\nAverage,3,3\n"
    )
    assert load_table(io.BytesIO(content.encode())).void_rows == (2, 5, 6, 7)


def test_a_label_alone_makes_no_totals_row():
    table = load_table({"firm": ["Shell", "Eni", "BP", "Total"], "sales": [9.5, 3.5, 7.25, 6.5]})
    assert table.issues == ()


@pytest.mark.parametrize(("cell", "severity"), [("ND", "note"), ("1O.5", "fault")])
def test_bounds_alone_are_no_fault(cell, severity):
    table = load_table({"lead": ["<5", cell, *(f"{each / 2}" for each in range(10, 90))]})
    assert [(each.kind, each.severity) for each in table.issues] == [("unreadable", severity)]
