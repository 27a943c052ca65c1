"""A pass over rows that changed after the fit raises."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from core.problems import benign

ROWS = 1003


def table(order="C", dtype=np.float64):
    """Eight numbers, a 0/1 column, the response and the weights."""
    X, y = benign(ROWS, 8)
    return np.column_stack([X, X[:, 0] * X[:, 1] > 1, y, 1 + X[:, 2] ** 2]).astype(dtype, order)


def fit_of(data, **options):
    return gm.lm_fit(data[:, :9], data[:, 9], weights=data[:, 10], **options)


def stale():
    return pytest.raises(gm.DataError, match="has changed since it was fitted")


CHANGES = {
    "swapped rows": lambda d: ([3, 4], d[[4, 3]]),
    "rows swapped between blocks": lambda d: ([3, 259], d[[259, 3]]),
    "swapped columns": lambda d: (np.s_[:, [0, 1]], d[:, [1, 0]]),
    "two cells swapped in a row": lambda d: (np.s_[5, [0, 1]], d[5, [1, 0]]),
    "sign of a column": lambda d: (np.s_[:, 2], -d[:, 2]),
    "sign of two cells": lambda d: (np.s_[:2, 2], -d[:2, 2]),
    "doubled response": lambda d: (np.s_[:, 9], 2 * d[:, 9]),
    "new NaN": lambda d: (np.s_[7, 0], np.nan),
    "new infinity": lambda d: (np.s_[7, 0], np.inf),
    "negative weight": lambda d: (np.s_[7, 10], -1),
}


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_change_is_noticed(change, order, isa):
    data = table(order)
    fit = fit_of(data)
    place, values = change(data)
    data[place] = values
    with stale():
        _ = fit.residuals


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("order", "CF")
def test_last_bit_of_any_cell_is_noticed(order, dtype, isa):
    data = table(order, dtype)
    fit = fit_of(data)
    for row in (0, 239, 240, 256, ROWS - 1):
        for column, value in enumerate(data[row].copy()):
            data[row, column] = np.nextafter(value, dtype(np.inf))
            with stale():
                _ = fit.residuals
            data[row, column] = value
    assert_allclose(fit.residuals + fit.fitted, data[:, 9], atol=1e-12)


def test_every_shuffle_of_a_dummy_is_noticed(isa):
    data, rng = table(), np.random.default_rng(0)
    fit = fit_of(data)
    for _ in range(300):
        rng.shuffle(data[:, 8])
        with stale():
            _ = fit.residuals


def test_every_move_of_two_ones_towards_each_other_is_noticed(isa):
    """This keeps the sum of their row numbers, which a checksum linear in the row would miss."""
    dummy, (_, y) = np.zeros(ROWS), benign(ROWS)
    dummy[[0, -1]] = 1
    fit = gm.lm_fit(dummy, y)
    for step in range(1, ROWS // 2):
        dummy[[step - 1, -step]], dummy[[step, -step - 1]] = 0, 1
        with stale():
            _ = fit.residuals


def test_new_mask_is_noticed():
    data = np.ma.array(table(), mask=False)
    fit = fit_of(data)
    data.mask[4, 1] = True
    with stale():
        _ = fit.residuals


@pytest.mark.parametrize("member", ["residuals", "fitted", "leverage", "model_matrix"])
def test_every_row_result_checks(member, method):
    data = table()
    fit = fit_of(data, method=method)
    data[0, 0] += 1
    with stale():
        getattr(fit, member)()


def test_results_that_need_no_pass_outlive_a_change():
    data = table()
    fit, new = fit_of(data), data[:3, :9].copy()

    def results():
        return np.concatenate([fit.coef, fit.se, fit.xty, fit.residuals, fit.predict(new)])

    before = results()
    data[:] = 0
    assert_array_equal(results(), before)
    assert "Not shown: the data has changed" in str(fit.summary())


def test_change_of_kernel_set_is_not_a_change_of_data(isa, monkeypatch):
    data = table()
    data[5, 1] = np.nan
    fit = fit_of(data)
    monkeypatch.setenv("GRAMIAN_ISA", "baseline")
    assert np.isnan(fit.residuals).sum() == 1


def test_fit_keeps_its_columns_alive():
    fit = gm.lm_fit(*benign(50_000))
    gc.collect()
    assert_allclose(fit.residuals + fit.fitted, benign(50_000)[1], atol=1e-12)
