"""Error or finding? Only this file says "error" or proposes a value, and it changes no data."""

import math
from dataclasses import dataclass, field

from oddrow.checks.evidence import Evidence, Expected, Witness
from oddrow.explain.backdrop import FEW_ROWS, Backdrop
from oddrow.explain.case import TELLING_PEERS, Case
from oddrow.explain.finding import Verdict
from oddrow.explain.repairs import Repair, only_repair

# A repair is offered for a proven error up to the first luck, and is itself proof up to the second.
SUGGESTING_LUCK, PROVING_LUCK = 0.1, 0.01
# A value must be so many times more absurd if other cells of its row are extreme too, or if it is
# absurd only beside its peers, who may have been picked by the wrong cell.
DOUBT_IN_COMPANY, DOUBT_IN_PEERS = 2.0, 1.5
# Less will do if a slip explains the value too. Among many more rows than these, a rare kind of
# row would have shown others of its kind, and the doubt fades.
DOUBT_WITHOUT_SLIP, MANY_ROWS = 2.5, 300
# More rows than this that are extreme alike speak for each other. So do more than a few that are
# this share of all; the rest is then too narrow to show what a value should have been.
CROWD, FEW_SLIPS, CROWD_SHARE = 8, 2, 1 / 12
# Peers are tight if the largest is less than this many times the smallest.
TIGHT = 2.0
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
            suspicion = _absurdity(case, row, column, doubt, has_slip=True)
            witness = suspicion and _absurdity(case, row, column, doubt, has_slip=False)
        is_open, is_absurd = suspicion in _OPEN_TO_DEFENCE, suspicion is Witness.ABSURD
        # That a value suits its group says nothing of its moment.
        if case.lead.evidence.event and suspicion in (None, Witness.HISTORY):
            defence = ()
        if is_open and (agreeing := defence or row.companions(column, is_absurd)):
            return _consistent(case.column, list(dict.fromkeys(agreeing)))
        # One value of a burst may end in zeros by chance, and is no slipped point for that.
        is_burst = case.lead.evidence.true_event_rows > 1
        if not (case.rivals or is_burst or _is_crowd(case.lead.evidence, row, math.inf)):
            repair = only_repair(row, column, _expected(case, row, column, is_alone))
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


def _absurdity(
    case: Case, row: Backdrop, column: int, doubt: float, has_slip: bool
) -> Witness | None:
    own = [each for each, _ in case.strong if len(each.suspects) == 1 and not each.peers]
    if any(each.true_event_rows or _is_crowd(each, row) for each in own):
        return None
    rows = row.telling_rows(column)
    room = 1 if has_slip else 1 + (DOUBT_WITHOUT_SLIP - 1) / (1 + rows / MANY_ROWS)
    if row.is_absurd(column, row.ordinary(column), rows, doubt * room):
        return None if row.company(column) > CROWD else Witness.ABSURD
    for evidence, (_, _, expected, *_) in () if case.rivals else case.strong:
        if not expected or not expected.low < expected.typical < expected.high:
            continue
        if evidence.peer_count < TELLING_PEERS or _is_crowd(evidence, row):
            continue
        room = 1 if has_slip else DOUBT_WITHOUT_SLIP * _room(evidence, expected, row, column)
        if row.is_absurd(column, expected, evidence.peer_count, doubt * DOUBT_IN_PEERS * room):
            return Witness.ROW
    return None


def _is_crowd(evidence: Evidence, row: Backdrop, most: float = CROWD) -> bool:
    rows = evidence.peer_count or row.profile.rows
    return evidence.company > min(most, max(FEW_SLIPS, CROWD_SHARE * rows))


def _room(evidence: Evidence, expected: Expected, row: Backdrop, column: int) -> float:
    """The looser the peers, the more room they leave for an exception. Only peers of one kind rule
    out a value that its column could hold: a stay can end early, but sodium is never 4.
    """
    looseness = expected.high / expected.low if expected.low > 0 else math.inf
    if not any(each.level for each in evidence.peers):
        return math.inf if row.could_hold(column) else looseness
    is_held = not row.profile.beyond(column, row.cells[column])
    return math.inf if is_held and looseness > TIGHT else looseness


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
