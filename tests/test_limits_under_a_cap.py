"""Input past a limit is refused by the command before it can exhaust memory or time."""

import gzip
import sys
import zipfile

import pytest
from command import oddrow_command

import oddrow

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

MEMORY_BYTES, CPU_SECONDS = 1500 * 2**20, 60
# Every thread reserves memory, so the cap would otherwise depend on the number of cores.
FEW_THREADS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
SCAN = ["scan", "input"]
SCORE = ["score", oddrow.sample_path(), "--model", "input"]
DECIDE = ["demo", "--decisions", "input"]


def cap():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def holding(make):
    return lambda path: path.write_bytes(make())


def archive_of(member, piece, copies=1):
    def write(path):
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(member, "w") as stream,
        ):
            for _ in range(copies):
                stream.write(piece * 2**20)

    return write


def hollow_file(path):
    with path.open("wb") as stream:
        stream.truncate(4 * 2**30)


CASES = {
    "columns": (SCAN, holding(lambda: b"1," * 5_000_000 + b"1\n"), "limit is 50,000"),
    "cell": (SCAN, holding(lambda: b"a,b\n1," + b"x" * 30_000_000), "cell of over"),
    "nesting": (SCAN, holding(lambda: b"[" * 10_000_000), "levels deep"),
    "unpacked": (SCAN, holding(lambda: gzip.compress(b"1\n" * 2**20) * 2000), "unpacks to over"),
    "model unpacked": (SCORE, archive_of("model.json", b" ", 200), "unpacks to over"),
    "model nesting": (SCORE, archive_of("oddrow.json", b"["), "levels deep"),
    "decisions size": (DECIDE, hollow_file, "too large"),
    "decisions nesting": (DECIDE, holding(lambda: b"[" * 10_000_000), "levels deep"),
}


@pytest.mark.parametrize("case", CASES)
def test_refused_in_one_line(case, tmp_path, monkeypatch):
    arguments, write, cause = CASES[case]
    write(tmp_path / "input")
    for name in FEW_THREADS:
        monkeypatch.setenv(name, "2")
    done = oddrow_command(*arguments, cwd=tmp_path, preexec_fn=cap)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert cause in done.stderr
