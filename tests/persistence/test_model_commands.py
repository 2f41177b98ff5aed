"""`oddrow fit`, `score` and `update`."""

import csv
import gzip
import io
import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow.cli.app import main

RNG = np.random.default_rng(0)
FRAME = pl.DataFrame({"a": RNG.normal(10, 1, 400).round(2), "b": RNG.normal(5, 1, 400).round(2)})


class Trickle(io.RawIOBase):
    """Standard input that arrives a few bytes at a time."""

    def __init__(self, content, step):
        self.content, self.step = io.BytesIO(content), step

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.content.readinto(memoryview(buffer)[: self.step])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    FRAME.write_csv("train.csv")

    def run(command, piped=b"", step=7):
        monkeypatch.setattr(sys, "argv", ["oddrow", *command.split()])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Trickle(piped, step))))
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code or 0, *capsys.readouterr()

    return run


def test_score_prints_what_scan_printed(run):
    options = "--method lof --top 3 --ignore b --json"
    scanned = json.loads(run(f"scan train.csv {options}")[1])
    assert json.loads(run(f"fit train.csv --model m {options}")[1]) == scanned
    assert json.loads(run("score train.csv --model m --json")[1]) == scanned
    assert run("score train.csv --model m --fail-on-outliers")[0] == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit train.csv --model train.csv", "is an input"),
        ("fit train.csv --model x.csv --output x.csv", "two outputs"),
        ("fit train.csv --model n --false-alarm-rate 0.1", "add --normal"),
        ("fit train.csv --model n --method lof --label b", "Only the method supervised"),
        ("fit train.csv --model n --method supervised", "give --label"),
        ("fit train.csv --model n --memory lots", "give a size"),
        ("score train.csv --model m --output m", "is an input"),
        ("score train.csv --model absent", "no model file"),
        ("score train.csv --model train.csv", "not an oddrow model"),
        ("update train.csv --model m", "needs a refit"),
    ],
)
def test_bad_use_is_refused_in_one_line(run, command, cause):
    run("fit train.csv --model m --method mad")
    code, _, message = run(command)
    assert code == 2
    assert cause in message
    assert message.count("\n") == 1


def test_update_absorbs_rows_from_a_pipe(run):
    run("fit train.csv --model m --method zscore")
    assert "Added 2 rows" in run("update - --model m", b"b,a\n5,20\n6,30\n")[2]
    assert oddrow.load("m").center_[0] == pytest.approx((FRAME["a"].sum() + 50) / 402)


def test_normal_rows_give_a_false_discovery_cut(run):
    run("fit train.csv --model m --method knn --normal --false-discovery-rate 0.2")
    pl.concat([FRAME[:20], FRAME[:5] + 9]).write_csv("new.csv")
    result = json.loads(run("score new.csv --model m --json")[1])
    assert "false-discovery rate of 0.2" in result["method"]["threshold"]
    assert {each["row"] for each in result["findings"]} >= {20, 21, 22, 23, 24}


def test_a_label_column_teaches_and_is_not_judged(run):
    FRAME.with_columns(bad=(pl.col("a") > 11.3).cast(int)).write_csv("labelled.csv")
    assert run("fit labelled.csv --model m --label bad")[0] == 0
    model = oddrow.load("m")
    assert model.schema_.names == ["a", "b"]
    assert model.predict([{"a": 12, "b": 5}, {"a": 8, "b": 5}]).tolist() == [-1, 1]


@pytest.mark.parametrize("step", [1, 9, 10_000])
@pytest.mark.parametrize(
    "piped",
    [
        b'note,b,a\r\n"two\r\nlines",5,10\r\n=1+1,5,99\r\n5" disk,,10',
        b"Export of Monday\n\na;b\n10;5\n99;5\n10;\n",
        b"10,5\n99,5\n10,\n",
        gzip.compress(b"a,b\n10,5\n99,5\n10,\n"),
    ],
    ids=["quotes", "title", "headerless", "packed"],
)
def test_piped_rows_are_answered_alike_however_they_arrive(run, piped, step):
    run("fit train.csv --model m --method mad")
    code, answers, _ = run("score - --model m", piped, step)
    rows = list(csv.DictReader(io.StringIO(answers)))
    expected = -oddrow.load("m").score_samples([[10, 5], [99, 5], [10, np.nan]])
    assert code == 0
    assert [float(row["score"]) for row in rows] == expected.tolist()
    assert [row["flagged"] for row in rows] == ["false", "true", "false"]
    assert rows[1]["reason"].startswith("a is 99")
    assert rows[1].get("note", "'=1+1") == "'=1+1"


def test_json_lines_are_answered_in_kind_and_a_bad_line_is_named(run):
    run("fit train.csv --model m --method mad")
    code, answers, message = run("score - --model m", b'{"a":10,"b":5}\n{"a":99}\n{"a":\n')
    assert [json.loads(line)["flagged"] for line in answers.splitlines()] == [False, True]
    assert (code, "Line 3" in message) == (2, True)
    assert "lacks 'b'" in run("score - --model m", b'{"a":10}\n')[2]
    whole = json.loads(run("score - --model m --json", b'{"a":10,"b":5}\n{"a":99}\n')[1])
    assert (whole["rows"], whole["flagged"]) == (2, 1)


def test_a_pipe_above_the_budget_is_scanned_in_batches(run):
    piped = pl.concat([FRAME] * 5 + [FRAME[:1] * 9]).write_csv().encode()
    result = json.loads(run("scan - --method mad --top 1 --memory 1MB --json", piped, 999)[1])
    assert [each["line"] for each in result["findings"]] == [2002]
    assert "all 2,001 rows were scored" in result["method"]["notes"][-1]


def test_a_row_is_answered_while_the_pipe_is_still_open(run):
    run("fit train.csv --model m --method mad")
    command = [sys.executable, "-m", "oddrow", "score", "-", "--model", "m"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"a,b\n99,5\n")
        process.stdin.flush()
        assert process.stdout.readline().startswith(b"a,b,score")
        assert b",true," in process.stdout.readline()
    assert process.returncode == 0


def test_a_pipe_says_once_that_a_column_has_unreadable_cells(run):
    run("fit train.csv --model m --method mad")
    code, answers, message = run("score - --model m", b"a,b\n10,5\noops,5\n10,5\noops,5\n")
    assert code == 0 and len(answers.splitlines()) == 5
    assert message.count("oops") == 1 and "line 3" in message
