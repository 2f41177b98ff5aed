"""Error or finding? Weigh the signs of each. Nothing here changes the data."""

from dataclasses import dataclass, field

import numpy as np

from oddrow.explain.case import Case
from oddrow.explain.finding import Verdict
from oddrow.explain.repairs import UNKNOWN_SLIP, Repair, is_pinned, misspelling

CORRELATED = 0.3


@dataclass(frozen=True)
class Judgement:
    """`advice` ends the reason; `suggestions` maps columns to text, "" for an empty cell."""

    verdict: Verdict
    cause: str
    evidence: str
    advice: str = ""
    suggestions: dict[str, str] = field(default_factory=dict)


def judge(case: Case, working: list[Repair]) -> Judgement:
    """`working` are the proposed repairs after which the detector finds the row ordinary."""
    return (
        _code(case)
        or _slip(case, working)
        or _declared(case)
        or _contradiction(case, working)
        or _self_consistent(case)
        or _absurd(case)
        or _undecided(case)
    )


def _code(case: Case) -> Judgement | None:
    coded = case.coded_columns()
    if not coded:
        return None
    code = case.schema.show(coded[0], case.cells[coded[0]])
    return Judgement(
        "likely_error",
        f"{code} stands in for a missing value",
        f"{code} is cut off from the rest of {case.name(coded[0])}, as a code for 'missing' is.",
        "It looks like a code for a missing value.",
        {case.name(at): "" for at in coded},
    )


def _slip(case: Case, working: list[Repair]) -> Judgement | None:
    spelling = misspelling(case)
    telling = [each for each in working if each.slip != UNKNOWN_SLIP and _is_telling(case, each)]
    if not spelling and not telling:
        return None
    best = spelling or telling[0]
    suggestions = {case.name(at): case.show(at, value) for at, value in best.changes.items()}
    column = next(iter(best.changes))
    if len(best.changes) > 1:
        advice = f"Swapping {' and '.join(suggestions)} would fit."
    else:
        rivals = [
            each for each in telling if each.slip == best.slip and list(each.changes) == [column]
        ]
        values = [case.show(column, each.changes[column]) for each in rivals[:2] or [best]]
        subject = "" if column == case.blamed[0] else f"{case.name(column)} = "
        advice = f"{subject}{' or '.join(dict.fromkeys(values))} would fit."
    changes = " and ".join(f"{name} = {value}" for name, value in suggestions.items())
    evidence = f"It looks like {best.slip}: with {changes} the row fits."
    return Judgement(
        "likely_error", f"{' and '.join(suggestions)}: {best.slip}", evidence, advice, suggestions
    )


def _is_telling(case: Case, repair: Repair) -> bool:
    """Any large value divided by ten looks ordinary, so a repair alone proves little."""
    column = next(iter(repair.changes))
    if repair.slip == "a wrong sign":
        low, high = case.profile.quantile(column, 0.01), case.profile.quantile(column, 0.99)
        return low * high >= 0 or case.kind == "relation"
    if repair.slip in ("a century out", "swapped columns"):
        return True
    return is_pinned(case, column) and (case.kind == "relation" or not _companions(case))


def _declared(case: Case) -> Judgement | None:
    invalid = [case.name(at) for at in case.invalid_columns()]
    if not invalid:
        return None
    evidence = f"{' and '.join(invalid)} breaks the range declared valid."
    return Judgement("likely_error", f"{invalid[0]}: outside its valid range", evidence)


def _contradiction(case: Case, working: list[Repair]) -> Judgement | None:
    names = sorted(case.name(at) for at in case.blamed)
    if case.kind == "pair":
        evidence = "These values all but never meet in other rows, so one is probably wrong."
        return Judgement(
            "likely_error", f"{' and '.join(names[:2])} contradict each other", evidence
        )
    if case.kind != "relation":
        return None
    evidence = "The row breaks a relation that holds almost exactly in the other rows."
    changes = next((each.changes for each in working if each.slip == UNKNOWN_SLIP), {})
    fitting = {case.name(at): case.show(at, value) for at, value in changes.items()}
    cause = (
        f"{', '.join(names)} do not agree"
        if len(names) > 1
        else f"{names[0]}: at odds with its row"
    )
    return Judgement("likely_error", cause, evidence, "", fitting)


def _companions(case: Case) -> list[int]:
    """Columns that go with the most blamed one, and are extreme in step with it."""
    first, associations = case.blamed[0], case.profile.associations
    if case.remark and case.remark.support:
        return list(case.remark.support)
    if case.is_category(first) or associations.precision is None or case.kind not in ("", "column"):
        return []
    numbers = np.flatnonzero(~case.schema.is_category)
    quantiles = case.profile.quantiles[numbers]
    values = case.cells[numbers]
    sides = (values > quantiles[:, -4]).astype(int) - (values < quantiles[:, 3])
    own = int(np.searchsorted(numbers, first))
    standard = np.abs(associations.scaling.apply(values))
    correlation = associations.correlation[own]
    in_step = (correlation * sides * sides[own] > CORRELATED) & (
        standard > 0.3 * np.abs(correlation) * standard[own]
    )
    in_step[own] = False
    strongest = np.argsort(-np.abs(correlation))
    # The column that follows it most closely must not contradict it.
    closest = next(at for at in strongest if at != own)
    if abs(correlation[closest]) > 0.8 and not in_step[closest] and not np.isnan(values[closest]):
        return []
    return [int(numbers[at]) for at in strongest if in_step[at]]


def _self_consistent(case: Case) -> Judgement | None:
    companions = [case.name(at) for at in _companions(case)[:3]]
    if not companions:
        return None
    name = case.name(case.blamed[0])
    evidence = f"The row agrees with itself: {', '.join(companions)} moved with {name}, as usual."
    return Judgement("possible_finding", "extreme, but consistent across its columns", evidence)


def _absurd(case: Case) -> Judgement | None:
    first = case.blamed[0]
    if not case.is_absurd(first):
        return None
    evidence = (
        "It lies several times the column's range away, and nothing else in the row supports it."
    )
    return Judgement("likely_error", f"{case.name(first)}: far outside its range", evidence)


def _undecided(case: Case) -> Judgement:
    first = case.blamed[0]
    if case.is_category(first):
        oddity = "an unusual category"
    else:
        oddity = "an extreme value" if case.beyond(first) > 0 else "odd beside the rest of its row"
    evidence = "No common slip explains it, and no other column confirms it."
    return Judgement("unclear", f"{case.name(first)}: {oddity}", evidence)
