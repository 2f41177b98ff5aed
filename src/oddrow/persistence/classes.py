"""The only classes that a model file can rebuild.

A file names a class by its key here, so code can move between modules without breaking old files.
"""

from functools import cache
from importlib import import_module

from oddrow.detectors.registry import METHODS

_PLACES = {
    each.class_name: f"detectors.{each.module}.{each.class_name}" for each in METHODS.values()
} | {
    "Associations": "table.gaps.Associations",
    "CategoryAxes": "table.embedding.CategoryAxes",
    "ColumnModel": "detectors.distribution_tail.Model",
    "ColumnMoments": "detectors.fences.Moments",
    "Column": "table.model.Column",
    "Conformal": "detectors.conformal.Conformal",
    "Cut": "thresholds.cut.Cut",
    "Embedding": "table.embedding.Embedding",
    "Envelope": "table.envelope.Envelope",
    "Grouped": "detectors.grouped.Grouped",
    "LocalDensity": "neighbors.density.LocalDensity",
    "LocalOutlierFactor": "detectors.local_outlier_factor.LocalOutlierFactor",
    "Metric": "neighbors.metric.Metric",
    "NeighborIndex": "neighbors.index.NeighborIndex",
    "Overrides": "detectors.overrides.Overrides",
    "Profile": "table.profile.Profile",
    "Ruler": "detectors.fences.Ruler",
    "Scaling": "table.scaling.Scaling",
    "Schema": "table.schema.Schema",
    "Splits": "kernels.tree_build.Splits",
    "UnitEmbedding": "detectors.unit_space.UnitEmbedding",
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
