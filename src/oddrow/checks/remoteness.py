"""Rows far from the bulk, and rows far only by the standard of their neighbourhood."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Expected, Suspect
from oddrow.checks.numbers.tails import Tail, fit_upper_tail
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.kernels.crowds import ABSENT, WIDTH, crowd_distances, rotate
from oddrow.kernels.lanes import aligned
from oddrow.space.embedding import Embedding
from oddrow.space.sampling import skim, spread_evenly
from oddrow.support.arrays import Floats, Ints, Singles
from oddrow.support.pool import run_blocks

REFERENCE_ROWS = 1024
# Tables of up to this many cells can afford twice the reference, which steadies their ranking.
SMALL_TABLE = 3_000_000
# The shares of the reference that a row is measured against. A crowd of outliers hides itself
# from any share smaller than its own, while a large share blurs the structure of the bulk.
SCALED_SHARE, WHITENED_SHARE, LOCAL_SHARE = 0.15, 0.04, 0.008
WIDEST_WHITENED = 300
LIMIT = 1e4
NORMAL_RANGE = 6.0
# The plain view counts for more than the whitened one, which a crowd of outliers misleads sooner.
VIEW_WEIGHTS = np.array([1.5, 1.0])
# The narrower signs are the noisier, so they must be this much stronger to count.
HANDICAP = 0.5
# A neighbourhood is dense up to this many softeners across, which is about the usual size.
DENSE = 4.0
COMPARED_ROWS = 20


@dataclass(frozen=True)
class View:
    """Reference rows in one space, and how many of them each measure takes."""

    reference: Singles
    counts: Ints
    guesses: Floats
    marks: Floats

    @classmethod
    def fit(cls, reference: Singles, shares: list[float], is_local: bool) -> "View":
        size = len(reference)
        counts = np.array([min(max(round(share * size), 5), max(1, size // 3)) for share in shares])
        view = cls(reference, counts, np.ones(len(counts)), np.empty(0))
        own = view.measure(reference)
        guesses = 2.0 ** np.round(np.log2(np.median(own[:, :-1], axis=0) * 1.2 + 1e-3))
        return cls(
            reference, counts, guesses.astype(float), own[:, -2].copy() if is_local else view.marks
        )

    @cached_property
    def _panels(self) -> Singles:
        size, width = self.reference.shape
        padded = np.full((-(-size // WIDTH) * WIDTH, width), ABSENT, np.float32)
        padded[:size] = self.reference
        panels = aligned((len(padded) // WIDTH, width, WIDTH), 0, np.float32)
        panels[:] = padded.reshape(-1, WIDTH, width).transpose(0, 2, 1)
        return panels

    def measure(self, rows: Singles) -> Floats:
        out = np.empty((len(rows), len(self.counts) + 1))
        crowd_distances(rows, self._panels, self.counts, self.guesses, self.marks, out)
        return out


@dataclass(frozen=True)
class Views:
    """Measures rows of the embedded space, as they are and whitened.

    Whitening sees a row off the cloud's axes; the plain view sees a crowd large enough to have
    bent the covariance. Their logarithms are averaged, each weighted by its own steadiness.
    """

    stretch: Singles
    scaled: View
    whitened: View | None
    whitening: Singles | None
    softeners: Floats
    weights: Floats
    tails: Floats

    @classmethod
    def around(cls, sample: Floats, rng: np.random.Generator) -> "Views":
        """From a fair sample in content order. It must still be calibrated."""
        size = REFERENCE_ROWS * (2 if len(sample) * max(sample.shape[1], 40) < SMALL_TABLE else 1)
        reference = _singles(sample[spread_evenly(len(sample), size, rng)])
        stretch = _stretch(sample)
        scaled = View.fit(reference * stretch, [SCALED_SHARE, LOCAL_SHARE], is_local=True)
        whitening = whitened = None
        if 1 < sample.shape[1] <= min(WIDEST_WHITENED, len(sample) / 3):
            whitening = _whitening(_compress(_singles(skim(sample, 20_000))).astype(float))
            whitened = View.fit(_whiten(reference, whitening), [WHITENED_SHARE], is_local=False)
        return cls(stretch, scaled, whitened, whitening, np.zeros(3), np.ones(2), np.empty(0))

    def measure(self, space: Floats) -> Floats:
        """For each row: far in the scaled view, far in the whitened one, near, neighbours' near."""
        rows = _singles(space)
        far, near, theirs = self.scaled.measure(rows * self.stretch).T
        if self.whitened is None or self.whitening is None:
            return np.column_stack([far, far, near, theirs])
        whitened = self.whitened.measure(_whiten(rows, self.whitening))[:, 0]
        return np.column_stack([far, whitened, near, theirs])

    def calibrated(self, measures: Floats) -> "Views":
        # Piles of identical rows are at distance zero, and nothing is a multiple of that.
        ordered = np.sort(measures[:, :3], axis=0)
        usual = np.minimum(ordered, ordered[int(0.95 * (len(ordered) - 1))]).mean(axis=0)
        softeners = np.array([0.05, 0.05, 0.3]) * np.maximum(usual, 0.05)
        quantiles = np.quantile(np.log(measures[:, :2] + softeners[:2]), [0.1, 0.75], axis=0)
        weights = VIEW_WEIGHTS / (quantiles[1] - quantiles[0] + 0.05)
        draft = replace(self, softeners=softeners, weights=weights / weights.sum())
        return replace(
            draft, tails=np.stack([_upper_tail(each) for each in draft._statistics(measures)])
        )

    def surprises(self, measures: Floats) -> tuple[Floats, Floats]:
        """How surprising each row is overall; and as one of a far crowd, or locally."""
        far, crowd, local = (
            Tail(*tail).surprise(each)
            for tail, each in zip(self.tails, self._statistics(measures), strict=True)
        )
        return far, np.maximum(crowd, local) - HANDICAP

    def nearest(self, space: Floats, count: int) -> Floats:
        """The reference rows closest to each row, other than its own copy: (rows, count, axes)."""
        rows, reference = _singles(space) * self.stretch, self.scaled.reference
        distances = np.stack([np.square(reference - row).sum(axis=1) for row in rows])
        distances[distances == 0] = np.inf
        closest = np.argsort(distances, axis=1, kind="stable")[:, :count]
        return np.asarray(reference[closest] / self.stretch, float)

    def blame(self, space: Floats, anchors: Floats) -> Floats:
        """Each axis's share of the distances from rows to their anchors, over both views."""
        parts = [np.square(_singles(space) - anchors)]
        if self.whitening is not None:
            steps = (_compress(_singles(space)) - _compress(_singles(anchors))).astype(float)
            parts.append(np.maximum(steps * (steps @ self.whitening @ self.whitening), 0))
        return np.asarray(np.sum(parts, axis=0), float)

    def _density(self, measures: Floats) -> Floats:
        return np.asarray(np.minimum(DENSE / (1 + measures[:, 3] / self.softeners[2]), 1))

    def _statistics(self, measures: Floats) -> tuple[Floats, ...]:
        logs = np.log(measures[:, :2] + self.softeners[:2])
        far = np.exp(logs[:, 0] * self.weights[0] + logs[:, 1] * self.weights[1])
        near, theirs = measures[:, 2] + self.softeners[2], measures[:, 3] + self.softeners[2]
        # Only a dense neighbourhood sets a standard; a thin tail is the other measure's business.
        density = self._density(measures)
        return (
            far,
            measures[:, 0] + self.softeners[0],
            np.sqrt(np.maximum(1 + (near / theirs - 1) * density, 0)),
        )


def _singles(space: Floats) -> Singles:
    return np.ascontiguousarray(np.clip(space, -LIMIT, LIMIT), np.float32)


def _stretch(sample: Floats) -> Singles:
    """Shrink the axes that have long tails, which would otherwise drown out the rest."""
    ends = _compress(_singles(np.stack([sample.min(axis=0), sample.max(axis=0)])))
    return np.asarray(
        np.sqrt(NORMAL_RANGE / np.maximum(ends[1] - ends[0], NORMAL_RANGE / 3)), np.float32
    )


def _compress(rows: Singles) -> Singles:
    """Pull in far values, so that they cannot take over the covariance."""
    return np.asarray(3 * np.arcsinh(rows / 3))


def _whitening(rows: Floats) -> Singles:
    variances, axes = np.linalg.eigh(np.cov(rows.T))
    ridge = (1e-3 + (rows.shape[1] / len(rows)) ** 2 / 4) * max(variances.mean(), 1e-6)
    root = (axes / np.sqrt(np.maximum(variances, 0) + ridge)) @ axes.T
    return np.ascontiguousarray(root, np.float32)


def _whiten(rows: Singles, whitening: Singles) -> Singles:
    out = np.zeros_like(rows)
    rotate(_compress(rows), whitening, out)
    return out


def _upper_tail(values: Floats) -> Floats:
    ordered = np.sort(values)
    return np.array(fit_upper_tail(ordered, 0.03 * float(np.median(ordered)))[:4])


@dataclass(frozen=True)
class Remoteness(Check):
    columns: Ints
    space: Embedding
    views: Views

    name = "remoteness"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        if not len(columns := np.arange(len(study.schema.columns))):
            return None
        sample = study.sample.cells[:, columns]
        space = Embedding.fit(sample, study.schema.select(columns), is_scaled=True)
        draft = cls(columns, space, Views.around(space.apply(sample), study.rng()))
        measures = draft._measure(study.rows)
        return replace(draft, views=draft.views.calibrated(measures[study.sampled]))

    def surprise(self, rows: Rows) -> Floats:
        far, narrower = self.views.surprises(self._measure(rows))
        return np.asarray(np.maximum(far, narrower))

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few = rows.take(wanted)
        cells = few.cells[:, self.columns]
        space = self.space.apply(cells)
        count = min(COMPARED_ROWS, max(1, len(self.views.scaled.reference) // 6))
        around = self.views.nearest(space, count)
        anchors = np.quantile(around, 0.5, axis=1, method="lower")
        blame = self.space.by_column(self.views.blame(space, anchors))
        peers = self.space.undo(around.reshape(-1, space.shape[1])).reshape(len(few), count, -1)
        peers.sort(axis=1)
        for at, surprise in enumerate(self.surprise(few).tolist()):
            place = int(np.where(np.isnan(cells[at]), -1, blame[at]).argmax())
            column, ends = int(self.columns[place]), peers[at, [0, count // 2, -1], place]
            low, _, high = (rows.show(column, end, 4) for end in ends)
            text = f"the rows most like it run from {low} to {high}"
            is_number = rows.schema.columns[column].kind != "text"
            suspect = Suspect(rows.names[column], text, Expected(*ends) if is_number else None)
            yield Evidence(
                int(wanted[at]),
                self.name,
                surprise,
                "unlike the other rows",
                (suspect,),
                is_vague=True,
            )

    def _measure(self, rows: Rows) -> Floats:
        def measure(start: int, stop: int) -> Floats:
            return self.views.measure(self.space.apply(rows.cells[start:stop, self.columns]))

        block = int(np.clip(min(len(rows) // 4, 400_000 // len(self.columns)), 256, 8192))
        return rows.remember(
            (self.name, id(self.space)),
            lambda: np.vstack(run_blocks(measure, len(rows), block, rows.n_jobs, "Scoring rows")),
        )
