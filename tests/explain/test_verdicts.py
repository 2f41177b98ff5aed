from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import oddrow


@pytest.fixture
def people():
    rng = np.random.default_rng(1)
    height = rng.normal(172, 8, 800).round(1)
    return pl.DataFrame(
        {
            "age": rng.integers(18, 80, 800),
            "height": height,
            "weight": (height - 100 + rng.normal(0, 5, 800)).round(1),
            "seen": [
                date(2020, 1, 1) + timedelta(days=int(day)) for day in rng.integers(0, 900, 800)
            ],
            "town": rng.choice(["Northfield", "Eastbrook", "Southgate"], 800),
        }
    )


def spoil(frame, **cells):
    for name, value in cells.items():
        frame[10, name] = value
    return frame


@pytest.mark.parametrize("method", ["auto", "knn", "isolationforest"])
@pytest.mark.parametrize(
    ("cells", "cause", "suggestions"),
    [
        ({"height": 1725.0, "weight": 72.0}, "slipped decimal", {"height": "172.5"}),
        ({"height": 172.0, "weight": 72_000.0}, "factor of 1,000", {"weight": "72"}),
        ({"height": -172.0, "weight": 72.0}, "wrong sign", {"height": "172"}),
        ({"seen": date(2121, 3, 4)}, "century", {"seen": "2021-03-04"}),
        ({"age": -999}, "missing value", {"age": ""}),
    ],
    ids=["decimal", "factor", "sign", "century", "code"],
)
def test_a_slip_is_named_and_mended(people, method, cells, cause, suggestions):
    finding = oddrow.scan(spoil(people, **cells), method).explain()[0]
    assert (finding.row, finding.verdict, finding.suggestions) == (10, "likely_error", suggestions)
    assert cause in finding.cause


@pytest.mark.parametrize(
    ("cells", "cause", "suggestions"),
    [
        ({"height": 71.0, "weight": 171.0}, "swapped", {"height": "171", "weight": "71"}),
        ({"height": 67.7, "weight": 72.0}, "inches", {"height": "172"}),
        ({"town": "Eastbrok"}, "misspelling", {"town": "Eastbrook"}),
        ({"age": 444}, "extra digit", {"age": "44"}),
    ],
    ids=["swap", "unit", "spelling", "digit"],
)
def test_the_default_finds_subtler_slips(people, cells, cause, suggestions):
    (finding,) = oddrow.scan(spoil(people, **cells)).explain()
    assert (finding.row, finding.verdict, finding.suggestions) == (10, "likely_error", suggestions)
    assert cause in finding.cause


@pytest.mark.parametrize("method", ["auto", "knn", "zscore"])
def test_an_extreme_row_that_agrees_with_itself_is_a_possible_finding(people, method):
    finding = oddrow.scan(spoil(people, height=240.0, weight=141.0), method).explain()[0]
    assert (finding.row, finding.verdict, finding.suggestions) == (10, "possible_finding", {})


def test_a_heavy_tail_is_not_taken_for_a_slipped_decimal():
    amounts = np.random.default_rng(0).lognormal(5, 2, 2000).round(2)
    findings = oddrow.scan({"amount": amounts}, top=5).findings
    assert findings["verdict"].to_list() == ["unclear"] * 5


@pytest.mark.parametrize("method", ["auto", "lof"])
def test_a_declared_range_flags_what_breaks_it(people, method):
    result = oddrow.scan(spoil(people, age=17), method, valid={"age": (18, None)})
    finding = result.explain()[0]
    assert (finding.row, finding.columns, finding.verdict) == (10, ("age",), "likely_error")
    assert finding.reason.startswith("age is 17; valid values run from 18")


def test_a_common_code_is_reported_once_and_bends_no_score(people):
    def with_ages(value):
        return people.with_columns(age=pl.when(pl.int_range(800) < 60).then(value).otherwise("age"))

    coded = oddrow.scan(with_ages(-999))
    assert [(each.kind, each.column, each.value, each.count) for each in coded.issues] == [
        ("sentinel", "age", -999, 60)
    ]
    assert np.array_equal(coded.scores, oddrow.scan(with_ages(None)).scores)


def test_impact_compares_statistics_with_and_without_the_flags(people):
    result = oddrow.scan(spoil(people, weight=7200.0))
    weight = result.impact().filter(column="weight").row(0, named=True)
    others = np.delete(people["weight"].to_numpy(), 10)
    assert weight["mean_with"] == pytest.approx(people["weight"].mean())
    assert (weight["mean_without"], weight["std_without"]) == pytest.approx(
        (others.mean(), others.std(ddof=1))
    )


def accused(frame):
    findings = oddrow.scan(frame).explain()
    return [each.row for each in findings if each.verdict == "likely_error"]


def test_a_stay_that_ended_early_is_no_error():
    rng = np.random.default_rng(0)
    start = rng.uniform(0, 3000, 400).round()
    days = (5000 - start + rng.normal(0, 30, 400)).round()
    days[:150] = rng.uniform(5, days[:150]).round()
    days[200] = 13
    frame = {"entry": start, "ended": np.where(np.arange(400) < 150, "yes", "no"), "days": days}
    assert 200 in oddrow.scan(frame).findings["row"]
    assert accused(frame) == []


def test_a_value_of_another_kind_of_measurement_is_an_error():
    rng = np.random.default_rng(0)
    kinds = np.tile(["sodium", "potassium", "urea"], 100)
    values = (np.tile([140, 4.2, 30], 100) * rng.normal(1, 0.02, 300)).round(1)
    values[0] = 4.3
    assert accused({"test": kinds, "value": values}) == [0]


def test_the_exceptions_of_a_nearly_constant_column_are_no_errors():
    rng = np.random.default_rng(0)
    days = np.full(150, 365.0)
    days[[3, 70]] = 4, 7.5
    assert accused({"days": days, "amount": rng.normal(50, 5, 150).round(1)}) == []


def test_several_odd_values_in_a_short_column_speak_for_each_other():
    rng = np.random.default_rng(0)
    numbers = rng.integers(527_000, 535_000, 34).astype(float)
    numbers[:5] = 5_279_822, 5_299_253, 5_290_409, 5_301_219, 5_291_329
    assert accused({"case": numbers, "pulse": rng.normal(70, 9, 34).round()}) == []


def test_no_size_is_absurd_in_a_column_of_all_sizes():
    values = 10 ** np.random.default_rng(0).normal(0, 5, 200)
    values[0] = 4.5e61
    findings = oddrow.scan({"value": values}, top=1).findings
    assert findings.select("row", "verdict").rows() == [(0, "unclear")]


def test_a_year_that_all_rows_share_names_none(people):
    frame = spoil(people, height=1725.0).drop("seen").with_columns(year=2020)
    assert oddrow.scan(frame).explain()[0].label is None


def test_many_rows_show_that_a_far_value_has_no_kin():
    def verdict(rows):
        speeds = np.random.default_rng(0).uniform(20, 95, rows)
        speeds[0] = 5.3 * speeds[1:].max()
        return oddrow.scan({"speed": speeds}).explain(0)[0].verdict

    assert (verdict(40), verdict(20_000)) == ("unclear", "likely_error")


def test_digits_that_rounding_lost_are_not_made_up():
    gross = np.random.default_rng(0).uniform(2000, 3000, 400).round(2)
    gross[0] = round(2566.88 / 1000, 2)
    finding = oddrow.scan({"gross": gross}).explain(0)[0]
    assert (finding.verdict, finding.suggestions) == ("likely_error", {})


def test_a_top_salary_that_is_round_has_no_slipped_point():
    pay = np.random.default_rng(0).lognormal(11, 0.15, 200).round(-2)
    pay[2] = 650_000
    assert oddrow.scan({"pay": pay}).explain(2)[0].suggestions == {}


def test_an_impossible_zero_is_not_blanked_unasked(people):
    finding = oddrow.scan(spoil(people, height=0.0)).explain(10)[0]
    assert (finding.verdict, finding.suggestions) == ("likely_error", {})
