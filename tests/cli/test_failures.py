"""Whatever goes wrong, the command says so in a line, leaves nothing, and does not exit with 1."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from command import COMMAND, oddrow_command

import oddrow
from oddrow.cli import app

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")


class Panic(BaseException):
    pass


def run_failing(error, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(app, "_app", lambda arguments: fail)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit) as stop:
        app.main()
    return stop.value.code


@pytest.mark.parametrize("kind", [KeyError, Panic])
def test_an_unexpected_error_exits_with_2(kind, monkeypatch, capsys):
    assert run_failing(kind("at postgres://me:secret@db/x"), monkeypatch) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert kind.__name__ in line and "secret" not in line


def test_the_errors_that_windows_documents(monkeypatch, capsys):
    monkeypatch.setattr(sys, "platform", "win32")
    assert run_failing(OSError(errno.EINVAL, "Invalid argument"), monkeypatch) == 141
    assert not capsys.readouterr().err
    assert run_failing(PermissionError(errno.EACCES, "Denied", "out.xlsx"), monkeypatch) == 2
    assert "out.xlsx: Denied; close it" in capsys.readouterr().err


def test_a_file_that_cannot_be_replaced_stays(tmp_path, monkeypatch):
    def deny(draft, target):
        raise PermissionError(errno.EACCES, "Denied", str(draft))

    (output := tmp_path / "out.csv").write_text("earlier")
    result = oddrow.scan({"size": [1, 2, 4]}, "mad")
    monkeypatch.setattr(Path, "replace", deny)
    with pytest.raises(PermissionError) as refusal:
        result.write(output)
    assert refusal.value.filename == str(output)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


@linux_only
@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "csv"])
def test_a_full_disk_gives_one_line_with_the_name(tmp_path, suffix):
    (output := tmp_path / f"out.{suffix}").symlink_to("/dev/full")
    done = oddrow_command("scan", oddrow.sample_path(), "-m", "mad", "--output", output)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and f"{output}: No space left" in line


@linux_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_wait_for_input_and_leaves_no_copy(tmp_path, number):
    with subprocess.Popen(
        [*COMMAND, "scan", "-", "--memory", "1MB"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # This is more than a pipe holds, so the copy has begun once it is written.
        process.stdin.write(b"1,2\n" * 300_000)
        process.stdin.flush()
        assert list(tmp_path.glob("*/piped"))
        while psutil.Process(process.pid).status() == psutil.STATUS_RUNNING:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(60) == 128 + number
        assert process.stderr.read() == b""
    assert not list(tmp_path.iterdir())


def test_numba_without_its_compiler_is_refused():
    done = oddrow_command("demo", env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and "unset NUMBA_DISABLE_JIT" in line


@pytest.mark.parametrize("name", ["stdout", "stderr"])
def test_a_closed_stream_does_not_change_the_status(name, monkeypatch):
    monkeypatch.setattr(sys, name, None)
    assert run_failing(KeyError(), monkeypatch) == 2
    getattr(sys, name).close()
