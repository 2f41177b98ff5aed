import numpy as np
from findings import flagged_rows, only_finding

import oddrow
from oddrow.checks import scan
from oddrow.checks.numbers.groups import Groups


def test_a_value_wrong_for_its_group(rng, monkeypatch):
    monkeypatch.setattr(scan, "CHECKS", (Groups,))
    kind = rng.choice(["child", "adult"], 900)
    height = np.where(kind == "child", rng.normal(110, 6, 900), rng.normal(172, 8, 900)).round()
    kind[5], height[5] = "child", 175
    finding = oddrow.scan({"kind": kind, "height": height}).explain()[0]
    children = (kind == "child").sum()
    assert (finding.row, set(finding.columns)) == (5, {"height", "kind"})
    assert f"{children - 1} of the {children} rows with kind = child run from" in finding.reason
    assert finding.peers[0].level == "child"


def test_a_long_table_with_five_rows_a_measure():
    readings = {
        "sodium": [139, 141, 137, 143, 140],
        "potassium": [4.1, 3.8, 138, 4.4, 4.0],
        "glucose": [88, 95, 102, 79, 91],
        "creatinine": [0.9, 1.1, 0.8, 1.0, 0.7],
    }
    table = {"measure": np.repeat([*readings], 5), "value": np.ravel([*readings.values()])}
    assert flagged_rows(table) == [7]


def test_a_group_of_two_columns(rng):
    shift, line = rng.choice(["day", "night"], 800), rng.choice(["old", "new"], 800)
    shift[3], line[3] = "day", "new"
    output = np.where((shift == "day") == (line == "new"), 90, 40) + rng.normal(0, 3, 800)
    output[3] = 41
    finding = oddrow.scan({"shift": shift, "line": line, "output": output.round(1)}).explain()[0]
    assert (finding.row, set(finding.columns)) == (3, {"shift", "line", "output"})


def test_a_row_off_a_curve_among_unrelated_columns(rng):
    along = rng.uniform(-3, 3, 5000)
    table = np.column_stack([along, np.sin(2 * along), rng.normal(size=(5000, 3))])
    table[:, 1] += 0.05 * rng.normal(size=5000)
    table[0] = 0.8, -0.6, 0.3, -0.5, 0.1
    finding = oddrow.scan(table).explain()[0]
    assert (finding.row, set(finding.columns)) == (0, {"x0", "x1"})


def test_a_value_that_is_absurd_for_its_group_is_an_error(rng):
    period = np.repeat(["month", "day"], [300, 100])
    rent = np.where(period == "month", rng.normal(1500, 250, 400), rng.normal(60, 12, 400)).round()
    rent[8] = 2
    finding = only_finding({"period": period, "rent": rent})
    assert (finding.row, finding.verdict, finding.suggestions) == (8, "likely_error", {})


def test_a_value_wrong_for_a_subject_that_a_number_names(rng):
    own = rng.normal(70, 12, 60)
    own[10] = 60
    weights = np.repeat(own, 5) + rng.normal(0, 0.5, 300)
    weights[52] = 81
    table = {"patient_id": np.repeat(np.arange(501, 561), 5), "weight": weights.round(1)}
    finding = oddrow.scan(table).explain()[0]
    assert finding.row == 52 and "4 of the 5 rows with patient_id = 511" in finding.reason


def test_the_heavy_tail_of_one_kind_hides_no_slip_in_another(rng):
    kinds = {"sodium": (140, 0.02), "potassium": (4.2, 0.1), "crp": (4, 1.3), "alt": (25, 0.7)}
    centres, spreads = np.tile(np.array(list(kinds.values())).T, 12)
    value = (centres * rng.lognormal(0, spreads)).round(1)
    value[:4] = 1415, 41, 310, 1450
    assert {0, 1} <= {*flagged_rows({"test": list(kinds) * 12, "value": value})}


def test_the_edge_of_a_cluster_that_reaches_into_a_range_is_not_odd_for_it():
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(0, 10, 3000), rng.uniform(20, 30, 3000), rng.uniform(5, 5.2, 5)]
    y = np.r_[rng.normal(0, 1, 3000), rng.normal(12, 1, 3005)]
    result = oddrow.scan({"x": x, "y": y})
    cells = {(cell.check, cell.column) for each in result.explain() for cell in each.cells}
    assert ("group", "y") not in cells
