"""Which methods can work on a table in pieces."""

from oddrow.detectors.base import Detector
from oddrow.detectors.distance.neighbor_base import NeighborDetector
from oddrow.detectors.registry import method_of
from oddrow.errors import InputError
from oddrow.large.budget import show_size
from oddrow.large.pieces.parts import Parts
from oddrow.large.runners.cluster import Cluster


def check_can_score(detector: Detector, parts: Parts) -> None:
    if detector.is_series:
        raise _needs_all_rows(parts, "A method over a series", "split the series by time")


def check_can_fit(detector: Detector, parts: Parts) -> None:
    """Refuse a method whose definition would change if it saw only a sample."""
    check_can_score(detector, parts)
    detector = _innermost(detector)
    method, remedy = method_of(detector), "use auto, isolationforest or cbod"
    if method.name in ("knn", "lof", "dboutlier") and not isinstance(parts.runner, Cluster):
        remedy += ", or a cluster (--scheduler)"
    if isinstance(detector, NeighborDetector) or method.name == "stray":
        raise _needs_all_rows(parts, method.class_name, remedy)
    if method.needs_labels or getattr(detector, "baseline", None) is not None:
        known = "labelled rows" if method.needs_labels else "baseline"
        raise _needs_all_rows(parts, method.class_name, f"fit on the {known} alone, then score")


def _innermost(detector: Detector) -> Detector:
    inner = getattr(detector, "detector", None)
    return detector if inner is None else _innermost(inner)


def _needs_all_rows(parts: Parts, what: str, remedy: str) -> InputError:
    needs = f"{what} needs all {parts.extent.rows:,} rows at once"
    size = f"about {show_size(parts.extent.cost)}"
    if isinstance(parts.runner, Cluster):
        return InputError(f"{needs} on one machine, {size}; work without a cluster, or {remedy}.")
    budget = show_size(parts.budget)
    return InputError(f"{needs}, {size}, and the budget is {budget}; raise --memory, or {remedy}.")
