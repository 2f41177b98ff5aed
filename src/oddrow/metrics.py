"""How well scores and flags agree with labels. Outliers are the positive class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.table.text import as_text

NORMAL_WORDS = ("normal", "inlier", "benign", "ok", "false", "no", "0")
OUTLIER_WORDS = ("outlier", "anomaly", "true", "yes")
MOST_CLASSES = 200
MOST_LISTED_POINTS = 1000


@dataclass(frozen=True)
class Labels:
    """`codes` gives each row's position in `classes`, or -1 for a row without a label.

    `rule` says in words which classes count as normal, and why.
    """

    classes: tuple[str, ...]
    is_normal: Bools
    codes: Ints
    rule: str

    @classmethod
    def of(cls, cells: pl.Series, normal: Sequence[object] = ()) -> "Labels":
        """Unless `normal` names them, the normal class is one that says so, or the commonest."""
        text = _label_text(cells)
        found = text.drop_nulls().alias("label").value_counts()
        found = found.sort("count", "label", descending=[True, False])
        classes = tuple(found["label"])
        if not 0 < len(classes) <= MOST_CLASSES:
            raise InputError(
                f"The label {cells.name!r} has {len(classes):,} different values; "
                "name a column that sorts the rows into a few classes."
            )
        if len(normal):
            is_normal, reason = _named_classes(classes, normal), "as given"
        else:
            is_normal, reason = _likely_normal(classes, found["count"].to_numpy())
        names = ", ".join(repr(classes[at]) for at in np.flatnonzero(is_normal)) or "no label"
        rule = f"Normal is {names} ({reason}); every other label is an outlier."
        codes = text.cast(pl.Enum(classes)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        return cls(classes, is_normal, codes, rule)

    @property
    def is_outlier(self) -> Bools:
        return (self.codes >= 0) & ~self.is_normal[self.codes]


@dataclass(frozen=True)
class ClassRate:
    """For a normal class, `rate` is a false-positive rate; for any other, a detection rate."""

    label: str
    is_normal: bool
    rows: int
    flagged: int
    rate: float


@dataclass(frozen=True)
class Curves:
    """The ROC and precision-recall curves, with a point for each distinct score, falling.

    A point flags the rows that score `scores` or more. The first point flags none.
    """

    scores: Floats
    false_positive_rate: Floats
    detection_rate: Floats
    precision: Floats

    def thinned(self, most: int = MOST_LISTED_POINTS) -> "Curves":
        """At most about this many points, evenly spread along the ROC curve."""
        if len(self.scores) <= most:
            return self
        length = self.false_positive_rate + self.detection_rate
        kept = np.unique(np.searchsorted(length, np.linspace(0, length[-1], most)))
        return Curves(*(part[kept] for part in vars(self).values()))


@dataclass(frozen=True)
class Metrics:
    """How well one method agrees with the labels, over the rows that have one.

    A figure is None where a class that it needs is absent. With few outliers, trust average
    precision over the ROC area, which stays high even when most flags are false.

    Attributes
    ----------
    tp, fn, fp, tn : int
        Outliers found and missed; normal rows flagged and passed.
    unscored : int
        Rows without a score. They count as not flagged, and rank last.
    detection_rate, false_positive_rate, precision : float or None
        TP / (TP + FN), FP / (FP + TN) and TP / (TP + FP).
    by_class : tuple
        For each `label`, its `rows`, those `flagged`, and their `rate`.
    roc_auc : float or None
        The chance that an outlier outscores a normal row, ties counting half. This and the rest do
        not depend on the cut.
    average_precision : float or None
        The mean precision at the outliers' scores.
    precision_at_n : float or None
        The share of outliers among as many of the strangest rows as there are outliers. Ties count
        in proportion.
    curves : Curves or None
        The ROC and precision-recall curves; JSON gets about 1,000 of their points at most.

    Examples
    --------
    MAD finds both spikes and misses the forged row, whose amount is ordinary.

    >>> import oddrow
    >>> amounts = [10, 11, 12, 13, 14, 15, 16, 90, 95, 11.5]
    >>> kinds = ["ok"] * 7 + ["spike", "spike", "forged"]
    >>> mad = oddrow.evaluate(amounts, kinds, "mad").metrics["mad"]
    >>> mad.tp, mad.fn, mad.fp, mad.tn, round(mad.roc_auc, 3)
    (2, 1, 0, 7, 0.857)
    """

    tp: int
    fp: int
    fn: int
    tn: int
    unscored: int
    detection_rate: float | None
    false_positive_rate: float | None
    precision: float | None
    roc_auc: float | None
    average_precision: float | None
    precision_at_n: float | None
    by_class: tuple[ClassRate, ...]
    curves: Curves | None

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for strict JSON. Long curves are thinned; the areas use every point."""
        curves = self.curves and {
            name: [each if np.isfinite(each) else None for each in part.tolist()]
            for name, part in vars(self.curves.thinned()).items()
        }
        return vars(self) | {"by_class": [vars(each) for each in self.by_class], "curves": curves}


def measure(labels: Labels, scores: Floats, flagged: Bools) -> Metrics:
    """`scores` and `flagged` have one entry for each row of `labels`; higher is stranger."""
    known = labels.codes >= 0
    codes, is_outlier = labels.codes[known], labels.is_outlier[known]
    scores, flagged = scores[known], flagged[known]
    tn, fp, fn, tp = np.bincount(2 * is_outlier + flagged, minlength=4).tolist()
    outliers, normals = tp + fn, fp + tn

    levels, rows, hits = _running_totals(np.where(np.isnan(scores), -np.inf, scores), is_outlier)
    curves = roc_auc = average_precision = None
    if outliers and normals:
        precision = np.append(1.0, hits[1:] / rows[1:])
        curves = Curves(levels, (rows - hits) / normals, hits / outliers, precision)
        roc_auc = float(np.trapezoid(curves.detection_rate, curves.false_positive_rate))
        average_precision = float(np.diff(curves.detection_rate) @ precision[1:])
    sizes = np.bincount(codes).tolist()
    caught = np.bincount(codes[flagged], minlength=len(sizes)).tolist()
    classes = zip(labels.classes, labels.is_normal.tolist(), sizes, caught, strict=True)
    return Metrics(
        *(tp, fp, fn, tn),
        unscored=int(np.isnan(scores).sum()),
        detection_rate=_share(tp, outliers),
        false_positive_rate=_share(fp, normals),
        precision=_share(tp, tp + fp),
        roc_auc=roc_auc,
        average_precision=average_precision,
        # Rows tied at the n-th place count in proportion.
        precision_at_n=_share(float(np.interp(outliers, rows, hits)), outliers),
        by_class=tuple(ClassRate(*each, each[3] / each[2]) for each in classes),
        curves=curves,
    )


def _running_totals(scores: Floats, is_outlier: Bools) -> tuple[Floats, Ints, Ints]:
    """Infinity and then the distinct scores, falling; the rows and outliers at or above each."""
    levels, counts = np.unique(scores, return_counts=True)
    outlying = np.sort(scores[is_outlier])
    hits = len(outlying) - np.searchsorted(outlying, levels)
    return (
        np.append(np.inf, levels[::-1]),
        np.append(0, np.cumsum(counts[::-1])),
        np.append(0, hits[::-1]),
    )


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None


def _label_text(cells: pl.Series) -> pl.Series:
    """Without stray spaces, and with 1.0 written as 1. An empty cell has no label."""
    text = as_text(cells).str.strip_chars().str.replace(r"^(-?\d+)\.0+$", "$1")
    return text.set(text.str.to_lowercase().is_in(["", "na", "n/a", "nan", "null", "?"]), None)


def _word(label: object) -> str:
    return str(label).strip().casefold().removesuffix(".0").rstrip(".")


def _named_classes(classes: Sequence[str], normal: Sequence[object]) -> Bools:
    words, is_normal = np.array([_word(each) for each in classes]), np.zeros(len(classes), bool)
    for name in normal:
        is_whole = _word(name) in words
        for part in [name] if is_whole else str(name).split(","):
            if _word(part) not in words:
                listed = ", ".join(classes[:12]) + (", ..." if len(classes) > 12 else "")
                raise InputError(f"No row has the label {part!r}; choose normal from {listed}.")
            is_normal |= words == _word(part)
    return is_normal


def _likely_normal(classes: Sequence[str], counts: Ints) -> tuple[Bools, str]:
    """`classes` run from the commonest to the rarest."""
    words = np.array([_word(each) for each in classes])
    for word in NORMAL_WORDS:
        if word in words:
            return words == word, "by its name"
    candidates = np.flatnonzero(~np.isin(words, OUTLIER_WORDS))
    if len(candidates) > 1 and counts[candidates[0]] == counts[candidates[1]]:
        raise InputError(
            f"The labels {classes[candidates[0]]!r} and {classes[candidates[1]]!r} are equally "
            "common; say which is normal with --normal."
        )
    return np.isin(np.arange(len(classes)), candidates[:1]), "the commonest"
