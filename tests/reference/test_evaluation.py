import polars as pl
from reference_cases import reference

from oddrow.metrics import Labels, measure


@reference("evaluation")
def test_metrics(case):
    is_outlier, scores = case.X.T
    labels = Labels.of(pl.Series(is_outlier))
    case.check(**vars(measure(labels, scores, scores > case.params["threshold"])))
