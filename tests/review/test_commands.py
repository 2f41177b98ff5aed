"""Outputs, decisions, clean, compare and chart on the command line."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import oddrow
from oddrow.cli.app import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(oddrow.sample_path(), "in.csv")

    def command(line):
        monkeypatch.setattr(sys, "argv", ["oddrow", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--output in.csv", "is an input"),
        ("--report ./in.csv", "is an input"),
        ("--output nowhere/out.csv", "does not exist"),
        ("--output out.doc", "unknown extension"),
        ("--output a.csv --report a.csv", "two outputs"),
        ("--decisions absent.json", "cannot be read"),
    ],
)
def test_bad_paths_are_refused_before_the_table_is_read(run, options, words):
    Path("in.csv").write_text("")
    code, out, error = run(f"scan in.csv {options}")
    assert (code, out, error.count("\n")) == (2, "", 1) and words in error


def test_from_scan_to_clean_to_a_quiet_scan(run):
    code, out, _ = run("scan in.csv -m mad --top 2 --output out.csv --report out.html --json")
    first, second = (finding["row"] for finding in json.loads(out)["findings"])
    assert code == 0 and Path("out.csv").read_text().count("\n") == 601
    assert "oddrow scan in.csv -m mad --top 2" in Path("out.html").read_text("utf-8")
    oddrow.scan("in.csv", "mad").review().drop(first).keep(second).save("d.json")
    counts = json.loads(run("clean in.csv --decisions d.json --output clean.csv --json")[1])
    assert (counts["rows"], counts["dropped_rows"], counts["accepted_rows"]) == (599, 1, 1)
    again = "scan clean.csv -m mad --top 1 --fail-on-outliers"
    assert (run(again)[0], run(f"{again} --decisions d.json")[0]) == (1, 0)
    assert run("clean clean.csv --decisions d.json --output twice.csv")[0] == 2
    assert run("clean in.csv --decisions d.json --output d.json")[0] == 2


def test_compare_and_chart_print_names_as_text(run):
    Path("odd.csv").write_text("[red]x\x1b[31m\n" + "1\n2\n3\n" * 100 + "90\n")
    for command in ("compare odd.csv -m mad,zscore", "chart odd.csv"):
        code, out, _ = run(command)
        assert code == 0 and "[red]x" in out and "\x1b" not in out and "line 302" in out
        assert json.loads(run(f"{command} --json")[1])["flagged"] == 1
    assert run("chart odd.csv --fail-on-outliers")[0] == 1
