import naive
import numpy as np
from reference_cases import ranks, reference

from oddrow import KNN, LOF


@reference("knn_kth")
def test_kth_distance(case):
    scores = KNN(case.params["k"], metric=case.params["metric"]).fit(case.X).scores_
    case.check(scores=scores, rank_of_row=ranks(scores))


@reference("knn_mean")
def test_mean_distance(case):
    k, metric = case.params["k"], case.params["metric"]
    radii = KNN(k, metric=metric).fit(case.X).scores_
    sizes = (naive.between_others(case.X, metric) <= radii[:, None]).sum(axis=1)
    case.check(scores=KNN(k, "mean", metric=metric).fit(case.X).scores_, neighbourhood_sizes=sizes)


@reference("lof")
def test_lof(case):
    given = case.params
    lof = LOF(given["k"], given["ties"], metric=given["metric"], threshold=given.get("threshold"))
    lof.fit(case.X)
    case.check(
        scores=lof.scores_,
        max_score=lof.scores_.max(),
        rank_of_row=ranks(lof.scores_),
        outliers=np.flatnonzero(lof.flagged_),
        k_distance=lof.k_distance_,
        lrd=lof.lrd_,
    )


@reference("lof_max")
def test_lof_over_a_range(case):
    sizes = range(case.params["k_min"], case.params["k_max"] + 1)
    case.check(scores=LOF(sizes).fit(case.X).scores_)


@reference("lof_novelty")
def test_lof_of_new_rows(case):
    lof = LOF(case.params["k"], threshold=case.params["threshold"]).fit(case.X)
    query = case.params["query"]
    case.check(
        scores=-lof.score_samples(query), sklearn_decision_function=lof.decision_function(query)
    )
