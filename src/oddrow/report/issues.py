"""Issues as a reader meets them: a code that many columns share is told once."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from oddrow.table.model import Issue
from oddrow.table.names import list_names

MOST_NAMES = 5
_CODE_MESSAGE = re.compile(r".*: (?P<code>.+), in [0-9,]+ rows?, (?P<verdict>.+)", re.DOTALL)


@dataclass(frozen=True)
class Told:
    """One sentence, and the issues that it stands for."""

    message: str
    issues: tuple[Issue, ...]

    @property
    def count(self) -> int:
        return sum(each.count for each in self.issues)

    @property
    def is_fault(self) -> bool:
        return self.issues[0].severity == "fault"


def told_once(issues: Iterable[Issue]) -> list[Told]:
    """The issues in their order, with those about the same code joined."""
    alike: dict[Hashable, list[Issue]] = defaultdict(list)
    for at, issue in enumerate(issues):
        found = _CODE_MESSAGE.fullmatch(issue.message) if issue.kind == "sentinel" else None
        alike[found.groups() if found else at].append(issue)
    return [Told(_sentence(each), tuple(each)) for each in alike.values()]


def _sentence(issues: list[Issue]) -> str:
    found = _CODE_MESSAGE.fullmatch(issues[0].message)
    if len(issues) == 1 or found is None:
        return issues[0].message
    cells, names = sum(each.count for each in issues), [str(each.column) for each in issues]
    where = f"{cells:,} cells of {len(names):,} columns ({list_names(names, MOST_NAMES)})"
    return f"{found['code']}, in {where}, {found['verdict']}"
