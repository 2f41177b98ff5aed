from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from series import daily_wave, flagged, growth, hourly, orders, panel, with_cell

import oddrow


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "orders.oddrow"
    oddrow.save(oddrow.scan(orders(np.random.default_rng(0), 1)).detector, path)
    return path


@pytest.fixture
def batch():
    return orders(np.random.default_rng(1), 2)


def said(result):
    return [(each.kind, each.column, each.severity) for each in result.issues]


def test_a_later_month_is_ordinary_but_a_later_century_is_not(model, batch):
    result = oddrow.score(with_cell(batch, 300, "day", date(2130, 2, 14)), model)
    (finding,) = result.explain()
    assert (finding.row, finding.suggestions, result.issues) == (300, {"day": "2030-02-14"}, [])


def test_a_wrong_year_stands_out_from_its_batch(model, batch):
    assert flagged(oddrow.score(with_cell(batch, 9, "day", date(2031, 2, 1)), model)) == [9]


BROKEN = {
    "emptied": pl.lit(None, pl.Float64).alias("weight"),
    "stuck": pl.lit(71.5).alias("weight"),
    "changed_unit": pl.col("weight") * 1000,
    "moved": pl.col("weight") * 2.2,
    "changed_type": pl.lit("heavy").alias("weight"),
    "vanished": pl.col("shop").replace("Market", "Harbour"),
    "flooded": pl.lit("Station").alias("shop"),
    "new_labels": pl.col("shop").replace({"Harbour": "x", "Market": "yy", "Station": "zzz"}),
}


@pytest.mark.parametrize("kind", BROKEN)
def test_a_broken_column_is_one_fault_and_hides_no_odd_row(model, batch, kind):
    result = oddrow.score(with_cell(batch.with_columns(BROKEN[kind]), 7, "price", 2000), model)
    assert (kind, BROKEN[kind].meta.output_name(), "fault") in said(result)
    assert flagged(result) == [7]


def test_a_column_in_another_unit_is_judged_within_its_batch(model, batch):
    result = oddrow.score(
        with_cell(batch.with_columns(pl.col("weight") / 100), 3, "weight", 9), model
    )
    assert flagged(result) == [3]


def test_drift_and_a_new_category_are_notes(model, batch):
    shops = batch["shop"].clone().scatter(range(0, 600, 10), "Online")
    result = oddrow.score(batch.with_columns(shops, pl.col("weight") + 11), model)
    assert said(result) == [("new_labels", "shop", "note"), ("moved", "weight", "note")]
    assert flagged(result) == []


def test_ordinary_batches_of_any_size_raise_no_issue_but_the_gap_before_them(model):
    rng = np.random.default_rng(2)
    for count in (1, 3, 8, 20, 50, 200, 3000) * 3:
        assert said(oddrow.score(orders(rng, 3, count), model)) == [
            ("skipped_batch", "day", "note")
        ]


def test_a_batch_loaded_twice(model, batch):
    assert oddrow.score(pl.concat([batch, batch]), model).faults
    moved_on = oddrow.load(model).update(batch)
    assert said(oddrow.score(batch.reverse(), moved_on)) == [("repeated_batch", None, "fault")]


def test_serial_numbers_and_a_constant_of_each_file_are_ordinary():
    def export(number):
        rows = orders(np.random.default_rng(number), 1).drop("day")
        serials = 150 * number + np.arange(600) // 4
        return rows.with_columns(
            ticket=pl.Series([f"T-{each}" for each in serials]), basket=serials, plant=number
        )

    result = oddrow.score(export(2), oddrow.scan(export(1)).detector)
    assert (flagged(result), result.faults) == ([], [])


def test_other_methods_check_the_batch_too(batch):
    model = oddrow.scan(orders(np.random.default_rng(0), 1), "mad").detector
    assert said(oddrow.score(batch, model)) == []
    assert said(oddrow.score(batch.with_columns(BROKEN["stuck"]), model)) == [
        ("stuck", "weight", "fault")
    ]


def test_the_next_day_is_judged_by_the_remembered_cycle():
    values = daily_wave(np.random.default_rng(3), 31)
    values[-6] += 9
    table = hourly(values)
    assert flagged(oddrow.score(table[-24:], oddrow.scan(table[:-24]).detector)) == [18]


def test_updates_follow_each_entity_year_by_year(tmp_path):
    values = growth(np.random.default_rng(4), years=45)
    values[6, 44] *= 1.4
    table, path = panel(values), tmp_path / "model"
    oddrow.save(oddrow.scan(table.filter(pl.col("year") < 2010)).detector, path)
    found = []
    for year in range(2010, 2035):
        model, rows = oddrow.load(path), table.filter(year=year)
        result = oddrow.score(rows, model)
        found += [each.label for each in result.explain()] + said(result)
        oddrow.save(model.update(rows), path)
    assert found == ["GGGaaaland, 2034"]


def test_an_update_welcomes_a_new_category_and_refuses_a_broken_batch(model, batch):
    moving = oddrow.load(model)
    with pytest.raises(oddrow.InputError, match="arrived empty"):
        moving.update(batch.with_columns(BROKEN["emptied"]))
    later = with_cell(orders(np.random.default_rng(6), 3), 5, "shop", "Online")
    assert flagged(oddrow.score(later, moving)) == [5]
    moving.update(with_cell(batch, range(0, 600, 20), "shop", "Online"))
    assert flagged(oddrow.score(later, moving)) == []


def test_a_relation_that_many_later_rows_break_is_one_fault():
    def with_postage(month):
        rng = np.random.default_rng(month)
        rows = orders(rng, month)
        return rows.with_columns(postage=(rows["weight"] / 7 + rng.normal(0, 0.03, 600)).round(3))

    later = with_postage(2)
    later = with_cell(later, range(200), "postage", later["postage"][200:400])
    result = oddrow.score(later, oddrow.scan(with_postage(1)).detector)
    (fault,) = result.faults
    assert len(fault.rows) > 150 and max(fault.rows) < 200 and len(flagged(result)) < 15


def test_a_model_of_normal_rows_expects_later_ones(batch):
    model = oddrow.Conformal(oddrow.Auto()).fit(orders(np.random.default_rng(0), 1))
    assert np.mean(model.predict(batch) == -1) < 0.04


def faults(result):
    return [(kind, column) for kind, column, severity in said(result) if severity == "fault"]


def shop_days(sunday, shops=12):
    """Ten weeks, a table a day from a Monday on. Sundays sell a share of the usual."""
    rng = np.random.default_rng(3)
    names, usual = [f"S{at:03}" for at in range(shops)], rng.uniform(300, 600, shops)
    return [
        pl.DataFrame(
            {
                "day": date(2030, 1, 7) + timedelta(days=day),
                "shop": names,
                "sales": (usual * rng.normal(1, 0.05, shops) * (sunday if day % 7 == 6 else 1)),
            }
        )
        for day in range(70)
    ]


@pytest.mark.parametrize(("sunday", "shops"), [(0, 12), (0.08, 310)])
def test_a_quiet_sunday_is_no_broken_feed_and_sets_no_standard(sunday, shops):
    days = shop_days(sunday, shops)
    model = oddrow.scan(pl.concat(days[:62])).detector
    for day in days[62:64]:
        assert said(oddrow.score(day, model)) == []
        model.update(day)
    broken = days[64].with_columns(pl.col("sales") / 100)
    assert faults(oddrow.score(broken, model)) == [("changed_unit", "sales")]


def test_a_batch_that_is_cut_short_or_stale():
    days = shop_days(1)
    model = oddrow.scan(pl.concat(days[:60])).detector
    assert faults(oddrow.score(days[60].head(8), model)) == [("missing_entities", "shop")]
    stale = days[60].with_columns(days[59]["sales"])
    assert faults(oddrow.score(stale, model)) == [("stuck", "sales")]
    assert said(oddrow.score(pl.concat(days[59:61]), model)) == [("repeated_batch", None, "note")]
    assert said(oddrow.score(days[61].head(8), model.update(days[60].head(8)))) == []


def test_a_skipped_night_is_a_note_but_a_day_that_never_has_rows_is_not():
    days = [each for day, each in enumerate(shop_days(1)) if day % 7 != 6]
    model = oddrow.scan(pl.concat(days[:54])).detector
    assert said(oddrow.score(days[54], model)) == []
    (issue,) = oddrow.score(days[56], model).issues
    assert (issue.kind, issue.severity, issue.count) == ("skipped_batch", "note", 2)


def test_new_values_under_a_date_that_was_seen():
    days = shop_days(1)
    model = oddrow.scan(pl.concat(days[:60])).detector
    again = days[60].with_columns(days[59]["day"])
    assert said(oddrow.score(again, model)) == [("earlier_times", "day", "note")]


def test_a_wrong_year_in_one_night_is_a_fault_and_does_not_move_the_model_on():
    days = shop_days(1)
    model = oddrow.scan(pl.concat(days[:60])).detector
    slipped = with_cell(days[60], 4, "day", date(2031, 3, 8))
    (fault,) = oddrow.score(slipped, model).faults
    assert (fault.kind, fault.rows) == ("stray_times", (4,))
    assert said(oddrow.score(days[61], model.update(slipped))) == []


def test_new_customers_are_noted_only_until_they_are_usual():
    rng = np.random.default_rng(0)
    first, second, third = (
        orders(rng, month).with_columns(
            buyer=pl.Series([f"C{each}" for each in rng.zipf(1.5, 600) % 3000])
        )
        for month in (1, 2, 3)
    )
    model = oddrow.scan(first).detector
    assert said(oddrow.score(second, model)) == [("new_labels", "buyer", "note")]
    assert said(oddrow.score(third, model.update(second))) == []


def test_one_row_a_night_that_arrives_empty():
    frame = hourly(daily_wave(np.random.default_rng(0)))
    tonight = frame.tail(1).with_columns(load=pl.lit(None, pl.Float64))
    model = oddrow.scan(frame.head(-1)).detector
    assert faults(oddrow.score(tonight, model)) == [("emptied", "load")]


def test_identifiers_and_times_can_break_too():
    frame = panel(growth(np.random.default_rng(0))).sort("year").with_row_index("id", 1)
    model, later = oddrow.scan(frame.head(400)).detector, frame.tail(200)
    assert faults(oddrow.score(later, model)) == []
    for kind, column, value in [
        ("emptied", "id", None),
        ("stuck", "id", 401),
        ("stuck", "year", 2010),
        ("changed_type", "year", pl.col("year") / 100),
        ("changed_unit", "year", pl.col("year") % 100),
    ]:
        assert (kind, column) in faults(oddrow.score(later.with_columns(**{column: value}), model))


def test_a_short_series_remembers_enough_to_know_its_bursts():
    values = np.random.default_rng(0).normal(5, 0.3, 1500)
    for start in range(100, 1500, 130):
        values[start : start + 12] += 3 + start / 300
    frame = hourly(values)
    assert flagged(oddrow.score(frame.tail(130), oddrow.scan(frame.head(-130)).detector)) == []
