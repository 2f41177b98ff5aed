import numpy as np
import pytest
from findings import accused_rows, flagged_rows, suggestions

import oddrow


def purposes(table, **options):
    return oddrow.scan(table, **options).to_dict()["purposes"]


@pytest.fixture
def ledger(rng):
    suppliers = rng.choice(np.arange(300, 900, 13), 400)
    suppliers[:2] = 71_300, 71_950
    return {"supplier_no": suppliers, "paid": rng.normal(80, 9, 400).round(2)}


def test_a_number_that_labels_is_never_extreme(ledger):
    result = oddrow.scan(ledger)
    assert purposes(ledger) == {"supplier_no": "code", "paid": "measurement"}
    assert not accused_rows(result) and not suggestions(result)


def test_a_purpose_can_be_overridden(ledger):
    assert {0, 1} <= set(flagged_rows(ledger, roles={"supplier_no": "numeric"}))
    renamed = {"who": ledger["supplier_no"], "paid": ledger["paid"]}
    assert purposes(renamed, roles={"who": "code"})["who"] == "code"


@pytest.mark.parametrize("options", [{}, {"roles": {"wind_dir": "angle"}}])
def test_an_angle_wraps(options, rng):
    winds = rng.normal(350, 8, 300).round() % 360
    winds[50] = 170
    result = oddrow.scan({"wind_dir": winds}, **options)
    assert result.flagged_rows.tolist() == [50]
    assert "run from 3" in result.explain()[0].reason


def test_a_clock_time_wraps(rng):
    minutes = rng.normal(-40, 20, 300).astype(int) % 1440
    minutes[[7, 8]] = 11 * 60, 5
    assert flagged_rows({"asleep": [f"{each // 60:02}:{each % 60:02}" for each in minutes]}) == [7]


def test_noise_in_the_last_bits_is_equality(rng):
    shares = rng.dirichlet(np.ones(7), 500)
    assert len(np.unique(shares.sum(axis=1))) > 1
    assert flagged_rows({"whole": shares.sum(axis=1), "order": rng.uniform(size=500)}) == []


@pytest.mark.parametrize(
    ("name", "values", "codes"),
    [
        ("answer", [1, 2, 3, 4, 5, 6] * 30 + [9] * 8, [9]),
        ("children", [0] * 60 + [1] * 40 + [2] * 20 + [3] * 6 + [4, 5, 9], []),
        ("season", [93, 96, 99] * 40, []),
        ("pulse", [*range(55, 100)] * 5 + [0] * 6, [0]),
        ("log_staff", [*np.linspace(3, 6, 200)] + [0] * 6, []),
    ],
)
def test_a_code_needs_evidence(name, values, codes):
    issues = oddrow.scan({name: np.array(values, float)}).issues
    assert [each.value for each in issues if each.kind == "sentinel"] == codes


def test_zeros_that_agree_are_no_code(rng):
    calls, minutes = rng.normal(100, 12, 900).round(), rng.normal(200, 25, 900).round(1)
    calls[:2] = minutes[:2] = 0
    result = oddrow.scan({"calls": calls, "minutes": minutes})
    assert not result.faults and not accused_rows(result)


def test_clock_times_written_as_numbers_wrap(rng):
    leaves = rng.integers(6 * 60, 23 * 60 + 30, 3000)
    arrives = (leaves + rng.integers(20, 45, 3000)) % 1440
    table = {"leave_time": leaves, "arrive_time": arrives}
    result = oddrow.scan({name: each // 60 * 100 + each % 60 for name, each in table.items()})
    assert (arrives < 60).any() and not result.flagged.any()


def test_a_remark_after_a_name_does_not_hide_a_label(rng):
    table = {"zip (5 digits)": rng.choice([2134, 2139, 2446, 60601, 60602], 300)}
    result = oddrow.scan(table | {"amount": rng.normal(50, 5, 300)})
    assert result.detector.purposes.of["zip (5 digits)"] == "code"
