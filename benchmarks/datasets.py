"""Public data for the benchmarks, read from the folder given as --data."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

ADBENCH_ROWS = 10_000


def data_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    return parser


def load_adbench(data: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each set's name, rows and labels (True for an outlier), cut to 10,000 seeded rows."""
    for path in sorted((data / "adbench").glob("*.npz"), key=lambda p: int(p.stem.split("_")[0])):
        with np.load(path) as arrays:
            rows, labels = arrays["X"].astype(float), arrays["y"].ravel() == 1
        if len(rows) > ADBENCH_ROWS:
            kept = np.random.default_rng(0).choice(len(rows), ADBENCH_ROWS, replace=False)
            rows, labels = rows[kept], labels[kept]
        yield path.stem, rows, labels


def print_table(headings: list[str], rows: list[list[object]]) -> None:
    """As Markdown, with three decimals."""
    for row in [headings, ["---"] * len(headings), *rows]:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()


def load_held_out(data: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Tasks made from MNIST and KDD Cup 99, in which outliers often form a crowd of their own."""
    rng = np.random.default_rng(0)

    def task(name, rows, is_normal, is_odd, odd_count):
        normal = rng.choice(np.flatnonzero(is_normal), 3000, replace=False)
        odd = rng.choice(np.flatnonzero(is_odd), odd_count, replace=False)
        return name, rows[np.append(normal, odd)].astype(float), np.arange(3000 + odd_count) >= 3000

    with np.load(data / "mnist" / "mnist_70k.npz") as arrays:
        pixels, digits = arrays["X"], arrays["y"].astype(int)
    small = pixels.reshape(-1, 14, 2, 14, 2).sum(axis=(2, 4), dtype=np.int16).reshape(-1, 196)
    for digit in (0, 3, 7):
        yield task(f"mnist {digit} and others", small, digits == digit, digits != digit, 90)
    for digit, other in ((1, 7), (4, 6), (8, 2)):
        yield task(f"mnist {digit} and {other}", small, digits == digit, digits == other, 150)
    kdd = pl.read_parquet(data / "kdd99" / "kdd99_10pct.parquet")
    labels = kdd["label"].cast(pl.String).str.strip_chars(".").to_numpy()
    numbers = kdd.select(pl.selectors.numeric()).to_numpy()
    for attack in ("smurf", "neptune", "back", "satan", "ipsweep", "warezclient"):
        count = 240 if attack in ("smurf", "neptune") else 90
        yield task(f"kdd {attack}", numbers, labels == "normal", labels == attack, count)
