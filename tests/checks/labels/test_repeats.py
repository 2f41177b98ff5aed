import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow.checks.labels.copies import find_twins


def payments(rng, count=300):
    return pl.DataFrame(
        {
            "voucher": [f"V{5000 + at}" for at in range(count)],
            "payee": rng.choice([f"firm {each}" for each in "abcdefghijklmnop"], count),
            **{name: rng.uniform(10, 900, count).round(2) for name in ("net", "fee", "paid")},
        }
    )


def panel(rng):
    plots, years = np.divmod(np.arange(400), 20)
    names = [f"plot {chr(97 + each)}" for each in plots]
    return pl.DataFrame({"plot": names, "year": 2000 + years, "flowers": rng.integers(0, 4, 400)})


def repeats(result):
    return {each.row: each for each in result.explain() if each.cells[0].check == "repeat"}


def test_twins_match_a_dictionary(rng):
    prints = [each or None for each in rng.integers(0, 60, 100).tolist()]
    expected = {
        row: prints.index(each)
        for row, each in enumerate(prints)
        if each and prints.index(each) < row
    }
    assert dict(np.transpose(find_twins(pl.Series(prints, dtype=pl.UInt64)))) == expected


@pytest.mark.parametrize(("make", "key"), [(payments, {"voucher"}), (panel, {"plot", "year"})])
def test_a_row_entered_twice(make, key, rng):
    table = make(rng)
    result = oddrow.scan(pl.concat([table, table[40]]))
    assert set(result.detector.purposes.key) == key
    (finding,) = repeats(result).values()
    assert (finding.row, finding.twin, finding.verdict) == (len(table), 40, "likely_error")


def test_a_row_entered_again_under_a_new_number(rng):
    table = payments(rng)
    again = table[40].with_columns(voucher=pl.lit("V5300"))
    (finding,) = repeats(oddrow.scan(pl.concat([again, table]))).values()
    assert (finding.row, finding.twin, finding.verdict) == (0, 41, "unclear")


def test_a_key_with_different_values_is_an_error_only_if_declared(rng):
    table = payments(rng)
    table[200, "voucher"] = "V5003"
    for key, verdict in (("auto", "unclear"), ("voucher", "likely_error")):
        found = repeats(oddrow.scan(table, key=key)).values()
        assert {(each.row, each.twin, each.verdict) for each in found} == {
            (3, 200, verdict),
            (200, 3, verdict),
        }
    assert not repeats(oddrow.scan(table, key="none"))


def test_many_copies_are_one_fault_whose_remedy_drops_them(rng):
    table = payments(rng)
    result = oddrow.scan(pl.concat([table, table[::3]]))
    (fault,) = result.faults
    assert (fault.rows, fault.remedy.values) == (tuple(range(300, 400)), None)
    assert not repeats(result)


def test_random_numbers_that_clash_by_chance_are_no_key(rng):
    refs = [f"R{each}" for each in rng.integers(10**5, 10**6, 6000)]
    result = oddrow.scan({"ref": refs, "size": rng.random(6000)})
    assert len(set(refs)) < 6000
    assert not repeats(result)
    assert not result.faults


@pytest.mark.parametrize("levels", [3, 12, 40])
@pytest.mark.parametrize("is_numbered", [False, True])
def test_natural_repeats_are_passed_over(levels, is_numbered, rng):
    table = pl.DataFrame(rng.integers(0, levels, (600, 3)))
    result = oddrow.scan(table.with_row_index("id") if is_numbered else table)
    assert not repeats(result)
    assert not result.faults


@pytest.mark.parametrize("count", [1, 12])
def test_an_invoice_paid_twice_is_found_though_others_share_day_and_payee(count, rng):
    days = np.datetime64("2030-01-01") + rng.integers(0, 700, 1500)
    sums = rng.choice(90_000, 1500, replace=False) / 100
    table = payments(rng, 1500).select("voucher", "payee", day=days, net=sums)
    again = table[: 50 * count : 50].with_columns(pl.col("voucher").str.replace("V5", "V7"))
    result = oddrow.scan(pl.concat([table, again]))
    listed = [row for each in result.faults for row in each.rows]
    assert sorted([*repeats(result), *listed]) == [*range(1500, 1500 + count)]


def test_the_lines_of_an_order_share_its_number(rng):
    table = payments(rng, 3000).with_columns(line=1)
    more = payments(rng, 3000)[::200].with_columns(line=2)
    result = oddrow.scan(pl.concat([table, more]))
    assert not repeats(result)
    assert not result.faults
