import numpy as np
import polars as pl
import pytest
from scipy import stats

import oddrow
from oddrow import IQR, MAD, ControlChart, DistributionTail, InputError, ZScore
from oddrow.detectors.per_column.iqr import QUANTILE_TYPES

RULES = [IQR, ZScore, MAD, DistributionTail, ControlChart]


def flagged(rule, data):
    return np.flatnonzero(rule.fit(data).flagged_).tolist()


def normal(rows, width=1):
    return np.random.default_rng(0).normal(size=(rows, width))


@pytest.mark.parametrize("method", QUANTILE_TYPES)
def test_quartiles_equal_numpys(method):
    for rows in range(2, 18):
        table = normal(rows, 2)
        rule = IQR(method).fit(table)
        expected = np.quantile(table, [0.25, 0.75], axis=0, method=method)
        np.testing.assert_allclose([rule.q1_, rule.q3_], expected)


@pytest.mark.parametrize(
    ("quartile", "upper", "name"),
    [(7, 8.5, "type 7"), ("hinges", 9.5, "hinges"), (6, 12.375, "type 6")],
)
def test_the_result_names_its_quartiles(quartile, upper, name):
    result = oddrow.scan([1, 2, 3, 4, 5, 9], "iqr", quartile=quartile)
    assert result.detector.upper_[0] == upper
    assert name in result.to_dict()["method"]["threshold"]


@pytest.mark.parametrize("unit", [0.1, 0.07, 1 / 3, 1e-9])
@pytest.mark.parametrize("offset", [0, 0.3, 1234.56, -1e6])
def test_a_value_on_a_fence_is_not_flagged(unit, offset):
    values = (np.array([-4, 1, 2, 3, 4, 5, 6, 7, 12]) + offset) * unit
    rule = IQR().fit(values)
    assert not rule.flagged_.any()
    assert rule.whiskers_[:, 0].tolist() == [values[0], values[-1]]
    assert not IQR(coef=9).fit(values).recut(threshold=1.5).flagged_.any()
    chart = ControlChart(offset * unit, unit).fit((np.array([2, -3, 3.001]) + offset) * unit)
    assert chart.zones_.tolist() == ["in", "warning", "out"]


@pytest.mark.parametrize("rule", [*(each() for each in RULES), ZScore(alpha=0.013)], ids=repr)
def test_the_fences_are_where_flags_begin(rule):
    rule.fit(normal(50, 20) * 0.37 + 11)
    assert rule.predict([rule.lower_, rule.upper_]).tolist() == [1, 1]
    assert rule.predict([rule.lower_ - 1e-6, rule.upper_ + 1e-6]).tolist() == [-1, -1]


def test_zero_spread_gives_finite_ordered_scores():
    values = [7] * 6 + [7.001, 900]
    assert flagged(MAD(), values) == [7]
    rule = IQR().fit([7] * 6 + values)
    assert 0 == rule.scores_[0] < 1.5 < rule.scores_[-2] < rule.scores_[-1] < np.inf
    assert "coincide" in rule.notes_[-1]


def test_a_gap_is_reported_as_not_scored():
    result = oddrow.scan(np.array([1, 2, 3, np.nan, 4, 99]), "mad")
    assert np.isnan(result.scores).tolist() == [False, False, False, True, False, False]
    assert result.flagged_rows.tolist() == [5]
    assert "unscored" in [issue.kind for issue in result.issues]


@pytest.mark.parametrize("rule", RULES)
def test_every_offending_cell_is_named_and_categories_are_not_judged(rule):
    table = normal(300, 3).clip(-2, 2)
    table[4], table[9] = [8, 0, -5000], np.nan
    frame = pl.DataFrame(table, ["a", "b", "c"]).with_columns(kind=pl.Series(["x", "y"] * 150))
    result = oddrow.scan(frame, rule())
    assert result.flagged_rows.tolist() == [4]
    assert result.explain()[0].columns == ("c", "a")
    assert result.explain()[0].expected == (result.detector.lower_[2], result.detector.upper_[2])
    assert np.isnan(result.scores[9])
    assert "Categories are not judged: kind." in result.notes
    with pytest.raises(InputError, match="categories"):
        rule().fit(frame[["kind"]])


@pytest.mark.parametrize("rule", [ZScore, ControlChart])
def test_a_threshold_out_of_reach_is_said(rule):
    assert "no score can exceed 2.85" in rule().fit(np.arange(10.0)).blind_spots_[0]
    assert not rule().fit(np.arange(11.0)).blind_spots_


@pytest.mark.parametrize("rule", [IQR, ZScore, ControlChart])
def test_masking_is_said(rule):
    detector = rule().fit([np.nan, *range(10, 19), *range(95, 100)])
    assert not detector.flagged_.any()
    assert np.flatnonzero(detector.masked_).tolist() == [10, 11, 12, 13, 14]
    assert "MAD flags 5 rows" in detector.blind_spots_[0]
    assert not rule(threshold=9).fit(np.append(normal(500), 6)).blind_spots_


@pytest.mark.parametrize("rule", [ZScore, ControlChart])
def test_batches_and_merged_parts_equal_one_fit(rule):
    table = normal(300, 3) + np.arange(300)[:, None] / 50 + 1e9
    table[:150, 1] = np.nan
    whole, batched = rule().fit(table), rule()
    for batch in np.split(table, [1, 100, 220]):
        batched.partial_fit(batch)
    first = rule().fit(table[:100])
    merged = first.merge(first.summary_of(table[100:200])).merge(rule().fit(table[200:]))
    for detector in (batched, merged):
        np.testing.assert_allclose(detector.score_samples(table), -whole.scores_, atol=1e-5)
    assert first.moments_.count[0] == 100
    np.testing.assert_allclose(whole.upper_ - whole.center_, 3 * np.nanstd(table, 0, ddof=1), 1e-6)


def daily(values):
    return pl.DataFrame({"day": np.datetime64("2024-01-01") + np.arange(len(values)), "x": values})


@pytest.mark.parametrize("baseline", [31, "2024-01-31", "2024-01", "2024-01-01..2024-01-31"])
def test_a_chart_takes_its_limits_from_the_baseline_in_date_order(baseline):
    values = np.append(normal(31).clip(-2, 2), np.full(30, 9.0))
    chart = ControlChart(baseline=baseline).fit(daily(values).reverse())
    assert (chart.center_[1], chart.sigma_[1]) == pytest.approx(
        (values[:31].mean(), values[:31].std(ddof=1))
    )
    assert chart.is_judged_.tolist() == [False, True]
    assert chart.flagged_.tolist() == [True] * 30 + [False] * 31
    updated = (
        ControlChart(baseline=baseline).fit(daily(values)[:20]).partial_fit(daily(values)[20:])
    )
    assert updated.upper_[1] == pytest.approx(chart.upper_[1])


def naive_broken_rule(series):
    """The lowest Western Electric rule that the last value breaks."""
    series = series * np.sign(series[-1])
    for rule, (needed, span, limit) in enumerate([(1, 1, 3), (2, 3, 2), (4, 5, 1), (8, 8, 0)], 1):
        if series[-1] > limit and (series[-span:] > limit).sum() >= needed:
            return rule
    return 0


def test_run_rules_equal_their_definition_in_any_row_order():
    values = normal(400)[:, 0] + 1.3 * np.sin(np.arange(400) / 15)
    expected = np.array([naive_broken_rule(values[: end + 1]) for end in range(400)])
    assert set(expected) == {0, 1, 2, 3, 4}
    order = np.random.default_rng(1).permutation(400)
    frame = daily(values)[order]
    result = oddrow.scan(frame, "controlchart", center=0, sigma={"x": 1}, run_rules=True)
    chart = result.detector
    assert np.array_equal(chart.broken_rules(chart.cells(frame))[:, 1], expected[order])
    assert np.array_equal(result.flagged, expected[order] > 0)
    assert np.array_equal(chart.zones_ == "out", expected[order] == 1)
    in_runs = result.explain(np.flatnonzero(expected[order] == 4))
    assert all("8 values in a row" in each.reason and not each.suggestions for each in in_runs)


LAWS = {
    "normal": stats.norm(50, 4),
    "lognormal": stats.lognorm(0.8, scale=20),
    "poisson": stats.poisson(6),
    "exponential": stats.expon(scale=3),
    "gamma": stats.gamma(2.5, scale=7),
}


@pytest.mark.parametrize("name", LAWS)
def test_a_fitted_tail_is_calibrated_and_ignores_contamination(name):
    law = LAWS[name]
    clean = law.rvs(10_000, random_state=0).astype(float)
    assert flagged(DistributionTail(name), clean) == []
    share = DistributionTail(name, alpha=0.01).fit(clean).flagged_.mean()
    assert 0.003 < share < 0.014
    spoilt = np.append(clean, np.ceil(law.isf(1e-9) * np.geomspace(2, 1e6, 1000)))
    rule = DistributionTail(name).fit(spoilt)
    assert rule.flagged_.tolist() == [False] * 10_000 + [True] * 1000
    assert (np.diff(rule.scores_[10_000:]) >= 0).all()
    assert rule.fences(2)[1][0] == pytest.approx(
        law.isf(0.01 if name == "exponential" else 0.005), 0.08
    )


def test_impossible_values_are_flagged_but_common_zeros_are_not():
    amounts = np.exp(normal(200)[:, 0])
    assert flagged(DistributionTail("lognormal"), [0, -1, *amounts]) == [0, 1]
    assert flagged(DistributionTail("lognormal"), [*[0] * 40, *amounts]) == []
    assert flagged(DistributionTail("poisson"), [2.5, *[0, 1, 2, 3] * 10]) == [0]


@pytest.mark.parametrize("rule", RULES)
def test_a_saved_rule_scores_the_same(rule, tmp_path):
    detector = rule().fit(daily(normal(40)[:, 0]))
    oddrow.save(detector, tmp_path / "model")
    new = daily(3 * normal(9)[:, 0])
    assert np.array_equal(
        oddrow.load(tmp_path / "model").score_samples(new), detector.score_samples(new)
    )


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (IQR(quartile=10), "quartile is 10"),
        (IQR(coef=-1), "coef is -1"),
        (ZScore(alpha=0.05, threshold=2), "choose one"),
        (ZScore(alpha=2), "alpha is 2"),
        (DistributionTail("poisson"), "whole numbers"),
        (ControlChart(sigma=0), "sigma is 0"),
        (ControlChart(center=[1, 2]), "2 values"),
        (ControlChart(order="when"), "order is 'when'"),
        (ControlChart(baseline="2023-01-01"), "fewer than 2 rows"),
        (ControlChart(baseline="spring"), "baseline is 'spring'"),
    ],
)
def test_bad_parameters_are_refused(rule, message):
    with pytest.raises(InputError, match=message):
        rule.fit(daily(normal(20)[:, 0]))


def test_a_normal_model_accepts_the_rarer_half_of_a_flag_column():
    assert flagged(DistributionTail(), [0] * 170 + [1] * 30 + [50]) == [200]
