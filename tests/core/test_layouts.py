"""However the numbers are stored, the fit is that of their float64 values, and none is written."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import exact
import gramian as gm
from core.problems import LARGE, TEN_DIGITS, benign, results_of

DTYPES = ["f8", "f4", "f2", "g", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?", ">f8", ">i2"]


def every_other(values, order):
    """The gaps hold values that would spoil a fit."""
    filler = np.nan if values.dtype.kind == "f" else 1
    spaced = np.full([2 * size for size in values.shape], filler, values.dtype, order)
    view = spaced[(slice(1, None, 2),) * values.ndim]
    view[...] = values
    return view


def unaligned(values):
    memory = np.empty(values.nbytes + 1, np.uint8)
    view = np.ndarray(values.shape, values.dtype, memory, offset=1)
    view[...] = values
    return view


def in_records(values):
    records = np.zeros(len(values), [("tag", "u1"), ("row", values.dtype, values.shape[1:])])
    records["row"] = values
    return records["row"]


LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "strided C": lambda values: every_other(values, "C"),
    "strided Fortran": lambda values: every_other(values, "F"),
    "rows reversed": lambda values: values[::-1].copy()[::-1],
    "all reversed": lambda values: np.flip(np.flip(values).copy("F")),
    "unaligned": unaligned,
    "record field": in_records,
}


def full_range(dtype, shape):
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)
    if dtype.kind == "f":
        return rng.normal(3, 1, shape).astype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.4
    limits, native = np.iinfo(dtype), dtype.newbyteorder("=")
    return rng.integers(limits.min, limits.max, shape, native, endpoint=True).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_in_every_layout_is_read_exactly(dtype, isa):
    data = full_range(dtype, (301, 12))
    X, y = data[:, :-1], data[:, -1]
    solution = exact.solve(X, y)
    for name, arrange in LAYOUTS.items():
        fit = gm.lm_fit(arrange(X), arrange(y))
        assert solution.error_of(fit.coef, fit.se) <= TEN_DIGITS, name
        assert_array_equal(fit.model_matrix().to_numpy()[:, 1:], X.astype(float), name)


CONTAINERS = {
    **LAYOUTS,
    "list": np.ndarray.tolist,
    "objects": lambda values: values.astype(object),
    "unmasked": np.ma.array,
    "pandas": lambda values: (pd.DataFrame if values.ndim == 2 else pd.Series)(values),
    "polars": lambda values: (pl.DataFrame if values.ndim == 2 else pl.Series)(values),
}


@pytest.mark.parametrize("arrange", CONTAINERS.values(), ids=CONTAINERS)
def test_storage_does_not_change_a_bit(arrange, method):
    X, y = benign(LARGE + 3, 9)
    X[::97, 4] = np.nan
    weights = np.abs(y)
    expected = gm.lm_fit(X, y, weights=weights, method=method)
    fit = gm.lm_fit(arrange(X), arrange(y), weights=arrange(weights), method=method)
    assert_array_equal(results_of(fit), results_of(expected))


@pytest.mark.parametrize("library", [pd, pl])
def test_frame_may_mix_types(library, isa):
    rng = np.random.default_rng(0)
    columns = {t: rng.permutation(full_range(t, 500)) for t in ("f8", "f4", "i1", "u8", "?", "i4")}
    y = rng.normal(size=500)
    fit = gm.lm_fit(library.DataFrame(columns), y)
    solution = exact.solve(np.column_stack([c.astype(float) for c in columns.values()]), y)
    assert solution.error_of(fit.coef, fit.se) <= TEN_DIGITS


def test_overlapping_and_repeated_cells_are_read(method):
    series = np.random.default_rng(0).normal(size=600)
    lags = np.lib.stride_tricks.sliding_window_view(series[:-1], 9)
    fit = gm.lm_fit(lags, series[9:], freq_weights=np.broadcast_to(2, 591), method=method)
    solution = exact.solve(np.tile(lags, (2, 1)), np.tile(series[9:], 2))
    assert solution.error_of(fit.coef, fit.se) <= TEN_DIGITS


def test_any_nonzero_byte_of_a_boolean_is_true():
    _, y = benign(40)
    flags = np.tile(np.uint8([0, 255, 1, 0]), 10).view(bool)
    assert_allclose(gm.lm_fit(flags, y).coef["x1"], y[flags].mean() - y[~flags].mean())


@pytest.mark.parametrize("mode", ["r", "r+"])
@pytest.mark.parametrize("order", "CF")
def test_memory_mapped_input_is_accepted_and_never_written(order, mode, method, tmp_path):
    X, y = benign(LARGE)
    data = np.column_stack([X, y, np.arange(LARGE) % 3, np.arange(LARGE) % 5]).copy(order)
    data[::7, 1] = np.nan
    np.save(tmp_path / "data.npy", data)
    mapped = np.load(tmp_path / "data.npy", mmap_mode=mode)
    y, weights, counts = mapped[:, 4:].T
    fit = gm.lm_fit(mapped[:, :4], y, weights=weights, freq_weights=counts, method=method)
    results_of(fit), fit.summary(), fit.model_matrix(), fit.score(mapped[:, :4], y)
    fit.predict(mapped[:, :4], "prediction", weights=weights)
    assert mapped.tobytes() == data.tobytes()


def test_nothing_beyond_the_input_is_read(isa, run_python):
    """Each array ends, or starts, at a page that may not be read."""
    script = """
        import ctypes, itertools, mmap
        page = mmap.PAGESIZE
        memory = np.frombuffer(mmap.mmap(-1, 3 * page), np.uint8)
        for start in (0, 2 * page):
            address = ctypes.c_void_p(memory.ctypes.data + start)
            assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
        rng = np.random.default_rng(0)
        shapes = itertools.product([24, 29], range(1, 12))
        for dtype, shape, order in itertools.product("dfhb", shapes, "CF"):
            values = rng.integers(-99, 99, shape).astype(dtype)
            for offset in (page, 2 * page - values.nbytes):
                X = np.ndarray(shape, dtype, memory, offset, order=order)
                X[...] = values
                gm.lm_fit(X, rng.normal(size=len(X))).leverage
        print("finished")
    """
    assert run_python(script) == "finished"
