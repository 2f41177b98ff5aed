import pytest

import oddrow
from oddrow.checks.purposes.named import named_columns

TABLE = {"site": list("abab" * 3), "day": [1, 1, 2, 2, 3, 3] * 2, "level": list(range(12))}


@pytest.mark.parametrize(
    ("given", "expected"),
    [("auto", None), ("none", ()), (None, ()), ("A,none", ("a", "none")), (["none"], ("none",))],
)
def test_names_are_resolved(given, expected):
    assert named_columns(given, ["a", "none"]) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "dya"}, "did you mean 'day'"),
        ({"key": "nothing"}, "There is no column 'nothing'"),
        ({"time": "day", "entity": "day"}, "both time and entity"),
        ({"entity": "site", "method": "lof"}, "has no use for --entity"),
    ],
)
def test_a_wrong_name_or_method_is_refused(options, message):
    with pytest.raises(oddrow.InputError, match=message):
        oddrow.scan(TABLE, **options)


def test_named_columns_are_not_left_out():
    result = oddrow.scan(TABLE, columns="level", ignore="day", time="day", entity="site")
    assert "ignored" not in {column.role for column in result.table.columns}
