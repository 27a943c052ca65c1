import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import gramian as gm
from core.problems import benign, results_of

# Eight runs of rows, and so work for up to eight threads.
X, y = benign(100_000)


@pytest.mark.parametrize(("rows", "columns"), [(100_003, 4), (9001, 40), (4100, 230)])
@pytest.mark.parametrize("method", ["cholesky", "precise", "qr"])
def test_any_number_of_threads_gives_the_same_bits(method, rows, columns, isa):
    X, y = benign(rows, columns)
    X[::1001, 1] = np.nan
    fits = [gm.lm_fit(X, y, weights=np.abs(y), method=method, threads=t) for t in (1, 2, 7)]
    assert [fit.solver.threads for fit in fits[:2]] == [1, 2]
    for fit in fits[1:]:
        assert_array_equal(results_of(fit), results_of(fits[0]))
        assert fit.score(X, y) == fits[0].score(X, y)


@pytest.mark.parametrize("method", ["cholesky", "precise"])
def test_threads_that_share_tiles_give_the_same_bits_with_factors_and_chunks(method, isa):
    X, y = benign(2500, 200)
    rng = np.random.default_rng(1)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y, f=rng.choice(list("abc"), len(y)))
    options = {"weights": rng.uniform(1, 2, len(y)), "freq_weights": rng.integers(0, 3, len(y))}
    chunks = pa.Table.from_batches(pa.table(table).to_batches(333))
    one, nine = (gm.lm("y ~ .", chunks, method=method, threads=t, **options) for t in (1, 9))
    assert nine.solver.threads == 9
    assert_array_equal(results_of(nine), results_of(one))


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_the_first_bad_row_is_reported_on_any_number_of_threads(threads, method):
    spoiled = X.copy()
    spoiled[37_001:, 2] = np.inf
    with pytest.raises(gm.DataError, match="'x3' is infinite in row 37001;"):
        gm.lm_fit(spoiled, y, method=method, threads=threads)


def test_large_data_has_work_for_64_threads():
    column = np.random.default_rng(0).integers(0, 100, 3_000_001, np.int8)
    assert gm.lm_fit(column[1:], column[:-1], threads=64).solver.threads == 64


@pytest.fixture
def set_variables(monkeypatch):
    def set_them(own, openmp):
        for name, value in {"GRAMIAN_NUM_THREADS": own, "OMP_NUM_THREADS": openmp}.items():
            monkeypatch.delenv(name, raising=False)
            if value is not None:
                monkeypatch.setenv(name, value)

    return set_them


@pytest.mark.parametrize(
    ("argument", "own", "openmp", "expected"),
    [
        (3, "4", "5", 3),
        (3, "nonsense", None, 3),
        (None, "4", "5", 4),
        (None, None, "5", 5),
        (None, "", "5,2", 5),
    ],
)
def test_thread_count_comes_from_the_nearest_source(argument, own, openmp, expected, set_variables):
    set_variables(own, openmp)
    assert gm.lm_fit(X, y, threads=argument).solver.threads == expected


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
@pytest.mark.parametrize("openmp", [None, "nonsense", "0"])
@pytest.mark.parametrize("count", [1, 2])
def test_thread_count_falls_back_on_the_affinity(count, openmp, set_variables):
    set_variables(None, openmp)
    allowed = os.sched_getaffinity(0)
    cpus = sorted(allowed)[:count]
    os.sched_setaffinity(0, cpus)
    try:
        assert gm.lm_fit(X, y).solver.threads == len(cpus)
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize("value", ["0", "-2", "1.5", "many", "99999999999"])
def test_bad_thread_variable_is_named(value, set_variables):
    set_variables(value, None)
    with pytest.raises(ValueError, match=f"GRAMIAN_NUM_THREADS must be .* not '{value}'"):
        gm.lm_fit(X, y)


def test_concurrent_fits_do_not_disturb_each_other():
    def work(job):
        method = ["auto", "precise", "qr"][job % 3]
        return results_of(gm.lm_fit(X[job:], y[job:], method=method, threads=1 + job % 4))

    with ThreadPoolExecutor(6) as pool:
        for job, results in enumerate(pool.map(work, range(24))):
            assert_array_equal(results, work(job))


# A trillion rows that take no memory: these fits would run for hours.
ENDLESS = """
        import os, signal, threading, time
        X = np.broadcast_to(np.arange(3.0), (10**12, 3))
        y = X[:, 1]
"""


def test_other_python_threads_run_during_a_fit(run_python):
    script = """
        worker = threading.Thread(target=gm.lm_fit, args=(X, y), kwargs={"threads": 1}, daemon=True)
        worker.start()
        time.sleep(0.2)
        print(gm.lm_fit([1, 2, 3], [1, 3, 2]).nobs, worker.is_alive())
    """
    assert run_python(ENDLESS + script) == "3 True"


def test_ctrl_c_stops_long_work_and_leaves_the_package_usable(run_python):
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        data = np.random.default_rng(0).normal(size=(100_000, 4))
        jobs = [lambda: gm.lm_fit(data[:, 1:], data[:, 0]).score(X, y)]
        for method, threads in [("auto", 1), ("auto", 2), ("precise", 2), ("qr", 2)]:
            jobs.append(lambda m=method, t=threads: gm.lm_fit(X, y, method=m, threads=t))
        for job in jobs:
            try:
                threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
                job()
            except KeyboardInterrupt:
                print("stopped", end=" ")
        print(gm.lm_fit(data[:, 1:], data[:, 0], threads=2).nobs)
    """
    assert run_python(ENDLESS + script) == "stopped " * 5 + "100000"


@pytest.mark.parametrize("during_a_fit", [False, True])
def test_forked_child_can_fit(during_a_fit, run_python):
    script = f"""
        data = np.random.default_rng(0).normal(size=(100_000, 4))
        before = gm.lm_fit(data[:, 1:], data[:, 0], threads=2)
        if {during_a_fit}:
            threading.Thread(target=lambda: gm.lm_fit(X, y, threads=2), daemon=True).start()
            time.sleep(0.05)
        if os.fork() == 0:
            signal.alarm(60)
            after = gm.lm_fit(data[:, 1:], data[:, 0], threads=2)
            print(after.rss == before.rss, after.solver.threads, len(before.residuals))
        else:
            print(os.wait()[1])
    """
    assert run_python(ENDLESS + script).split() == ["True", "2", "100000", "0"]
