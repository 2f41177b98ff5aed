"""Time oddrow beside its peers, with all cores for everyone. Results are checked too."""

import logging
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from datasets import data_parser, print_table
from scipy.stats import gmean, spearmanr
from sklearn import cluster, covariance, ensemble, neighbors
from timing import run_process, timed, with_peak
from workloads import adbench, blobs, corner_workloads, flights, neighbour_workloads, sparse_rows

import oddrow
from oddrow.detectors.registry import METHODS
from oddrow.support.resources import core_count

K = 20
COMMAND = Path(sys.executable).with_name("oddrow")
PAIR = ["work", "oddrow s", "peer", "peer s", "ratio"]


def exact_searches(rows: np.ndarray, with_trees: bool) -> dict:
    """Each gives the distances to a row itself and its K nearest."""
    import pynanoflann
    from pykdtree.kdtree import KDTree
    from scipy.spatial import cKDTree
    from sklearnex.neighbors import NearestNeighbors

    logging.getLogger("sklearnex").setLevel(logging.ERROR)

    def nanoflann():
        tree = pynanoflann.KDTree(n_neighbors=K + 1)
        tree.fit(rows)
        return tree.kneighbors(rows, n_jobs=core_count())[0]

    trees = {
        "pynanoflann": nanoflann,
        "pykdtree": lambda: KDTree(rows).query(rows, K + 1)[0],
        "cKDTree": lambda: cKDTree(rows).query(rows, K + 1, workers=-1)[0],
    }
    intel = {
        "intelex": lambda: (
            NearestNeighbors(n_neighbors=K + 1, n_jobs=-1).fit(rows).kneighbors(rows)[0]
        )
    }
    return intel | (trees if with_trees else {})


def flat_index(rows: np.ndarray) -> None:
    import faiss

    index, singles = faiss.IndexFlatL2(rows.shape[1]), rows.astype(np.float32)
    index.add(singles)
    index.search(singles, K + 1)


def neighbours(data: Path) -> None:
    """Our whole fit, against scikit-learn's LOF and against the other peers' search alone."""
    table, ratios = [], []
    for name, load in neighbour_workloads(data).items():
        rows = load()
        lof, _ = timed(partial(oddrow.LOF(K).fit, rows))
        knn, fitted = timed(partial(oddrow.KNN(K).fit, rows))
        theirs, reference = timed(partial(neighbors.LocalOutlierFactor(K, n_jobs=-1).fit, rows))
        equal = np.isclose(
            oddrow.LOF(K, "exactly_k").fit(rows).scores_, -reference.negative_outlier_factor_, 1e-6
        )
        np.testing.assert_allclose(fitted.scores_, reference._distances_fit_X_[:, -1], 1e-6, 1e-4)
        peers = {}
        for peer, search in exact_searches(rows, with_trees=rows.shape[1] < 50).items():
            peers[peer], distances = timed(search)
            wrong = ~np.isclose(distances[:, K], fitted.scores_, 1e-5, 1e-4)
            if wrong.any():
                print(f"{peer} is wrong on {wrong.sum():,} rows of {name}; it is timed anyway.")
        best = min(peers, key=peers.get)
        faiss = f"{timed(partial(flat_index, rows))[0] / lof:.1f}" if rows.shape[1] > 30 else ""
        ratios.append([theirs / lof, peers[best] / lof, peers[best] / knn])
        shape = f"{name}, {len(rows):,} x {rows.shape[1]}"
        times = lof, knn, theirs, f"{peers[best]:.2f} {best}"
        table.append(
            [shape, *times, *(f"{each:.1f}" for each in ratios[-1]), faiss, f"{equal.mean():.1%}"]
        )
        print(table[-1], file=sys.stderr)
    for label, part in (("first five", ratios[:5]), ("all ten", ratios)):
        table.append(
            [
                f"geometric mean, {label}",
                *[""] * 4,
                *(f"{each:.1f}" for each in gmean(part)),
                "",
                "",
            ]
        )
    headings = ["workload", "LOF s", "KNN s", "scikit-learn s", "fastest exact peer s"]
    print_table(
        [
            *headings,
            "LOF x scikit-learn",
            "LOF x peer",
            "KNN x peer",
            "LOF x faiss",
            "equal scores",
        ],
        table,
    )


def knn_search(data: Path) -> None:
    """Our KNN against scikit-learn's search alone."""
    table = []
    for name, load in neighbour_workloads(data).items():
        rows, search = load(), neighbors.NearestNeighbors(n_neighbors=K, n_jobs=-1)
        ours, fitted = timed(partial(oddrow.KNN(K).fit, rows))
        theirs, found = timed(lambda rows=rows, search=search: search.fit(rows).kneighbors())
        np.testing.assert_allclose(fitted.scores_, found[0][:, -1], 1e-6, 1e-4)
        table.append([name, ours, theirs, theirs / ours])
    table.append(["geometric mean", "", "", float(gmean([row[3] for row in table]))])
    print_table(["workload", "KNN s", "scikit-learn's search s", "ratio"], table)


def alone(data: Path) -> None:
    """Our times only, to set beside a run with other settings; and the wide route's arithmetic."""
    times = {
        name: timed(partial(oddrow.LOF(K).fit, load()))[0]
        for name, load in list(neighbour_workloads(data).items())[:5]
    }
    print_table(["workload", "LOF s"], [list(each) for each in times.items()])
    # Noise has no structure to prune by, so every pair is multiplied, once.
    noise = np.random.default_rng(0).normal(size=(20_000, 784))
    square = noise[:4000].astype(np.float32)
    ours = len(noise) ** 2 * 784 / timed(partial(oddrow.KNN(K).fit, noise))[0]
    blas = 2 * len(square) ** 2 * 784 / timed(partial(np.matmul, square, square.T.copy()))[0]
    print_table(
        ["work", "float32 GFLOP/s"],
        [["KNN on noise, all included", round(ours / 1e9)], ["BLAS", round(blas / 1e9)]],
    )
    rows = "sklearn.datasets.make_blobs(10**6, 3, centers=20)[0]"
    program = f"import oddrow, sklearn.datasets; oddrow.LOF({K}).fit({rows})"
    print(
        f"LOF on 1,000,000 x 3 peaks at {run_process(sys.executable, '-c', program)[1]:.0f} MB.\n"
    )


def shortcuts(data: Path) -> None:
    table = []
    for name, load in list(neighbour_workloads(data).items())[:5]:
        rows = load()
        full, knn = timed(partial(oddrow.KNN(K, top=100).fit, rows))
        top, (found, _) = timed(partial(oddrow.KNN(K).strangest, rows, 100))
        pct = 100 - 100 * (K + 0.5) / len(rows)
        counted, db = timed(partial(oddrow.DBOutlier(pct, knn.threshold_).fit, rows))
        assert np.array_equal(np.sort(found), np.flatnonzero(knn.flagged_))
        assert np.array_equal(db.flagged_, knn.flagged_)
        one, many = (timed(partial(oddrow.LOF(k).fit, rows))[0] for k in (50, range(10, 51)))
        table.append(
            [name, *(f"{each:.1f}" for each in (full / top, full / counted)), f"{many / one:.2f}"]
        )
    print_table(
        ["workload", "top 100 x full KNN", "DBOutlier x full KNN", "k = 10..50 over k = 50"], table
    )


def compared(work: str, ours, peer: str, theirs, check=None) -> list:
    (mine, our_outcome), (other, their_outcome) = timed(ours), timed(theirs)
    assert check is None or check(our_outcome, their_outcome), work
    return [work, f"{mine:.3g}", peer, f"{other:.3g}", f"{other / mine:.1f}"]


def corners(data: Path) -> None:
    """Inputs that are hard on a neighbour search. Trees are tried only where they can prune."""
    import dbscan

    table = []

    def add(work: str, ours: float, library: float, peers: dict) -> None:
        best = min(peers := peers | {"scikit-learn": library}, key=peers.get)
        ratios = (f"{each / ours:.1f}" for each in (library, peers[best]))
        table.append([work, ours, library, f"{peers[best]:.3f} {best}", *ratios])
        print(table[-1], file=sys.stderr)

    def time_lof(rows, metric="euclidean"):
        ours, fitted = timed(partial(oddrow.LOF(K, metric=metric).fit, rows))
        peer = neighbors.LocalOutlierFactor(K, metric=metric, n_jobs=-1)
        library, expected = timed(lambda: peer.fit(rows)._distances_fit_X_[:, -1])
        # A row with k copies has a k-distance of zero there, and not here.
        np.testing.assert_allclose(
            fitted.k_distance_[expected > 1e-4], expected[expected > 1e-4], 1e-6
        )
        return ours, library

    add("LOF, sparse, cosine, 6,000 x 20,000", *time_lof(sparse_rows(), "cosine"), {})
    for name, load in corner_workloads(data).items():
        rows = load()
        searches = exact_searches(rows, name in ("blobs", "cover", "flights", "diamonds"))
        peers = {peer: timed(search)[0] for peer, search in searches.items()}
        add(f"LOF, {name}, {len(rows):,} x {rows.shape[1]}", *time_lof(rows), peers)
    plane = blobs(250_000, 2)
    for eps in (0.05, 0.1):
        ours, fitted = timed(partial(oddrow.DBSCAN(eps, 10).fit, plane))
        library, expected = timed(
            partial(cluster.DBSCAN(eps, min_samples=10, n_jobs=-1).fit, plane)
        )
        assert np.array_equal(fitted.labels_, expected.labels_)
        peers = {"dbscan": timed(partial(dbscan.DBSCAN, plane, eps, 10))[0]}
        add(f"DBSCAN's labels, 250,000 x 2, eps = {eps}", ours, library, peers)
    print_table(
        ["work", "oddrow s", "scikit-learn s", "fastest peer s", "x scikit-learn", "x peer"], table
    )


def detectors(data: Path) -> None:
    from coniferest.isoforest import IsolationForest
    from pyod.models.ecod import ECOD
    from pyod.models.hbos import HBOS

    def log_determinant(fitted):
        return np.linalg.slogdet(fitted.raw_covariance_)[1]

    def ranks_alike(least):
        return lambda ours, theirs: spearmanr(ours.scores_, theirs).statistic > least

    cover, plane = adbench(data, "10_cover"), blobs(300_000, 2)
    kdd = pl.read_parquet(data / "kdd99" / "kdd99_10pct.parquet").drop("label")

    def one_hot():
        return kdd.to_dummies(~pl.selectors.numeric()).to_numpy().astype(np.float32)

    def forest(rows):
        return ensemble.IsolationForest(n_jobs=-1).fit(rows).score_samples(rows)

    table = [
        compared(
            f"DBSCAN, {len(rows):,} x {rows.shape[1]}, eps = {eps}",
            partial(oddrow.DBSCAN(eps, 10).fit, rows),
            "scikit-learn",
            partial(cluster.DBSCAN(eps, min_samples=10, n_jobs=-1).fit, rows),
            lambda ours, theirs: np.array_equal(ours.labels_, theirs.labels_),
        )
        for rows, eps in ((plane, 0.1), (plane, 0.3), (cover, 0.5))
    ]
    table += [
        compared(
            "IsolationForest, fit and score cover",
            partial(oddrow.IsolationForest().fit, cover),
            "coniferest",
            lambda: (
                -IsolationForest(n_trees=100, n_jobs=-1, random_seed=0)
                .fit(cover)
                .score_samples(cover)
            ),
            ranks_alike(0.85),
        ),
        compared(
            "MCD, 50,000 rows of cover",
            partial(oddrow.MCD().fit, cover[:50_000]),
            "scikit-learn",
            partial(covariance.MinCovDet(random_state=0).fit, cover[:50_000]),
            lambda ours, theirs: log_determinant(ours) <= log_determinant(theirs) + 1e-3,
        ),
        compared(
            "ECOD, cover",
            partial(oddrow.ECOD().fit, cover),
            "PyOD",
            lambda: ECOD().fit(cover).decision_scores_,
            ranks_alike(0.5),
        ),
        compared(
            "HBOS, cover",
            partial(oddrow.HBOS().fit, cover),
            "PyOD",
            lambda: HBOS().fit(cover).decision_scores_,
            ranks_alike(0.5),
        ),
    ]
    for peer, work in (
        ("", lambda: forest(one_hot())),
        (", encoded beforehand", partial(forest, one_hot())),
    ):
        ours = partial(oddrow.CBOD().fit, kdd)
        table.append(
            compared("CBOD, 494,021 rows of KDD", ours, f"scikit-learn's forest{peer}", work)
        )
    print_table(PAIR, table)


def whole_scans(data: Path) -> None:
    """From a frame to flags with reasons."""
    from outliertree import OutlierTree
    from pyod.utils.ad_engine import ADEngine

    table = []
    for name, frame in (
        ("flights", flights(data)),
        ("diamonds", pl.read_csv(data / "tables" / "diamonds.csv")),
    ):
        text = frame.select(pl.col(pl.String)).columns
        theirs = frame.to_pandas().astype(dict.fromkeys(text, object))
        numbers = theirs.drop(columns=text)
        numbers = numbers.fillna(numbers.median()).to_numpy()
        peers = {
            "outliertree": partial(
                OutlierTree(nthreads=-1).fit, theirs, outliers_print=None, return_outliers=True
            ),
            "PyOD ADEngine": partial(ADEngine().investigate, numbers),
        }
        for peer, work in peers.items():
            label = f"default scan, {name}, {len(frame):,} x {frame.width}"
            table.append(
                compared(label, lambda frame=frame: oddrow.scan(frame).findings, peer, work)
            )
    print_table(PAIR, table)


def many_flags(data: Path) -> None:
    """What reasons and verdicts cost, in Python and with `--output`."""
    diamonds = pl.read_csv(data / "tables" / "diamonds.csv")
    frame = diamonds.sample(60_000, with_replacement=True, seed=0)
    # Rows that were drawn twice must not be copies.
    frame = frame.with_columns(
        pl.col("price") + np.random.default_rng(0).integers(100, size=60_000)
    )
    table = []
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(f"{folder}/in.csv")

        def findings(method: str, top: int):
            return oddrow.scan(frame, method, top=top).findings

        def output(method: str, top: int):
            options = "--method", method, "--top", str(top), "--output", f"{folder}/out.csv"
            return run_process(COMMAND, "scan", f"{folder}/in.csv", *options)

        for method in ("auto", "lof", "isolationforest"):
            for name, work in (("`.findings`", findings), ("`--output`", output)):
                few, many = (timed(partial(work, method, top))[0] for top in (10, 6000))
                table.append([f"{method}, {name}", few, many, f"{many / few:.1f}"])
    print_table(["60,000 rows", "10 flags s", "6,000 flags s", "ratio"], table)


def small_tables(data: Path) -> None:
    from pyod.models import ecod, hbos, knn, mad, pca

    rows = adbench(data, "10_cover")[::286][:1000].copy()
    peers = {
        "LOF": neighbors.LocalOutlierFactor(),
        "LocalOutlierFactor": neighbors.LocalOutlierFactor(),
        "KNN": knn.KNN(),
        "DBSCAN": cluster.DBSCAN(2.0),
        "IsolationForest": ensemble.IsolationForest(),
        "MCD": covariance.EllipticEnvelope(),
        "PCA": pca.PCA(),
        "ECOD": ecod.ECOD(),
        "HBOS": hbos.HBOS(),
        "MAD": mad.MAD(),
    }
    table = []
    for name, peer in peers.items():
        given, library = (
            rows[:, :1].copy() if name == "MAD" else rows,
            type(peer).__module__.split(".")[0],
        )
        ours = partial(getattr(oddrow, name)().fit, given)
        table.append(
            compared(f"{name}, 1,000 x {given.shape[1]}", ours, library, partial(peer.fit, given))
        )
    print_table(PAIR, table)


def growth(data: Path) -> None:
    """Every detector: seconds to fit, then to score 10,000 new rows; and growth in memory."""
    shapes = [(1000, 5), (100_000, 5), (1_000_000, 5), (10_000, 100)]
    tables = [blobs(rows + 10_000, columns).round(2) for rows, columns in shapes]
    table = []
    for method in METHODS.values():
        cells, peak = [], 0.0
        for rows in [tables[0], *tables]:
            known, new, detector = rows[10_000:], rows[:10_000], method.load()()
            labels = np.abs(known[:, 0]) > 10 if method.needs_labels else None
            if method.name == "distancesum" and len(known) > 100_000:
                cells.append("quadratic")
                continue
            seconds, grown = with_peak(partial(detector.fit, known, labels))
            scoring = with_peak(partial(detector.score_samples, new))[0]
            cells.append(f"{seconds:.2g}, {scoring:.2g}")
            peak = max(peak, grown)
        table.append([method.name, *cells[1:], f"{peak:.0f}"])
    print_table(
        ["method", *(f"{rows:,} x {columns}" for rows, columns in shapes), "peak MB"], table
    )


def commands(data: Path) -> None:
    sizes = 1000, 100_000, 1_000_000
    lines = [
        "scan {file}",
        "scan {file} --json",
        "scan {file} --output {out}.csv",
        "scan {file} --report {out}.html",
        "scan {file} --method lof --columns a,b,c",
        "fit {file} --model {out}.oddrow --method cbod",
        "score {file} --model {out}.oddrow",
        "update {file} --model {out}.oddrow",
        "compare {file} --columns a,b,c",
        "chart {file} --column a --report {out}.html",
    ]
    table = [[f"`{line.format(file='FILE', out='OUT')}`"] for line in lines]
    with tempfile.TemporaryDirectory() as folder:
        for size in (1000, *sizes):
            rows = blobs(size, 10).round(3)
            rows[:: size // 20, 2] *= 100
            pl.DataFrame(rows, schema=list("abcdefghij")).write_csv(f"{folder}/in.csv")
            for line, row in zip(lines, table, strict=True):
                arguments = line.format(file=f"{folder}/in.csv", out=f"{folder}/out").split()
                row.append("{:.1f} s, {:.0f} MB".format(*run_process(COMMAND, *arguments)))
    print_table(
        ["command", *(f"{size:,} x 10" for size in sizes)], [[row[0], *row[2:]] for row in table]
    )


def start_up(data: Path) -> None:
    def least(*arguments):
        return min(run_process(*arguments)[0] for _ in range(5))

    baseline = least(sys.executable, "-c", "import numpy, polars, numba")
    with tempfile.TemporaryDirectory() as empty:
        first = run_process(COMMAND, "demo", NUMBA_CACHE_DIR=empty)[0]
        first_lof = run_process(
            COMMAND, "scan", oddrow.sample_path(), "-m", "lof", NUMBA_CACHE_DIR=f"{empty}/lof"
        )[0]
        small, model = Path(empty, "small.csv"), Path(empty, "small.oddrow")
        pl.read_csv(oddrow.sample_path(), infer_schema=False)[:344].write_csv(small)
        run_process(COMMAND, "fit", small, "--model", model)
        scan, score = (
            least(COMMAND, "scan", small),
            least(COMMAND, "score", small, "--model", model),
        )
    times = {
        "import NumPy, Polars and Numba": baseline,
        "`oddrow --help`": least(COMMAND, "--help"),
        "warm scan of 344 rows": scan,
        "warm `score` of them": score,
        "first `oddrow demo`, compiling": first,
        "first LOF scan, compiling": first_lof,
    }
    print_table(
        ["work", "seconds", "over the import"],
        [[name, each, f"{each / baseline:.2f}"] for name, each in times.items()],
    )


if __name__ == "__main__":
    sections = (
        neighbours,
        knn_search,
        alone,
        shortcuts,
        corners,
        detectors,
        whole_scans,
        many_flags,
        small_tables,
        growth,
        commands,
        start_up,
    )
    parts = {each.__name__: each for each in sections}
    parser = data_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in arguments.only:
        parts[part](arguments.data)
