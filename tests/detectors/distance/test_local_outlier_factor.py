"""The drop-in against scikit-learn's own class."""

import inspect
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import neighbors
from sklearn.utils.estimator_checks import check_estimator

from oddrow import LocalOutlierFactor

BOTH = neighbors.LocalOutlierFactor, LocalOutlierFactor
TRAIN, NEW = np.split(np.random.default_rng(0).normal(size=(160, 4)), [130])
WIDE = sparse.random(130, 40_000, density=0.01, format="csr", random_state=0)
GRAPH = neighbors.KNeighborsTransformer(n_neighbors=25).fit(TRAIN)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("novelty", [False, True])
def test_scikit_learn_checks(novelty):
    check_estimator(LocalOutlierFactor(novelty=novelty), on_skip=None)


@pytest.mark.parametrize(
    ("params", "train", "new"),
    [
        ({}, TRAIN, NEW),
        ({}, TRAIN, TRAIN),
        ({"n_neighbors": 3, "contamination": 0.1, "algorithm": "brute"}, TRAIN, NEW),
        ({"p": 1}, TRAIN, NEW),
        ({"p": 3}, TRAIN, NEW),
        ({"p": None, "metric_params": {"p": 1.5}}, TRAIN, NEW),
        ({"metric_params": {"w": np.arange(1.0, 5)}}, TRAIN, NEW),
        ({"metric": "cosine"}, TRAIN, NEW),
        ({"metric": "correlation"}, TRAIN, NEW),
        ({"metric": "haversine"}, TRAIN[:, :2] / 4, NEW[:, :2] / 4),
        ({"metric": "mahalanobis", "metric_params": {"VI": np.diag([1.0, 2, 3, 4])}}, TRAIN, NEW),
        ({"metric": lambda a, b: np.abs(a - b).sum()}, TRAIN[:40], NEW),
        ({"metric": "precomputed"}, cdist(TRAIN, TRAIN), cdist(NEW, TRAIN)),
        ({"metric": "precomputed"}, cdist(TRAIN, TRAIN), GRAPH.transform(NEW)),
        ({"metric": "precomputed"}, GRAPH.transform(TRAIN), GRAPH.transform(NEW)),
        ({}, neighbors.NearestNeighbors().fit(TRAIN), NEW),
        ({}, sparse.csr_array(TRAIN), sparse.coo_array(NEW)),
        ({"metric": "cosine"}, WIDE[:110], WIDE[110:]),
        ({}, TRAIN.astype(np.float32), NEW.astype(np.float32)),
        ({}, TRAIN.astype(np.float32), NEW),
        ({}, (TRAIN * 1e6).astype(int), (NEW * 1e6).astype(int)),
        ({}, pd.DataFrame(TRAIN, columns=list("abcd")), pd.DataFrame(NEW, columns=list("abcd"))),
    ],
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_every_result_is_the_same(params, train, new):
    def results(method):
        model = method(novelty=True, **params).fit(train)
        public = {name: value for name, value in vars(model).items() if not name.startswith("_")}
        return public | {
            "fit_predict": method(**params).fit_predict(train),
            "score_samples": model.score_samples(new),
            "decision_function": model.decision_function(new) + 10,
            "predict": model.predict(new),
            "own rows": model.kneighbors(return_distance=False),
            "new rows": model.kneighbors(new, 5)[1],
            "distances": model.kneighbors(new, 5)[0],
            "graph": model.kneighbors_graph(mode="distance").toarray(),
        }

    theirs, ours = map(results, BOTH)
    assert theirs.keys() == ours.keys()
    for name, expected in theirs.items():
        if getattr(expected, "dtype", np.dtype(object)).kind == "f":
            assert ours[name].dtype == expected.dtype, name
            rtol = 1e-7 if getattr(train, "dtype", None) != np.float32 else 1e-5
            np.testing.assert_allclose(ours[name], expected, rtol=rtol, err_msg=name)
        else:
            np.testing.assert_equal(ours[name], expected, err_msg=name)


@pytest.mark.parametrize(
    "call",
    [
        lambda method: method().fit(TRAIN[:5]),
        lambda method: method().fit(TRAIN[:1]),
        lambda method: method().fit(TRAIN[:, 0]),
        lambda method: method().fit(TRAIN * np.nan),
        lambda method: method(0).fit(TRAIN),
        lambda method: method(contamination=0.7).fit(TRAIN),
        lambda method: method(metric="cosine", algorithm="kd_tree").fit(TRAIN),
        lambda method: method(metric="precomputed").fit(np.abs(TRAIN)),
        lambda method: method(metric_params={"p": 3}).fit(TRAIN),
        lambda method: method(p=0.5).fit(TRAIN),
        lambda method: method(algorithm="kd_tree").fit(sparse.csr_array(TRAIN)),
        lambda method: method().fit(TRAIN).predict(NEW),
        lambda method: method().fit(TRAIN).score_samples(NEW),
        lambda method: method(novelty=True).fit_predict(TRAIN),
        lambda method: method(novelty=True).predict(NEW),
        lambda method: method(novelty=True).fit(TRAIN).predict(NEW[:, :2]),
        lambda method: method().kneighbors(),
        lambda method: method().fit(TRAIN).kneighbors(NEW, 0),
        lambda method: method().fit(TRAIN).kneighbors(NEW, 2.0),
        lambda method: method().fit(TRAIN).kneighbors(NEW, 131),
        lambda method: method().fit(TRAIN).kneighbors(None, 130),
    ],
)
def test_errors_and_warnings_are_the_same(call):
    def complaints(method):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                call(method)
            except (AttributeError, TypeError, ValueError) as error:
                return [(type(error), str(error))]
        return [(each.category, str(each.message)) for each in caught]

    theirs, ours = map(complaints, BOTH)
    assert theirs
    assert ours == theirs


def test_the_signature_is_the_same():
    assert inspect.signature(BOTH[0]) == inspect.signature(BOTH[1])


@pytest.mark.parametrize("params", [{}, {"metric_params": {"w": np.ones(1)}}])
def test_piles_get_sensible_scores(params):
    rows = np.array([5] * 5 + [5.1, 5.3, 5.6, 6, 40])[:, None]
    model = pickle.loads(pickle.dumps(LocalOutlierFactor(3, **params).fit(rows)))
    assert model.negative_outlier_factor_[-1] < -50
    assert model.negative_outlier_factor_[:-1].min() > -1.5
    distances, nearest = model.kneighbors()
    assert not (nearest == np.arange(10)[:, None]).any()
    assert all(len(set(each)) == 3 for each in nearest)
    np.testing.assert_allclose(distances, np.abs(rows - rows[nearest, 0]))
    np.testing.assert_allclose(distances, np.sort(cdist(rows, rows))[:, 1:4])
