"""Accuracy and time of every method on ADBench, beside PyOD, and what labels add.

Each set is fitted and scored on all its rows, up to 10,000. Our methods scale the columns as a scan
does, and PyOD's get standardised columns. Times are totals over the sets, compiling excluded.
"""

import contextlib
import io
import time
import warnings
from importlib import import_module

import numpy as np
from datasets import data_parser, load_adbench, print_table
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.preprocessing import scale

import oddrow
from oddrow.detectors.registry import METHODS

PARTS = ("methods", "peers", "labels", "conformal")
# For each of our methods: PyOD's module, class and arguments, and the rows that both are given.
COUNTERPARTS = {
    "deviation": ("lmdd", "LMDD", {"random_state": 0}, 500),
    "autoencoder": ("auto_encoder", "AutoEncoder", {"verbose": 0}, 10_000),
    "supervised": ("xgbod", "XGBOD", {"random_state": 0}, 2000),
}
LABELLED, FEWEST_OUTLIERS = 10, 30
ALPHAS = (0.01, 0.05)


def ours(name):
    def scores(rows, known=None):
        detector = METHODS[name].load()(scale="robust")
        return detector.fit(rows, None if known is None else np.where(known, 1, np.nan)).scores_

    return scores


def theirs(name):
    module, title, arguments, _ = COUNTERPARTS[name]
    kind = getattr(import_module(f"pyod.models.{module}"), title)

    def scores(rows, known=None):
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            labels = None if known is None else known.astype(int)
            return kind(**arguments).fit(scale(rows), labels).decision_scores_

    return scores


def capped(rows, labels, limit):
    """A seeded sample that keeps the share of outliers, but at least 30 of them."""
    if len(rows) <= limit:
        return rows, labels
    rng, odd = np.random.default_rng(0), np.flatnonzero(labels)
    count = min(len(odd), max(FEWEST_OUTLIERS, round(limit * labels.mean())))
    normal = rng.choice(np.flatnonzero(~labels), limit - count, replace=False)
    kept = rng.permutation(np.append(rng.choice(odd, count, replace=False), normal))
    return rows[kept], labels[kept]


def revealed(labels):
    known = np.zeros(len(labels), bool)
    known[np.random.default_rng(0).choice(np.flatnonzero(labels), LABELLED, replace=False)] = True
    return known


def measure(scorer, sets, *, hide=False, reveal=False):
    """For each set: ROC-AUC, average precision and seconds. `hide` leaves the known rows out."""
    outcomes = []
    for number, (_, rows, labels) in enumerate(sets):
        known = revealed(labels) if hide else np.zeros(len(labels), bool)
        arguments = (rows, known) if reveal else (rows,)
        if number == 0:
            warm = np.argsort(~known, kind="stable")[:150]
            scorer(*(each[warm] for each in arguments))
        start = time.perf_counter()
        scores = scorer(*arguments)
        seconds = time.perf_counter() - start
        judged = labels[~known], scores[~known]
        outcomes.append([roc_auc_score(*judged), average_precision_score(*judged), seconds])
    return np.array(outcomes)


def summary(outcomes):
    return [*outcomes[:, :2].mean(axis=0).tolist(), float(outcomes[:, 2].sum())]


def with_enough_outliers(sets):
    return [each for each in sets if each[2].sum() >= FEWEST_OUTLIERS]


def compare_methods(sets, names, per_set):
    outcomes = {name: measure(ours(name), sets) for name in names if not METHODS[name].needs_labels}
    print(f"Every method with its defaults, on {len(sets)} sets:\n")
    print_table(
        ["method", "mean ROC-AUC", "mean average precision", "seconds"],
        [[METHODS[name].class_name, *summary(each)] for name, each in outcomes.items()],
    )
    if per_set:
        areas = np.column_stack([each[:, 0] for each in outcomes.values()]).tolist()
        print_table(["set", *outcomes], [[s[0], *a] for s, a in zip(sets, areas, strict=True)])


def compare_peers(sets, names, cap):
    table = []
    for name in (name for name in names if name in COUNTERPARTS):
        limit, labelled = cap or COUNTERPARTS[name][3], METHODS[name].needs_labels
        small = [(title, *capped(rows, labels, limit)) for title, rows, labels in sets]
        small = with_enough_outliers(small) if labelled else small
        own, other = (
            summary(measure(scorer, small, hide=labelled, reveal=labelled))
            for scorer in (ours(name), theirs(name))
        )
        pair = f"{METHODS[name].class_name} and {COUNTERPARTS[name][1]}"
        speed_up = f"{other[2] / own[2]:.1f}x"
        table.append([pair, len(small), limit, own[0], other[0], own[2], other[2], speed_up])
    print("Beside PyOD. Its methods are slow, so both sides get sets cut to the row cap:\n")
    areas, times = ["our ROC-AUC", "their ROC-AUC"], ["our seconds", "their seconds", "speed-up"]
    print_table(["methods", "sets", "row cap", *areas, *times], table)


def compare_labels(sets, per_set):
    sets = with_enough_outliers(sets)
    auto = measure(ours("auto"), sets, hide=True)
    supervised = measure(ours("supervised"), sets, hide=True, reveal=True)
    wins = int((supervised[:, 0] > auto[:, 0]).sum())
    print(
        f"With {LABELLED} outliers labelled, judged on the other rows; "
        f"Supervised has the higher ROC-AUC on {wins} of {len(sets)} sets:\n"
    )
    table = [["Auto", *summary(auto)], ["Supervised", *summary(supervised)]]
    print_table(["method", "mean ROC-AUC", "mean average precision", "seconds"], table)
    if per_set:
        rows = zip(sets, auto[:, 0].tolist(), supervised[:, 0].tolist(), strict=True)
        print_table(["set", "Auto", "Supervised"], [[s[0], *areas] for s, *areas in rows])


def check_conformal(sets):
    """Fit on a random half of each set's normal rows, and test the other half and the outliers."""
    table = []
    for name in ("auto", "knn", "isolationforest"):
        alarms, detections = [], []
        for seed, (_, rows, labels) in enumerate(sets):
            normal = np.random.default_rng(seed).permutation(rows[~labels])
            train, test = np.array_split(normal, 2)
            model = oddrow.Conformal(METHODS[name].load()(scale="robust")).fit(train)
            alarms.append((model.p_values(test)[:, None] <= ALPHAS).mean(axis=0))
            detections.append((model.p_values(rows[labels])[:, None] <= ALPHAS).mean(axis=0))
        errors = np.std(alarms, axis=0) / np.sqrt(max(len(sets) - 1, 1))
        columns = ALPHAS, np.mean(alarms, axis=0), errors, np.mean(detections, axis=0)
        for alpha, rate, error, found in zip(*columns, strict=True):
            table.append([METHODS[name].class_name, alpha, f"{rate:.4f}", f"{error:.4f}", found])
    print("Conformal false alarms on new normal rows, as a mean over the sets:\n")
    print_table(["detector", "stated", "measured", "standard error", "outliers found"], table)


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--sets", nargs="+", help="parts of names, such as thyroid")
    parser.add_argument("--no-peers", action="store_true", help="leave PyOD out")
    parser.add_argument("--peer-rows", type=int, help="one row cap for all the pairs with PyOD")
    parser.add_argument("--per-set", action="store_true", help="also print each set's ROC-AUC")
    asked = parser.parse_args()
    sets = [
        each
        for each in load_adbench(asked.data)
        if not asked.sets or any(part in each[0] for part in asked.sets)
    ]
    if "methods" in asked.parts:
        compare_methods(sets, asked.methods, asked.per_set)
    if "peers" in asked.parts and not asked.no_peers:
        compare_peers(sets, asked.methods, asked.peer_rows)
    if "labels" in asked.parts and "supervised" in asked.methods:
        compare_labels(sets, asked.per_set)
    if "conformal" in asked.parts:
        check_conformal(sets)


if __name__ == "__main__":
    main()
