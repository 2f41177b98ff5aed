"""The generalised ESD test, against published values and its definition."""

import numpy as np
import pytest
from scipy import stats

import oddrow
from oddrow import ESD, InputError

# Rosner (1983), as in section 1.3.5.17.3 of the NIST/SEMATECH e-Handbook of Statistical Methods.
ROSNER = [
    *(-0.25, 0.68, 0.94, 1.15, 1.20, 1.26, 1.26, 1.34, 1.38, 1.43, 1.49, 1.49, 1.55, 1.56),
    *(1.58, 1.65, 1.69, 1.70, 1.76, 1.77, 1.81, 1.91, 1.94, 1.96, 1.99, 2.06, 2.09, 2.10),
    *(2.14, 2.15, 2.23, 2.24, 2.26, 2.35, 2.37, 2.40, 2.47, 2.54, 2.62, 2.64, 2.90, 2.92),
    *(2.92, 2.93, 3.21, 3.26, 3.30, 3.59, 3.68, 4.30, 4.64, 5.34, 5.42, 6.01),
]
STATISTICS = [3.118, 2.942, 3.179, 2.810, 2.815, 2.848, 2.279, 2.310, 2.101, 2.067]
CRITICAL_VALUES = [3.158, 3.151, 3.143, 3.136, 3.128, 3.120, 3.111, 3.103, 3.094, 3.085]


def naive_esd(values, steps, alpha=0.05):
    left, removed, statistics, count = list(values), [], [], 0
    for step in range(1, steps + 1):
        n, mean = len(left), np.mean(left)
        removed.append(max(left, key=lambda value: abs(value - mean)))
        statistics.append(abs(removed[-1] - mean) / np.std(left, ddof=1))
        t = stats.t.ppf(1 - alpha / (2 * n), n - 2)
        if statistics[-1] > (n - 1) * t / np.sqrt((n - 2 + t * t) * n):
            count = step
        left.remove(removed[-1])
    return removed[:count], statistics


def test_rosners_example():
    model = ESD().fit(ROSNER)
    # The handbook cuts its figures off after three decimals.
    np.testing.assert_allclose(model.steps_[0].statistics - 5e-4, STATISTICS, atol=5e-4)
    np.testing.assert_allclose(model.steps_[0].critical_values - 5e-4, CRITICAL_VALUES, atol=5e-4)
    assert np.flatnonzero(model.flagged_).tolist() == [51, 52, 53]
    assert not ESD(max_outliers=1).fit(ROSNER).flagged_.any()


def test_grubbs_example():
    """Section 1.3.5.17.1 of the handbook, which is one-sided at 0.05."""
    values = [199.31, 199.53, 200.19, 200.82, 201.92, 201.95, 202.18, 245.57]
    model = ESD(alpha=0.1, max_outliers=1).fit(values)
    assert model.steps_[0].statistics == pytest.approx([2.4687], abs=1e-4)
    assert model.steps_[0].critical_values == pytest.approx([2.032], abs=5e-4)
    assert np.flatnonzero(model.flagged_).tolist() == [7]


def test_flags_are_those_of_the_definition():
    rng = np.random.default_rng(0)
    for _ in range(200):
        values = rng.standard_t(rng.choice([1, 3, 30]), rng.integers(3, 40))
        values[: rng.integers(len(values) // 2)] += rng.choice([0, 4, 50])
        steps = int(rng.integers(1, (len(values) + 1) // 2))
        outliers, statistics = naive_esd(values, steps)
        model = ESD(max_outliers=steps).fit(values)
        np.testing.assert_allclose(model.steps_[0].statistics, statistics, rtol=1e-9)
        assert sorted(values[model.flagged_]) == sorted(outliers)


def test_a_new_row_is_judged_by_grubbs_test_beside_the_kept_values():
    model, kept = ESD().fit(ROSNER), ROSNER[:51]
    for fence, outwards in ((model.lower_[0], -1e-6), (model.upper_[0], 1e-6)):
        assert model.predict([fence - outwards, fence + outwards]).tolist() == [1, -1]
        assert naive_esd([*kept, fence + outwards], 1)[0]
        assert not naive_esd([*kept, fence - outwards], 1)[0]


def test_a_huge_value_costs_the_later_steps_no_digits():
    steps = ESD(max_outliers=4).fit([*(1e6 + np.array(ROSNER)), -1e300]).steps_[0]
    np.testing.assert_allclose(steps.statistics[1:], naive_esd(ROSNER, 3)[1], rtol=1e-8)


def test_running_out_of_steps_is_said_and_equal_values_go_together():
    values = [*np.linspace(0, 1, 200), 50, 50, 90]
    model = ESD(max_outliers=2).fit(values)
    assert np.flatnonzero(model.flagged_).tolist() == [200, 201, 202]
    assert "raise max_outliers" in model.blind_spots_[0]


def test_columns_with_gaps_are_tested_on_their_own_values():
    table = {"a": [*ROSNER, None, None], "b": [None] * 54 + [1.0, 2.0], "c": [4] * 55 + [9]}
    result = oddrow.scan(table, "esd")
    assert sorted(result.flagged_rows) == [51, 52, 53, 55]
    assert not len(result.detector.steps_[1].values)


@pytest.mark.parametrize("parameters", [{"alpha": 0}, {"max_outliers": 0}, {"max_outliers": 1.5}])
def test_bad_parameters_are_refused(parameters):
    with pytest.raises(InputError, match="give a"):
        ESD(**parameters).fit(ROSNER)
