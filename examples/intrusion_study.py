"""The intrusion study of Jiang, Li and Zheng (2011) on KDD Cup 99: build, test, update, test again.

The book's split is unpublished, so this draws five with its sizes: 40,459 rows to build on (96%
normal), 19,799 to update with (98.7% normal), and the rest to test on. Twelve attack types appear
only in the test rows. No detector sees a label. Run it with `--data FOLDER`, where the folder holds
kdd99/kdd99_10pct.parquet (MIT Lincoln Laboratory; Stolfo, Lee et al.).
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_curve

import oddrow

FAMILIES = {
    "DoS": ["back", "land", "neptune", "pod", "smurf", "teardrop"],
    "probe": ["ipsweep", "nmap", "portsweep", "satan"],
    "R2L": [
        *("ftp_write", "guess_passwd", "imap", "multihop"),
        *("phf", "spy", "warezclient", "warezmaster"),
    ],
    "U2R": ["buffer_overflow", "loadmodule", "perl", "rootkit"],
    "unseen": [
        *("ftp_write", "guess_passwd", "imap", "land", "loadmodule", "multihop"),
        *("perl", "phf", "pod", "rootkit", "spy", "warezmaster"),
    ],
}
CODED_CATEGORIES = [
    *("land", "logged_in", "root_shell"),
    *("su_attempted", "is_host_login", "is_guest_login"),
]
# Normal rows and attacks.
BUILD, UPDATE = (38_841, 1_618), (19_542, 257)
BOOK_DETECTION = 0.984
HEADINGS = ["model", "rows", "detected", "false positives", *FAMILIES, "false positives at 98.4%"]


def load(data):
    frame = pl.read_parquet(data / "kdd99" / "kdd99_10pct.parquet")
    labels = frame["label"].str.strip_chars(".").to_numpy().astype(str)
    as_text = [pl.format("code {}", name).alias(name) for name in CODED_CATEGORIES]
    return frame.drop("label").with_columns(as_text), labels


def split(labels, rng):
    normal = rng.permutation(np.flatnonzero(labels == "normal"))
    attacks = rng.permutation(np.flatnonzero(~np.isin(labels, ["normal", *FAMILIES["unseen"]])))
    build = rng.permutation(np.append(normal[: BUILD[0]], attacks[: BUILD[1]]))
    update = rng.permutation(np.append(normal[-UPDATE[0] :], attacks[-UPDATE[1] :]))
    return build, update, np.setdiff1d(np.arange(len(labels)), np.append(build, update))


def rates(scores, threshold, labels):
    """The figures under HEADINGS. The last reads the labels to move the cut; the others do not."""
    flagged, is_attack = scores > threshold, labels != "normal"
    members = [np.isin(labels, attacks) for attacks in FAMILIES.values()]
    by_family = [flagged[rows].mean() if rows.any() else np.nan for rows in members]
    false_rates, detection_rates, _ = roc_curve(is_attack, scores, drop_intermediate=False)
    needed = false_rates[np.searchsorted(detection_rates, BOOK_DETECTION)]
    return [flagged[is_attack].mean(), flagged[~is_attack].mean(), *by_family, needed]


def scaled_as_in_the_book(frame, build):
    """Numbers mapped onto [0, 1] by their range in the build rows."""
    numbers = frame[build].select(pl.selectors.numeric())
    return frame.with_columns(
        (pl.col(each.name) - each.min()) / ((each.max() - each.min()) or 1) for each in numbers
    )


def study(frame, labels, seed):
    """Yield the model's name, the rows that it is judged on, and its rates."""
    build, update, test = split(labels, np.random.default_rng(seed))

    def built(model):
        return rates(model.scores_, model.threshold_, labels[build])

    def tested(model, rows):
        return rates(-model.score_samples(rows[test]), model.threshold_, labels[test])

    for name, rows, model in (
        ("CBOD", frame, oddrow.CBOD()),
        ("CBOD, scaled to [0, 1]", scaled_as_in_the_book(frame, build), oddrow.CBOD(scale=None)),
    ):
        yield name, "build", built(model.fit(rows[build]))
        yield name, "test", tested(model, rows)
        yield name, "test, after the update", tested(model.partial_fit(rows[update]), rows)
    # With no attack to find among its rows, only what no cluster covers is flagged.
    normal = oddrow.CBOD(epsilon=0).fit(frame[build[labels[build] == "normal"]])
    yield "CBOD, normal rows only", "test", tested(normal, frame)
    auto = oddrow.Auto().fit(frame[build])
    yield "Auto", "build", built(auto)
    yield "Auto", "test", tested(auto, frame)


def cell(values):
    if np.isnan(values).all():
        return "none"
    low, mean, high = (100 * each(values) for each in (np.nanmin, np.nanmean, np.nanmax))
    return f"{mean:.1f} ({low:.1f} to {high:.1f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--splits", type=int, default=5)
    options = parser.parse_args()
    frame, labels = load(options.data)
    results = defaultdict(list)
    for seed in range(options.splits):
        for name, rows, figures in study(frame, labels, seed):
            results[name, rows].append(figures)
    print(f"Percent: the mean of {options.splits} splits, then the lowest and the highest.")
    print("The book detects 98.4% of the attacks in its build rows.\n")
    body = [[*key, *map(cell, np.transpose(figures))] for key, figures in results.items()]
    for row in HEADINGS, ["---"] * len(HEADINGS), *body:
        print("| " + " | ".join(row) + " |")


if __name__ == "__main__":
    main()
