import numpy as np
import pytest
from command import oddrow_command

import oddrow


def parcels(rng, count=2000):
    return {
        "mass": rng.lognormal(1, 0.3, count).round(2),
        "depot": rng.choice(["east", "west", "north"], count),
    }


@pytest.mark.parametrize("count", [8, 100, 600])
@pytest.mark.parametrize("factor", [1000, 0.01])
def test_another_unit_is_one_fault_with_the_true_values(count, factor, rng):
    table = parcels(rng)
    truth = table["mass"][:count].copy()
    table["mass"][:count] *= factor
    result = oddrow.scan(table)
    (fault,) = result.faults
    assert (fault.kind, fault.column, fault.rows) == ("mixed_units", "mass", (*range(count),))
    np.testing.assert_allclose(np.array(fault.remedy.values, float), truth)
    assert len(result.flagged_rows) <= 1


def test_a_fault_does_not_hide_the_rows_that_are_odd_besides(rng):
    table = parcels(rng)
    table["mass"][:300] *= 1000
    table["mass"][1500] = 40
    assert oddrow.scan(table).flagged_rows[0] == 1500


def test_named_units_on_both_sides(rng):
    heights = rng.normal(66, 3, 600)
    heights[:60] *= 2.54
    heights[60:100] /= 12
    faults = oddrow.scan({"height": heights.round(1)}).faults
    assert sorted(each.rows for each in faults) == [(*range(60),), (*range(60, 100),)]


def test_a_population_that_another_column_explains_is_no_fault(rng):
    table = parcels(rng)
    table["mass"][table["depot"] == "north"] *= 1000
    assert not oddrow.scan(table).faults


@pytest.mark.parametrize("spread", [0.5, 1.5, 3])
def test_a_long_tail_is_no_unit(spread, rng):
    for count in (30, 100, 3000):
        assert not oddrow.scan({"income": rng.lognormal(8, spread, count).round()}).faults


def test_a_junk_value_that_many_rows_share(rng):
    table = parcels(rng)
    table["mass"][:150] = 1234
    result = oddrow.scan(table)
    assert [(each.kind, each.value, each.count) for each in result.faults] == [
        ("junk_value", 1234, 150)
    ]
    assert not result.flagged[:150].any()


def test_a_fault_is_no_all_clear_and_is_marked_in_exports(rng, tmp_path):
    table = parcels(rng, 300)
    table["mass"][:40] *= 1000
    result = oddrow.scan(table)
    frame = result.to_frame()
    assert (frame["verdict"][:40] == "likely_error").all()
    assert "mixed units" in frame["reason"][0]
    frame.select("mass", "depot").write_csv(tmp_path / "parcels.csv")
    done = oddrow_command("scan", tmp_path / "parcels.csv", "--fail-on-outliers")
    assert done.returncode == 1 and "1 fault" in done.stdout
    assert "none stands out" not in done.stdout
    assert "divide these 40 values by 1000" in " ".join(done.stdout.split())


def test_days_just_after_an_epoch_are_placeholders(rng):
    joined = np.datetime64("2024-01-01") + rng.integers(0, 1500, 500)
    joined[:8], joined[8:10] = np.datetime64("1900-01-01"), np.datetime64("1900-01-05")
    result = oddrow.scan({"joined": joined, "fee": rng.normal(30, 3, 500)})
    assert {row for fault in result.faults for row in fault.rows} == set(range(10))


def test_a_second_population_that_no_factor_fits_is_a_fault_without_a_remedy(rng):
    fevers = rng.normal(37, 0.4, 400)
    fevers[:45] = fevers[:45] * 1.8 + 32
    (fault,) = oddrow.scan({"fever": fevers.round(1)}).faults
    assert (fault.kind, fault.rows, fault.remedy) == ("second_population", (*range(45),), None)


def test_a_chance_gap_in_a_wide_column_is_no_other_unit():
    rng = np.random.default_rng(0)
    damage = 10 ** np.r_[rng.uniform(0, 1.4, 55), rng.uniform(2.05, 3.4, 13)]
    assert not oddrow.scan({"damage": damage.round(1)}).issues


def test_a_wrong_sign_is_not_mended_as_another_unit(rng):
    weights = rng.normal(4, 0.6, 900).round(2)
    weights[:60] *= 1000
    weights[0] *= -1
    result = oddrow.scan({"weight": weights})
    assert result.issues[0].rows == tuple(range(1, 60))
    assert result.flagged[0]


def test_the_cells_of_a_fault_bend_no_verdict(rng):
    weights = rng.normal(4, 0.6, 900).round(2)
    weights[:60] *= 1000
    weights[70] = 412
    finding = oddrow.scan({"weight": weights}).explain(70)[0]
    assert (finding.verdict, finding.suggestions) == ("likely_error", {"weight": "4.12"})


def test_a_second_block_of_serial_numbers_is_no_fault(rng):
    numbers = np.r_[rng.integers(1000, 90_000, 150), 930_000_000 + rng.integers(0, 200, 30)]
    assert not oddrow.scan({"facility": rng.choice(numbers, 400)}).faults


@pytest.mark.parametrize("count", [1, 9])
def test_fahrenheit_among_celsius(rng, count):
    true = rng.normal(36.9, 0.4, 90).round(1)
    written = np.r_[(true[:count] * 1.8 + 32).round(1), true[count:]]
    result = oddrow.scan({"temperature": written})
    if count == 1:
        mended = list(result.explain(0)[0].suggestions.values())
    else:
        (issue,) = result.issues
        mended = issue.remedy.values
    assert list(map(float, mended)) == true[:count].tolist()


@pytest.mark.parametrize(("count", "has_remedy"), [(30, False), (120, True)])
def test_a_narrow_gap_gives_a_remedy_only_for_many_rows(count, has_remedy):
    prices = (10 ** np.random.default_rng(0).uniform(1, 2.2, 600)).round(2)
    prices[:count] *= 100
    (fault,) = oddrow.scan({"price": prices}).faults
    assert (fault.remedy is not None) == has_remedy


def test_errors_of_many_sizes_get_no_one_remedy():
    rng = np.random.default_rng(0)
    values = rng.normal(50, 5, 20_000)
    values[:22] *= np.r_[rng.uniform(75, 110, 14), np.linspace(3, 8, 8)]
    assert not any(each.remedy for each in oddrow.scan({"value": values}).faults)
