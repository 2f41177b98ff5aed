"""Made-up series, panels and nightly batches."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

START = datetime(2030, 1, 7)


def hourly(values):
    times = [START + timedelta(hours=hour) for hour in range(len(values))]
    return pl.DataFrame({"at": times, "load": values})


def daily_wave(rng, days=30, noise=0.5):
    hours = np.arange(24 * days)
    return 50 + 10 * np.sin(hours * np.pi / 12) + rng.normal(0, noise, len(hours))


def growth(rng, entities=20, years=30):
    """(entities, years), with sizes that are powers of ten apart."""
    rates = rng.uniform(0.01, 0.06, (entities, 1)) * np.arange(years)
    noise = rng.normal(0, 0.015, (entities, years))
    return 10 ** rng.uniform(3, 9, (entities, 1)) * np.exp(rates + noise)


def panel(values, first_year=1990):
    entities, years = values.shape
    names = [f"{chr(65 + at % 26) * 3}{chr(97 + at // 26) * 3}land" for at in range(entities)]
    return pl.DataFrame(
        {
            "country": np.repeat(names, years),
            "year": np.tile(first_year + np.arange(years), entities),
            "output": values.ravel().round(2),
        }
    )


def orders(rng, month, count=600):
    """Four weeks, of which those of January and February adjoin."""
    days = np.sort(rng.integers(1, 29, count)) + 3 * (month == 1)
    return pl.DataFrame(
        {
            "day": [date(2030, month, day) for day in days],
            "shop": rng.choice(["Harbour", "Market", "Station", "Airport"], count),
            "weight": rng.normal(70, 6, count).round(1),
            "price": rng.lognormal(3, 0.3, count).round(2),
        }
    )


def with_cell(frame, row, column, value):
    return frame.with_columns(frame[column].clone().scatter(row, value))


def flagged(result):
    return sorted(result.flagged_rows.tolist())
