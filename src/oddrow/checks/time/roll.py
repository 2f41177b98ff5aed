"""Entities that have never missed a moment, and are missing from a batch."""

from dataclasses import dataclass, field

import numpy as np

from oddrow.checks.rows import Rows
from oddrow.checks.time.label_norms import COMMON_SHARE
from oddrow.checks.time.timeline import SEPARATOR, Timeline
from oddrow.support.arrays import Ints
from oddrow.support.stored import require_shape
from oddrow.table.model import Issue, Severity
from oddrow.table.names import list_names

# An entity is expected once it has come so many times running: two weeks show who rests on Sundays.
STEADY = 14


@dataclass(frozen=True)
class Roll:
    """`streaks` count the latest moments at which each of the `labels` came without a break."""

    labels: tuple[str, ...] = ()
    streaks: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def updated(self, rows: Rows) -> "Roll":
        if not rows.purposes.entity or not len((timeline := Timeline.of(rows)).rows):
            return self
        latest = np.unique(timeline.moments)[-STEADY:]
        is_recent = timeline.moments >= latest[0]
        has_come = np.zeros((len(timeline.labels), len(latest)), bool)
        has_come[
            timeline.entities[is_recent], np.searchsorted(latest, timeline.moments[is_recent])
        ] = True
        streaks = has_come[:, ::-1].cumprod(axis=1).sum(axis=1)
        labels, streaks = tuple(timeline.labels.filter(streaks > 0)), streaks[streaks > 0]
        known = dict(zip(self.labels, self.streaks.tolist(), strict=True))
        earlier = np.array([known.get(label, 0) for label in labels], np.int64)
        return Roll(labels, streaks + earlier * (streaks == len(latest)))

    def call(self, rows: Rows) -> Issue | None:
        """For a batch that is later than all the known rows."""
        steady = [self.labels[at] for at in np.flatnonzero(self.streaks >= STEADY)]
        present = set(Timeline.of(rows).labels) if steady else set()
        absent = [label.replace(SEPARATOR, " / ") for label in steady if label not in present]
        if not absent or not present:
            return None
        # Among many entities, a few are always leaving, and others take their places.
        is_short = len(present) < (1 - COMMON_SHARE) * len(steady)
        severity: Severity = "fault" if is_short else "note"
        names = rows.purposes.entity
        message = (
            f"{' and '.join(names)}: the batch has no row for {len(absent):,} of the "
            f"{len(steady):,} that used to come every time: {list_names(absent, 3)}."
        )
        return Issue("missing_entities", message, names[0], count=len(absent), severity=severity)

    def _validate_stored(self, width: int) -> None:
        require_shape((len(self.labels),), self.streaks)
