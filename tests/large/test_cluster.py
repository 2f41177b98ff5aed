"""A real cluster of worker processes on loopback gives the scores of one machine."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import pairwise

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import oddrow
from oddrow import InputError
from oddrow.large.exact import neighbors

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.xdist_group("cluster")
# This budget leaves a sample of 500 rows, so nothing exact can come from the sample alone.
SMALL = "1MB"


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.Client(n_workers=2, threads_per_worker=1, **options) as client:
        yield client


def test_a_cluster_without_workers_is_refused_unless_it_can_grow(monkeypatch):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    rows = np.random.default_rng(0).normal(size=(600, 2))
    monkeypatch.setattr("oddrow.large.runners.cluster.WORKER_SECONDS", 2)
    with (
        distributed.LocalCluster(n_workers=0, processes=False, protocol="tcp", **options) as empty,
        distributed.Client(empty, set_as_default=False) as own,
    ):
        with pytest.raises(InputError, match="no workers"):
            oddrow.scan(rows, "zscore", scheduler=own)
        empty.adapt(minimum=0, maximum=1, interval="50ms", wait_count=1000)
        scores = oddrow.scan(rows, "zscore", scheduler=own).scores
    np.testing.assert_allclose(scores, oddrow.scan(rows, "zscore").scores)


def test_a_database_is_dealt_out_to_the_workers(client, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "t.db")) as connection:
        TABLES["blobs"].to_sql("blobs", connection, index=False)
    spread = oddrow.scan(path, "knn", scheduler=client, memory=SMALL)
    np.testing.assert_allclose(spread.scores, oddrow.scan(path, "knn").scores)


def tables():
    rng = np.random.default_rng(0)
    blobs = rng.normal(size=(1200, 2)) + 8 * rng.integers(0, 3, (1200, 1))
    blobs[[5, 900]] = [[60, 60], [-30, 9]]
    piles = np.vstack([np.zeros((700, 2)), np.ones((40, 2)), rng.normal(size=(300, 2)).round(1)])
    mixed = pd.DataFrame({"size": rng.lognormal(size=900), "pay": rng.normal(5e4, 1e4, 900)})
    mixed["kind"] = rng.choice(["a", "b", "c"], 900)
    mixed.loc[[3, 450, 899], "kind"] = ["rare 1", "rare 2", "rare 3"]
    mixed.loc[17] = None
    arrays = {
        "blobs": blobs,
        "piles": rng.permutation(piles),
        "ties": np.indices((11, 9, 7)).reshape(3, -1).T * 1.5,
        "one-hot": np.eye(40)[rng.integers(0, 40, 600)],
        "wide": rng.normal(size=(700, 30)),
        "few locations": rng.integers(0, 2, (600, 2)) * 0.5,
    }
    frames = {name: pd.DataFrame(rows).add_prefix("v") for name, rows in arrays.items()}
    return frames | {"mixed": mixed}


TABLES = tables()


def skewed(frame):
    """Partitions of no rows, one row, most rows, no rows, and the rest."""
    ends = [0, 0, 1, len(frame) - 90, len(frame) - 90, len(frame)]
    parts = [dask.delayed(frame.iloc[a:b]) for a, b in pairwise(ends)]
    return dd.from_delayed(parts, meta=frame.iloc[:0])


def assert_as_on_one_machine(frame, method, **options):
    alone = oddrow.scan(frame, method, **options)
    spread = oddrow.scan(skewed(frame), method, memory=SMALL, **options)
    np.testing.assert_allclose(spread.scores, alone.scores, rtol=1e-11)
    np.testing.assert_array_equal(spread.flagged, alone.flagged)
    assert spread.cut.description == alone.cut.description
    return spread


@pytest.mark.parametrize("name", TABLES)
def test_lof_is_exact(client, name):
    assert_as_on_one_machine(TABLES[name], oddrow.LOF(8))


@pytest.mark.parametrize(
    ("name", "method", "options"),
    [
        ("piles", "knn", {"top": 9}),
        ("ties", "knn", {"aggregate": "mean", "metric": "manhattan"}),
        ("blobs", "knn", {"metric": "cosine", "valid": {"v0": (-2, 100)}}),
        ("piles", "lof", {"n_neighbors": range(30, 50, 4), "metric": "chebyshev"}),
        ("mixed", "dboutlier", {}),
        ("blobs", "dboutlier", {"pct": 90, "dmin": 2.0}),
        ("ties", "dboutlier", {"pct": 99.2, "dmin": 1.5}),
    ],
)
def test_other_neighbour_settings_are_exact(client, name, method, options):
    assert_as_on_one_machine(TABLES[name], method, **options)


def test_rows_take_turns_when_k_is_large(client, monkeypatch):
    monkeypatch.setattr(neighbors, "HELD_DISTANCES", 30_000)
    assert_as_on_one_machine(TABLES["blobs"], oddrow.KNN(200))


def test_knn_matches_a_full_distance_matrix_and_sends_only_border_rows(client):
    rows = TABLES["blobs"].to_numpy()
    result = oddrow.scan(skewed(TABLES["blobs"]), "knn", scale=None, memory=SMALL)
    assert "scores" not in vars(result)
    assert result.findings["row"].to_list()[:2] == [5, 900]
    assert 0 < result.exchanged_rows < len(rows) / 4
    distances = np.sort(np.linalg.norm(rows[:, None] - rows, axis=2))
    np.testing.assert_allclose(result.scores, distances[:, 5], rtol=1e-12)


def test_scores_survive_a_killed_worker(client, monkeypatch):
    complete, killed = neighbors.complete, []

    def complete_then_kill(atlas, *arguments):
        outcome = complete(atlas, *arguments)
        if not killed:
            (holder, *_), *_ = client.who_has(atlas.regions[:1]).values()
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))
        return outcome

    monkeypatch.setattr(neighbors, "complete", complete_then_kill)
    assert_as_on_one_machine(TABLES["piles"], oddrow.LOF(8))
    client.wait_for_workers(2)
    assert killed[0] not in client.run(os.getpid).values()


@pytest.mark.parametrize("method", ["auto", "isolationforest"])
def test_a_model_scores_partitions_as_it_scores_the_whole(client, method):
    frame = TABLES["mixed"]
    alone = oddrow.scan(frame, method, top=5)
    for spread in (
        oddrow.score(skewed(frame), alone.detector),
        oddrow.scan(skewed(frame), method, top=5),
    ):
        np.testing.assert_array_equal(spread.scores, alone.scores)
        assert spread.explain() == alone.explain()
        assert_frame_equal(spread.to_frame(), alone.to_frame())


def test_summaries_merge_across_partitions(client):
    assert_as_on_one_machine(TABLES["blobs"], "zscore")
    merged = oddrow.scan(skewed(TABLES["mixed"]), "cbod", memory=SMALL).detector
    assert merged.cluster_sizes_.sum() == 899


def test_a_dask_array_is_a_table(client):
    rows = TABLES["blobs"].to_numpy()
    blocks = pytest.importorskip("dask.array").from_array(rows, chunks=(500, 1))
    np.testing.assert_array_equal(
        oddrow.scan(blocks, "mad").scores, oddrow.scan(rows, "mad").scores
    )


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (oddrow.DBSCAN(), "on one machine"),
        (oddrow.LOF(ties="exactly_k"), "ties='include'"),
        (oddrow.KNN(metric="canberra"), "cannot be searched on a cluster"),
    ],
)
def test_what_cannot_be_split_is_refused(client, method, cause):
    with pytest.raises(InputError, match=cause):
        oddrow.scan(skewed(TABLES["blobs"]), method)


@pytest.mark.parametrize("is_local", [False, True])
def test_the_command_line_reaches_a_scheduler(client, tmp_path, is_local):
    TABLES["blobs"].to_csv(tmp_path / "rows.csv", index=False)
    words = "scan rows.csv --method knn --json --output out.parquet --scheduler"
    address = "local" if is_local else client.scheduler.address
    command = [sys.executable, "-m", "oddrow", *words.split(), address]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    alone = oddrow.scan(tmp_path / "rows.csv", "knn")
    assert json.loads(done.stdout)["findings"] == alone.to_dict()["findings"]
    assert done.stderr.decode().split() == ["Wrote", "out.parquet"]
    np.testing.assert_allclose(pd.read_parquet(tmp_path / "out.parquet")["score"], alone.scores)
