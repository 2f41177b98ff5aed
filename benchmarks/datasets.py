"""Public data for the benchmarks, read from the folder given as --data."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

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
