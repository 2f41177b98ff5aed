"""The default scan of format version 1, whose tests become checks. Pure functions on records."""

import math
from typing import Any

import numpy as np

from oddrow.persistence.first_remoteness import as_remoteness
from oddrow.persistence.records import Record


def as_checks(auto: Record) -> Record:
    if "tests_" not in auto.fields:
        return auto
    tests, rows = auto["tests_"], auto["population_"]
    by_check: dict[str, list[Record]] = {"ColumnRange": [], "Groups": [], "Relations": []}
    for rule in tests["rules"]:
        name = "Groups" if rule["kind"] == "group" else "ColumnRange"
        by_check["Relations" if len(rule["columns"]) > 1 else name].append(_test(rule, tests))
    checks = [
        Record("Codes", {"level": math.log10(rows) + 3}),
        *_label_checks(tests, auto["schema_"], rows),
        *(
            Record(
                name, {"tests": tuple(own), "is_sampled": tests["is_sampled"]} | _extra(name, tests)
            )
            for name, own in by_check.items()
            if own
        ),
        as_remoteness(auto),
    ]
    combiner = Record("Combiner", {"rows": rows, "terms": {}, "tail": None})
    scan = {"purposes": Record("Purposes", {}), "checks": tuple(checks), "combiner": combiner}
    return auto.without("space_", "tests_", "remoteness_").with_fields(
        scan_=Record("DefaultScan", scan)
    )


def _label_checks(tests: Record, schema: Record, rows: int) -> list[Record]:
    """The counts are kept, and the surprises follow from them."""
    rare = [each.without("surprises") for each in tests["rarities"]]
    spelt = tuple(
        Record(
            "SpeltColumn",
            {
                "name": schema["columns"][each["column"]]["name"],
                "levels": schema["levels"][each["column"]],
                "counts": each["counts"][:-1].copy(),
            },
        )
        for each in rare
    )
    pairs = tuple(
        Record(
            "Meetings",
            {side: tests["groupings"][each[side]] for side in ("first", "second")}
            | {"counts": each["counts"]},
        )
        for each in tests["pairings"]
    )
    counted = tuple(Record("LevelCounts", each.fields) for each in rare)
    return [
        Record("Spelling", {"columns": spelt, "level": math.log10(rows) + 3}),
        Record("RareCategory", {"columns": counted}),
        Record("RarePair", {"pairs": pairs}),
    ]


def _test(rule: Record, tests: Record) -> Record:
    """A rule of one column was stored in standardised units, and a test is in the column's own."""
    tails, summaries = rule["tails"][:, :, :4].copy(), rule["summaries"].copy()
    weights, centers = rule["weights"], rule["centers"]
    if len(weights) == 1:
        tails[:, :, :2] /= weights[0]
        tails[:, :, 0] += np.array([-1, 1]) * centers[0]
        summaries[:, 2:] = summaries[:, 2:] / weights[0] + centers[0]
        weights, centers = np.ones(1), np.zeros(1)
    return Record(
        "TailTest",
        {
            "columns": tuple(rule["columns"].tolist()),
            "tails": tails,
            "summaries": summaries,
            "in_logs": rule["in_logs"],
            "groupings": () if rule["grouping"] < 0 else (tests["groupings"][rule["grouping"]],),
            "weights": tuple(weights.tolist()),
            "centers": tuple(centers.tolist()),
        },
    )


def _extra(check: str, tests: Record) -> dict[str, Any]:
    """Relations also know where each column lies."""
    alone = (_test(rule, tests) for rule in tests["rules"] if rule["kind"] == "column")
    spans = {each["columns"][0]: tuple(each["summaries"][0, 2:4].tolist()) for each in alone}
    return {"spans": spans, "limits": spans} if check == "Relations" else {}
