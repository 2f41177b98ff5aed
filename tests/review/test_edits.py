"""What a decision writes into a cell, and what `clean` refuses to write."""

import json
import random
from datetime import datetime, timedelta

import polars as pl
import pytest

import oddrow
from oddrow.table.model import Issue, Remedy


def saved(tmp_path, **columns):
    pl.DataFrame(columns).with_row_index("n").write_csv(tmp_path / "in.csv", separator=";")
    return tmp_path / "in.csv"


def written(tmp_path, cells, value):
    """What the second cell of a column becomes."""
    path = saved(tmp_path, x=cells, y=[1, 2, 4] * (len(cells) // 3))
    made = oddrow.scan(path, "mad").review().set(1, {"x": value})
    return oddrow.clean(path, made).frame["x"][1]


NUMBERS, COMMAS = ["1.5", "2.25", "3"], ["2.233,50", "1.255", "3,75"]
DATES, TIMES = ["2024-01-25", "2024-01-26", "2024-01-27"], ["10:15", "11:20", "12:45"]
ZONED = ["2024-01-25T10:15:00+01:00", "2042-01-26T11:20:00+01:00", "2024-06-27T12:45:00+02:00"]


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        *((NUMBERS, value) for value in ("abc", "7O.5", "  ", "1e999", "3 kg", "1.2.3")),
        *((DATES, value) for value in ("2024-02-30", "45000", "soon", "2024-01-01 25:00")),
        (TIMES, "25:61"),
        (["a", "b", "a"], " "),
    ],
)
def test_a_value_that_its_column_cannot_hold_is_refused_with_its_row(tmp_path, cells, value):
    with pytest.raises(oddrow.InputError, match=r"Row 1 \(line 3\).*'x'"):
        written(tmp_path, cells, value)


@pytest.mark.parametrize("value", ["many", "nan", " "])
def test_a_typed_column_names_the_row_too(value):
    frame = pl.DataFrame({"x": [1.0, 2, 3]})
    with pytest.raises(oddrow.InputError, match="Row 2:"):
        oddrow.clean(
            frame, oddrow.scan(frame, "mad").review().set(0, {"x": 5}).set(2, {"x": value})
        )


@pytest.mark.parametrize(
    ("cells", "value", "expected"),
    [
        (COMMAS, "1250", "1250"),
        (COMMAS, "1.255", "1,255"),
        (COMMAS, "1.250,5", "1.250,5"),
        (["$1.50", "", "$3.25"], "2.5", "$2.5"),
        (NUMBERS, "NA", "NA"),
        (["Jun 12 1998", "Dec 31 2046", "Aug 07 1998"], "1946-12-31", "Dec 31 1946"),
        (["Jun 12 1998", "", "Aug 07 1998"], "1946-05-01", "May 01 1946"),
        (["25/01/24", "26/01/42", "27/02/24"], "2024-03-04", "04/03/24"),
        (["25/01/24", "26/01/42", "27/02/24"], "1924-03-04", "1924-03-04"),
        (["25/01/2024", "26/01/2042", "27/02/2024"], "2024-03-04 10:30", "2024-03-04 10:30"),
        (ZONED, "2024-01-26 23:30:00", "2024-01-27T00:30:00+01:00"),
        (ZONED, "2024-07-01 12:00:00+02:00", "2024-07-01T12:00:00+02:00"),
        (ZONED, "2024-01-26", "2024-01-26T01:00:00+01:00"),
        (
            [f"25/01/2024 1{n}:15 -0330" for n in range(3)],
            "2024-03-04 12:00",
            "04/03/2024 08:30 -0330",
        ),
        (
            [f"2024-01-25T10:15:2{n}.{n + 6}41Z" for n in range(3)],
            "2024-03-04 12:00",
            "2024-03-04T12:00:00.000Z",
        ),
        (["18.00.00", "19.00.00", "20.00.00"], "07:05:00", "07.05.00"),
    ],
)
def test_a_value_is_written_as_its_column_writes(tmp_path, cells, value, expected):
    assert written(tmp_path, cells, value) == expected


@pytest.mark.parametrize(
    "pattern",
    ["%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%a, %d %B %Y", "%Y-%m-%dT%H:%M:%SZ", "%d-%b-%y"],
)
def test_dates_follow_the_pattern_that_wrote_the_column(tmp_path, pattern):
    rng = random.Random(pattern)
    moments = [datetime(2020, 1, 1) + timedelta(minutes=rng.randrange(10**6)) for _ in range(31)]
    *cells, expected = (moment.strftime(pattern) for moment in moments)
    assert written(tmp_path, cells, str(datetime.strptime(expected, pattern))) == expected


def test_a_fix_is_logged_cell_by_cell_and_gives_way_to_a_row_s_own_decision(tmp_path):
    path = saved(tmp_path, w=["70,5", "68000", "71500", "69000", "72000", "70,5", "70,5", "70,5"])
    divide = Remedy("divide by 1,000", ("68", "71.5", "69", "72"))
    grams = Issue("mixed_units", "In grams.", "w", None, 4, (1, 2, 3, 4), "fault", divide)
    repeats = Issue("repeat", "Twice.", None, None, 3, (5, 6, 7), "fault", Remedy("drop them"))
    made = oddrow.scan(path, "mad").review().fix(grams, "asked").fix(repeats)
    document = made.set(1, {"w": 68.2}).drop(3).keep(5).dismiss(6).to_dict()
    document["decisions"].append({"action": "undecided", "row": 4, "kept": ["w"], "note": "hm"})
    (tmp_path / "d.json").write_text(json.dumps(document))
    cleaned = oddrow.clean(path, tmp_path / "d.json")
    assert cleaned.frame["w"].to_list() == ["70,5", "68,2", "71,5", "72000", "70,5", "70,5"]
    assert cleaned.changes.select("row", "action", "column", "new", "note").rows() == [
        (1, "set", "w", "68,2", None),
        (2, "set", "w", "71,5", "asked"),
        (3, "drop", None, None, None),
        (4, "undecided", None, None, "hm"),
        (4, "keep", "w", None, "hm"),
        (5, "keep", None, None, None),
        (6, "dismiss", None, None, None),
        (7, "drop", None, None, None),
    ]
    with pytest.raises(oddrow.InputError, match="no remedy"):
        made.fix(Issue("odd", "Odd.", "w", None, 9, (1, 2, 3, 4), "fault", divide))
