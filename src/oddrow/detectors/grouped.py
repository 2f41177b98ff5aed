"""Judge each row within its group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from oddrow.checks.evidence import Peers
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.detectors.base import Detector
from oddrow.detectors.estimator import clone
from oddrow.errors import InputError
from oddrow.kernels.distinct import distinct_rows
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.pool import Pace
from oddrow.support.progress import Watcher, watching
from oddrow.support.stored import fitted, require, require_indices, require_shape
from oddrow.table.model import Issue
from oddrow.thresholds.calibrated import calibrated_cut
from oddrow.thresholds.cut import Cut

SMALLEST_GROUP = 4


class Grouped(Detector):
    """Fits a copy of a detector to each group of rows, as `by` does in a scan.

    Rows of a group too small to judge, or never seen, are not scored. Where each group has a cut of
    its own, scores are divided by it, so that one ranking and a cut of 1 serve them all.

    Parameters
    ----------
    detector : Detector
        It is copied, and left unfitted.
    by : list of str
        The columns in which the rows of a group agree.

    Attributes
    ----------
    members_ : list of Detector
        The fitted copy of each group.

    Examples
    --------
    >>> import oddrow
    >>> table = {"kind": ["pen"] * 5 + ["desk"] * 5, "kg": [1, 2, 3, 2, 40, 41, 42, 40, 43, 39]}
    >>> oddrow.Grouped(oddrow.MAD(), by=["kind"]).fit(table).flagged_.nonzero()[0].tolist()
    [4]
    """

    detector: Detector
    by: Sequence[str]

    keys_: Ints = fitted()
    judged_: Ints = fitted()
    groups_: list[tuple[float, ...]] = fitted()
    members_: list[Detector] = fitted()
    is_pooled_: bool = fitted()
    is_relative_: bool = fitted()

    takes_cells = True
    far_rows = "seen"

    def _fit_rows(self, table: Rows) -> Floats:
        X, names = table.cells, self.schema_.names
        for name in set(self.by) - set(names):
            raise InputError(f"There is no scored column {name!r} to group by; choose another.")
        self.keys_ = np.array([names.index(name) for name in self.by])
        self.judged_ = np.setdiff1d(np.arange(len(names)), self.keys_)
        if not len(self.judged_):
            raise InputError("Grouping uses every column; leave at least one to be judged.")
        groups, scores = list(self._groups(X)), np.full(len(X), np.nan)
        self.groups_ = []
        self.members_ = []
        pace = Pace("Judging each group", len(groups))
        for done, (key, rows) in enumerate(groups, 1):
            own = self.judged(table, rows)
            if (~np.isnan(own.cells).all(axis=1)).sum() >= max(
                SMALLEST_GROUP, self.detector.fewest_rows
            ):
                member = clone(self.detector).set_params(top=None, contamination=None)
                with watching(Watcher()):
                    scores[rows] = member.fit_rows(
                        own,
                        is_scan=self.is_scan_,
                        population=len(rows) * self.population_ // int(self.scored_.sum()),
                    ).scores_
                self.groups_.append(key)
                self.members_.append(member)
            pace.reach(done)
        if not self.members_:
            raise InputError(
                f"No group of {', '.join(self.by)} has {SMALLEST_GROUP} rows or more; "
                "group by a column with fewer values."
            )
        self._settle_cuts(len(groups))
        for member, rows in self._members_of(X):
            scores[rows] = self._comparable(scores[rows], member)
        return scores

    def _settle_cuts(self, group_count: int) -> None:
        cuts = [member.cut_ for member in self.members_]
        self.is_pooled_ = all(cut.description.startswith("calibrated") for cut in cuts)
        self.is_relative_ = not self.is_pooled_ and len({cut.value for cut in cuts}) > 1
        self.notes_.append(f"Each row was judged within its group of {', '.join(self.by)}.")
        for key, member in zip(self.groups_, self.members_, strict=True):
            if len(self.blind_spots_) < 5:
                self.blind_spots_ += [
                    f"Where {self._name(key)}: {each}" for each in member.blind_spots_
                ]
            for note in member.notes_:
                is_shared = all(note in other.notes_ for other in self.members_[:20])
                if len(self.notes_) < 12 and note not in self.notes_:
                    self.notes_.append(note if is_shared else f"Where {self._name(key)}: {note}")
        if group_count > len(cuts):
            self.notes_.append(f"{group_count - len(cuts):,} groups were too small to judge.")

    def _default_cut(self, scores: Floats) -> Cut:
        if self.is_pooled_:
            return calibrated_cut(scores[~np.isnan(scores)], self.population_)
        if not self.is_relative_:
            return self.members_[0].cut_
        expected = sum(member.cut_.expected_false_flags or 0 for member in self.members_)
        return Cut(1.0, "each group's own cut, by which its scores were divided", expected or None)

    def _score_rows(self, table: Rows, scored: Bools) -> Floats:
        scores = np.full(len(table), np.nan)
        for member, rows in self._members_of(table.cells):
            scores[rows] = self._comparable(member.score_rows(self.judged(table, rows)), member)
        return scores

    @property
    def purposes(self) -> Purposes:
        return self.members_[0].purposes

    def missed_in_parts(self) -> list[str]:
        return self.members_[0].missed_in_parts()

    def issues_in(self, rows: Rows) -> list[Issue]:
        return super().issues_in(rows) + [
            replace(
                issue,
                message=f"Where {name}: {issue.message}",
                rows=tuple(group[list(issue.rows)].tolist()),
            )
            for member, group, name, _ in (self.parts(rows.cells) if self.purposes.of else ())
            for issue in member.issues_in(self.judged(rows, group))
        ]

    def parts(self, cells: Floats) -> Iterator[tuple[Detector, Ints, str, tuple[Peers, ...]]]:
        """For each group in a table: its detector, its rows, its name, and what picks it out."""
        members = dict(zip(self.groups_, self.members_, strict=True))
        for key, rows in self._groups(cells):
            if key in members:
                pairs = zip(self.keys_.tolist(), key, strict=True)
                peers = tuple(
                    Peers.of(self.schema_, at, value, value)
                    for at, value in pairs
                    if value < np.inf
                )
                yield members[key], rows, self._name(key), peers

    def _members_of(self, cells: Floats) -> Iterator[tuple[Detector, Ints]]:
        return (part[:2] for part in self.parts(cells))

    def _comparable(self, scores: Floats, member: Detector) -> Floats:
        if not self.is_relative_:
            return scores
        return (
            scores / member.threshold_ if member.threshold_ > 0 else scores - member.threshold_ + 1
        )

    def judged(self, rows: Rows, group: Ints) -> Rows:
        """One group as a table of its own, without the columns that pick it out."""
        table = rows.table
        if table is not None:
            table = replace(table.take(group), is_part=table.is_part)
        cells = rows.cells[np.ix_(group, self.judged_)]
        return Rows(self.schema_.select(self.judged_), cells, table, n_jobs=rows.n_jobs)

    def _name(self, key: tuple[float, ...]) -> str:
        values = (
            self.schema_.show(at, np.nan if np.isinf(value) else value)
            for at, value in zip(self.keys_, key, strict=True)
        )
        return " and ".join(
            f"{name} is {value}" for name, value in zip(self.by, values, strict=True)
        )

    def _groups(self, cells: Floats) -> Iterator[tuple[tuple[float, ...], Ints]]:
        """Rows with a gap in a grouping column form a group, whose key there is infinity."""
        keys = np.nan_to_num(cells[:, self.keys_] + 0.0, nan=np.inf)
        firsts, labels = distinct_rows(keys)
        members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
        return zip(map(tuple, keys[firsts].tolist()), members, strict=True)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((len(self.by),), self.keys_)
        require_indices(np.concatenate([self.keys_, self.judged_]), width)
        require(len(self.groups_) == len(self.members_) > 0)
        schema = self.schema_.select(self.judged_)
        require([member.schema_.has_codes_of(schema) for member in self.members_])
