"""Issues as a reader meets them: a code that many columns share is told once."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass

from oddrow.table.model import Issue, show_number
from oddrow.table.names import list_names

MOST_NAMES = 5
_AS_A_GAP = ", and is treated as a gap."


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

    @property
    def remedy(self) -> str | None:
        """What mends them all. Only codes are ever joined."""
        remedies = [each.remedy.description for each in self.issues if each.remedy]
        if len(remedies) < len(self.issues):
            return None
        return remedies[0] if len(remedies) == 1 else f"empty these {self.count:,} cells"

    def is_within(self, rows: Container[int]) -> bool:
        """Whether all that it is about lies in these rows."""
        own = [row for each in self.issues for row in each.rows]
        return 0 < len(own) == self.count and all(row in rows for row in own)


def told_once(issues: Iterable[Issue]) -> list[Told]:
    """The issues in their order, with those about the same code joined."""
    alike: dict[Hashable, list[Issue]] = defaultdict(list)
    for at, issue in enumerate(issues):
        code = issue.value, issue.severity, issue.message.endswith(_AS_A_GAP)
        alike[code if issue.kind == "sentinel" else at].append(issue)
    return [Told(_sentence(each), tuple(each)) for each in alike.values()]


def _sentence(issues: list[Issue]) -> str:
    first = issues[0]
    if len(issues) == 1:
        return first.message
    cells, names = sum(each.count for each in issues), [str(each.column) for each in issues]
    code = show_number(first.value, 10) if isinstance(first.value, float) else first.value
    where = f"{cells:,} cells of {len(names):,} columns ({list_names(names, MOST_NAMES)})"
    ending = _AS_A_GAP if first.message.endswith(_AS_A_GAP) else "."
    return f"{code}, in {where}, looks like a code for a missing value{ending}"
