"""Find the rows that do not belong in a table, and say why.

Names are imported on first use, so that neither `oddrow --help` nor a scan waits for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oddrow.detectors.registry import DETECTOR_MODULES

if TYPE_CHECKING:
    from oddrow.api.chart import Chart as Chart
    from oddrow.api.chart import chart as chart
    from oddrow.api.compare import Comparison as Comparison
    from oddrow.api.compare import compare as compare
    from oddrow.api.evaluate import Evaluation as Evaluation
    from oddrow.api.evaluate import evaluate as evaluate
    from oddrow.api.scan import scan as scan
    from oddrow.api.score import score as score
    from oddrow.detectors.auto import Auto as Auto
    from oddrow.detectors.base import Detector as Detector
    from oddrow.detectors.clusters.cbod import CBOD as CBOD
    from oddrow.detectors.clusters.dbscan import DBSCAN as DBSCAN
    from oddrow.detectors.clusters.tod import TOD as TOD
    from oddrow.detectors.distance.db_outlier import DBOutlier as DBOutlier
    from oddrow.detectors.distance.distance_sum import DistanceSum as DistanceSum
    from oddrow.detectors.distance.hdoutliers import HDOutliers as HDOutliers
    from oddrow.detectors.distance.knn import KNN as KNN
    from oddrow.detectors.distance.local_outlier_factor import (
        LocalOutlierFactor as LocalOutlierFactor,
    )
    from oddrow.detectors.distance.lof import LOF as LOF
    from oddrow.detectors.distance.relative_density import RelativeDensity as RelativeDensity
    from oddrow.detectors.distance.stray import Stray as Stray
    from oddrow.detectors.grouped import Grouped as Grouped
    from oddrow.detectors.labelled.conformal import Conformal as Conformal
    from oddrow.detectors.labelled.supervised import Supervised as Supervised
    from oddrow.detectors.per_column.control_chart import ControlChart as ControlChart
    from oddrow.detectors.per_column.distribution_tail import DistributionTail as DistributionTail
    from oddrow.detectors.per_column.ecod import ECOD as ECOD
    from oddrow.detectors.per_column.esd import ESD as ESD
    from oddrow.detectors.per_column.hbos import HBOS as HBOS
    from oddrow.detectors.per_column.iqr import IQR as IQR
    from oddrow.detectors.per_column.mad import MAD as MAD
    from oddrow.detectors.per_column.zscore import ZScore as ZScore
    from oddrow.detectors.projection.autoencoder import Autoencoder as Autoencoder
    from oddrow.detectors.projection.depth import Depth as Depth
    from oddrow.detectors.projection.deviation import Deviation as Deviation
    from oddrow.detectors.projection.isolation_forest import IsolationForest as IsolationForest
    from oddrow.detectors.projection.mcd import MCD as MCD
    from oddrow.detectors.projection.pca import PCA as PCA
    from oddrow.detectors.wavelet.wavelet import Wavelet as Wavelet
    from oddrow.errors import InputError as InputError
    from oddrow.explain.finding import CellFinding as CellFinding
    from oddrow.explain.finding import Finding as Finding
    from oddrow.metrics import Metrics as Metrics
    from oddrow.persistence.files import load as load
    from oddrow.persistence.files import save as save
    from oddrow.review.cleaning import Cleaned as Cleaned
    from oddrow.review.cleaning import clean as clean
    from oddrow.review.decisions import Decisions as Decisions
    from oddrow.sample import sample_path as sample_path
    from oddrow.scans.history import History as History
    from oddrow.scans.result import Result as Result
    from oddrow.table.model import Issue as Issue
    from oddrow.table.model import Remedy as Remedy
    from oddrow.thresholds.cut import Cut as Cut
    from oddrow.thresholds.rules import choose_cut as choose_cut

__version__ = "0.1.0"

_MODULES = {name: f"detectors.{module}" for name, module in DETECTOR_MODULES.items()} | {
    "CellFinding": "explain.finding",
    "Chart": "api.chart",
    "Cleaned": "review.cleaning",
    "Comparison": "api.compare",
    "Cut": "thresholds.cut",
    "Decisions": "review.decisions",
    "Detector": "detectors.base",
    "Evaluation": "api.evaluate",
    "Finding": "explain.finding",
    "History": "scans.history",
    "InputError": "errors",
    "Issue": "table.model",
    "Metrics": "metrics",
    "Remedy": "table.model",
    "Result": "scans.result",
    "chart": "api.chart",
    "choose_cut": "thresholds.rules",
    "clean": "review.cleaning",
    "compare": "api.compare",
    "evaluate": "api.evaluate",
    "load": "persistence.files",
    "sample_path": "sample",
    "save": "persistence.files",
    "scan": "api.scan",
    "score": "api.score",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'oddrow' has no attribute {name!r}")
    if name in DETECTOR_MODULES or name in ("Detector", "load"):
        import_module("oddrow.detectors.estimator").join_scikit_learn()
    globals()[name] = getattr(import_module(f"oddrow.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
