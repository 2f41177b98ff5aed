"""Run the list of checks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from oddrow.checks import CHECKS
from oddrow.checks.base import Check
from oddrow.checks.combiner import Combiner
from oddrow.checks.evidence import Defence, Evidence
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.purposes.settle import settle_purposes
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import jointly, surprise_cut
from oddrow.checks.time.drift import Drift
from oddrow.checks.time.floods import Flood, flood_in
from oddrow.checks.vouching import Vouchings
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Issue
from oddrow.table.schema import Schema

# A check is heard on a row if it reaches this share of the row's best surprise, or of the cut.
HEARD_SHARE = 0.6


@dataclass(frozen=True)
class DefaultScan:
    """All that the default scan has learned from a table."""

    purposes: Purposes
    checks: tuple[Check, ...]
    combiner: Combiner

    @classmethod
    def learn(cls, study: Study) -> tuple["DefaultScan", Floats]:
        """The scan, and the scores of the rows that it learned from."""
        purposes = settle_purposes(study)
        study = study.of(study.rows.under(purposes))
        checks, strongest = [], np.zeros(len(study.rows))
        signals: dict[str, Floats] = {}
        vouchings = Vouchings()
        for kind in CHECKS:
            can_run = study.rows.is_whole or kind.learns_from_a_sample or not kind.needs_other_rows
            if can_run and (check := kind.learn(study)):
                checks.append(check)
                surprise = vouchings.surprise(check, study.rows)
                strongest = jointly(strongest, surprise, study.population)
                signals |= check.signals(study.rows)
                vouchings = vouchings.after(check, study.rows)
                study = study.of(study.rows.without(check.set_aside(study.rows)))
        # In a table of series, what is remote is mostly the end of a trend or the peak of a cycle.
        described = study.rows.columns_for("measurement", "count", "category")
        if 2 * len(vouchings.cells.get("history", ())) > len(described):
            signals = {}
        combiner = Combiner.fit(signals, study.sampled, study.population)
        return cls(purposes, tuple(checks), combiner), combiner.combine(
            strongest, signals, study.rows.n_jobs
        )

    def score(self, rows: Rows) -> Floats:
        return self.combiner.combine(*self.measure(rows), rows.n_jobs)

    def measure(self, rows: Rows) -> tuple[Floats, dict[str, Floats]]:
        """Each row's surprise in all the checks together, and their signals."""
        strongest = np.zeros(len(rows))
        signals: dict[str, Floats] = {}
        for check, seen, vouchings in self._views(rows):
            surprise = vouchings.surprise(check, seen) * self._flood(check, seen, vouchings).damping
            strongest = jointly(strongest, surprise, self.combiner.rows)
            signals |= check.signals(seen)
        return strongest, signals

    def updated(self, rows: Rows) -> "DefaultScan":
        newer = {id(check): check.updated(seen) for check, seen in self.views(rows)}
        return replace(self, checks=tuple(newer.get(id(check), check) for check in self.checks))

    def missed(self, schema: Schema) -> list[str]:
        """What goes unseen in rows that come apart from the rest of their table."""
        found = (kind.missed(schema, self.purposes) for kind in CHECKS)
        return list(dict.fromkeys(filter(None, found)))

    def issues(self, rows: Rows) -> list[Issue]:
        own = [issue for check, seen in self.views(rows) for issue in check.issues(seen)]
        floods = [issue for view in self._views(rows) if (issue := self._flood(*view).issue)]
        # Checks that are flooded at once mostly see the same change.
        return own + sorted(floods, key=lambda each: (each.severity, -each.count))[:1]

    def evidence(self, rows: Rows, wanted: Ints, cut: float) -> list[Evidence | Defence]:
        """From each check, about those of the wanted rows that it has something to say on."""
        views = self._views(rows)
        surprises = [
            vouchings.surprise(check, seen, wanted) * self._flood(check, seen, vouchings).damping
            for check, seen, vouchings in views
        ]
        least = HEARD_SHARE * np.minimum(np.max(surprises, axis=0, initial=0), cut)
        found: list[Evidence | Defence] = []
        for (check, seen, vouchings), surprise in zip(views, surprises, strict=True):
            found += check.defence(seen, wanted)
            if len(heard := wanted[(surprise >= least) & (surprise > 0)]):
                found += check.evidence(vouchings.shown_to(check, seen), heard)
        return found

    def views(self, rows: Rows) -> Iterator[tuple[Check, Rows]]:
        """Each check that can run, with the rows as it sees them."""
        return ((check, seen) for check, seen, _ in self._views(rows))

    def _flood(self, check: Check, rows: Rows, vouchings: Vouchings) -> Flood:
        drift = next((each for each in self.checks if isinstance(each, Drift)), None)
        return flood_in(check, rows, vouchings, drift, surprise_cut(self.combiner.rows))

    def _views(self, rows: Rows) -> list[tuple[Check, Rows, Vouchings]]:
        def views() -> Iterator[tuple[Check, Rows, Vouchings]]:
            seen, vouchings = rows.under(self.purposes), Vouchings()
            for check in self.checks:
                if seen.is_whole or not check.needs_other_rows:
                    yield check, seen, vouchings
                    vouchings = vouchings.after(check, seen)
                    seen = seen.without(check.set_aside(seen))

        return rows.remember(("views", id(self)), lambda: list(views()))
