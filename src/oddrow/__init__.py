"""Find the rows that do not belong in a table, and say why.

Names are imported on first use, so that `oddrow --help` does not wait for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oddrow.detectors.registry import METHODS

if TYPE_CHECKING:
    pass

__version__ = "0.1.0"

_MODULES = {method.class_name: f"detectors.{method.module}" for method in METHODS.values()} | {
    "Conformal": "detectors.conformal",
    "Decisions": "review.decisions",
    "Detector": "detectors.base",
    "Grouped": "detectors.grouped",
    "InputError": "errors",
    "LocalOutlierFactor": "detectors.local_outlier_factor",
    "Result": "result",
    "chart": "charting",
    "choose_cut": "thresholds.rules",
    "clean": "review.cleaning",
    "compare": "comparing",
    "evaluate": "evaluating",
    "load": "persistence.files",
    "sample_path": "sample",
    "save": "persistence.files",
    "scan": "scanning",
    "score": "scoring",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'oddrow' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"oddrow.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
