"""Error or finding? Only this file says "error" or proposes a value, and it changes no data."""

from dataclasses import dataclass, field

from oddrow.checks.evidence import Expected, Witness
from oddrow.explain.backdrop import FEW_ROWS, Backdrop
from oddrow.explain.case import TELLING_PEERS, Case
from oddrow.explain.finding import Verdict
from oddrow.explain.repairs import Repair, only_repair

# A repair is offered for a proven error up to the first luck, and is itself proof up to the second.
SUGGESTING_LUCK, PROVING_LUCK = 0.1, 0.01
# A value must be so many times more absurd if other cells of its row are extreme too, or if it is
# absurd only beside its peers, who may have been picked by the wrong cell.
DOUBT_IN_COMPANY, DOUBT_IN_PEERS = 2.0, 1.5
# Less will do if a slip explains the value too.
DOUBT_WITHOUT_SLIP = 2.5
# More rows than this that are extreme alike speak for each other.
CROWD = 8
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


def judge(case: Case, row: Backdrop, defence: tuple[str, ...], is_alone: bool) -> Judgement:
    """`defence` names the cells that a check found to bear this one out. If the row has other
    extreme numbers, it `is_alone` no longer, and is likelier to be a true exception.
    """
    column, witness = row.measured(case.column), case.witness
    suspicion = witness
    cause = f"{case.column}: {case.lead.evidence.oddity}"
    repair = None
    if column is not None and witness is not Witness.CODE:
        if witness is None:
            doubt = 1 if is_alone else DOUBT_IN_COMPANY
            suspicion = _absurdity(case, row, column, doubt)
            witness = suspicion and _absurdity(case, row, column, doubt * DOUBT_WITHOUT_SLIP)
        is_open, is_absurd = suspicion in _OPEN_TO_DEFENCE, suspicion is Witness.ABSURD
        if is_open and (agreeing := defence or row.companions(column, is_absurd)):
            return _consistent(case.column, list(agreeing))
        expected = _expected(case, row, column, is_alone)
        repair = None if case.rivals else only_repair(row, column, expected)
    proving = PROVING_LUCK / (1 + FEW_ROWS / row.profile.rows)
    if repair and repair.luck <= (SUGGESTING_LUCK if suspicion else proving):
        return _slip(repair, row)
    if witness is None and case.lead.evidence.event:
        return Judgement("possible_finding", cause, "It is an odd moment, which may well be real.")
    if witness is None:
        return Judgement("unclear", cause, "No rule or other cell speaks against it, or for it.")
    if case.rivals:
        names = ", ".join(sorted([case.column, *case.rivals]))
        open_question = f"{witness.value} Any one of {names} may be the wrong cell."
        return Judgement("likely_error", f"{names} do not agree", open_question)
    dictated = {charge.suspect.dictated for charge in case.strong} - {None}
    if len(dictated) != 1:
        return Judgement("likely_error", cause, witness.value)
    value = str(dictated.pop())
    advice = f"{value} would fit." if value else ""
    return Judgement("likely_error", cause, witness.value, advice, {case.column: value})


def _absurdity(case: Case, row: Backdrop, column: int, doubt: float) -> Witness | None:
    crowded = [each.evidence for each in case.strong if each.evidence.company > CROWD]
    if any(len(each.suspects) == 1 for each in crowded):
        return None
    if row.is_absurd(column, row.ordinary(column), row.profile.rows, doubt):
        return Witness.ABSURD
    is_contradicted = not case.rivals and any(
        row.is_absurd(column, suspect.expected, evidence.peer_count, doubt * DOUBT_IN_PEERS)
        for evidence, suspect in case.strong
        if suspect.expected and evidence.peer_count >= TELLING_PEERS and evidence.company <= CROWD
    )
    return Witness.ROW if is_contradicted else None


def _expected(case: Case, row: Backdrop, column: int, is_alone: bool) -> Expected:
    """What the checks expected, within what the column holds at all, unless that moves on."""
    least, _, most = ordinary = row.ordinary(column)
    low, typical, high = case.expected(trusts_row=is_alone) or ordinary
    moves_on = case.lead.evidence.event or case.column in row.purposes.time
    if moves_on or max(low, least) > min(high, most):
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
