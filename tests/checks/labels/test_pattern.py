import zipfile
from datetime import date, timedelta

import pytest

import oddrow

DAYS = [str(date(2030, 1, 1) + timedelta(3 * at)) for at in range(120)]
KEYS = [f"QX-{4000 + 3 * at}" for at in range(120)]
PHONES = [f"{200 + 5 * at}-{900 - 3 * at}-{1000 + 71 * at}" for at in range(120)]
FLIGHTS = [f"{('AA', 'UA', 'DL')[at % 3]}{4000 + 3 * at}" for at in range(120)]
MAILS = [f"{'ab' * (at % 5 + 1)}.{at}@example.org" for at in range(120)]


def scan_with(cells, stray):
    return oddrow.scan({"cell": [*cells[:50], stray, *cells[51:]], "size": [1, 2, 4, 7] * 30})


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        (KEYS, "QX-415"),
        (KEYS, "QX-4l50"),
        (KEYS, "QX4150"),
        (KEYS, "4.1E+15"),
        (PHONES, "555-123-456"),
        (DAYS, "2030-05-3"),
        (MAILS, "ab.50example.org"),
        (MAILS, "ab.50@example"),
    ],
)
def test_a_malformed_value_is_an_error(cells, stray):
    finding = scan_with(cells, stray).explain()[0]
    assert (finding.row, finding.verdict) == (50, "likely_error")
    assert finding.cells[0].check.endswith("pattern")
    assert not finding.suggestions


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        (KEYS, "pending"),
        (KEYS, "QX-4150A"),
        (FLIGHTS, "AA100"),
        (FLIGHTS, "B61204"),
        (MAILS, "no email"),
    ],
)
def test_a_value_that_could_be_real_is_flagged_but_not_accused(cells, stray):
    (finding,) = scan_with(cells, stray).explain()
    assert (finding.row, finding.verdict) == (50, "unclear")


def test_the_reason_quotes_a_date_as_it_was_written():
    assert "it is written 2030-05-3," in scan_with(DAYS, "2030-05-3").explain(50)[0].reason


def test_the_names_of_months_differ_in_length():
    days = [f"{10 + at % 20} {('June', 'July')[at // 60]} 2030" for at in range(120)]
    assert not scan_with(days, "31 May 2030").flagged.any()


def test_a_date_in_another_format_is_fine():
    assert not scan_with(DAYS, "31 May 2030").flagged.any()


def test_a_later_file_may_write_its_dates_without_zeros():
    model = oddrow.scan({"day": DAYS}).detector
    assert not oddrow.score(
        {"day": [each.replace("-0", "-") for each in DAYS]}, model
    ).flagged.any()


def test_a_new_format_in_a_later_batch_is_one_fault_and_accuses_no_row():
    model = oddrow.scan({"ref": KEYS}).detector
    result = oddrow.score({"ref": [f"N{each}" for each in KEYS]}, model)
    assert [each.count for each in result.faults if each.kind == "pattern"] == [len(KEYS)]
    assert all(each.verdict != "likely_error" for each in result.explain())


def test_a_counter_may_outgrow_its_width():
    model = oddrow.scan({"ticket": [f"T{at}" for at in range(100, 1001)]})
    assert not model.flagged.any()
    assert not oddrow.score({"ticket": ["T1500", "T1501"]}, model.detector).flagged.any()


def test_two_common_formats_are_both_the_pattern():
    assert not oddrow.scan({"zip": KEYS + [f"{each}-01" for each in KEYS[:30]]}).flagged.any()


def test_a_table_of_text_alone_is_scanned_and_its_model_holds_none_of_it(tmp_path):
    result = oddrow.scan({"ref": [*KEYS[:-1], "QX-43"], "mail": MAILS})
    assert result.flagged_rows.tolist() == [119]
    assert "QX-43" in result.to_html()
    assert result.detector.recut(top=5).flagged_.sum() == 1
    oddrow.save(result.detector, tmp_path / "text.oddrow")
    with zipfile.ZipFile(tmp_path / "text.oddrow") as model:
        stored = b"".join(map(model.read, model.namelist()))
    assert b"QX-" not in stored
    assert b"example" not in stored
