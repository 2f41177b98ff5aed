"""Write one small saved model for each detector, with the scores that it must keep giving.

Fixtures stand for files that users already hold, so only the missing ones are written. Use
--replace only while no release has shipped the format.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import polars as pl

import oddrow
from oddrow.detectors.registry import METHODS

FOLDER = Path(__file__).parent.parent / "tests" / "persistence" / "fixtures"


def made_up_rows(count: int, seed: int) -> pl.DataFrame:
    """Two related numbers and a category, with a gap and three odd rows at the end."""
    rng = np.random.default_rng(seed)
    length = rng.normal(50, 5, count).round(1)
    weight = (2 * length + rng.normal(0, 1, count)).round(1)
    weight[0], length[-1], weight[-2], length[-3] = np.nan, 400, 20, 5
    kind = rng.choice(["oak", "pine"], count)
    return pl.DataFrame({"length": length, "weight": weight, "kind": kind}).fill_nan(None)


def fitted_models() -> dict[str, object]:
    rows = made_up_rows(60, 0)
    labelled = rows.with_columns(odd=pl.int_range(60) >= 57)
    models = {
        name: oddrow.scan(labelled, name, label="odd").detector
        if method.needs_labels
        else oddrow.scan(rows, name).detector
        for name, method in METHODS.items()
    }
    plain = rows.drop("kind").fill_null(100.0).to_numpy()
    return models | {
        "grouped": oddrow.scan(rows, "mad", by="kind").detector,
        "conformal": oddrow.Conformal(oddrow.KNN()).fit(rows),
        "localoutlierfactor": oddrow.LocalOutlierFactor(10, novelty=True).fit(plain),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replace", action="store_true", help="write existing fixtures again")
    replace = parser.parse_args().replace
    probe = made_up_rows(10, 1).with_columns(pl.col("kind").shift(1, fill_value="elm"))
    for name, model in fitted_models().items():
        path = FOLDER / f"{name}.oddrow"
        if path.exists() and not replace:
            continue
        is_plain = name == "localoutlierfactor"
        rows = probe.drop("kind").drop_nulls().rows() if is_plain else probe.to_dicts()
        scores = [None if np.isnan(each) else each for each in model.score_samples(rows).tolist()]
        expected = {"rows": rows, "score_samples": scores, "predict": model.predict(rows).tolist()}
        oddrow.save(model, path)
        path.with_suffix(".json").write_text(json.dumps(expected) + "\n")
        print(f"{path.name}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
