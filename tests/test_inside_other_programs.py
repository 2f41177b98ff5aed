"""Threads, forks, pipelines, signals and read-only installs."""

import os
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from command import COMMAND
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import oddrow
from oddrow import LOF, Auto, IsolationForest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
TABLE = np.random.default_rng(0).normal(size=(3000, 4))


def run_python(program, **options):
    command = [sys.executable, "-c", textwrap.dedent(program)]
    return subprocess.check_output(command, text=True, timeout=300, **options).strip()


@pytest.mark.parametrize("kind", [LOF, Auto, IsolationForest])
def test_calls_from_many_threads(kind):
    shared = kind().fit(TABLE)
    with ThreadPoolExecutor(6) as pool:
        fits = pool.map(lambda _: kind().fit(TABLE).scores_, range(6))
        scored = pool.map(lambda _: -shared.score_samples(TABLE), range(6))
        assert all(np.array_equal(each, shared.scores_) for each in [*fits, *scored])


@posix_only
def test_a_forked_child_can_fit():
    program = """
        import os, signal, numpy as np, oddrow
        table = np.random.default_rng(0).normal(size=(3000, 4))
        fit = lambda: [kind().fit(table).scores_ for kind in (oddrow.LOF, oddrow.Auto)]
        before = fit()
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(0 if np.array_equal(fit(), before) else 1)
        print(os.wait()[1])
    """
    assert run_python(program) == "0"


@posix_only
@pytest.mark.parametrize(
    ("in_parent", "outcomes"), [("", {"600"}), ("scan()", {"600", "RuntimeError"})]
)
def test_a_forked_child_scans_or_says_why_not(in_parent, outcomes):
    program = f"""
        import os, signal
        from oddrow import sample_path, scan as scan_file
        scan = lambda: len(scan_file(sample_path(), "mad").scores)
        {in_parent}
        if os.fork() == 0:
            signal.alarm(120)
            try:
                print(scan(), flush=True)
            except RuntimeError as error:
                print("RuntimeError" if "spawn" in str(error) else error, flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_python(program) in outcomes


def test_in_a_pipeline_in_joblib_workers_with_memory_maps():
    pipeline = make_pipeline(StandardScaler(), LOF(contamination=0.01)).fit(TABLE)
    parallel = joblib.Parallel(2, max_nbytes=100)
    for labels in parallel(joblib.delayed(pipeline.predict)(TABLE) for _ in range(2)):
        assert np.array_equal(labels == -1, pipeline[-1].flagged_)


def test_without_a_writable_cache(tmp_path):
    # Even root cannot make a folder beneath a file.
    (tmp_path / "file").touch()
    settings = {
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    program = "import oddrow; print(oddrow.ZScore().fit([1, 2, 4]).scores_.argmax())"
    assert run_python(program, env=os.environ | settings) == "2"


def test_a_scan_changes_no_global_setting_and_opens_no_socket():
    program = """
        import os, sys, warnings, logging, numpy as np, polars as pl, sklearn, numba
        import scipy.stats, sklearn.ensemble, threadpoolctl
        def settings():
            return repr([np.geterr(), np.random.get_state()[1].sum(), warnings.filters, os.environ,
                pl.Config.state(), sklearn.get_config(), logging.root.handlers,
                threadpoolctl.threadpool_info()])
        before, sockets = settings(), []
        sys.addaudithook(lambda event, _: event.startswith("socket.") and sockets.append(event))
        import oddrow
        oddrow.scan(oddrow.sample_path()).findings
        print(settings() == before, sockets)
    """
    assert run_python(program) == "True []"


@posix_only
def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*COMMAND, "scan", oddrow.sample_path(), "--json"]
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert done.stderr == b""
    assert done.returncode == 141


@posix_only
def test_ctrl_c_stops_long_work_and_leaves_no_output(tmp_path):
    np.save(tmp_path / "wide.npy", np.random.default_rng(0).normal(size=(400_000, 30)))
    options = ["--method", "knn", "--param", "metric=manhattan", "--output", "out.csv"]
    with subprocess.Popen(
        [*COMMAND, "scan", "wide.npy", *options],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert "will take about" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["wide.npy"]


@pytest.mark.parametrize(
    "first_use",
    [
        "clone(detector)",
        "is_outlier_detector(detector)",
        "make_pipeline(detector).get_params()",
        "repr(detector)",
        "oddrow.Auto",
    ],
)
def test_the_detector_of_an_earlier_scan_becomes_a_full_estimator(first_use):
    program = f"""
import sys, oddrow
detector = oddrow.scan([1, 2, 3, 40], "mad", top=1).detector
assert "sklearn" not in sys.modules
from sklearn.base import BaseEstimator, OutlierMixin, clone, is_outlier_detector
from sklearn.pipeline import make_pipeline
assert {first_use}
assert isinstance(detector, BaseEstimator) and isinstance(detector, OutlierMixin)
assert repr(clone(detector)) == "MAD(top=1)"
"""
    subprocess.run([sys.executable, "-c", program], check=True)
