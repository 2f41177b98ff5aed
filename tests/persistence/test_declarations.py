"""A model file is held to what its classes declare, so that none can mislead a kernel."""

import copy
import random
import warnings
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl
import pytest
from numpy.typing import NDArray
from scipy import sparse

import oddrow
from oddrow import InputError
from oddrow.detectors.registry import METHODS
from oddrow.persistence.archive import read_archive, write_archive
from oddrow.persistence.objects import Builder, to_record
from oddrow.persistence.records import decode, encode
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_indices

RNG = np.random.default_rng(0)
TABLE = pl.DataFrame(
    {
        "a": (A := RNG.normal(size=90)),
        "b": np.where(np.arange(90) % 20, A + RNG.normal(size=90), np.nan),
        "kind": RNG.choice(["x", "y", "z"], 90),
    }
).fill_nan(None)
NEW_ROWS = TABLE[:24].with_columns(pl.col("a") * 3, pl.col("kind").replace("z", "new"))
MUTATIONS = 60


def contents(path):
    with path.open("rb") as stream:
        return read_archive(stream, path.name)[1:]


def seal(path, entries, arrays):
    """Write a file of the current version, with correct checksums."""
    with path.open("wb") as stream:
        write_archive(stream, entries, arrays)
    return path


@pytest.fixture
def knn(tmp_path):
    oddrow.save(oddrow.KNN().fit(TABLE), path := tmp_path / "model")
    return path


def state_of(entries, name):
    return next(entry["state"] for entry in entries if entry["class"] == name)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("KNN", lambda state: state.update(k_=state.pop("n_neighbors_")), "k_ is no field of KNN"),
        ("KNN", lambda state: state.pop("location_scores_"), "KNN lacks location_scores_"),
        ("KNN", lambda state: state.pop("aggregate"), "KNN lacks aggregate"),
        ("KNN", lambda state: state.update(n_neighbors_="5"), "not of its declared type"),
        ("KNN", lambda state: state.update(index_=state["cut_"]), "not of its declared type"),
        ("KNN", lambda state: state.update(n_neighbors_=-1), "in KNN, an index lies outside"),
        ("Column", lambda state: state.update(kind="sound"), "Column.kind is not of"),
        ("NeighborIndex", lambda state: state.update(counts=state["points"]), "not of its"),
    ],
)
def test_a_mismatch_is_refused_and_named(knn, name, change, cause):
    entries, arrays = contents(knn)
    change(state_of(entries, name))
    with pytest.raises(InputError, match=cause):
        oddrow.load(seal(knn, entries, arrays))


def test_an_attribute_that_is_not_declared_is_not_dropped_in_silence(knn):
    model = oddrow.load(knn)
    model.spread_ = 1.0
    with pytest.raises(InputError, match="KNN does not declare spread_"):
        oddrow.save(model, knn)


@pytest.mark.parametrize("is_reordered", [False, True])
def test_the_tree_is_rebuilt_on_load(tmp_path, is_reordered):
    rows = RNG.normal(size=(3000, 3)).round(1)
    model = oddrow.KNN().fit(rows)
    oddrow.save(model, path := tmp_path / "model")
    assert "Splits" not in {entry["class"] for entry in contents(path)[0]}
    index = oddrow.load(path).index_
    if is_reordered:
        index.first_rows = index.first_rows[::-1]
    assert np.array_equal(index.splits.cuts, model.index_.splits.cuts) != is_reordered
    np.testing.assert_equal(index.nearest(7, rows + 0.03), model.index_.nearest(7, rows + 0.03))


@dataclass(frozen=True)
class Part:
    __module__ = "oddrow.errors"


@dataclass(frozen=True)
class Lookup(Part):
    __module__ = "oddrow.errors"
    columns: Ints
    names: NDArray[np.str_]
    counts: dict[tuple[int, str], tuple[Floats, ...]]
    side: Literal["low", "high"] | None = None
    parts: tuple[Part, ...] = field(default_factory=tuple)

    def _validate_stored(self, width):
        require_indices(self.columns, width)


def test_a_new_dataclass_needs_no_entry_anywhere():
    inner = Lookup(np.array([]), np.array([], str), {})
    made = Lookup(np.array([2]), np.array(["a"]), {(1, "x"): (np.ones(2),)}, "low", (inner,))
    record = decode(*encode(to_record(made)), lambda each: each)
    read = Builder()._typed(record, Part, 3)
    assert repr(read.counts) == repr(made.counts) and read.names.dtype == made.names.dtype
    assert type(read.parts[0]) is Lookup and read.parts[0].columns.dtype == np.int64
    with pytest.raises(ValueError, match="in Lookup, an index lies outside"):
        Builder()._typed(record, Part, 2)
    assert Builder(fills_defaults=True)._typed(record.without("side"), Part, 3).side is None


def changed_array(array, draw):
    array = array.copy()
    if draw.random() < 0.5 and array.size:
        wild = [-1, -(2**40), 2**40, array.size, 0] if array.dtype.kind == "i" else [0]
        wild += [np.nan, np.inf, -1e30] if array.dtype.kind == "f" else []
        array.flat[draw.randrange(array.size)] = np.array(draw.choice(wild)).astype(array.dtype)
        return array
    axis = draw.randrange(array.ndim)
    return draw.choice(
        [
            array.take(range(array.shape[axis] // 2), axis),
            np.concatenate([array, array], axis),
            array.take([], axis),
            array[..., None],
            array.T.copy(),
            np.flip(array).copy(),
        ]
    )


def mutate(entries, arrays, draw):
    """Change one array, one whole number, or where one field points."""
    entries, arrays = copy.deepcopy(entries), list(arrays)
    if draw.random() < 0.75:
        at = draw.randrange(len(arrays))
        arrays[at] = changed_array(arrays[at], draw)
        return entries, arrays
    state, name = draw.choice(
        [
            (entry["state"], name)
            for entry in entries
            for name, value in entry["state"].items()
            if type(value) is int or (type(value) is dict and {"object", "array"} & set(value))
        ]
    )
    if type(value := state[name]) is int:
        state[name] = draw.choice([-1, 0, value + 1, -1000, 1000])
    else:
        (key,) = value
        state[name] = {key: draw.randrange(len(arrays if key == "array" else entries))}
    return entries, arrays


def fitted_model(name):
    if name in METHODS:
        labelled = TABLE.with_columns(odd=pl.col("a") > 1.5)
        is_labelled = METHODS[name].needs_labels
        options = {"label": "odd", "n_estimators": 5} if is_labelled else {"ignore": "odd"}
        return oddrow.scan(labelled, name, **options).detector
    if name == "sparse":
        rows = sparse.random_array((90, 30), density=0.09, random_state=0)
        return oddrow.LOF(metric="cosine").fit(rows)
    return {
        "grouped": oddrow.Grouped(oddrow.TOD(), ["kind"]),
        "conformal": oddrow.Conformal(oddrow.CBOD()),
        "series": oddrow.Wavelet(order=True),
    }[name].fit(TABLE)


@pytest.mark.parametrize("name", [*METHODS, "grouped", "conformal", "series", "sparse"])
def test_a_forged_file_is_refused_or_stays_within_its_arrays(name, tmp_path, monkeypatch):
    """A read or a write out of bounds would end the process."""
    monkeypatch.setattr("oddrow.space.sparse.DENSE_CELLS", 0)
    oddrow.save(fitted_model(name), path := tmp_path / "model")
    entries, arrays = contents(path)
    draw, refused = random.Random(name), 0
    cells = oddrow.load(path).cells(np.eye(3, 30) if name == "sparse" else NEW_ROWS)
    for _ in range(MUTATIONS):
        try:
            model = oddrow.load(seal(path, *mutate(entries, arrays, draw)))
        except InputError:
            refused += 1
            continue
        with warnings.catch_warnings(action="ignore"):
            try:
                assert model.score_cells(cells).shape == (len(cells),)
            except (ValueError, IndexError):
                # Numbers of the right shape can still be nonsense, which NumPy or a guard meets.
                continue
    assert refused >= MUTATIONS / 5
