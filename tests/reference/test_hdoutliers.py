import numpy as np
import polars as pl
from reference_cases import reference

from oddrow import HDOutliers, Stray
from oddrow.thresholds.gap import plain_gap_test


@reference("hdoutliers")
def test_hdoutliers_as_in_r(case):
    params = dict(case.params)
    data = pl.DataFrame(case.rows, orient="row") if params.pop("categorical", None) else case.X
    detector = HDOutliers(variant="r", **params).fit(data)
    case.check(
        exemplars=detector.exemplars_,
        exemplar_of_row=detector.exemplar_of_row_,
        exemplar_scores=detector.exemplar_scores_,
        outliers=np.flatnonzero(detector.flagged_),
    )


@reference("hdoutliers_simplified")
def test_the_simplified_variant(case):
    detector = HDOutliers(variant="simplified", **case.params).fit(case.X)
    case.check(
        radius=detector.radius_,
        exemplars=detector.exemplars_,
        loc=detector.exponential_.loc,
        scale=detector.exponential_.scale,
        cutpoint=detector.threshold_,
        outliers=np.flatnonzero(detector.flagged_),
    )


@reference("stray")
def test_stray_as_in_r(case):
    params = dict(case.params)
    detector = Stray(params.pop("k"), variant="r", **params).fit(case.X)
    case.check(scores=detector.scores_, outliers=np.flatnonzero(detector.flagged_))


@reference("gap_threshold")
def test_the_gap_test_of_stray(case):
    scores, params = case.X[:, 0], case.params
    tail = plain_gap_test(
        scores, params["alpha"], share=params["p"], window=params["tn"], own_step=False
    )
    case.check(outliers=np.flatnonzero(scores > tail.cut.value))
