"""Wavelet beside the control chart on series with labelled windows (NAB, by Lavin and Ahmad).

A window is found if any row in it is flagged. The last two columns give both methods the same
budget, their 20 highest scores, and the ROC-AUC of a row's score for lying in a window.
"""

import json

import numpy as np
import polars as pl
from datasets import data_parser, print_table
from sklearn.metrics import roc_auc_score

import oddrow

BUDGET = 20


def main():
    folder = data_parser(__doc__).parse_args().data / "series"
    labelled = json.loads((folder / "combined_windows.json").read_text())
    windows = {name.split("/")[-1]: spans for name, spans in labelled.items()}
    table = []
    for path in sorted(folder.glob("*.csv")):
        frame = pl.read_csv(path, try_parse_dates=True)
        times, spans = frame["timestamp"].to_numpy(), np.array(windows[path.name], "datetime64[us]")
        inside = (times >= spans[:, :1]) & (times <= spans[:, 1:])
        is_labelled = inside.any(axis=0)
        for detector in (oddrow.Wavelet(order="timestamp"), oddrow.ControlChart()):
            flagged = detector.fit(frame).flagged_
            highest = np.argsort(-detector.scores_)[:BUDGET]
            table.append(
                [
                    path.stem,
                    type(detector).__name__,
                    f"{inside[:, flagged].any(axis=1).sum()} of {len(spans)}",
                    flagged.sum(),
                    (flagged & ~is_labelled).sum(),
                    inside[:, highest].any(axis=1).sum(),
                    float(roc_auc_score(is_labelled, detector.scores_)),
                ]
            )
    counts = ["windows found", "flags", "flags outside windows", f"windows in the top {BUDGET}"]
    print_table(["series", "method", *counts, "ROC-AUC"], table)


if __name__ == "__main__":
    main()
