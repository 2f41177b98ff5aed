"""One entry per method. The command line, the report, the docs and the contract tests read it.

A class is imported only when it is asked for, which keeps start-up short.
"""

from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from typing import TYPE_CHECKING

from oddrow.errors import InputError

if TYPE_CHECKING:
    from oddrow.detectors.base import Detector


@dataclass(frozen=True)
class Method:
    """`assigns_in_order` marks a summary model whose training scores depend on row order;
    `needs_labels` one that learns from labels.
    """

    class_name: str
    module: str
    family: str
    score_meaning: str
    citation: str
    assigns_in_order: bool = False
    needs_labels: bool = False

    @property
    def name(self) -> str:
        return self.class_name.lower()

    def load(self) -> "type[Detector]":
        found: type[Detector] = getattr(
            import_module(f"oddrow.detectors.{self.module}"), self.class_name
        )
        return found


_JIANG_LI_ZHENG = "Jiang, Li and Zheng (2011)"
_ENTRIES = (
    Method(
        "Auto",
        "auto",
        "default",
        "surprise: at a score of s, about 1 clean row in 10^s is as odd",
        "oddrow",
    ),
    Method(
        "IQR",
        "per_column.iqr",
        "column rule",
        "interquartile ranges beyond the nearer quartile",
        "Tukey (1977)",
    ),
    Method(
        "ZScore",
        "per_column.zscore",
        "column rule",
        "standard deviations from the mean",
        "Shiffler (1988)",
    ),
    Method(
        "MAD",
        "per_column.mad",
        "column rule",
        "robust standard deviations from the median",
        "Hampel (1974); Iglewicz and Hoaglin (1993)",
    ),
    Method(
        "ESD",
        "per_column.esd",
        "column rule",
        "distance from the other values, over the most that the test allows",
        "Rosner (1983); Grubbs (1969)",
    ),
    Method(
        "DistributionTail",
        "per_column.distribution_tail",
        "column rule",
        "minus log10 of the tail probability under a fitted distribution",
        _JIANG_LI_ZHENG,
    ),
    Method(
        "ControlChart",
        "per_column.control_chart",
        "column rule",
        "sigmas from the centre line",
        "Shewhart (1931)",
    ),
    Method(
        "DBOutlier",
        "distance.db_outlier",
        "distance",
        "distance within which enough other rows lie; at least dmin, if that is given",
        "Knorr and Ng (1998)",
    ),
    Method(
        "KNN",
        "distance.knn",
        "distance",
        "distance to the nearest neighbours",
        "Ramaswamy, Rastogi and Shim (2000)",
    ),
    Method(
        "DistanceSum",
        "distance.distance_sum",
        "distance",
        "sum of the distances to all rows",
        _JIANG_LI_ZHENG,
    ),
    Method(
        "HDOutliers",
        "distance.hdoutliers",
        "distance",
        "distance from the row's exemplar to the other exemplars",
        "Wilkinson (2018)",
        assigns_in_order=True,
    ),
    Method(
        "Stray",
        "distance.stray",
        "distance",
        "neighbour distance after the widest jump",
        "Talagala, Hyndman and Smith-Miles (2021)",
    ),
    Method(
        "LOF",
        "distance.lof",
        "density",
        "neighbours' density over the row's own; about 1 is ordinary",
        "Breunig, Kriegel, Ng and Sander (2000)",
    ),
    Method(
        "RelativeDensity",
        "distance.relative_density",
        "density",
        "neighbours' density over the row's own, without reachability smoothing",
        _JIANG_LI_ZHENG,
    ),
    Method(
        "DBSCAN",
        "clusters.dbscan",
        "cluster",
        "smallest eps at which the row would not be noise",
        "Ester, Kriegel, Sander and Xu (1996)",
    ),
    Method(
        "TOD",
        "clusters.tod",
        "cluster",
        "mean distance to the clusters, weighted by their sizes",
        _JIANG_LI_ZHENG,
        assigns_in_order=True,
    ),
    Method(
        "CBOD",
        "clusters.cbod",
        "cluster",
        "mean distance from the row's cluster to the others, weighted by their sizes",
        "Jiang and An (2008)",
        assigns_in_order=True,
    ),
    Method(
        "IsolationForest",
        "projection.isolation_forest",
        "ensemble",
        "ease of isolation by random cuts; 0.5 and below is ordinary",
        "Liu, Ting and Zhou (2008)",
    ),
    Method(
        "MCD",
        "projection.mcd",
        "linear",
        "squared Mahalanobis distance from the tightest half of the rows",
        "Rousseeuw and Van Driessen (1999)",
    ),
    Method(
        "PCA",
        "projection.pca",
        "linear",
        "squared distance along the principal axes, each in its own spread",
        "Shyu, Chen, Sarinnapakorn and Chang (2003)",
    ),
    Method(
        "ECOD",
        "per_column.ecod",
        "column tails",
        "sum of minus log tail shares over the columns",
        "Li, Zhao, Hu, Botta, Ionescu and Chen (2022)",
    ),
    Method(
        "HBOS",
        "per_column.hbos",
        "column tails",
        "sum of minus log histogram heights over the columns",
        "Goldstein and Dengel (2012)",
    ),
    Method(
        "Depth",
        "projection.depth",
        "depth",
        "robust standard deviations out, in the worst direction",
        "Stahel (1981); Donoho (1982)",
    ),
    Method(
        "Deviation",
        "projection.deviation",
        "deviation",
        "fall in the table's dissimilarity when the row is removed",
        "Arning, Agrawal and Raghavan (1996)",
    ),
    Method(
        "Wavelet",
        "wavelet.wavelet",
        "wavelet",
        "remoteness from the dense regions, or the size of a spike or shift",
        "Yu, Sheikholeslami and Zhang (2002)",
    ),
    Method(
        "Autoencoder",
        "projection.autoencoder",
        "neural",
        "error when a small network rebuilds the row",
        "Hawkins, He, Williams and Baxter (2002)",
    ),
    Method(
        "Supervised",
        "labelled.supervised",
        "labels",
        "estimated chance of being an outlier",
        "Zhao and Hryniewicki (2018)",
        needs_labels=True,
    ),
)
METHODS = {method.name: method for method in _ENTRIES}
# Every public detector's module, with those that wrap a method or stand in for scikit-learn's.
DETECTOR_MODULES = {method.class_name: method.module for method in _ENTRIES} | {
    "Conformal": "labelled.conformal",
    "Grouped": "grouped",
    "LocalOutlierFactor": "distance.local_outlier_factor",
}


def find_method(name: str) -> Method:
    key = name.lower().replace("_", "").replace("-", "")
    if key not in METHODS:
        close = get_close_matches(key, METHODS, n=1)
        remedy = f"did you mean {close[0]}?" if close else "`oddrow methods` lists them."
        raise InputError(f"There is no method {name!r}; {remedy}")
    return METHODS[key]


def method_of(detector: "Detector") -> Method:
    """The entry of a detector, of the one that it wraps, or a plain one for a user's own class."""
    inner = getattr(detector, "detector", None)
    if inner is not None:
        return method_of(inner)
    for ancestor in type(detector).__mro__:
        if ancestor.__name__.lower() in METHODS:
            return METHODS[ancestor.__name__.lower()]
    return Method(type(detector).__name__, "", "custom", "higher is stranger", "")
