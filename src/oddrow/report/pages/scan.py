"""The report of a scan: the parts that need no script, and the page around them."""

import math
from pathlib import PurePath
from typing import Any

from oddrow.report.clocks import offset_notes
from oddrow.report.figures.scene import Scan
from oddrow.report.issues import Told, told_once
from oddrow.report.pages.page import fragment, name_of, render
from oddrow.report.pages.summary import summarise
from oddrow.support.files import command_text
from oddrow.table.formats import packing
from oddrow.table.formats.sources import PIPE_NAME
from oddrow.table.model import Column, Source, Table, show_number
from oddrow.table.options import ReadOptions

SCRIPTS = [
    *("dom.js", "values.js", "state.js", "choices.js", "handover.js"),
    *("list.js", "detail.js", "ledger.js", "pictures.js", "report.js"),
]
KEPT_FORMATS = ("csv", "json", "jsonl", "excel", "parquet", "npy")
UNWRITTEN_SUFFIXES = (".xls", ".xlsb", ".ods")
MOST_TABLE_ROWS = 1000
MOST_ISSUES = 200
NOTEBOOK_ROWS = 10
NOTABLE_CHANGE = 0.05
ROLE_WORDS = {
    "numeric": "number",
    "text": "free text",
    "ignored": "left out",
}


def report_page(scan: Scan, command: str, reading: ReadOptions) -> str:
    summary, table = summarise(scan), scan.held.table
    name, issues = name_of(table), told_once(scan.issues)
    stem = PurePath(name).stem if table.source and table.source.path else "table"
    summary["decisionsFile"] = f"{stem}.decisions.json"
    summary["cleanCommand"] = _clean_command(table.source, summary["decisionsFile"], reading.query)
    return render(
        "report.html",
        SCRIPTS,
        summary,
        title=name,
        headline=headline(scan),
        scan=scan,
        summary=summary,
        table=table,
        false_flags=_false_flags(scan),
        issues=issues,
        unlisted=_unlisted(issues, summary),
        offset_notes=offset_notes(table),
        most_issues=MOST_ISSUES,
        readings=_readings(table),
        statistics=_statistics(scan),
        command=command,
        keeps_codes=reading.keep_codes,
    )


def notebook_view(scan: Scan) -> str:
    findings = scan.explain(scan.flagged_rows[:NOTEBOOK_ROWS])
    parts = {"headline": headline(scan), "findings": findings, "issues": told_once(scan.issues)}
    return fragment("notebook.html", scan=scan, **parts)


def headline(scan: Scan) -> str:
    count, rows = len(scan.flagged_rows), f"{scan.row_count:,} rows"
    if count:
        return f"{count:,} of {rows} {'deserves' if count == 1 else 'deserve'} a look"
    if faults := len(told_once(scan.faults)):
        some = "a fault" if faults == 1 else f"{faults:,} faults"
        return f"None of {rows} is flagged alone, but the table has {some}"
    if scan.blind_spots:
        return f"None of {rows} is flagged, but the method may have missed some"
    return f"None of {rows} {'is newly flagged' if len(scan.accepted_rows) else 'stands out'}"


def _unlisted(issues: list[Told], summary: dict[str, Any]) -> list[Told]:
    """The issues that the list does not show as a fault or a flagged row, the gravest first."""
    faults = {each["message"] for each in summary["faults"]}
    rows = {each["row"] for each in summary["findings"][: summary["listed"]]}
    rest = (each for each in issues if each.message not in faults and not each.is_within(rows))
    return sorted(rest, key=lambda each: (each.is_fault, each.count), reverse=True)


def _false_flags(scan: Scan) -> str:
    expected = scan.cut.expected_false_flags
    if expected is None:
        return f"The cut: {scan.cut.description}."
    count = "less than one flag" if expected < 1 else f"about {expected:,.0f}"
    return f"On well-behaved data of this size, chance alone should give {count}."


def _readings(table: Table) -> list[dict[str, str]]:
    readings = []
    for column in table.columns[:MOST_TABLE_ROWS]:
        values = table.values[column.name]
        gaps = values.null_count() / max(len(values), 1)
        readings.append(
            {
                "name": column.name,
                "role": ROLE_WORDS.get(column.role, column.role),
                "gaps": "" if not gaps else f"{gaps:.1%}" if gaps >= 0.001 else "<0.1%",
                "details": "; ".join(_details(column, values)),
            }
        )
    return readings


def _details(column: Column, values: Any) -> list[str]:
    details: list[str] = []
    if column.role == "ignored":
        return details
    if column.kind != "text" and values.count():
        ends = dict.fromkeys(column.show(end, 6) for end in (values.min(), values.max()))
        details.append(" to ".join(ends))
    elif column.role == "category":
        details.append(f"{values.drop_nulls().n_unique():,} levels")
    if column.unit:
        details.append(f"in {column.unit}")
    if column.kind == "number" and column.spelling == ",":
        details.append("decimal comma")
    if column.kind == "date" and column.spelling and not column.spelling.startswith("%Y"):
        details.append("day first" if column.spelling.startswith("%d") else "month first")
    if column.missing_codes:
        details.append(f"{', '.join(map(column.show, column.missing_codes))} read as a gap")
    return details


def _statistics(scan: Scan) -> list[dict[str, Any]]:
    """Each column's statistics with and without the flagged rows, the most changed first."""
    rows = []
    for each in scan.impact().iter_rows(named=True):
        spread = abs(each["std_without"] or 0)
        pairs, largest = [], 0.0
        for name in ("mean", "median", "std"):
            before, after = each[f"{name}_with"], each[f"{name}_without"]
            size = abs(before or 0)
            change = 0 if None in (before, after) or before == after else abs(after - before)
            # A mean near zero moves by a large share of itself, so the order goes by the spread.
            largest = max(largest, change / max(size, spread, math.ulp(0)))
            shown = ["" if value is None else show_number(value) for value in (before, after)]
            pairs.append((*shown, change > 0 and change >= NOTABLE_CHANGE * size))
        rows.append({"name": each["column"], "pairs": pairs, "change": largest})
    return sorted(rows, key=lambda row: -row["change"])[:MOST_TABLE_ROWS]


def _clean_command(source: Source | None, decisions: str, query: str | None) -> str:
    """It names the data as the scan was given it, and so runs where the scan ran."""
    if source is None:
        return f"oddrow.clean(table, {decisions!r}).frame"
    names = source.name, decisions, _cleaned_name(source)
    given, made, output = (f"./{name}" if name.startswith("-") else name for name in names)
    words = ["-" if given == PIPE_NAME else given, "--decisions", made, "--output", output]
    return command_text(["oddrow", "clean", *words, *(["--query", query] if query else [])])


def _cleaned_name(source: Source) -> str:
    """In the format of the input, where `clean` can write that."""
    file = source.path or PurePath("table.csv")
    if source.format not in KEPT_FORMATS or file.suffix.lower() in UNWRITTEN_SUFFIXES:
        return f"{file.stem}.clean{'.xlsx' if source.format == 'excel' else '.csv'}"
    is_packed = file.suffix.lower() in packing.SUFFIXES
    return f"clean.{file.name}" if is_packed else f"{file.stem}.clean{file.suffix}"
