import json
import subprocess
import sys

import polars as pl
import pytest
from command import oddrow_command

import oddrow
from oddrow.cli.options import parse_value
from oddrow.detectors.registry import METHODS

SAMPLE = oddrow.sample_path()


def test_the_demo_tells_the_errors_from_the_finding():
    done = oddrow_command("demo")
    assert (done.returncode, done.stderr) == (0, "")
    for expected in (
        "7 flagged",
        "slipped decimal",
        "a century out",
        "North would fit",
        "possible finding",
    ):
        assert expected in done.stdout


def test_json_and_output_from_standard_input(tmp_path):
    output = tmp_path / "rows.csv"
    options = ["--method", "lof", "--param", "n_neighbors=10..12", "--top", 3, "--fail-on-outliers"]
    done = oddrow_command(
        "scan", "-", *options, "--json", "--output", output, input=SAMPLE.read_text()
    )
    assert done.returncode == 1
    answer = json.loads(done.stdout, parse_constant=pytest.fail)
    expected = oddrow.scan(SAMPLE, oddrow.LOF(range(10, 13)), top=3)
    assert (answer["rows"], answer["flagged"], answer["method"]["name"]) == (600, 3, "lof")
    assert [(each["row"], each["line"]) for each in answer["findings"]] == [
        (row, row + 2) for row in expected.flagged_rows
    ]
    assert {"name": "order_id", "role": "identifier"} in answer["columns"]
    assert pl.read_csv(output)["flagged"].to_list() == expected.flagged.tolist()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "absent.csv"),
        ([SAMPLE, "--param", "oops"], "NAME=VALUE"),
        ([SAMPLE, "--output", SAMPLE], "is an input"),
        ([SAMPLE, "--top", "abc"], "--top"),
        ([SAMPLE, "--otput", "x.csv"], "--output"),
        ([], "Missing argument"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(arguments, cause):
    done = oddrow_command("scan", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_text_from_the_table_is_not_acted_on(tmp_path):
    path = tmp_path / "t.csv"
    values = [*"123" * 10, "90"]
    path.write_text("\n".join(['"[red]a\x1b[2Jb"', *values]))
    printed = oddrow_command("scan", path).stdout
    assert "[red]a" in printed
    assert "\x1b" not in printed


def test_methods_lists_the_registry():
    listed = json.loads(oddrow_command("methods", "--json").stdout)["methods"]
    assert [each["name"] for each in listed] == list(METHODS)


def test_help_imports_nothing_heavy():
    probe = (
        "import sys, oddrow.cli.app; oddrow.cli.app._app(['--help']); "
        "print({'numpy', 'polars', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_parameter_values():
    texts = ["3", "0.5", "none", "True", "kth", "2..4", "2024-01-01"]
    assert list(map(parse_value, texts)) == [3, 0.5, None, True, "kth", range(2, 5), "2024-01-01"]


def test_the_default_scan_and_scoring_import_no_slow_library(tmp_path):
    sample, model = str(oddrow.sample_path()), str(tmp_path / "model")
    slow = {"sklearn", "scipy.stats", "scipy.special", "scipy.sparse", "pandas", "plotly", "dask"}
    for arguments in (["fit", sample, "--model", model], ["score", sample, "--model", model]):
        program = (
            "import atexit, sys; from oddrow.cli.app import main; "
            "atexit.register(lambda: print(*sys.modules)); main()"
        )
        run = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True)
        assert run.returncode == 0 and b"flagged" in run.stdout
        assert not slow & set(run.stdout.decode().splitlines()[-1].split())
