"""Gradient-boosted trees, trained by scikit-learn and kept as plain arrays."""

from typing import Any

import numpy as np

from oddrow.detectors.canonical import column_order
from oddrow.kernels.forest import Trees
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats

# Features are held within this many robust spreads, which float32 can represent.
WILDEST = 1e30


def boost(features: Floats, is_outlier: Floats, weights: Floats, **options: Any) -> Trees:
    """Trees whose leaves add up to the log odds of being an outlier."""
    from sklearn.ensemble import GradientBoostingClassifier

    scaling = Scaling.fit(features)
    standard = np.clip(scaling.apply(features), -WILDEST, WILDEST)
    model = GradientBoostingClassifier(init="zero", **options)
    order = column_order(standard)
    trees = export_trees(model.fit(standard[:, order], is_outlier, weights), scaling)
    return trees._replace(columns=order[trees.columns])


def export_trees(model: Any, scaling: Scaling) -> Trees:
    """From a classifier that was fitted to standardised rows and starts at zero."""
    starts, parts = [0], []
    for (stage,) in model.estimators_:
        tree = stage.tree_
        # Nodes are in preorder already. A tree that is one leaf becomes a split into two of it.
        is_split = tree.children_left >= 0
        splits = np.flatnonzero(is_split) if is_split[0] else np.zeros(1, np.int64)
        children = np.column_stack([tree.children_left, tree.children_right])[splits].clip(0)
        numbers = np.cumsum(is_split)
        steps = (numbers[children] - numbers[splits, None]) * is_split[children]
        # Rounding a threshold down keeps every float32 value on the side that it was on.
        cuts = tree.threshold[splits].astype(np.float32)
        cuts = np.where(cuts > tree.threshold[splits], np.nextafter(cuts, -np.inf), cuts)
        values = (model.learning_rate * tree.value[children, 0, 0]).astype(np.float32)
        parts.append((tree.feature[splits].clip(0), cuts, steps, values))
        starts.append(starts[-1] + len(splits))
    columns, cuts, steps, values = map(np.concatenate, zip(*parts, strict=True))
    return Trees(
        scaling.center,
        scaling.unit,
        np.array(starts, np.int64),
        columns.astype(np.int64),
        cuts,
        steps.astype(np.int64),
        values,
    )
