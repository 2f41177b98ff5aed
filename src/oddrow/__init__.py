"""Find the rows that do not belong in a table, and say why.

Names are imported on first use, so that `oddrow --help` does not wait for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oddrow.detectors.registry import METHODS

if TYPE_CHECKING:
    from oddrow.charting import chart as chart
    from oddrow.comparing import compare as compare
    from oddrow.detectors.auto import Auto as Auto
    from oddrow.detectors.autoencoder import Autoencoder as Autoencoder
    from oddrow.detectors.base import Detector as Detector
    from oddrow.detectors.cbod import CBOD as CBOD
    from oddrow.detectors.conformal import Conformal as Conformal
    from oddrow.detectors.control_chart import ControlChart as ControlChart
    from oddrow.detectors.db_outlier import DBOutlier as DBOutlier
    from oddrow.detectors.dbscan import DBSCAN as DBSCAN
    from oddrow.detectors.depth import Depth as Depth
    from oddrow.detectors.deviation import Deviation as Deviation
    from oddrow.detectors.distance_sum import DistanceSum as DistanceSum
    from oddrow.detectors.distribution_tail import DistributionTail as DistributionTail
    from oddrow.detectors.ecod import ECOD as ECOD
    from oddrow.detectors.grouped import Grouped as Grouped
    from oddrow.detectors.hbos import HBOS as HBOS
    from oddrow.detectors.hdoutliers import HDOutliers as HDOutliers
    from oddrow.detectors.iqr import IQR as IQR
    from oddrow.detectors.isolation_forest import IsolationForest as IsolationForest
    from oddrow.detectors.knn import KNN as KNN
    from oddrow.detectors.local_outlier_factor import LocalOutlierFactor as LocalOutlierFactor
    from oddrow.detectors.lof import LOF as LOF
    from oddrow.detectors.mad import MAD as MAD
    from oddrow.detectors.mcd import MCD as MCD
    from oddrow.detectors.pca import PCA as PCA
    from oddrow.detectors.relative_density import RelativeDensity as RelativeDensity
    from oddrow.detectors.stray import Stray as Stray
    from oddrow.detectors.supervised import Supervised as Supervised
    from oddrow.detectors.tod import TOD as TOD
    from oddrow.detectors.wavelet import Wavelet as Wavelet
    from oddrow.detectors.zscore import ZScore as ZScore
    from oddrow.errors import InputError as InputError
    from oddrow.evaluating import evaluate as evaluate
    from oddrow.persistence.files import load as load
    from oddrow.persistence.files import save as save
    from oddrow.result import Result as Result
    from oddrow.review.cleaning import clean as clean
    from oddrow.review.decisions import Decisions as Decisions
    from oddrow.sample import sample_path as sample_path
    from oddrow.scanning import scan as scan
    from oddrow.scoring import score as score
    from oddrow.thresholds.rules import choose_cut as choose_cut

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
