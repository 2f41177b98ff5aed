"""The tables that speed is measured on."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.datasets import make_blobs

from oddrow.table.load import load_table


def standardised(rows: np.ndarray) -> np.ndarray:
    rows = np.asarray(rows, float)
    rows = rows[:, rows.std(axis=0) > 0]
    return np.ascontiguousarray((rows - rows.mean(axis=0)) / rows.std(axis=0))


def blobs(rows: int, columns: int) -> np.ndarray:
    return make_blobs(rows, columns, centers=20, random_state=0)[0]


def adbench(data: Path, name: str) -> np.ndarray:
    with np.load(data / "adbench" / f"{name}.npz") as arrays:
        return standardised(arrays["X"])


def flights(data: Path) -> pl.DataFrame:
    """Numbers and categories, without the tail number and the timestamp."""
    table = load_table(data / "tables" / "nycflights13_flights.csv.zip")
    return table.values.drop("tailnum", "time_hour")


def neighbour_workloads(data: Path) -> dict[str, Callable[[], np.ndarray]]:
    """The engine was tuned on the first five, and not on the others."""
    numeric = pl.selectors.numeric()

    def mnist():
        with np.load(data / "mnist" / "mnist_70k.npz") as arrays:
            return arrays["X"][:20_000].astype(float)

    def kdd():
        frame = pl.read_parquet(data / "kdd99" / "kdd99_corrected.parquet")
        return standardised(frame.select(numeric).sample(60_000, seed=0).to_numpy())

    return {
        "blobs": lambda: blobs(1_000_000, 3),
        "cover": lambda: adbench(data, "10_cover"),
        "flights": lambda: standardised(
            flights(data).select(numeric).drop_nulls()[:100_000].to_numpy()
        ),
        "campaign": lambda: adbench(data, "5_campaign"),
        "MNIST": mnist,
        "skin": lambda: adbench(data, "33_skin"),
        "http": lambda: adbench(data, "16_http"),
        "uniform": lambda: np.random.default_rng(0).random((100_000, 8)),
        "KDD": kdd,
        "backdoor": lambda: adbench(data, "3_backdoor")[:30_000],
    }


def corner_workloads(data: Path) -> dict[str, Callable[[], np.ndarray]]:
    """Tables full of ties, without structure to prune by, or with 10 to 30 real columns."""
    numeric = pl.selectors.numeric()

    def attributes():
        """Yes or no answers, some rare, that follow a few hidden traits."""
        rng = np.random.default_rng(0)
        traits = rng.normal(size=(40_000, 5)) @ rng.normal(0, 0.4, (5, 39))
        return (traits + rng.normal(size=traits.shape) > rng.uniform(0, 2, 39)).astype(float)

    def ratings():
        rng = np.random.default_rng(0)
        traits = rng.normal(size=(50_000, 5)) @ rng.normal(0, 0.3, (5, 25))
        return np.rint(3.3 + traits + rng.normal(size=traits.shape)).clip(1, 5)

    def embeddings():
        rng = np.random.default_rng(0)
        rows = rng.normal(size=(50, 384))[rng.integers(50, size=30_000)]
        rows += rng.normal(size=rows.shape)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def real(frame):
        return standardised(frame.sample(50_000, seed=0).to_numpy())

    def diamonds_encoded():
        diamonds = pl.read_csv(data / "tables" / "diamonds.csv")
        return real(diamonds.to_dummies(~numeric))

    return {
        "0/1": attributes,
        "ratings": ratings,
        "clustered unit vectors": embeddings,
        "normal": lambda: np.random.default_rng(0).normal(size=(50_000, 30)),
        "blobs": lambda: blobs(50_000, 20),
        "cover": lambda: real(pl.DataFrame(adbench(data, "10_cover"))),
        "flights": lambda: real(flights(data).select(numeric).drop_nulls()),
        "diamonds": diamonds_encoded,
    }


def sparse_rows() -> sparse.csr_array:
    return sparse.random_array((6000, 20_000), density=0.002, format="csr", random_state=0)
