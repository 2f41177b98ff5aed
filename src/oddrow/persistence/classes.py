"""The only classes that a model file can rebuild.

A file names a class by its key here, so code can move between modules without breaking old files.
"""

from functools import cache
from importlib import import_module

from oddrow.detectors.registry import METHODS

_PLACES = {
    each.class_name: f"detectors.{each.module}.{each.class_name}" for each in METHODS.values()
} | {
    "Associations": "space.gaps.Associations",
    "Bins": "kernels.marginals.Bins",
    "CategoryAxes": "space.embedding.CategoryAxes",
    "CellTests": "detectors.surprise.cell_tests.CellTests",
    "Clusters": "detectors.clusters.one_pass.Clusters",
    "Column": "table.model.Column",
    "ColumnModel": "detectors.per_column.distribution_tail.Model",
    "ColumnMoments": "detectors.per_column.fences.Moments",
    "Conformal": "detectors.labelled.conformal.Conformal",
    "Cut": "thresholds.cut.Cut",
    "DenseRegions": "detectors.wavelet.dense_regions.DenseRegions",
    "Ellipsoid": "detectors.projection.ellipsoid.Ellipsoid",
    "Embedding": "space.embedding.Embedding",
    "Envelope": "space.envelope.Envelope",
    "Exponential": "thresholds.exponential.Exponential",
    "Extremes": "detectors.surprise.extremes.Extremes",
    "FactorMoments": "detectors.clusters.tod.Moments",
    "Grouped": "detectors.grouped.Grouped",
    "Grouping": "detectors.surprise.groupings.Grouping",
    "LocalDensity": "neighbors.density.LocalDensity",
    "LocalOutlierFactor": "detectors.distance.local_outlier_factor.LocalOutlierFactor",
    "Metric": "neighbors.metric.Metric",
    "MixedSpace": "detectors.clusters.mixed_space.MixedSpace",
    "NeighborIndex": "neighbors.index.NeighborIndex",
    "Network": "detectors.projection.network.Network",
    "Overrides": "detectors.overrides.Overrides",
    "Pairing": "detectors.surprise.categories.Pairing",
    "Placement": "kernels.one_pass.Placement",
    "Profile": "space.profile.Profile",
    "Rarity": "detectors.surprise.categories.Rarity",
    "Remoteness": "detectors.surprise.remoteness.Remoteness",
    "Rule": "detectors.surprise.rules.Rule",
    "Ruler": "detectors.per_column.fences.Ruler",
    "Scaling": "space.scaling.Scaling",
    "Schema": "table.schema.Schema",
    "SeriesNoise": "detectors.wavelet.series_events.SeriesNoise",
    "Splits": "kernels.tree_build.Splits",
    "Tail": "thresholds.gap.Tail",
    "Tails": "detectors.per_column.ecod.Tails",
    "Trees": "kernels.forest.Trees",
    "UnitEmbedding": "detectors.distance.unit_space.UnitEmbedding",
    "View": "detectors.surprise.remoteness.View",
}
_NAMES = {f"oddrow.{place}": name for name, place in _PLACES.items()}


def stored_name(kind: type) -> str | None:
    return _NAMES.get(f"{kind.__module__}.{kind.__qualname__}")


@cache
def stored_class(name: str) -> type:
    """Raises KeyError for a name that is not on the list."""
    module, _, class_name = _PLACES[name].rpartition(".")
    found: type = getattr(import_module(f"oddrow.{module}"), class_name)
    return found
