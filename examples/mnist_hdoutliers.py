"""Hide two spoilt images among 42,000 of MNIST's digits, and find them with HDOutliers.

    python examples/mnist_hdoutliers.py --data FOLDER [--time-sklearn]

FOLDER holds mnist/mnist_70k.npz, with the pixels in X. MNIST is by LeCun, Cortes and Burges.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.neighbors import NearestNeighbors

from oddrow import HDOutliers

SPOILT_SHARE = 0.9


def spoilt_images(data: Path, rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The images, and the rows of the two that have most of their pixels set to 255."""
    with np.load(data / "mnist" / "mnist_70k.npz") as arrays:
        images = arrays["X"][:rows].astype(float)
    rng, pixels = np.random.default_rng(seed), images.shape[1]
    spoilt = np.sort(rng.choice(len(images), 2, replace=False))
    for row in spoilt:
        images[row, rng.choice(pixels, round(SPOILT_SHARE * pixels), replace=False)] = 255
    return images, spoilt


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--rows", type=int, default=42_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time-sklearn", action="store_true", help="time its search as well")
    arguments = parser.parse_args()

    images, spoilt = spoilt_images(arguments.data, arguments.rows, arguments.seed)
    _, first_seconds = timed(lambda: HDOutliers().fit(images[:3000]))
    detector, seconds = timed(lambda: HDOutliers().fit(images))
    flagged = np.flatnonzero(detector.flagged_)
    lines = {
        "images": f"{len(images):,}",
        "exemplars": f"{len(detector.exemplars_):,}",
        "spoilt rows": spoilt.tolist(),
        "flagged rows": flagged.tolist(),
        "scores of the spoilt rows": detector.scores_[spoilt].round(2).tolist(),
        "highest other score": f"{np.delete(detector.scores_, spoilt).max():.2f}",
        "cut": f"{detector.threshold_:.2f}",
        "warm-up on 3,000 images, with any compiling": f"{first_seconds:.1f} s",
        "HDOutliers": f"{seconds:.1f} s",
    }
    if arguments.time_sklearn:
        search = NearestNeighbors(n_neighbors=1, n_jobs=-1)
        _, their_seconds = timed(lambda: search.fit(images).kneighbors())
        lines["scikit-learn's 1-neighbour search"] = f"{their_seconds:.1f} s"
        lines["share of scikit-learn's time"] = f"{seconds / their_seconds:.2f}"
    print("| what | result |\n| --- | --- |")
    for name, value in lines.items():
        print(f"| {name} | {value} |")
    if not np.isin(spoilt, flagged).all():
        raise SystemExit("A spoilt image was missed.")


if __name__ == "__main__":
    main()
