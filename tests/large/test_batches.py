"""Tables above the memory budget: the same rows, lines and scores as when they are read whole."""

import gzip
import json
import zipfile
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import oddrow
from oddrow import InputError
from oddrow.large.budget import memory_budget
from oddrow.large.runners.machine import OneMachine
from oddrow.large.runners.ranks import select
from oddrow.large.scores import Scores

ROWS, SMALL, PLANTED = 3000, "1MB", [7, 1234, 2999]


def orders():
    rng = np.random.default_rng(0)
    price = rng.normal(50, 5, ROWS).round(2)
    price[PLANTED] = [900, 700, 800]
    price[100::400] = np.nan
    return pl.DataFrame(
        {
            "n": np.arange(ROWS),
            "price": price,
            "weight": rng.normal(8, 1, ROWS).round(2),
            "shop": rng.choice(["Köln", "a, b", 'two\n"lines"'], ROWS),
        }
    ).fill_nan(None)


FRAME = orders()
CSV = FRAME.write_csv()
LINES = FRAME.drop("shop").write_csv().splitlines(keepends=True)


def zipped_on_a_mac(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("orders.csv", CSV)
        archive.writestr("__MACOSX/._orders.csv", b"\0")


def with_short_lines(count):
    short = [line.rpartition(",")[0] + "\n" for line in LINES[900 : 900 + count]]
    return lambda path: path.write_text("".join([*LINES[:900], *short, *LINES[900 + count :]]))


def in_two_files(path):
    path.mkdir()
    FRAME[:1000].write_csv(path / "a.csv")
    FRAME[1000:].write_csv(path / "b.csv")


LATE_LETTERS = FRAME.with_columns(
    shop=pl.when(pl.col("n") > 2000).then(pl.lit("Новгород")).otherwise(pl.lit("none at all"))
)
WRITERS = {
    "mac.zip": zipped_on_a_mac,
    "few short lines.csv": with_short_lines(25),
    "many short lines.csv": with_short_lines(40),
    "files": in_two_files,
    "late letters.csv": lambda path: path.write_bytes(LATE_LETTERS.write_csv().encode("cp1251")),
    "wide names.csv": lambda path: path.write_bytes(("订单编号" + CSV).encode("utf-16")),
    "stray quote.csv": lambda path: path.write_text(
        FRAME.with_columns(
            shop=pl.col("n").replace_strict({900: '"a', 1500: 'b"'}, default="c")
        ).write_csv(quote_style="never")
    ),
    "plain.csv": lambda path: path.write_bytes(CSV.encode()),
    "titled.csv": lambda path: path.write_bytes(("Orders\n\n" + CSV.rstrip()).encode("utf-8-sig")),
    "legacy.csv": lambda path: path.write_bytes(CSV.replace("\n", "\r\n").encode("cp1252")),
    "wide.csv": lambda path: path.write_bytes(CSV.encode("utf-16")),
    "bare.csv": lambda path: FRAME.write_csv(path, include_header=False),
    "inches.csv": lambda path: path.write_bytes(CSV.replace("Köln", '5" disk').encode()),
    "packed.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV.encode())),
    "sparse.jsonl": lambda path: path.write_text(
        "".join(
            json.dumps({key: cell for key, cell in row.items() if cell is not None}) + "\n"
            for row in FRAME.to_dicts()
        )
    ),
    "table.parquet": FRAME.write_parquet,
    "folder": lambda path: FRAME.with_columns(year=pl.col("n") // 1100).write_parquet(
        path, partition_by="year"
    ),
    "array.npy": lambda path: np.save(path, FRAME.drop("shop").to_numpy()),
}


@pytest.fixture
def file(tmp_path):
    WRITERS["plain.csv"](path := tmp_path / "plain.csv")
    return path


@pytest.mark.parametrize("name", WRITERS)
def test_scoring_in_batches_equals_scoring_whole(name, tmp_path):
    WRITERS[name](path := tmp_path / name)
    whole = oddrow.scan(path, "mad")
    batched = oddrow.score(path, whole.detector, memory=SMALL)
    assert "batches" in batched.notes[-1]
    np.testing.assert_array_equal(batched.scores, whole.scores)
    assert batched.explain() == whole.explain()
    assert_frame_equal(batched.to_frame(), whole.to_frame())
    assert batched.place(2500) == whole.place(2500)
    assert batched.review().origin == whole.review().origin
    assert {each.kind for each in batched.issues} >= {each.kind for each in whole.issues}


@pytest.mark.parametrize("name", ["plain.csv", "sparse.jsonl", "folder"])
def test_a_large_scan_fits_on_a_sample_and_says_so(name, tmp_path):
    WRITERS[name](path := tmp_path / name)
    result = oddrow.scan(path, memory=SMALL)
    assert result.flagged_rows.tolist() == [7, 2999, 1234]
    assert result.findings["columns"].to_list() == [["price"]] * 3
    assert result.table.column("n").role == "identifier"
    assert "sample of 500 rows; then all 3,000 rows were scored" in result.notes[-1]
    np.testing.assert_array_equal(result.scores, -result.detector.score_samples(path))


def test_the_sample_does_not_depend_on_the_container(tmp_path):
    FRAME.write_parquet(path := tmp_path / "t.parquet")
    scans = [oddrow.scan(data, "mad", memory=SMALL) for data in (path, FRAME, FRAME.to_pandas())]
    assert all(np.array_equal(each.scores, scans[0].scores) for each in scans)


@pytest.mark.parametrize("quota", [{"top": 0}, {"top": 40}, {"contamination": 0.1}])
def test_a_quota_counts_all_rows(file, quota):
    result = oddrow.scan(file, "isolationforest", memory=SMALL, **quota)
    assert result.cut == oddrow.choose_cut(result.scores, **quota) == result.detector.cut_
    assert len(result.flagged_rows) == quota.get("top", 300) == result.flagged.sum()


@pytest.mark.parametrize("seed", range(12))
def test_ranks_and_quotas_over_pieces_with_ties_and_gaps(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(-seed, seed + 1, 60) * 10.0 ** rng.integers(-200, 200)
    values[rng.random(60) < 0.1] = np.nan
    runner, starts = OneMachine(), np.array([0, 1, 20, 60])
    pieces = np.split(values, starts[1:-1])
    ordered = np.sort(values[~np.isnan(values)])
    rank = rng.integers(len(ordered))
    assert select(runner, pieces, np.array([rank]))[0] == ordered[rank]
    for top in (1, 17, 100):
        cut = Scores(runner, pieces, starts).quota_cut(top, None)
        assert cut == oddrow.choose_cut(values, top=top)


def test_merged_moments_are_those_of_all_rows(file):
    large, whole = (oddrow.scan(file, "zscore", memory=memory) for memory in (SMALL, None))
    assert "summaries merged" in large.notes[-1]
    np.testing.assert_allclose(large.scores, whole.scores, rtol=1e-9)
    columns = [name for name in whole.impact().columns if "median" not in name]
    assert_frame_equal(large.impact()[columns], whole.impact()[columns])


@pytest.mark.parametrize("method", ["cbod", "tod", "hdoutliers"])
def test_a_merged_summary_model_finds_the_planted_rows_and_saves(method, file, tmp_path):
    result = oddrow.scan(file, method, memory=SMALL, top=3)
    assert sorted(result.flagged_rows) == PLANTED
    oddrow.save(result.detector, tmp_path / "m")
    np.testing.assert_array_equal(oddrow.score(file, tmp_path / "m").flagged, result.flagged)


@pytest.mark.parametrize("method", ["knn", "lof", "dbscan", "stray", oddrow.Wavelet(order=True)])
def test_a_method_that_needs_all_rows_refuses_with_its_need(method, file):
    with pytest.raises(InputError, match=r"at once, about [\d.]+ MB, and the budget is 1 MB"):
        oddrow.scan(file, method, memory=SMALL)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl", "json"])
def test_streamed_output_equals_plain_output(suffix, tmp_path):
    # Whole numbers until the last batch, and a column that turns out to hold text.
    late = pl.col("n") > 2900
    FRAME.with_columns(
        price=pl.when(late).then(pl.lit("50.5")).otherwise(pl.col("price").cast(int).cast(str)),
        weight=pl.when(pl.col("n") == 2950).then(pl.lit("heavy")).otherwise("weight"),
    ).write_csv(file := tmp_path / "in.csv")
    whole = oddrow.scan(file, "mad")
    whole.write(plain := tmp_path / f"plain.{suffix}")
    oddrow.score(file, whole.detector, memory=SMALL).write(streamed := tmp_path / f"out.{suffix}")
    if suffix == "parquet":
        assert_frame_equal(pl.read_parquet(streamed), pl.read_parquet(plain))
    else:
        assert streamed.read_bytes() == plain.read_bytes()


def test_issues_add_up_over_batches(tmp_path):
    lines = [f"{at % 9 + 1},{-999 if at % 10 == 3 else at % 7 + 1}" for at in range(ROWS)]
    lines[1500], lines[2700], lines[2000] = "x,1", "x,1", "NA,NA"
    (file := tmp_path / "t.csv").write_text("\n".join(["a,b", *lines]))
    issues = {each.kind: each for each in oddrow.scan(file, "mad", memory=SMALL).issues}
    assert (issues["sentinel"].value, issues["sentinel"].count) == (-999, 300)
    assert issues["unreadable"].rows == (1500, 2700)
    assert "line 1502" in issues["unreadable"].message
    assert issues["unscored"].rows == (2000,)


def test_a_large_result_is_reviewed_and_reported(file):
    result = oddrow.scan(file, "mad", memory=SMALL, top=3)
    reviewed = oddrow.scan(file, "mad", memory=SMALL, top=3, decisions=result.review().keep(1234))
    assert reviewed.flagged_rows.tolist() == [7, 2999]
    assert reviewed.to_frame()["flagged"].arg_true().to_list() == [7, 2999]
    assert "price is 900" in reviewed.to_html()
    assert json.loads(json.dumps(reviewed.to_dict(), allow_nan=False))["rows"] == ROWS


def test_a_review_of_a_large_result_outlasts_its_file(file):
    review = oddrow.scan(file, "mad", memory=SMALL, top=3).review().drop(7)
    file.unlink()
    assert "price is" in next(iter(review)).reason


def test_broken_and_changed_files_are_refused(tmp_path, file):
    result = oddrow.scan(file, "mad", memory=SMALL)
    file.write_bytes(CSV[:1000].encode())
    with pytest.raises(InputError, match="changed while in use"):
        result.explain()
    file.write_bytes(gzip.compress(CSV.encode())[:-500])
    with pytest.raises(InputError, match="complete"):
        oddrow.scan(file, "mad", memory=SMALL)
    FRAME.write_parquet(tmp_path / "a.parquet")
    FRAME.drop("price").write_parquet(tmp_path / "b.parquet")
    with pytest.raises(InputError, match=r"b\.parquet lacks the columns 'price'"):
        oddrow.scan(tmp_path / "*.parquet", "mad", memory=SMALL)


def test_a_dask_frame_without_a_client_is_worked_on_here(monkeypatch):
    monkeypatch.setattr("oddrow.large.pieces.parts.active_client", lambda: None)
    frame = pytest.importorskip("dask.dataframe").from_pandas(FRAME.to_pandas(), npartitions=3)
    for method, memory in (("knn", None), ("mad", SMALL)):
        scans = [oddrow.scan(data, method, memory=memory) for data in (frame, FRAME)]
        np.testing.assert_array_equal(scans[0].scores, scans[1].scores)


def test_sizes():
    sizes = ["2GB", "1.5 g", "512MiB", 10**6]
    assert [memory_budget(each) for each in sizes] == [2 * 10**9, 15 * 10**8, 2**29, 10**6]
    for bad in ("2", "-1GB", "much"):
        with pytest.raises(InputError, match="with its unit"):
            memory_budget(bad)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("cuts", [(0, 1000, 1000, ROWS), (0, 0, ROWS)])
def test_decisions_on_a_folder_with_an_empty_file_can_be_applied(tmp_path, suffix, cuts):
    for at, (start, stop) in enumerate(pairwise(cuts)):
        getattr(FRAME[start:stop], f"write_{suffix}")(tmp_path / f"{at}.{suffix}")
    result = oddrow.scan(tmp_path, "zscore", memory=SMALL)
    assert "To stay within" in result.notes[-1]
    cleaned = oddrow.clean(tmp_path, result.review().drop(PLANTED))
    assert cleaned.frame.height == ROWS - len(PLANTED)
