"""The model format: round trips, refusals, and writes that are whole or absent."""

import hashlib
import io
import json
import os
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow import InputError
from oddrow.api.score import run_update
from oddrow.detectors.registry import METHODS
from oddrow.persistence.migrations import VERSION

UNLABELLED = [name for name, method in METHODS.items() if not method.needs_labels]
ROWS = np.random.default_rng(0).normal(size=(200, 3))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.oddrow"


@pytest.fixture
def saved(path):
    oddrow.save(oddrow.KNN().fit(ROWS[:30]), path)
    return path


def rewrite(path, member, change, *, reseal=False):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member])
    if reseal:
        header = json.loads(members["oddrow.json"])
        header["sha256"][member] = hashlib.sha256(members[member]).hexdigest()
        members["oddrow.json"] = json.dumps(header)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("method", "options"),
    [*((name, {}) for name in UNLABELLED), ("mad", {"by": "region"}), ("auto", {"top": 12})],
)
def test_scoring_the_training_file_repeats_its_scan(method, options, path):
    scan = oddrow.scan(oddrow.sample_path(), method, **options)
    oddrow.save(scan.detector, path)
    scored = oddrow.score(oddrow.sample_path(), path)
    unsaved = oddrow.score(oddrow.sample_path(), scan.detector)
    np.testing.assert_array_equal(scored.scores, unsaved.scores)
    if not METHODS[method].assigns_in_order:
        np.testing.assert_array_equal(scored.scores, scan.scores)
        rows = scan.flagged_rows[:20]
        assert scored.flagged_rows.tolist() == scan.flagged_rows.tolist()
        assert scored.explain(rows) == scan.explain(rows)


def test_a_totals_row_and_spelled_gaps_are_read_as_in_the_scan(tmp_path, path):
    lines = [f"{'ab'[at % 2]},{at % 7 + 1},{at % 5 + 2}" for at in range(70)]
    lines[3] = "nobody,4,5"
    (file := tmp_path / "t.csv").write_text("\n".join(["kind,a,b", *lines, "Total,280,280"]))
    scan = oddrow.scan(file, "knn", missing="nobody")
    oddrow.save(scan.detector, path)
    assert np.isnan(scan.scores[-1])
    np.testing.assert_array_equal(oddrow.score(file, path).scores, scan.scores)


@pytest.mark.parametrize(
    "detector",
    [
        oddrow.LOF(range(5, 9), metric="minkowski", p=np.inf),
        oddrow.IsolationForest(random_state=np.random.RandomState(1)),
        oddrow.Conformal(oddrow.MCD(), fdr=0.1),
        oddrow.LocalOutlierFactor(novelty=True),
        oddrow.Wavelet(order=True),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_loaded_detector_scores_bit_for_bit_and_pickles(detector, path):
    oddrow.save(detector.fit(ROWS), path)
    loaded = pickle.loads(pickle.dumps(oddrow.load(path)))
    assert type(loaded) is type(detector)
    np.testing.assert_array_equal(loaded.score_samples(ROWS * 2), detector.score_samples(ROWS * 2))


def test_new_data_may_differ_in_all_but_a_missing_column(path):
    frame = pl.DataFrame({"a": ROWS[:, 0], "b": ROWS[:, 1], "kind": ["x", "y"] * 100})
    oddrow.save(oddrow.scan(frame, "knn").detector, path)
    moved = frame.select("kind", "b", "a", extra=pl.lit("new"))
    assert np.array_equal(oddrow.score(moved, path).scores, oddrow.score(frame, path).scores)
    unseen = oddrow.score(frame.with_columns(kind=pl.lit("z")), path)
    assert (unseen.scores > oddrow.score(frame, path).scores).all()
    with pytest.raises(InputError, match="lacks 'b'"):
        oddrow.score(frame.drop("b"), path)


def test_the_same_model_gives_the_same_bytes(saved, tmp_path):
    oddrow.save(oddrow.load(saved), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_what_cannot_be_stored_is_refused_and_leaves_no_file(path):
    class Own(oddrow.KNN):
        pass

    with pytest.raises(InputError, match="is a function"):
        oddrow.save(oddrow.KNN(metric=lambda a, b: abs(a - b).sum()).fit(ROWS[:20]), path)
    with pytest.raises(InputError, match="Own, which a model file cannot hold"):
        oddrow.save(Own().fit(ROWS), path)
    with pytest.raises(InputError, match="not a fitted detector"):
        oddrow.save(oddrow.KNN(), path)
    assert not list(path.parent.iterdir())


def test_a_changed_or_missing_byte_is_refused_or_changes_nothing(saved):
    whole, expected = saved.read_bytes(), oddrow.load(saved).score_samples(ROWS)
    refused = 0
    for at in range(0, len(whole), 13):
        saved.write_bytes(whole[:at] + bytes([whole[at] ^ 0x21]) + whole[at + 1 :])
        try:
            assert np.array_equal(oddrow.load(saved).score_samples(ROWS), expected)
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused > len(whole) / 13 / 2
    for content in (b"", whole[:-30], pickle.dumps(ROWS)):
        saved.write_bytes(content)
        with pytest.raises(InputError, match="damaged or is not an oddrow model"):
            oddrow.load(saved)


def test_a_repacked_file_with_a_changed_array_is_refused(saved):
    rewrite(saved, "arrays/0.npy", lambda content: content[:-1] + b"\x7f")
    with pytest.raises(InputError, match="checksum"):
        oddrow.load(saved)


def test_a_newer_file_is_refused(saved):
    newer = {"version": VERSION + 1}
    rewrite(saved, "oddrow.json", lambda text: json.dumps(json.loads(text) | newer))
    with pytest.raises(InputError, match="upgrade oddrow"):
        oddrow.load(saved)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"class":"KNN"', b'"class":"fractions.Fraction"'), (b'"aggregate"', b'"predict"')],
)
def test_only_listed_classes_and_plain_attributes_are_rebuilt(saved, old, new):
    rewrite(saved, "model.json", lambda text: text.replace(old, new), reseal=True)
    with pytest.raises(InputError, match="damaged"):
        oddrow.load(saved)


def test_an_array_of_objects_is_not_unpickled(saved):
    np.save(content := io.BytesIO(), np.array([{"a": 1}]), allow_pickle=True)
    rewrite(saved, "arrays/0.npy", lambda _: content.getvalue(), reseal=True)
    with pytest.raises(InputError, match="other than numbers"):
        oddrow.load(saved)


def test_a_file_that_unpacks_hugely_is_refused(saved, monkeypatch):
    monkeypatch.setattr("oddrow.table.limits.ALWAYS_UNPACKED_BYTES", 0)
    rewrite(saved, "model.json", lambda text: text + b" " * 5_000_000, reseal=True)
    with pytest.raises(InputError, match="unpacks to over"):
        oddrow.load(saved)


def test_a_full_disk_during_an_update_leaves_the_old_model(path, monkeypatch):
    def no_space(_):
        raise OSError(28, "No space left on device")

    oddrow.save(oddrow.ZScore().fit(ROWS), path)
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(OSError, match="No space"):
        run_update(ROWS + 5, path)
    assert path.read_bytes() == before
    assert not list(path.parent.glob("*.tmp"))


def test_updates_at_once_lose_no_batch(path):
    oddrow.save(oddrow.ZScore().fit(ROWS), path)
    batches = [ROWS + shift for shift in range(1, 7)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda batch: run_update(batch, path), batches))
    np.testing.assert_allclose(oddrow.load(path).center_, np.vstack([ROWS, *batches]).mean(axis=0))


@pytest.mark.parametrize("method", ["cbod", "tod", "hdoutliers", "zscore", "controlchart"])
def test_updating_a_file_equals_partial_fit(method, path):
    first, second = ROWS[:100], ROWS[100:] * 3
    model = oddrow.scan(first, method).detector
    oddrow.save(model, path)
    run_update(second, path)
    expected = model.partial_fit(second).score_samples(ROWS)
    np.testing.assert_array_equal(oddrow.load(path).score_samples(ROWS), expected)


def test_other_methods_ask_for_a_refit(saved):
    with pytest.raises(InputError, match="needs a refit"):
        run_update(ROWS, saved)


@pytest.mark.parametrize("memory", [None, "1MB"])
def test_neither_a_model_nor_its_reports_quote_an_ignored_column(tmp_path, memory):
    table, model = tmp_path / "staff.csv", tmp_path / "model"
    rows = [f"hushhush{at}@x,{at % 50},{at % 9},hushhush{at % 2}" for at in range(5000)]
    table.write_text("\n".join(["mail,x,pay,illness", "hushhush@x,999,hushhush,hushhush0", *rows]))
    scanned = oddrow.scan(table, "mad", ignore="mail,pay,illness", memory=memory)
    oddrow.save(scanned.detector, model)
    with zipfile.ZipFile(model) as archive:
        assert b"hushhush" not in archive.read("model.json")
    for result in (scanned, oddrow.score(table, model, memory=memory)):
        assert result.flagged_rows.tolist() == [0]
        assert "hushhush" not in result.to_html()
