"""What was found out about a table's time, in words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from oddrow.checks.base import Check
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.time.cycles import name_of_cycle
from oddrow.checks.time.history import OwnHistory
from oddrow.table.names import list_names


def describe_time(purposes: Purposes, checks: Iterable[Check], names: list[str]) -> Iterator[str]:
    if purposes.clock is None:
        return
    within = f", within {' and '.join(purposes.entity)}" if purposes.entity else ""
    history = next((each for each in checks if isinstance(each, OwnHistory)), None)
    judged = ", and values are judged by their history" if history else ""
    yield f"Time runs by {' and '.join(purposes.time)}{within}{judged} (see --time and --entity)."
    cycles = defaultdict(list)
    for watch in history.watches if history else ():
        step = history.step if history and purposes.clock.has_calendar else None
        for period in watch.form.periods:
            cycles[name_of_cycle(period, step)].append(names[watch.column])
    for cycle, columns in cycles.items():
        yield f"Allowed for the {cycle} cycle of {list_names(columns, 5)}."
