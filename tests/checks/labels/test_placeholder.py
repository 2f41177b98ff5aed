import pytest

import oddrow

NAMES = [f"{first} {last}" for first in ("Oak", "Elm", "Fir", "Yew") for last in "BCDFGHJKLMNPRST"]


@pytest.mark.parametrize(("cell", "verdict"), [("test", "likely_error"), ("Unknown", "unclear")])
def test_a_placeholder_among_names(cell, verdict):
    (finding,) = oddrow.scan({"name": [*NAMES, cell]}).explain()
    assert (finding.row, finding.cells[0].check, finding.verdict) == (60, "placeholder", verdict)


@pytest.mark.parametrize("answers", [["train", "test"], ["yes", "unknown"], ["*", "**", "***"]])
def test_an_answer_is_no_placeholder(answers):
    result = oddrow.scan({"answer": answers[:1] * 100 + answers * 5})
    assert not result.flagged.any()
    assert not result.faults


def test_junk_that_many_rows_share_is_one_fault():
    phones = [f"555-01{at % 10}-{1000 + 7 * at}" for at in range(90)]
    result = oddrow.scan({"phone": ["000-000-0000"] * 25 + phones})
    (fault,) = result.faults
    assert (fault.value, fault.rows) == ("000-000-0000", tuple(range(25)))
    assert fault.remedy.values == ("",) * 25
    assert not result.flagged.any()


@pytest.mark.parametrize(("level", "severity"), [("Testing", "note"), ("test", "fault")])
def test_a_level_that_is_written_like_the_others_may_be_real(level, severity):
    result = oddrow.scan({"phase": NAMES * 5 + [level] * 12})
    assert [each.severity for each in result.issues] == [severity]


def test_none_can_be_an_answer_and_a_count_can_start_at_zero():
    assert not oddrow.scan({"allergy": NAMES + ["None"] * 12}).faults
    assert not oddrow.scan({"serial": [f"{at:05}" for at in range(90)]}).flagged.any()


def test_a_title_that_looks_like_filler_is_not_accused():
    findings = oddrow.scan({"title": [*NAMES, "xXx"]}).findings
    assert findings["verdict"].to_list() == ["unclear"]
