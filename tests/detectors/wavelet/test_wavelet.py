"""Wavelet on tables and on series."""

import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow import IQR, MAD, InputError, Wavelet


def wave(rows=600, period=50, noise=0.1):
    times = np.arange(rows, dtype=float)
    shake = noise * np.random.default_rng(0).normal(size=rows)
    return np.column_stack([times, 10 * np.sin(2 * np.pi * times / period) + shake])


def flags(detector, data):
    return np.flatnonzero(detector.fit(data).flagged_).tolist()


@pytest.mark.parametrize("width", [2, 12])
def test_a_row_inside_a_ring_is_found(width):
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 3000)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    ring[0] = 0
    table = np.tile(ring, width // 2) + 0.03 * rng.normal(size=(3000, width))
    assert flags(Wavelet(), table) == [0]
    assert not IQR().fit(table).flagged_[0]


def test_a_small_dense_cluster_is_no_outlier():
    table = np.random.default_rng(0).normal(size=(2000, 2))
    table[:400] += 15
    assert flags(Wavelet(wavelet="db2"), table) == []


@pytest.mark.parametrize("noise", [0, 0.1, 0.2])
@pytest.mark.parametrize("period", [25, 50, 200])
def test_spikes_and_shifts_in_a_wave_are_flagged_at_their_rows_alone(period, noise):
    series = wave(600, period, noise)
    assert flags(Wavelet(order=0), series) == []
    series[[100, 599], 1] += 3, 6
    series[400:, 1] -= 3
    assert flags(Wavelet(order=0), series) == [100, 400, 599]
    assert not MAD().fit(series[:, 1]).flagged_.any()


def test_a_shift_too_small_to_see_between_two_rows_is_found_at_a_coarser_level():
    values = np.random.default_rng(0).normal(size=1000) + 4 * (np.arange(1000) >= 500)
    assert flags(Wavelet(order=True, levels=1), values) == []
    assert flags(Wavelet(order=True, levels=4), values) == [500]


def test_rows_may_come_in_any_order_and_with_gaps():
    series = wave()
    series[100, 1] += 3
    series[200, 0] = series[300, 1] = np.nan
    order = np.random.default_rng(0).permutation(600)
    series[200] = np.nan, 0
    fitted = Wavelet(order=0).fit(series[order])
    assert 100 in order[fitted.flagged_]
    assert 301 not in order[fitted.flagged_]
    assert sorted(order[np.isnan(fitted.scores_)]) == [200, 300]


def test_steps_of_a_coarse_sensor_are_not_shifts():
    assert flags(Wavelet(order=True), np.round(5 * np.sin(np.arange(1000) / 40))) == []


def test_a_new_row_carries_on_from_the_training_rows():
    series = wave()
    fitted = Wavelet(order=0).fit(series[:500])
    assert (fitted.predict(series[500:]) == 1).all()
    assert fitted.predict(series[500:501]).tolist() == [1]
    assert fitted.predict(series[500:501] + np.array([0, 5])).tolist() == [-1]


def test_a_scan_names_the_event():
    values = wave()[:, 1]
    values[100] += 3
    values[400:] += 3
    days = np.datetime64("2020-01-01") + np.arange(600)
    result = oddrow.scan(pl.DataFrame({"day": days, "flow": values}), "wavelet", order="day")
    reasons = dict(result.findings.select("row", "reason").iter_rows())
    assert sorted(reasons) == [100, 400]
    assert "spike" in reasons[100]
    assert "level shift" in reasons[400]


@pytest.mark.parametrize(
    ("params", "rows", "words"),
    [
        ({"order": "t"}, 50, "order"),
        ({"order": 0}, 5, "at least 8"),
        ({"wavelet": "x"}, 50, "haar"),
    ],
)
def test_bad_requests_are_refused(params, rows, words):
    with pytest.raises(InputError, match=words):
        Wavelet(**params).fit(wave(rows))
