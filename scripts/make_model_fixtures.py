"""Write small saved models and a decisions file, with the answers that they must keep giving.

Fixtures stand for files that users already hold, so only the missing ones are written. Run this
with the release that ships a format, naming that format's folder, such as v2.
"""

import argparse
import json
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import oddrow
from oddrow.detectors.registry import METHODS

FIXTURES = Path(__file__).parent.parent / "tests" / "persistence" / "fixtures"
CARRIERS = {"north": "Fjord", "south": "Sol"}
WEIGHTS = {"pen": 20, "lamp": 900, "desk": 2500}

# A name, a fitted model, the rows to try it on, and whatever else is known about them.
Fixture = tuple[str, Any, list[Any], dict[str, Any]]


def planks(count: int, seed: int) -> pl.DataFrame:
    """Two related numbers and a category, with a gap and three odd rows at the end."""
    rng = np.random.default_rng(seed)
    length = rng.normal(50, 5, count).round(1)
    weight = (2 * length + rng.normal(0, 1, count)).round(1)
    weight[0], length[-1], weight[-2], length[-3] = np.nan, 400, 20, 5
    kind = rng.choice(["oak", "pine"], count)
    return pl.DataFrame({"length": length, "weight": weight, "kind": kind}).fill_nan(None)


def plank_probes() -> pl.DataFrame:
    return planks(10, 1).with_columns(pl.col("kind").shift(1, fill_value="elm"))


def orders(count: int, seed: int) -> list[dict[str, Any]]:
    """Rows with a pairing, groups, bounds, an exact sum and product, a code for a gap and dates."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(count):
        region, product = str(rng.choice(list(CARRIERS))), str(rng.choice(list(WEIGHTS)))
        ordered = date(2024, 1, 1) + timedelta(int(rng.integers(366)))
        quantity, price = int(rng.integers(1, 40)), round(rng.uniform(5, 60), 2)
        net, fee = round(quantity * price, 2), round(rng.uniform(0, 300), 2)
        stock = int(rng.integers(20, 200))
        rows.append(
            {
                "region": region,
                "carrier": CARRIERS[region],
                "product": product,
                "weight": round(WEIGHTS[product] * rng.normal(1, 0.03), 1),
                "ordered": str(ordered),
                "quantity": quantity,
                "price": price,
                "net": net,
                "fee": fee,
                "gross": round(net + fee, 2),
                "stock": stock,
                "reserved": int(stock * rng.uniform(0, 1) ** 0.7),
                "discount": round(rng.exponential(4), 2),
                "humidity": -999 if rng.random() < 0.08 else round(rng.normal(55, 6), 1),
                "rating": round(rng.normal(70, 5), 1),
            }
        )
    return rows


def order_probes() -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Ordinary rows, then one row that breaks each pattern, with the columns that it involves."""
    usual = {
        **{"region": "north", "carrier": "Fjord", "product": "lamp", "weight": 905.0},
        **{"ordered": "2024-06-12", "quantity": 20, "price": 30.0, "net": 600.0, "fee": 150.0},
        **{"gross": 750.0, "stock": 100, "reserved": 60, "discount": 3.0, "humidity": 55.0},
        "rating": 70.0,
    }
    ordinary = [usual, usual | {"humidity": -999}, usual | {"weight": None}, *orders(8, 5)]
    breaches = {
        "pairing": ({"carrier": "Sol"}, ["region", "carrier"]),
        "group": ({"weight": 20.0}, ["weight", "product"]),
        "bound at zero": ({"discount": -9.0}, ["discount"]),
        "bound by a column": ({"reserved": 150, "stock": 50}, ["reserved", "stock"]),
        "exact sum": ({"gross": 820.0}, ["gross", "net", "fee"]),
        "exact product": ({"quantity": 27}, ["quantity", "price", "net"]),
        "rare code": ({"rating": -999}, ["rating"]),
        "date": ({"ordered": "2042-06-12"}, ["ordered"]),
        "range": ({"humidity": 5500.0}, ["humidity"]),
        "unseen level": ({"region": "nroth"}, ["region"]),
    }
    known = {
        name: {"row": row, "columns": columns}
        for row, (name, (_, columns)) in enumerate(breaches.items(), len(ordinary))
    }
    return ordinary + [usual | change for change, _ in breaches.values()], {"breaches": known}


def readings(count: int, seed: int, first_day: int = 0) -> pl.DataFrame:
    """A daily series with a spike, and a shift over its last third."""
    level = np.random.default_rng(seed).normal(20, 1, count)
    level[count // 3] += 12
    level[-count // 3 :] += 1.8
    days = [str(date(2024, 1, 1) + timedelta(first_day + day)) for day in range(count)]
    return pl.DataFrame({"day": days, "level": level.round(2)})


def one_of_each_detector() -> Iterator[Fixture]:
    rows, probes = planks(60, 0), plank_probes().to_dicts()
    labelled = rows.with_columns(odd=pl.int_range(60) >= 57)
    for name, method in METHODS.items():
        data, options = (labelled, {"label": "odd"}) if method.needs_labels else (rows, {})
        yield name, oddrow.scan(data, name, **options).detector, probes, {}
    yield "grouped", oddrow.scan(rows, "mad", by="kind").detector, probes, {}
    yield "conformal", oddrow.Conformal(oddrow.KNN()).fit(rows), probes, {}
    plain = rows.drop("kind").fill_null(100.0).to_numpy()
    model = oddrow.LocalOutlierFactor(10, novelty=True).fit(plain)
    yield "localoutlierfactor", model, plank_probes().drop("kind").drop_nulls().rows(), {}


def default_scans() -> Iterator[Fixture]:
    rows = orders(800, 0)
    rows[17]["rating"] = rows[230]["rating"] = -999
    table, (probes, known) = pl.DataFrame(rows), order_probes()
    yield "auto_orders", oddrow.scan(table).detector, probes, known
    wrong = [row | {"humidity": 400.0 + 30 * at} for at, row in enumerate(orders(6, 1))]
    labelled = pl.DataFrame(rows[-150:] + wrong).with_columns(odd=pl.int_range(156) >= 150)
    kept = ["product", "weight", "humidity", "net", "fee", "gross"]
    few = [probes[0], probes[1], probes[known["breaches"]["range"]["row"]]]
    gross = {"breaches": {"range": {"row": 2, "columns": ["humidity"]}}}
    supervised = oddrow.scan(labelled, "supervised", label="odd", columns=kept)
    yield "supervised_orders", supervised.detector, few, gross
    yield "auto_by_group", oddrow.scan(table[:300], by="product", columns=kept).detector, few, gross
    conformal = oddrow.Conformal(oddrow.Auto()).fit(table[:300].select(kept).drop("humidity"))
    few = [probes[0], probes[0] | {"gross": 75000.0}]
    gross = {"breaches": {"range": {"row": 1, "columns": ["gross"]}}}
    yield "auto_conformal", conformal, few, gross


def variants() -> Iterator[Fixture]:
    rows, probes = planks(60, 0), plank_probes().to_dicts()
    rules = ("calibrated", "gap", "exponential", "knee")
    cuts = {rule: {"threshold": rule} for rule in rules}
    cuts |= {"fixed": {"threshold": 1.5}, "top": {"top": 5}, "share": {"contamination": 0.1}}
    for name, cut in cuts.items():
        yield f"cut_{name}", oddrow.scan(rows, "knn", **cut).detector, probes, {}
    for method in ("cbod", "tod", "hdoutliers", "zscore"):
        more = planks(30, 2).with_columns(pl.col("kind").replace("pine", "ash"))
        model = oddrow.scan(rows, method).detector.partial_fit(more)
        later = planks(20, 3).to_dicts()
        yield f"updated_{method}", model, probes, {"update": later}
    past, future = readings(90, 0), readings(30, 1, 90).to_dicts()
    yield "series_wavelet", oddrow.scan(past, "wavelet", order="day").detector, future, {}
    chart = oddrow.scan(past, "controlchart", run_rules=True, baseline=25).detector
    yield "series_controlchart", chart, future, {}
    valid = oddrow.scan(rows, "iqr", valid={"length": (45, 500)}, missing=["20"]).detector
    yield "valid_and_missing", valid, probes, {}
    yield "knn_manhattan", oddrow.KNN(metric="manhattan").fit(rows), probes, {}
    wide = np.random.default_rng(0).normal(size=(90, 30)).round(2)
    wide[-2:] *= 4
    yield "lof_wide", oddrow.LOF(10).fit(wide[:80]), wide[80:].tolist(), {}


def write_model(path: Path, model: Any, rows: list[Any], known: dict[str, Any]) -> None:
    def scores() -> list[float | None]:
        return [None if np.isnan(each) else each for each in model.score_samples(rows).tolist()]

    oddrow.save(model, path)
    expected = {"rows": rows, "score_samples": scores(), "predict": model.predict(rows).tolist()}
    if "update" in known:
        model.partial_fit(known["update"])
        expected["updated_score_samples"] = scores()
    path.with_suffix(".json").write_text(json.dumps(expected | known) + "\n")
    print(f"{path.name}: {path.stat().st_size:,} bytes")


def write_review(folder: Path) -> None:
    """A file, a decision of each kind on it, and the file as they leave it."""
    folder.mkdir()
    planks(40, 0).write_csv(source := folder / "planks.csv")
    review = oddrow.scan(source, "mad").review()
    review.set(39, {"length": 40.0}, "a slipped point").blank(38, "weight").drop(37)
    review.keep(3, "checked").dismiss(4).save(folder / "decisions.json")
    cleaned = oddrow.clean(source, folder / "decisions.json", folder / "cleaned.csv")
    cleaned.log.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder of the format that is being pinned")
    folder = FIXTURES / parser.parse_args().folder
    folder.mkdir(exist_ok=True)
    for name, *fixture in (*one_of_each_detector(), *default_scans(), *variants()):
        if not (path := folder / f"{name}.oddrow").exists():
            write_model(path, *fixture)
    if not (folder / "review").exists():
        write_review(folder / "review")


if __name__ == "__main__":
    main()
