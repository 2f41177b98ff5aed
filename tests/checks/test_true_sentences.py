"""Each reason is read as a person would read it, and its numbers are counted in the table.

`ODDROW_TABLES=FOLDER pytest` does the same for every CSV file in a folder.
"""

import os
import re
from pathlib import Path

import numpy as np
import pytest

import oddrow

COUNT = r"[\d,]+"
NUMBER = r"-?[\d.]+(?:e[-+]\d+)?"
RANGE = re.compile(
    rf"(?:the other|all (?P<all>{COUNT})|(?P<inside>{COUNT}) of the (?P<total>{COUNT})) rows"
    r"(?P<positive> above zero)?(?: with (?P<peers>.*?))? "
    rf"(?:run from (?P<low>{NUMBER}) to|have) (?P<high>{NUMBER})\.(?: |$)"
)
ESTIMATE = re.compile(rf"going by .* it would be (?P<low>{NUMBER}) to (?P<high>{NUMBER})\.(?: |$)")
SIGN = re.compile(rf"(?P<inside>{COUNT}) of (?P<total>{COUNT}) rows are zero or more")
RARITY = re.compile(rf"only (?P<inside>{COUNT}) of (?:the )?(?P<total>{COUNT}) (?:\w+ )?rows ha")


def number(text):
    return float(text.replace(",", ""))


def between(values, low, high, is_generous):
    """Ends are shown rounded, so a row at one may count either way."""
    slack = min(6e-4 * max(abs(low), abs(high)), 6e-3 * (high - low) or np.inf)
    slack = (slack if is_generous else -slack) + 1e-9 * abs(high) * is_generous
    return (values >= low - slack) & (values <= high + slack)


def peers_of(result, words, is_generous):
    """The rows that "kind = a and size from 1 to 2" picks out; None if that cannot be read."""
    chosen = np.ones(len(result.table), bool)
    for condition in words.split(" and ") if words else ():
        found = re.fullmatch(rf"(.*) (?:= (.*)|from ({NUMBER}) to ({NUMBER}))", condition)
        if not found or found[1] not in result.table.values.columns:
            return None
        values, kind = result.table.values[found[1]], result.table.column(found[1]).kind
        if kind == "text":
            chosen &= (values.str.to_lowercase() == found[2].lower()).fill_null(False).to_numpy()
        elif kind == "number":
            ends = [float(each) for each in ([found[2]] * 2 if found[2] else found.groups()[2:])]
            chosen &= between(values.to_numpy(), *ends, is_generous)
        else:
            return None
    return chosen


def untruths(result):
    """Cells that are reported as wrong are no part of what a reason counts, so it may be lower."""
    findings = result.explain()
    spare = len(findings) + sum(fault.count for fault in result.faults)
    for finding in findings:
        for cell in finding.cells:
            if not cell.reason.startswith(f"{cell.column} is {cell.value}; "):
                continue
            claim = cell.reason.removeprefix(f"{cell.column} is {cell.value}; ")
            if (found := RARITY.match(claim)) and cell.check != "rare_pair":
                if number(found["inside"]) > max(0.05 * number(found["total"]), 1):
                    yield "common", cell.reason
            elif cell.column in result.table.values.columns:
                is_plain = result.table.column(cell.column).kind == "number"
                if is_plain and cell.column not in result.detector.purposes.circles:
                    values = result.table.values[cell.column].to_numpy()
                    for fault in faults_of(claim, values, finding.row, result, spare):
                        yield fault, cell.reason


def faults_of(claim, values, row, result, spare):
    if found := SIGN.match(claim):
        uncounted = (values >= 0).sum() - number(found["inside"])
        if not 0 <= uncounted <= spare or values[row] >= 0:
            yield "sign"
    if not (found := RANGE.match(claim) or ESTIMATE.match(claim)):
        return
    low, high = float(found["low"] or found["high"]), float(found["high"])
    if between(values[row], low, high, is_generous=False):
        yield "the value is inside its range"
    if not between(np.array([low, high]), np.nanmin(values), np.nanmax(values), True).all():
        yield "the range goes beyond the column"
    if found.re is ESTIMATE or (most := peers_of(result, found["peers"], True)) is None:
        return
    is_counted = values > 0 if found["positive"] else ~np.isnan(values)
    fewest, most = peers_of(result, found["peers"], False) & is_counted, most & is_counted
    total = number(found["total"] or found["all"] or str(most.sum()))
    inside = number(found["inside"] or found["all"] or str(total - 1))
    if not fewest.sum() - spare <= total <= most.sum():
        yield "the rows are miscounted"
    if (most & between(values, low, high, True)).sum() < inside - spare * (not found["total"]):
        yield "fewer rows are in the range"


def spoilt_table(rng):
    count = int(rng.choice([15, 80, 900]))
    kind = rng.choice(["bolt", "nut", "washer"], count)
    size = rng.lognormal(2, 0.5, count).round(1)
    table = {
        "size": size,
        "mass": (size**2 * rng.lognormal(0, 0.1, count)).round(2),
        "cost": (np.searchsorted(["c", "o"], kind) * 30 + rng.normal(20, 2, count)).round(2),
        "returns": rng.poisson(4, count) * (rng.random(count) < 0.7) * 1.0,
        "drift": rng.standard_t(5, count).round(3),
    }
    for values in table.values():
        for row in rng.choice(count, 2):
            values[row] = rng.choice(
                [values[row] * 100, values[row] / 100, -values[row], values[0]]
            )
        values[rng.random(count) < 0.03] = np.nan
    return table | {"kind": kind}


@pytest.mark.parametrize("seed", range(12))
def test_every_reason_is_true_of_its_table(seed):
    result = oddrow.scan(spoilt_table(np.random.default_rng(seed)))
    assert any(RANGE.search(each.reason) for each in result.explain())
    assert list(untruths(result)) == []


@pytest.mark.parametrize(
    "claim",
    [
        "the other rows run from 1 to 60.",
        "the other rows run from -5 to 9.",
        "9 of the 12 rows run from 1 to 9.",
        "9 of the 10 rows run from 3 to 9.",
    ],
)
def test_an_untrue_reason_would_be_noticed(claim):
    values = np.array([1.0, 2, 3, 4, 5, 6, 7, 8, 9, 50])
    result = oddrow.scan({"size": values})
    assert not list(faults_of("9 of the 10 rows run from 1 to 9.", values, 9, result, 0))
    assert list(faults_of(claim, values, 9, result, 0))


FOLDER = os.environ.get("ODDROW_TABLES")


@pytest.mark.parametrize("path", sorted(Path(FOLDER).glob("*.csv")) if FOLDER else (), ids=str)
def test_every_reason_is_true_of_a_real_table(path):
    assert list(untruths(oddrow.scan(path))) == []
