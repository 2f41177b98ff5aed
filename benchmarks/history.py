"""The default scan of a long series and of a wide panel, beside statsmodels' robust STL.

The scan is the whole of `oddrow.scan` on a frame, with the reasons. STL gets the values alone, is
told the period, and runs once. Its time is linear in the points, so by default it runs on a quarter
of them and its time is scaled up; `--stl-share 1` runs it on all.
"""

import argparse
import time

import numpy as np
import polars as pl
from datasets import print_table
from statsmodels.tsa.seasonal import STL
from timing import timed

import oddrow

PERIOD, SPIKES, PANEL_LENGTH = 24, 20, 100


def long_series(points, rng):
    hours = np.arange(points)
    values = 100 + hours / 1e4 + 10 * np.sin(2 * np.pi * hours / PERIOD) + rng.normal(size=points)
    times = np.datetime64("1910-01-01", "ms") + hours.astype("timedelta64[h]")
    return pl.DataFrame({"time": times, "value": values})


def wide_panel(points, rng):
    entities, days = np.divmod(np.arange(points), PANEL_LENGTH)
    levels = rng.normal(200, 30, entities[-1] + 1)[entities]
    return pl.DataFrame(
        {
            "sensor": "s" + pl.Series(entities).cast(pl.String),
            "date": np.datetime64("2030-01-01") + days,
            "value": levels + days / 10 + rng.normal(size=points),
        }
    )


def with_spikes(frame, rng):
    rows = rng.choice(frame.height, SPIKES, replace=False)
    return frame.with_columns(frame["value"].clone().scatter(rows, frame["value"][rows] + 12)), rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--stl-share", type=float, default=0.25)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    points = options.points
    series, panel = (with_spikes(make(points, rng), rng) for make in (long_series, wide_panel))

    values = series[0]["value"].to_numpy()[: round(options.stl_share * points)]
    started = time.perf_counter()
    STL(values, period=PERIOD, robust=True).fit()
    stl = (time.perf_counter() - started) * points / len(values)
    table = [[f"STL, timed on {len(values):,}", stl, 1.0, "", ""]]
    for name, (frame, spikes) in {"scan, one series": series, "scan, panel": panel}.items():
        seconds, findings = timed(lambda frame=frame: oddrow.scan(frame).findings)
        found = np.isin(spikes, findings["row"]).sum()
        table.append([name, seconds, stl / seconds, found, findings.height])
    print_table(
        [f"{points:,} points", "seconds", "times STL", f"of {SPIKES} spikes", "flags"], table
    )


if __name__ == "__main__":
    main()
