"""How well the default scan finds known errors, stays quiet on clean data, and ranks outliers."""

import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from datasets import data_parser, load_adbench, load_held_out, print_table
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score

import oddrow
from oddrow.table.load import load_table

SLIPS = {
    "decimal point": lambda value, rng: value * rng.choice([0.1, 10]),
    "factor of 1,000": lambda value, rng: value * 1000,
    "sign": lambda value, rng: -value,
}
UNTUNED_TABLES = ["taxis.csv", "mpg_raw.csv", "nba_2013.csv", "AirQualityUCI.csv", "planets.csv"]


def known_errors(data: Path) -> None:
    known = defaultdict(dict)
    for entry in json.loads((data / "known_errors.json").read_text(encoding="utf-8")):
        if "row" in entry:
            known[entry["file"]][entry["row"]] = entry["column_index"]
    rows = []
    for path in sorted((data / "tables").iterdir(), key=lambda each: each.name not in known):
        result, errors = oddrow.scan(path), known.get(path.name, {})
        names = result.table.raw.columns
        found = result.explain([row for row in errors if result.flagged[row]])
        blamed = sum(bool({names[at] for at in errors[f.row]} & set(f.columns[:2])) for f in found)
        top, flags = len(_top(result.scores) & set(errors)), int(result.flagged.sum())
        share = f"{result.flagged.mean():.2%}"
        rows.append([path.name, len(errors), top, len(found), blamed, flags, share])
    totals = np.array([row[1:6] for row in rows])
    rows.append(["tables with known errors", *totals[: len(known)].sum(axis=0), ""])
    rows.append(["all tables", *totals.sum(axis=0), ""])
    print_table(["table", "known", "in top 20", "flagged", "right cell", "flags", "share"], rows)


def clean_tables(rng: np.random.Generator, rows: int) -> dict[str, np.ndarray]:
    shape, along = (rows, 5), rng.uniform(-3, 3, rows)
    blob = rng.choice(3, rows, p=[0.8, 0.15, 0.05])
    centers, spreads = np.array([[0.0] * 5, [8] * 5, [-6, 6, -6, 6, 0]]), np.array([1, 0.2, 2])
    curve = np.column_stack([along, along**2, np.sin(2 * along)])
    return {
        "normal": rng.normal(size=shape),
        "uniform": rng.uniform(size=shape),
        "lognormal": rng.lognormal(size=shape),
        "exponential": rng.exponential(size=shape),
        "counts": rng.poisson([0.3, 1, 3, 10, 40], shape).astype(float),
        "rounded": rng.normal(size=shape).round(),
        "mostly zero": rng.lognormal(size=shape)
        * (rng.random(shape) < [0.3, 0.1, 0.1, 0.05, 0.02]),
        "unequal blobs": centers[blob] + spreads[blob, None] * rng.normal(size=shape),
        "curved": curve + 0.1 * rng.normal(size=curve.shape),
    }


def clean_data(data: Path) -> None:
    """The far row lies one range beyond the largest value, in every column."""
    flags, found, sizes = defaultdict(list), defaultdict(int), [10_000] * 5 + [1000] * 10
    for seed, size in enumerate(sizes):
        for name, table in clean_tables(np.random.default_rng(seed), size).items():
            flags[name].append(oddrow.scan(table).flagged.sum())
            far = table.max(axis=0) + np.ptp(table, axis=0)
            found[name] += oddrow.scan(np.vstack([table, far])).flagged[-1]
    print_table(
        ["clean data", "flags per 10,000, tables of 10,000", "tables of 1,000", "far row flagged"],
        [
            [name, f"{np.mean(each[:5]):.1f}", sum(each[5:]), f"{found[name]} of {len(sizes)}"]
            for name, each in flags.items()
        ],
    )


def ranking(data: Path) -> None:
    def measure(name, rows, labels, for_forest):
        ours = oddrow.scan(rows).scores
        forest = -IsolationForest(random_state=0).fit(for_forest).score_samples(for_forest)
        metrics = roc_auc_score, average_precision_score
        return [name, *(metric(labels, scores) for scores in (ours, forest) for metric in metrics)]

    def categorical():
        for path in sorted((data / "categorical").glob("*.parquet")):
            frame = pl.read_parquet(path)
            rows = frame.drop("is_outlier").cast(pl.String).select(("is " + pl.all()).name.keep())
            yield path.stem[:28], rows, frame["is_outlier"].to_numpy(), rows.to_dummies().to_numpy()

    numeric = (((*task, task[1]) for task in load(data)) for load in (load_adbench, load_held_out))
    for tasks in (*numeric, categorical()):
        rows = [measure(*task) for task in tasks]
        rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0).tolist()])
        print_table(["set", "ROC-AUC", "average precision", "forest ROC-AUC", "forest AP"], rows)


def stability(data: Path) -> None:
    rows = []
    for name in ["hypothyroid.csv", "diamonds.csv", "adult-train.csv", "movies.json", "taxis.csv"]:
        table = load_table(data / "tables" / name)
        first, kept = _top(oddrow.scan(table).scores), []
        for seed in range(1, 5):
            order = np.random.default_rng(seed).permutation(len(table))
            scores = oddrow.scan(
                replace(table.take(order), is_part=False), random_state=seed
            ).scores
            kept.append(len(first & _top(scores[np.argsort(order)])))
        rows.append([name, f"{np.mean(kept):.1f}", min(kept)])
    print_table(["table", "top 20 kept, mean", "least"], rows)


def planted_slips(data: Path) -> None:
    """One slip in each of six random cells, five times over. Many land among ordinary values."""
    rows = []
    for name in UNTUNED_TABLES:
        table = load_table(data / "tables" / name)
        numeric = [each.name for each in table.columns if each.role == "numeric"]
        frame = table.raw.with_columns(table.values[numeric])
        counts = defaultdict(int)
        for seed in range(5):
            rng, spoilt, planted = np.random.default_rng(seed), frame.clone(), {}
            while len(planted) < 6:
                row, column = int(rng.integers(len(frame))), str(rng.choice(numeric))
                if frame[row, column] and row not in planted:
                    slip = list(SLIPS)[len(planted) % 3]
                    spoilt[row, column] = SLIPS[slip](frame[row, column], rng)
                    planted[row] = slip, column
            result = oddrow.scan(spoilt)
            for finding in result.explain([row for row in planted if result.flagged[row]]):
                slip, column = planted[finding.row]
                counts[slip] += 1
                counts["blamed"] += finding.columns[0] == column
                counts["error"] += finding.verdict == "likely_error"
        rows.append([name, *(counts[key] for key in [*SLIPS, "blamed", "error"])])
    print_table(
        ["table", *(f"{slip}, of 10" for slip in SLIPS), "blamed first", "likely error"], rows
    )


def _top(scores: np.ndarray) -> set[int]:
    return set(np.argsort(-scores, kind="stable")[:20].tolist())


if __name__ == "__main__":
    parts = {
        each.__name__: each
        for each in (known_errors, clean_data, ranking, stability, planted_slips)
    }
    parser = data_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.only:
        parts[part](arguments.data)
