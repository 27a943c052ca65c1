"""Accuracy, rank, determinism, memory and stale data, for groups and windows."""

import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import exact
import gramian as gm
from grouped.one_by_one import make_table
from quiet import quietly

ROWS = 1500
BOTH = [partial(gm.lm_by, by="g"), partial(gm.lm_rolling, window=700, by="g")]


def hard_problem(kind):
    rng = np.random.default_rng(0)
    (a, b, noise), weights = rng.normal(size=(3, ROWS)), np.ones(ROWS)
    y = a + b + noise
    match kind:
        case "nanosecond clock":
            a = 1.9e18 + 1e6 * np.arange(ROWS)
        case "nearly collinear":
            b = a + 1e-9 * b
        case "nearly perfect":
            y = a + b + 1e-9 * noise
        case "huge and tiny units":
            a, b, y = a * 1e250, b * 1e-40, y * 1e200
        case "growing":
            a = a * np.geomspace(1e-200, 1e200, ROWS)
        case "wild weights":
            weights = 10 ** rng.uniform(-8, 8, ROWS) * 1e-150
        case "a far row of no weight":
            a[::300], weights[::300] = 1e40, 1e-80
    return pd.DataFrame({"a": a, "b": b, "y": y, "w": weights, "g": np.arange(ROWS) // 1200})


@pytest.mark.parametrize(
    "kind",
    [
        "nanosecond clock",
        "nearly collinear",
        "nearly perfect",
        "huge and tiny units",
        "growing",
        "wild weights",
        "a far row of no weight",
    ],
)
def test_hard_problems_have_ten_digits(kind, isa):
    table = hard_problem(kind)
    for call, place, rows in [
        (partial(gm.lm_by, by="g"), 0, table[:1200]),
        (partial(gm.lm_by, by="g"), 1, table[1200:]),
        (partial(gm.lm_rolling, window=40), 1210, table[1171:1211]),
        (partial(gm.lm_rolling, window=700), 1400, table[701:1401]),
        (partial(gm.lm_rolling, window=None), 999, table[:1000]),
    ]:
        fits = quietly(call, "y ~ a + b", table, weights="w")
        solution = exact.solve(rows[["a", "b"]].to_numpy(), rows.y, weights=rows.w)
        assert solution.error_of(fits.coef.iloc[place], fits.se.iloc[place]) <= 1e-10


def test_residuals_keep_their_digits_beside_a_far_origin():
    table = hard_problem("nanosecond clock")
    expected = exact.residuals(table[["a", "b"]].to_numpy()[:1200], table.y[:1200])
    assert_allclose(gm.lm_by("y ~ a + b", table, by="g").residuals[:1200], expected, atol=1e-13)


@pytest.mark.parametrize("window", [250, None])
def test_nothing_drifts_over_a_million_rows(window):
    rng = np.random.default_rng(0)
    time = 1.9e9 + np.arange(1e6)
    y = rng.normal(size=len(time)).cumsum()
    fits = gm.lm_rolling("y ~ time", {"y": y, "time": time}, window)
    last = gm.lm_fit(time[-(window or 0) :], y[-(window or 0) :], method="precise")
    assert_allclose([fits.coef.iloc[-1], fits.se.iloc[-1]], [last.coef, last.se], rtol=1e-14)


@pytest.mark.parametrize("window", [50, 600])
@pytest.mark.parametrize("column", ["x", "y", "w"])
def test_an_outlier_changes_no_bit_outside_its_windows(column, window, isa):
    table = make_table(2500)
    spoilt = table.copy()
    spoilt.loc[[0, 1199], column] = 1e100 if column == "w" else 1e300
    clean, other = (
        quietly(gm.lm_rolling, "y ~ x + z", rows, window, weights="w") for rows in (table, spoilt)
    )
    outside = np.r_[window:1199, 1199 + window : 2500]
    assert_array_equal(clean.coef.iloc[outside], other.coef.iloc[outside])
    assert_array_equal(clean.glance().iloc[outside], other.glance().iloc[outside])
    assert not np.array_equal(clean.se.iloc[1198 + window], other.se.iloc[1198 + window])


@pytest.mark.parametrize("call", BOTH)
@pytest.mark.parametrize(("dtype", "origin"), [(np.float64, 1e9), (np.float32, 0)])
def test_a_rounded_sum_is_aliased(call, dtype, origin, isa):
    table = make_table(2000, groups=2)
    table = table.assign(x=(table.x + origin).astype(dtype), z=table.z.astype(dtype))
    with pytest.warns(gm.GramianWarning, match="aliased, .* are NaN: 's'.$"):
        fits = call("y ~ x + z + s + w", table.assign(s=table.x + table.z))
    assert fits.coef.s.isna().all()


def test_nearly_collinear_columns_are_kept_with_a_warning():
    with pytest.warns(gm.GramianWarning, match="nearly collinear columns are kept"):
        gm.lm_by("y ~ a + b", hard_problem("nearly collinear"), by="g")


@pytest.mark.parametrize("call", [*BOTH, partial(gm.lm_by, by="g", vcov="HC2")])
def test_threads_change_no_bit(call):
    table = make_table(150_000, groups=300, gaps=True)
    table.loc[::2, "g"] = 0
    one, *others = (call("y ~ x + z", table, weights="w", threads=n) for n in (1, 2, 7))
    for fits in others:
        assert_array_equal(fits.coef, one.coef)
        assert_array_equal(fits.se, one.se)
        assert_array_equal(fits.residuals, one.residuals)


@pytest.mark.parametrize("call", BOTH)
def test_changed_data_is_noticed(call):
    columns = {name: column.to_numpy(copy=True) for name, column in make_table(6000).items()}
    fits = call("y ~ x", columns)
    before = fits.fitted
    columns["g"][:] = 0
    assert_array_equal(fits.fitted, before)
    columns["x"][17] += 1
    with pytest.raises(gm.DataError, match="has changed"):
        _ = fits.residuals


@pytest.mark.parametrize("call", BOTH)
def test_what_cannot_be_fitted_is_refused(call):
    table = make_table(50)
    with pytest.raises(gm.FormulaError, match="one response"):
        call("cbind(y, z) ~ x", table)
    with pytest.raises(gm.FormulaError, match="absorb no fixed effects"):
        call("y ~ x | firm", table)
    with pytest.raises(gm.DataError, match="no rows"):
        call("y ~ x", table[:0])
    table.loc[31, "x"] = np.inf
    with pytest.raises(gm.DataError, match="'x' is infinite in row 31"):
        call("y ~ x", table)


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in kilobytes only on Linux")
def test_the_data_is_not_copied(run_python):
    script = """
        import resource
        X = np.random.default_rng(0).random((31, 400_000))
        table = {f"x{j}": column for j, column in enumerate(X)} | {"g": np.arange(400_000) % 50}
        gm.lm_by("x0 ~ .", {name: column[:5000] for name, column in table.items()}, by="g")
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        gm.lm_by("x0 ~ .", table, by="g", threads=2)
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / X.nbytes)
    """
    assert float(run_python(script)) < 0.3


def test_ctrl_c_stops_the_work(run_python):
    # Left alone, this would take minutes. The signal comes once the pooled fit is done.
    script = """
        import signal, threading
        from gramian import _core

        def interrupted(*arguments, real=_core.fit_windows):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            _core.fit_windows = real
            real(*arguments)
            raise AssertionError("it ran to the end")

        _core.fit_windows = interrupted
        rng = np.random.default_rng(0)
        table = {"y": rng.random(200_000), "f": rng.integers(0, 300, 200_000)}
        try:
            gm.lm_rolling("y ~ factor(f)", table, 32, threads=2)
        except KeyboardInterrupt:
            print(len(gm.lm_rolling("y ~ 1", table, 32)))
    """
    assert run_python(script) == "200000"
