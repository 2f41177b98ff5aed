import numpy as np
import polars as pl
import pytest
from series import daily_wave, flagged, growth, hourly, panel

import oddrow
from oddrow.cli.listing import print_result


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def causes(result):
    return {each.cause.partition(": ")[2] for each in result.explain()}


@pytest.mark.parametrize("row", [0, 1, 306, 718, 719])
def test_a_spike_within_the_daily_swing_is_blamed_and_not_its_neighbours(rng, row):
    values = daily_wave(rng)
    values[row] += 7
    (finding,) = oddrow.scan(hourly(values)).explain()
    assert (finding.row, finding.verdict, finding.suggestions) == (row, "possible_finding", {})
    assert finding.expected[0] < values[row] - 7 < finding.expected[1]


def test_a_run_is_one_event_in_the_listing(rng, capsys):
    values = daily_wave(rng)
    values[300:307] -= 8
    result = oddrow.scan(hourly(values))
    assert flagged(result) == list(range(300, 307))
    assert {each.event for each in result.explain()} == {
        "load is unusually low from 2030-01-19 12:00:00 to 2030-01-19 18:00:00"
    }
    print_result(result)
    listing = capsys.readouterr().out
    assert listing.count("  score ") == 1 and "One event of 7 rows" in listing
    assert "Time runs by at" in listing and "daily cycle" in listing


@pytest.mark.parametrize("size", [3, 20])
def test_a_level_shift_is_flagged_where_it_happens(rng, size):
    values = rng.normal(50, 1, 700) + size * (np.arange(700) >= 400)
    result = oddrow.scan(hourly(values))
    (row,) = flagged(result)
    assert abs(row - 400) <= 2 and causes(result) == {"a shift in level"}


def test_a_change_of_spread(rng):
    values = 50 + rng.normal(0, 1, 800) * np.where(np.arange(800) < 400, 0.3, 3)
    result = oddrow.scan(hourly(values))
    (change,) = [each for each in result.explain() if "spread" in each.cause]
    assert abs(change.row - 400) <= 8 and len(flagged(result)) <= 2


def test_a_stuck_sensor(rng):
    values = daily_wave(rng).round(2)
    values[290:310] = values[289]
    stuck = [each.row for each in oddrow.scan(hourly(values)).explain() if "stuck" in each.event]
    assert stuck == list(range(290, 310))


def test_a_running_total_that_falls_a_little(rng):
    totals = np.cumsum(rng.integers(1, 200, 400)).astype(float)
    totals[250:] -= totals[250] - totals[249] + 90
    result = oddrow.scan(hourly(totals))
    assert flagged(result) == [250] and causes(result) == {"a running total that falls"}


def test_a_burst_is_news_only_the_first_time(rng):
    values = np.exp(np.convolve(rng.normal(0, 0.15, 4004), np.ones(5), "valid")) * 10
    values[1500::200] += 150 * rng.uniform(0.3, 0.9, 13)
    values[1400] += 150
    assert 1400 in flagged(oddrow.scan(hourly(values)))


STEPS = np.arange(1200)
SMOOTH = {
    "wave": np.sin(STEPS * np.pi / 12),
    "rounded wave": (20 + 5 * np.sin(STEPS * np.pi / 12)).round(1),
    "wave on a slope": 0.05 * STEPS + np.sin(STEPS * np.pi / 12),
    "odd period": np.sin(STEPS / 5.9),
    "square": np.where(STEPS % 24 < 9, 80.0, 20.0),
    "daily peak": np.where(STEPS % 24 == 3, 500.0, 5.5),
    "sawtooth": STEPS % 50 / 7,
    "line": 0.37 * STEPS,
    "exponential": np.exp(STEPS / 100),
    "hill": -((STEPS - 500.0) ** 2) / 7,
    "roof": np.abs(STEPS - 700) / 3,
}


@pytest.mark.parametrize("shape", SMOOTH)
@pytest.mark.parametrize("length", [200, 1200])
def test_noise_free_data_gives_no_flags(shape, length):
    assert flagged(oddrow.scan(hourly(SMOOTH[shape][:length]))) == []


def test_clean_series_give_few_flags(rng):
    makers = [
        lambda: daily_wave(rng, 15),
        lambda: rng.normal(size=300).cumsum(),
        lambda: np.exp(np.arange(200) / 40 + rng.normal(0, 0.1, 200)),
        lambda: np.arange(40) + rng.normal(size=40),
    ]
    tables = [hourly(make()) for make in makers for _ in range(8)]
    tables += [panel(growth(rng)) for _ in range(8)]
    assert sum(len(oddrow.scan(each).flagged_rows) for each in tables) <= 8


def test_an_entity_is_judged_by_its_own_history(rng):
    values = growth(rng)
    values[3, 12] *= 1.5
    values[8, 10:13] /= 500_000
    values[15, :2] *= 70
    result = oddrow.scan(panel(values))
    assert flagged(result) == [102, 250, 251, 252, 450, 451]
    verdicts = {each.row: each.verdict for each in result.explain()}
    assert (verdicts[102], verdicts[251]) == ("possible_finding", "likely_error")
    assert result.explain(102)[0].label == "DDDaaaland, 2002"


@pytest.mark.parametrize("entities", [3, 40])
def test_a_shift_that_all_entities_share_is_one_event(rng, entities):
    values = growth(rng, entities, 40)
    values[:, 22:] *= 0.6
    (finding,) = oddrow.scan(panel(values)).explain()
    assert finding.row % 40 == 22 and f"{entities} of the country values" in finding.event


def test_row_order_gaps_and_uneven_steps_do_not_matter(rng):
    values = daily_wave(rng)
    values[400] += 8
    kept = np.union1d(rng.choice(len(values), 600, replace=False), [400])
    table, order = hourly(values)[kept], rng.permutation(len(kept))
    plain, shuffled = oddrow.scan(table), oddrow.scan(table[order])
    assert kept[plain.flagged].tolist() == [400]
    np.testing.assert_allclose(shuffled.scores, plain.scores[order], rtol=1e-6)


def test_history_gives_the_entity_with_a_band_that_the_spike_does_not_bend(rng):
    values = growth(rng)
    values[3, 12] *= 3
    result = oddrow.scan(panel(values).reverse())
    history = result.history(result.flagged_rows[0])
    assert (history.column, history.entity) == ("output", "DDDaaaland")
    assert history.times.tolist() == list(range(1990, 2020))
    assert history.values == pytest.approx(values[3], abs=0.01)
    is_outside = (history.values < history.low) | (history.values > history.high)
    assert history.times[is_outside].tolist() == [2002]
    assert history.to_frame().columns == ["row", "time", "value", "expected", "low", "high"]
    assert oddrow.scan(panel(values), time="none").history(0, "output") is None


def test_missing_and_repeated_times_are_reported(rng):
    table = hourly(daily_wave(rng, 10))
    again = table[100].with_columns(pl.col("load") + 0.25)
    result = oddrow.scan(pl.concat([table[:50], table[53:], again]))
    issues = {each.kind: each for each in result.issues}
    assert (issues["missing_times"].count, issues["missing_times"].rows) == (3, (50,))
    assert issues["repeated_times"].rows == (97, 237)
    assert 237 in {*flagged(result), *(row for each in result.faults for row in each.rows)}


def test_a_frame_of_numbers_has_a_time_if_it_is_named(rng):
    frame = pl.DataFrame({"n": np.arange(200.0), "x": np.arange(200) + rng.normal(0, 0.3, 200)})
    frame[80, "x"] += 9
    assert np.flatnonzero(oddrow.Auto(time="n").fit(frame).flagged_).tolist() == [80]


def test_dates_that_lie_scattered_past_an_abrupt_end():
    rng = np.random.default_rng(0)
    days = np.r_[np.arange(20, 32) * 365, -rng.exponential(3000, 2500).astype(int)]
    table = {"issued": np.datetime64("2015-01-01") + days, "pages": rng.normal(300, 40, len(days))}
    assert oddrow.scan(table).flagged[:12].all()


def test_the_top_rows_of_a_trend_are_not_its_ends(rng):
    findings = oddrow.scan(hourly(np.exp(np.arange(400) / 50 + rng.normal(0, 0.02, 400))), top=3)
    assert {each.cells[0].check for each in findings.explain()} == {"history"}


def issues_of(result):
    return {each.kind: each for each in result.issues}


def test_recurring_bursts_are_a_habit_that_hides_no_larger_one(rng):
    values = rng.normal(5, 0.3, 3000)
    for start in range(100, 2600, 250):
        values[start : start + 15] += rng.uniform(1, 1.5) * (3 + start / 500)
    values[2800:2808] += 60
    result = oddrow.scan(hourly(values))
    assert set(range(2800, 2808)) <= set(flagged(result)) and len(flagged(result)) <= 25
    assert issues_of(result)["recurring_events"].count >= 100


def test_recurring_spikes_are_no_habit(rng):
    values = daily_wave(rng, 60)
    values[50::100] += 15
    assert flagged(oddrow.scan(hourly(values))) == list(range(50, 1440, 100))


def test_a_long_stuck_stretch_is_one_flag_and_a_fault_that_lists_its_rows(rng):
    values = daily_wave(rng, 60).round(2)
    values[600:900] = values[599]
    result = oddrow.scan(hourly(values))
    issue = issues_of(result)["long_stretch"]
    assert (issue.severity, issue.rows) == ("fault", tuple(range(600, 900)))
    assert 600 in flagged(result) and len(flagged(result)) <= 3


def test_a_tank_that_is_emptied_is_no_running_total(rng):
    assert flagged(oddrow.scan(hourly(30 + rng.exponential(0.2, 2000).cumsum() % 50))) == []


def test_swollen_or_coarse_noise_makes_no_stretches():
    rng = np.random.default_rng(0)
    swollen = 50 + rng.normal(0, 1, 4032) * np.where(np.arange(4032) > 3500, 12, 1)
    coarse = rng.choice([0.066, 0.068, 0.132, 0.134], 4032, p=[0.2, 0.1, 0.3, 0.4])
    for values in swollen, coarse:
        assert "a stretch out of line" not in causes(oddrow.scan(hourly(values)))


@pytest.mark.parametrize("is_high", [lambda at: at > 3600, lambda at: at % 12 == 0])
def test_a_far_stretch_or_turn_of_a_series_is_no_second_population(rng, is_high):
    values = (50 + 45 * is_high(np.arange(4032))) * rng.normal(1, 0.02, 4032)
    assert "fault" not in [each.severity for each in oddrow.scan(hourly(values)).issues]


def test_the_hour_that_comes_twice_in_autumn_is_no_repeated_key(rng):
    times = np.datetime64("2023-10-15T00", "ms") + np.arange(600).astype("timedelta64[h]")
    times = np.sort(np.append(times, np.datetime64("2023-10-29T02")))
    result = oddrow.scan({"time": times, "load": rng.normal(50, 2, 601).round(2)})
    assert not result.flagged.any()
    assert [(each.kind, each.severity) for each in result.issues] == [("repeated_times", "note")]


def test_a_reason_and_the_band_name_the_same_level(rng):
    values = np.exp(np.convolve(rng.normal(0, 0.15, 2004), np.ones(5), "valid")) * 10
    values[1392:1409] *= np.exp(2.5 - np.abs(np.arange(-8, 9)) / 3.5)
    result = oddrow.scan(hourly(values))
    finding = next(each for each in result.explain() if "is usual then" in each.reason)
    usual = float(finding.reason.partition("about ")[2].split()[0])
    assert result.history(finding.row).expected[finding.row] == pytest.approx(usual, rel=0.01)


def test_a_few_true_stretches_flag_few_rows_and_are_all_listed(rng):
    values = rng.normal(50, 1, 2000)
    stretches = range(300, 342), range(900, 945), range(1500, 1508)
    for each in stretches:
        values[each] += 15
    result = oddrow.scan(hourly(values))
    assert flagged(result) == [300, 900, *stretches[2]]
    assert issues_of(result)["long_stretch"].rows == (*stretches[0], *stretches[1])
