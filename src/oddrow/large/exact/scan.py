"""Scan with KNN, LOF or DBOutlier on a cluster, where every row has all others as neighbours."""

from copy import copy

import numpy as np

from oddrow.checks.rows import Rows
from oddrow.detectors.distance.db_outlier import SMALL_COUNT, DBOutlier
from oddrow.detectors.distance.knn import KNN
from oddrow.detectors.distance.lof import LOF
from oddrow.detectors.overrides import Overrides
from oddrow.errors import InputError
from oddrow.large.exact.embedding import exact_embedding
from oddrow.large.exact.neighbors import ExactScores
from oddrow.large.exact.regions import Atlas, Space
from oddrow.large.judge import Judge, Reader
from oddrow.large.pieces.parts import Parts
from oddrow.large.runners.cluster import Cluster
from oddrow.large.runners.runner import Handle
from oddrow.large.scored import Scored
from oddrow.large.scores import Scores
from oddrow.support.arrays import Floats
from oddrow.table.options import ReadOptions
from oddrow.thresholds.calibrated import calibrated_cut
from oddrow.thresholds.cut import Cut

REGION_CELLS = 10_000_000


def score_exactly(
    parts: Parts, sampled: KNN | LOF | DBOutlier, sample: Floats, options: ReadOptions
) -> tuple[Scored, Cut, int]:
    """The scores, the method's own cut, and the number of rows sent between regions."""
    cluster, embedding = parts.runner, sampled.embedding_
    assert isinstance(cluster, Cluster) and embedding is not None
    judge = Judge.of(sampled, options)
    reader = cluster.share(judge.reader)
    calls = [(reader, piece) for piece in parts.pieces]
    cells, tallies = cluster.keep(Reader.cells, calls, "Reading rows")
    rows = sum(cluster.each(_count_usable, [(each,) for each in cells]))
    if sum(tally.rows for tally in tallies) > len(sample):
        embedding = exact_embedding(cluster, cells, embedding)
    size = rows * (len(embedding.column_of_axis) + 10)
    count = max(len(cells), cluster.thread_count, -(-size // REGION_CELLS))
    space = Space.split(embedding, sampled.index_.metric, sample, count)
    whole = _for_all_rows(sampled, rows)
    exact = ExactScores(Atlas(cluster, cells, space), rows)
    handles, shared = exact.of(whole), cluster.share(judge)
    scored = Scored.of(parts, shared, handles, tallies)
    cut = _own_cut(whole, scored.scores)
    if any(column.rules and not column.is_scored for column in sampled.schema_.inputs):
        raise InputError("On a cluster this method takes rules only on the columns that it judges.")
    if any(column.valid or column.rules for column in sampled.schema_.columns):
        bar = float(whole.threshold) if isinstance(whole.threshold, int | float) else cut.value
        overrides = Overrides.fit(None, False, np.array([scored.scores.highest()]), bar)
        handles = _lifted(cluster, overrides, handles, cells, reader)
        scored = Scored.of(parts, shared, handles, tallies)
    return scored, cut, exact.sent


def _for_all_rows(sampled: KNN | LOF | DBOutlier, rows: int) -> KNN | LOF | DBOutlier:
    whole = copy(sampled)
    if isinstance(whole, DBOutlier) and whole.pct is not None:
        whole.max_count_ = whole.allowed_count(rows)
        is_uncut = whole.top is None and whole.contamination is None and whole.threshold is None
        if whole.max_count_ > SMALL_COUNT and is_uncut and rows > len(sampled.scores_):
            # A share of the rows lies within much the same distance in the sample as in the table.
            whole.floor_ = whole.dmin_
    return whole


def _own_cut(whole: KNN | LOF | DBOutlier, scores: Scores) -> Cut:
    calibrated = calibrated_cut(scores.typical(), scores.scored_count)
    if not isinstance(whole, DBOutlier):
        return calibrated
    if whole.dmin == "auto" and not whole.floor_:
        whole.dmin_ = calibrated.value
    return whole._default_cut(np.broadcast_to(scores.highest(), scores.scored_count))


def _lifted(
    cluster: Cluster,
    overrides: Overrides,
    scores: list[Handle],
    cells: list[Handle],
    reader: Handle,
) -> list[Handle]:
    pairs = zip(scores, cells, strict=True)
    return [cluster.submit(_lift, overrides, *pair, reader) for pair in pairs]


def _lift(overrides: Overrides, scores: Floats, cells: Floats, reader: Reader) -> Floats:
    return overrides.apply(scores, Rows(reader.schema, cells))


def _count_usable(cells: Floats) -> int:
    return int((~np.isnan(cells).all(axis=1)).sum())
