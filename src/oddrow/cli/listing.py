"""The short, readable list that a scan prints."""

from collections import defaultdict
from typing import TYPE_CHECKING

from oddrow.cli.terminal import say

if TYPE_CHECKING:
    from oddrow.explain.finding import Finding
    from oddrow.scans.result import Result

VERDICTS = {
    "likely_error": ("likely error", "red"),
    "possible_finding": ("possible finding", "cyan"),
    "unclear": ("unclear", "yellow"),
}
SHORT_LIST = 25
ROWS_PER_CAUSE = 3
MOST_CAUSES = 12
MOST_EXPLAINED = 500
MOST_NAMES = 20
MOST_ISSUES = 15


def print_result(result: "Result") -> None:
    from oddrow.report.clocks import offset_notes
    from oddrow.report.issues import told_once

    flagged, cut = len(result.flagged_rows), result.cut
    source = f"{result.table.source.name}: " if result.table.source else ""
    is_blind = result.blind_spots
    faults = len(told_once(result.faults))
    outcome = f"{flagged:,} flagged" if flagged or is_blind or faults else "none stands out"
    outcome += f", {faults:,} fault{'s' * (faults > 1)} in the table as a whole" if faults else ""
    say((f"{source}{result.row_count:,} rows, {outcome}", "bold"))
    for warning in result.blind_spots:
        say((warning, "yellow"))
    if not flagged and result.detector.top is None:
        say(("--top 10 lists the strangest rows all the same.", "dim"))
    _print_findings(result)
    if issues := told_once(result.issues):
        say("")
        say(("The table as a whole", "bold"))
        for told in sorted(issues, key=lambda each: not each.is_fault)[:MOST_ISSUES]:
            advice = f" To mend it, {told.remedy}." if told.is_fault and told.remedy else ""
            say((told.message, "red" if told.is_fault else ""), advice, indent=2)
        if len(issues) > MOST_ISSUES:
            say(f"and {len(issues) - MOST_ISSUES:,} more; --json lists them.", indent=2)
    say("")
    _print_roles(result)
    say((f"Method: {result.method.name}. Score: {result.method.score_meaning}.", "dim"))
    say((f"Cut: {cut.description}.", "dim"))
    for note in (*result.notes, *offset_notes(result.table)):
        if note not in result.blind_spots:
            say((note, "dim"))


def _print_findings(result: "Result") -> None:
    from oddrow.explain.labels import row_name

    rows = result.flagged_rows
    lists_all = len(rows) <= SHORT_LIST or result.detector.top is not None
    causes: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in result.explain(rows[:MOST_EXPLAINED]):
        causes[finding.cause, finding.verdict].append(finding)
    # Where there is no room for every cause, likely errors are the last to be left out.
    kept = sorted(causes, key=lambda key: key[1] != "likely_error")
    listed, at_least = 0, "at least " * (len(rows) > MOST_EXPLAINED)
    for cause, verdict in (key for key in causes if lists_all or key in kept[:MOST_CAUSES]):
        say("")
        findings = causes[cause, verdict]
        count = f", {at_least}{len(findings):,} rows" if len(findings) > 1 else ""
        say((cause, "bold"), " (", VERDICTS[verdict], f"{count})")
        events = _by_event(findings)
        shown = events if lists_all else events[:ROWS_PER_CAUSE]
        for finding, *others in shown:
            place = row_name(result.place(finding.row), finding.label)
            say(
                (place, "bold"), (f"  score {finding.score:.3g}  ", "dim"), finding.reason, indent=2
            )
            if others:
                say((f"One event of {len(others) + 1:,} rows: {finding.event}.", "dim"), indent=4)
        if rest := [each for event in events[len(shown) :] for each in event]:
            places = ", ".join(result.place(each.row).partition(" ")[2] for each in rest[:10])
            say((f"and {len(rest):,} more: {places}{', ...' * (len(rest) > 10)}", "dim"), indent=2)
        listed += len(findings) - len(rest)
    if listed < len(rows):
        say("")
        say(f"{listed:,} of {len(rows):,} are shown; --report, --output and --json give them all.")


def _by_event(findings: list["Finding"]) -> list[list["Finding"]]:
    """A stretch of rows is listed once, by its strangest row."""
    events: dict[str | int, list[Finding]] = defaultdict(list)
    for finding in findings:
        events[finding.event or finding.row].append(finding)
    return list(events.values())


def _purpose(result: "Result", name: str) -> str:
    """What a column was taken to be for, where its role does not say."""
    purposes, names = result.detector.purposes, result.detector.schema_.names
    said = [str(purposes.of[name])] if purposes.of.get(name) in ("code", "angle") else []
    said += (
        f"= {each.in_words(names)}" for each in purposes.formulas if names[each.columns[0]] == name
    )
    said += ["optional"] * (name in purposes.optional)
    return f" ({', '.join(said)})" if said else ""


def _print_roles(result: "Result") -> None:
    roles = defaultdict(list)
    for column in result.table.columns:
        roles[column.role].append(column.name + _purpose(result, column.name))
    for role, names in roles.items():
        more = f" and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
        say((f"{role.capitalize()}: {', '.join(names[:MOST_NAMES])}{more}", "dim"))
