"""Measure work on large tables, and print the results as Markdown.

- stream: `oddrow scan` of a Parquet file under a memory cap, at a quarter, half and all of --rows.
- latency: one array row scored by a loaded model, beside scikit-learn's forest.
- cluster: rows exchanged and peak memory per worker for exact LOF, as partitions grow.
"""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

import oddrow
from oddrow.large.budget import memory_budget

GROUP_ROWS = 250_000


def blobs(rows: int, width: int, seed: int) -> np.ndarray:
    """Rows of twenty fixed Gaussian blobs, of which the first lies far from them all."""
    rng = np.random.default_rng(seed)
    centers = np.random.default_rng(0).uniform(-10, 10, (20, width))
    table = centers[rng.integers(0, 20, rows)] + rng.normal(size=(rows, width))
    table[0, seed % width] += 100 + seed
    return table


def write_table(path: Path, rows: int, width: int) -> None:
    schema = pa.schema([(f"v{at}", pa.float64()) for at in range(width)])
    with pq.ParquetWriter(path, schema) as writer:
        for seed, start in enumerate(range(0, rows, GROUP_ROWS)):
            group = blobs(min(GROUP_ROWS, rows - start), width, seed)
            writer.write_table(pa.Table.from_arrays(list(group.T), schema=schema))


def watched(work: Callable[[], object], pids: list[int]) -> tuple[object, float, int]:
    """The outcome, the seconds taken, and the highest resident memory seen in any process."""
    processes, peak, started = [psutil.Process(pid) for pid in pids], 0, time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not running.done():
            with suppress(psutil.Error):
                peak = max(peak, *(process.memory_info().rss for process in processes))
            time.sleep(0.01)
    return running.result(), time.perf_counter() - started, peak


def scan_file(path: Path, method: str, memory: str) -> tuple[dict, float, int]:
    command = [sys.executable, "-m", "oddrow", "scan", str(path), "--json"]
    command += ["--method", method, "--memory", memory]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        (printed, _), seconds, peak = watched(process.communicate, [process.pid])
    if process.returncode:
        raise SystemExit(f"The scan with {method} failed.")
    return json.loads(printed), seconds, peak


def stream(options: argparse.Namespace, folder: Path) -> None:
    print(
        f"| method | rows x 10 | seconds | per million rows | peak MB | within {options.memory} ",
        end="",
    )
    print("| planted rows found | other flags |\n" + "|---" * 8 + "|")
    path = folder / "table.parquet"
    write_table(path, 20_000, 10)
    for method in options.methods:
        scan_file(path, method, "10MB")  # Compiles the kernels.
    for rows in (options.rows // 4, options.rows // 2, options.rows):
        write_table(path, rows, 10)
        planted = set(range(0, rows, GROUP_ROWS))
        for method in options.methods:
            result, seconds, peak = scan_file(path, method, options.memory)
            found = len(planted.intersection(each["row"] for each in result["findings"]))
            is_within = "yes" if peak <= memory_budget(options.memory) else "NO"
            print(
                f"| {method} | {result['rows']:,} | {seconds:.1f} | {seconds / rows * 1e6:.2f} "
                f"| {peak / 1e6:,.0f} | {is_within} | {found} of {len(planted)} "
                f"| {result['flagged'] - found:,} |",
                flush=True,
            )


def latency(options: argparse.Namespace, folder: Path) -> None:
    from sklearn.ensemble import IsolationForest

    rows = blobs(20_000, 10, 0)
    models = {"scikit-learn IsolationForest": IsolationForest(random_state=0).fit(rows)}
    for detector in (oddrow.IsolationForest(), oddrow.CBOD()):
        oddrow.save(detector.fit(rows), folder / "model")
        models[f"oddrow {type(detector).__name__}, loaded"] = oddrow.load(folder / "model")
    print("| model | microseconds for one row | times faster |\n|---|---|---|")
    baseline = None
    for name, model in models.items():
        call = partial(model.score_samples, blobs(2, 10, 1)[1:])
        call()
        seconds = float(np.median(timeit.repeat(call, number=1, repeat=options.calls)))
        baseline = baseline or seconds
        print(f"| {name} | {seconds * 1e6:,.0f} | {baseline / seconds:.1f} |")


def partition(seed: int, rows: int, width: int) -> pd.DataFrame:
    return pd.DataFrame(blobs(rows, width, seed)).add_prefix("v")


def cluster(options: argparse.Namespace, folder: Path) -> None:
    import dask.dataframe as dd
    from distributed import Client

    print("| columns | rows | partitions | rows exchanged | per row and search ", end="")
    print("| peak MB per worker | of which at rest | seconds |\n" + "|---" * 8 + "|")
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    for width in options.widths:
        for count in options.partitions:
            size = options.cluster_rows // count
            with Client(
                n_workers=options.workers, silence_logs=logging.ERROR, **settings
            ) as client:
                scan = partial(oddrow.scan, method="lof", scheduler=client)
                scan(dd.from_map(partition, range(options.workers), rows=1000, width=width))
                pids = list(client.run(lambda: psutil.Process().pid).values())
                at_rest = max(psutil.Process(pid).memory_info().rss for pid in pids)
                frame = dd.from_map(partition, range(count), rows=size, width=width)
                result, seconds, peak = watched(partial(scan, frame), pids)
            # LOF searches three times: for k-distances, for densities and for their ratios.
            sent, rows = result.exchanged_rows, result.row_count
            print(
                f"| {width} | {rows:,} | {count} | {sent:,} | {sent / rows / 3:.3f} "
                f"| {peak / 1e6:,.0f} | {at_rest / 1e6:,.0f} | {seconds:.1f} |",
                flush=True,
            )


def main() -> None:
    studies = {"stream": stream, "latency": latency, "cluster": cluster}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=list(studies), default=list(studies))
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--memory", default="2GB")
    parser.add_argument("--methods", nargs="+", default=["auto", "isolationforest"])
    parser.add_argument("--calls", type=int, default=500)
    parser.add_argument("--cluster-rows", type=int, default=1_000_000)
    parser.add_argument("--widths", type=int, nargs="+", default=[3, 10])
    parser.add_argument("--partitions", type=int, nargs="+", default=[4, 8, 16, 32])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--scratch", type=Path, help="where the table goes: 80 bytes a row")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        for name in options.only:
            studies[name](options, Path(folder))
            print()


if __name__ == "__main__":
    main()
