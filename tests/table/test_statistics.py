"""SPSS, Stata and SAS files."""

import sys
from datetime import date

import pandas as pd
import pyreadstat
import pytest

from oddrow import InputError
from oddrow.table.load import load_table

FRAME = pd.DataFrame(
    {
        "AGE": [31.0, 45.0, 99.0, 52.0, None, 38.0, 61.0, 27.0, 44.0, 50.0],
        "SEX": [1.0, 2, 1, 2, 1, 2, 1, 2, 1, 7],
        "TOWN": ["Ayr", "Oban"] * 5,
    }
)
LABELS = {"SEX": {1: "female", 2: "male"}, "AGE": {99: "99 and over"}}


@pytest.mark.parametrize("kind", ["sav", "dta", "por", "xport"])
def test_each_format_is_known_by_its_content(tmp_path, kind):
    getattr(pyreadstat, f"write_{kind}")(FRAME, path := tmp_path / "table")
    pd.testing.assert_frame_equal(load_table(path).raw.to_pandas(), FRAME)


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_codes_become_labels_and_measurements_stay_numbers(tmp_path, kind):
    frame = FRAME.assign(SEEN=[date(2024, 3, 1 + at) for at in range(10)])
    getattr(pyreadstat, f"write_{kind}")(
        frame, path := tmp_path / "t", variable_value_labels=LABELS
    )
    table = load_table(path)
    assert table.values["SEX"].to_list()[-3:] == ["male", "female", "7"]
    assert table.raw["AGE"][2] == 99
    assert table.raw["SEEN"][1] == date(2024, 3, 2)


def test_declared_missing_values_are_gaps(tmp_path):
    pyreadstat.write_sav(FRAME, tmp_path / "t.sav", missing_ranges={"AGE": [{"lo": 60, "hi": 99}]})
    assert load_table(tmp_path / "t.sav").values["AGE"].is_null().arg_true().to_list() == [2, 4, 6]
    tagged = pd.DataFrame({"AGE": [31.5, "a", 45.5]})
    pyreadstat.write_dta(tagged, tmp_path / "t.dta", missing_user_values={"AGE": ["a"]})
    assert load_table(tmp_path / "t.dta").values["AGE"].to_list() == [31.5, None, 45.5]


def test_single_precision_shows_no_noise(tmp_path):
    pd.DataFrame({"size": [5.1, 0.3]}, dtype="f4").to_stata(tmp_path / "t.dta", write_index=False)
    assert load_table(tmp_path / "t.dta").values["size"].to_list() == [5.1, 0.3]


def test_without_the_extra_the_message_names_it(tmp_path, monkeypatch):
    FRAME.to_stata(tmp_path / "t.dta")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r'Stata file.*pip install "oddrow\[sources\]"'):
        load_table(tmp_path / "t.dta")
