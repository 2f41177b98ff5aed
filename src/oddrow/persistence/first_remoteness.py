"""The remoteness of format version 1, which kept its reference rows as coordinates.

The rows and their whitening carry over. Its tails were those of other statistics, so new ones are
worked out from the reference.
"""

import numpy as np

from oddrow.persistence.records import Record
from oddrow.support.arrays import Floats


def as_remoteness(auto: Record) -> Record:
    old, embedding, schema = auto["remoteness_"], auto["space_"], auto["schema_"]
    standard = old["scaled"]["reference"].astype(float) / old["stretch"]
    points = 3 * np.arcsinh(standard / 3)
    if old["whitening"] is not None:
        points = points @ old["whitening"]
    coordinates = {
        "columns": np.arange(len(schema["columns"])),
        "levels": {
            at: np.arange(len(schema["levels"][at]), dtype=float)
            for at in embedding["categories"].tolist()
        },
        "embedding": embedding,
        "whitening": old["whitening"],
    }
    spacing, statistics = _isolation(points)
    return Record(
        "Remoteness",
        {
            "coordinates": Record("Coordinates", coordinates),
            "reference_cells": _cells(standard, embedding),
            "is_sampled": len(standard) < auto["population_"],
            "spacing": spacing,
            "tails": tuple(_tail(each, float(old["tails"][0, 2])) for each in statistics),
        },
    )


def _cells(standard: Floats, embedding: Record) -> Floats:
    numbers, categories = embedding["numbers"], embedding["categories"]
    scaling, start = embedding["associations"]["scaling"], len(numbers)
    cells = np.empty((len(standard), start + len(categories)))
    cells[:, numbers] = _tidied(standard[:, :start], scaling["center"], scaling["unit"])
    for column, category in zip(categories, embedding["category_axes"], strict=True):
        axes, lengths = category["axes"], category["lengths"]
        own = standard[:, start : start + axes.max() + 1]
        places = zip(np.abs(own).argmax(axis=1), own.sum(axis=1), strict=True)
        codes = [np.argmin(np.abs(lengths - length) + (axes != axis)) for axis, length in places]
        cells[:, column] = np.where(np.equal(codes, len(axes) - 1), np.nan, codes)
        start += own.shape[1]
    return cells


def _tidied(standard: Floats, center: Floats, unit: Floats) -> Floats:
    """The numbers, without the digits that single precision has made up."""
    scale = 10.0 ** -np.clip(np.ceil(np.log10(unit * (1 + np.abs(standard))) - 6), -300, 300)
    return np.asarray(np.rint((center + unit * standard) * scale) / scale)


def _isolation(points: Floats) -> tuple[float, tuple[Floats, Floats]]:
    lengths, size = np.square(points).sum(axis=1), len(points)
    distances = np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * points @ points.T, 0))
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1)
    ordered = np.take_along_axis(distances, nearest, axis=1)
    counts = [max(min(max(round(share * size), 5), size // 3), 1) for share in (0.3, 0.008)]
    wide, near = (ordered[:, :count].mean(axis=1) for count in counts)
    spacing = 0.1 * max(float(np.median(wide)), 0.1)
    ratio = (near + spacing) / (near[nearest[:, : counts[1]]].mean(axis=1) + spacing)
    return spacing, (wide, ratio)


def _tail(values: Floats, shape: float) -> Record:
    """From the top tenth on, which a few outliers in the reference cannot move."""
    median, quartile, start = np.quantile(values, [0.5, 0.75, 0.9]).tolist()
    scale = max((start - quartile) / np.log(2.5), 0.08 * max(median, 1))
    return Record("Tail", {"start": start, "scale": scale, "shape": max(shape, 0.2), "base": 1.0})
