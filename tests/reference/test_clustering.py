"""One-pass clustering, TOD and CBOD against the reference cases."""

import numpy as np
import polars as pl
import pytest
from reference_cases import reference

from oddrow import CBOD, TOD


def frame(rows):
    return pl.DataFrame(rows, orient="row", strict=False)


def stretch(case):
    """The cases that divide by the number of columns have distances shorter by this factor."""
    return np.sqrt(len(case.rows[0])) if case.params["divide_by_columns"] else 1.0


def fitted(case, method=CBOD, **params):
    radius = case.params["radius"] * stretch(case) if "radius" in case.params else "auto"
    if "epsilon" in case.params:
        params = {"epsilon": case.params["epsilon"], "max_share": 1}
    return method(radius=radius, scale=None, **params).fit(frame(case.rows))


def check(case, model, **got):
    """Summaries are nested, so they are compared here and the rest by the case."""
    for name, expected in case.expected.items():
        if name == "clusters":
            assert model.cluster_sizes_.tolist() == [each["size"] for each in expected]
            for summary, cluster in zip(model.cluster_summaries_, expected, strict=True):
                assert list(summary.values()) == [pytest.approx(x) for x in cluster["summary"]]
        elif name == "verdict":
            assert got[name].tolist() == expected
        else:
            assert np.shape(got[name]) == np.shape(expected), name
            np.testing.assert_allclose(got[name], expected, **case.tolerance, err_msg=name)


def cluster_results(case, model):
    return {
        "cluster_factors": model.cluster_factors_ / stretch(case),
        "outlier_clusters": model.outlier_clusters_,
    }


def query_results(case, model):
    query = frame(case.params["query"])
    nearest, distances = model.nearest_cluster(query)
    verdicts = model.classify(query)
    assert np.array_equal(model.predict(query) == 1, verdicts == "normal")
    return {"nearest_cluster": nearest, "distance": distances / stretch(case), "verdict": verdicts}


@reference("one_pass")
def test_clustering(case):
    model = fitted(case)
    check(case, model, labels=model.labels_)


@reference("radius_estimate")
def test_radius(case):
    model = fitted(case)
    mean, spread = np.array(model.pair_distances_) / stretch(case)
    case.check(EX=mean, DX=spread, radius=model.radius_ / stretch(case))


@reference("tod")
def test_tod(case):
    model = fitted(case, TOD, beta=case.params["beta"])
    case.check(
        scores=model.scores_ / stretch(case),
        mean=model.score_mean_ / stretch(case),
        sd=model.score_sd_ / stretch(case),
        threshold=model.threshold_ / stretch(case),
        outliers=np.flatnonzero(model.flagged_),
    )


@reference("cbod")
def test_cbod(case):
    model = fitted(case)
    between = model.clusters_.distances_to(model.clusters_) / stretch(case)
    np.fill_diagonal(between, 0)
    case.check(
        distances_between_clusters=between,
        outliers=np.flatnonzero(model.flagged_),
        **cluster_results(case, model),
    )


@reference("inn")
def test_verdicts_for_new_rows(case):
    model = fitted(case)
    check(case, model, **query_results(case, model))


@reference("update")
def test_update(case):
    model = fitted(case).partial_fit(frame(case.params["new_rows"]))
    results = cluster_results(case, model) | query_results(case, model)
    check(case, model, new_row_labels=model.labels_, **results)
