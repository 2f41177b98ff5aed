"""Run the list of checks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oddrow.checks import CHECKS
from oddrow.checks.base import Check
from oddrow.checks.combiner import Combiner
from oddrow.checks.evidence import Defence, Evidence
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.purposes.settle import settle_purposes
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import surprise_cut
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
        checks, surprises = [], {"": np.zeros(len(study.rows))}
        for kind in CHECKS:
            can_run = study.rows.is_whole or not kind.needs_other_rows
            if can_run and (check := kind.learn(study)):
                checks.append(check)
                surprises[check.name] = check.surprise(study.rows)
                study = study.of(study.rows.without(check.set_aside(study.rows)))
        combiner = Combiner(surprise_cut(study.population))
        return cls(purposes, tuple(checks), combiner), combiner.combine(surprises)

    def score(self, rows: Rows) -> Floats:
        surprises = {check.name: check.surprise(seen) for check, seen in self.views(rows)}
        return self.combiner.combine({"": np.zeros(len(rows))} | surprises)

    def missed(self, schema: Schema) -> list[str]:
        """What goes unseen in rows that come apart from the rest of their table."""
        found = (kind.missed(schema, self.purposes) for kind in CHECKS)
        return list(dict.fromkeys(filter(None, found)))

    def issues(self, rows: Rows) -> list[Issue]:
        return [issue for check, seen in self.views(rows) for issue in check.issues(seen)]

    def evidence(self, rows: Rows, wanted: Ints, cut: float) -> list[Evidence | Defence]:
        """From each check, about those of the wanted rows that it has something to say on."""
        views = list(self.views(rows))
        surprises = [
            check.surprise(seen)[wanted]
            if check.needs_other_rows
            else check.surprise(seen.take(wanted))
            for check, seen in views
        ]
        least = HEARD_SHARE * np.minimum(np.max(surprises, axis=0, initial=0), cut)
        found: list[Evidence | Defence] = []
        for (check, seen), surprise in zip(views, surprises, strict=True):
            found += check.defence(seen, wanted)
            if len(heard := wanted[(surprise >= least) & (surprise > 0)]):
                found += check.evidence(seen, heard)
        return found

    def views(self, rows: Rows) -> Iterator[tuple[Check, Rows]]:
        """Each check that can run, with the rows as it sees them."""

        def views() -> Iterator[tuple[Check, Rows]]:
            seen = rows.under(self.purposes)
            for check in self.checks:
                if seen.is_whole or not check.needs_other_rows:
                    yield check, seen
                    seen = seen.without(check.set_aside(seen))

        return iter(rows.remember(("views", id(self)), lambda: list(views())))
