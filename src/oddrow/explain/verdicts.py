"""Error or finding? Only this file says "error" or proposes a value, and it changes no data."""

from dataclasses import dataclass, field

from oddrow.checks.evidence import Expected, Witness
from oddrow.explain.backdrop import Backdrop
from oddrow.explain.case import Case
from oddrow.explain.finding import Verdict
from oddrow.explain.repairs import Repair, only_repair

# A repair is offered for a proven error up to the first luck, and is itself proof up to the second.
SUGGESTING_LUCK, PROVING_LUCK = 0.1, 0.01
# Other cells can bear out an extreme value, but not one that breaks a rule.
_OPEN_TO_DEFENCE = (None, Witness.ABSURD, Witness.ROW, Witness.HISTORY)


@dataclass(frozen=True)
class Judgement:
    """`advice` ends the reason; `suggestions` maps columns to text, "" for an empty cell."""

    verdict: Verdict
    cause: str
    evidence: str
    advice: str = ""
    suggestions: dict[str, str] = field(default_factory=dict)


def judge(case: Case, row: Backdrop, defence: tuple[str, ...]) -> Judgement:
    """`defence` names the cells that a check found to bear this one out."""
    column, witness = row.measured(case.column), case.witness
    cause = f"{case.column}: {case.lead.evidence.oddity}"
    repair = None
    if column is not None and witness is not Witness.CODE:
        if witness is None and row.is_absurd(column):
            witness = Witness.ABSURD
        if witness in _OPEN_TO_DEFENCE and (agreeing := defence or row.companions(column)):
            return _consistent(case.column, list(agreeing))
        repair = None if case.rivals else only_repair(row, column, _expected(case, row, column))
    if repair and repair.luck <= (SUGGESTING_LUCK if witness else PROVING_LUCK):
        return _slip(repair, row)
    if witness is None:
        return Judgement("unclear", cause, "No rule or other cell speaks against it, or for it.")
    if case.rivals:
        names = ", ".join(sorted([case.column, *case.rivals]))
        doubt = f"{witness.value} Any one of {names} may be the wrong cell."
        return Judgement("likely_error", f"{names} do not agree", doubt)
    dictated = {charge.suspect.dictated for charge in case.strong} - {None}
    if len(dictated) != 1:
        return Judgement("likely_error", cause, witness.value)
    value = str(dictated.pop())
    advice = f"{value} would fit." if value else ""
    return Judgement("likely_error", cause, witness.value, advice, {case.column: value})


def _expected(case: Case, row: Backdrop, column: int) -> Expected:
    """What the checks expected, within what the column holds at all."""
    least, most = row.profile.span(column)
    low, typical, high = case.expected or (least, row.profile.quantile(column, 0.5), most)
    if max(low, least) > min(high, most):
        return Expected(low, typical, high)
    return Expected(max(low, least), typical, min(high, most))


def _consistent(name: str, agreeing: list[str]) -> Judgement:
    evidence = f"The row agrees with itself: {', '.join(agreeing[:3])} moved with {name}, as usual."
    return Judgement("possible_finding", "extreme, but consistent across its columns", evidence)


def _slip(repair: Repair, row: Backdrop) -> Judgement:
    suggestions = {
        row.schema.columns[at].name: row.schema.show(at, value, 12)
        for at, value in repair.changes.items()
    }
    names = " and ".join(suggestions)
    subject = f"Swapping {names}" if len(suggestions) > 1 else next(iter(suggestions.values()))
    changes = " and ".join(f"{name} = {value}" for name, value in suggestions.items())
    evidence = f"It looks like {repair.slip}: with {changes} the row fits, and no other slip does."
    cause, advice = f"{names}: {repair.slip}", f"{subject} would fit."
    return Judgement("likely_error", cause, evidence, advice, suggestions)
