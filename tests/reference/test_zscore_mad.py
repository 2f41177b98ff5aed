import numpy as np
import pytest
from reference_cases import reference

from oddrow import MAD, ControlChart, ZScore
from oddrow.explain.impact import impact
from oddrow.table.load import load_table


def check_rule(case, rule):
    case.check(
        center=rule.center_[0],
        scale=rule.scale_[0],
        lower=rule.lower_[0],
        upper=rule.upper_[0],
        scores=rule.scores_,
        outliers=np.flatnonzero(rule.flagged_),
    )


@reference("zscore")
def test_zscore(case):
    check_rule(case, ZScore(**case.params).fit(case.X))


@reference("mad")
def test_mad(case):
    assert case.params["constant"] == 1.4826
    check_rule(case, MAD(threshold=case.params["threshold"]).fit(case.X))


@reference("normal_two_sided_tail")
def test_alpha_and_threshold_match_both_ways(case):
    case.check(alpha=[ZScore(threshold=cut).fit(case.X).alpha_ for cut in case.rows])
    cuts = [ZScore(alpha=alpha).fit(case.X).threshold_ for alpha in case.expected["alpha"]]
    assert cuts == pytest.approx(case.rows)


@reference("control_chart")
def test_control_zones(case):
    chart = ControlChart(center=case.params["center"], sigma=case.params["scale"]).fit(case.X)
    case.check(zones=chart.zones_)


@reference("summary_with_without")
def test_summary_with_and_without(case):
    removed = np.isin(np.arange(len(case.X)), case.params["remove"])
    case.check(**impact(load_table(case.X), removed).row(0, named=True))
