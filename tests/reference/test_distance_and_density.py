"""DB outliers, distance sums, relative density and LOF's bounds against the reference cases."""

import numpy as np
from reference_cases import reference

from oddrow import LOF, DBOutlier, DistanceSum, RelativeDensity


@reference("db")
def test_db_outliers(case):
    model = DBOutlier(**case.params).fit(case.X)
    case.check(counts=model.counts_, outliers=np.flatnonzero(model.flagged_))


@reference("distance_sum")
def test_distance_sum(case):
    model = DistanceSum(**case.params).fit(case.X)
    ranking = np.argsort(-model.scores_, kind="stable")[: model.flagged_.sum()]
    case.check(scores=model.scores_, ranking=ranking)


@reference("relative_density")
def test_relative_density(case):
    model = RelativeDensity(case.params["k"], metric=case.params["metric"]).fit(case.X)
    case.check(density=model.density_, scores=model.scores_)


@reference("lof_cluster_bounds")
def test_lemma_1(case):
    case.check(**LOF(case.params["k"]).fit(case.X).cluster_bounds(case.params["cluster"])._asdict())
