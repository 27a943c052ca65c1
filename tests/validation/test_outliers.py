"""A huge value in one fold must cost the other folds' model no digits."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import exact
import gramian as gm

ROW = 3


def problem(rows, column, size):
    rng = np.random.default_rng(rows)
    data = rng.normal(5, 1, (rows, 3))
    data[:, 2] += data[:, :2] @ [1, 2]
    data[ROW, column] = size
    return data[:, :2], data[:, 2]


@functools.cache
def exact_predictions(rows, column, size, folds, fold):
    X, y = problem(rows, column, size)
    held = np.arange(rows) % folds == fold
    coef = exact.solve(X[~held], y[~held]).coef
    return held, coef[0] + X[held] @ coef[1:]


@pytest.mark.parametrize("column", [0, 2], ids=["x", "y"])
@pytest.mark.parametrize(
    ("rows", "size"),
    [(40, 1e4), (40, 1e9), (40, 1e15), (40, 1e60), (100_000, 1e7), (100_000, 1e15)],
)
class TestWithoutTheOutlier:
    def test_k_fold(self, rows, size, column, isa):
        cv = gm.cross_validate(gm.lm_fit(*problem(rows, column, size)), folds=np.arange(rows) % 4)
        held, expected = exact_predictions(rows, column, size, 4, ROW)
        assert_allclose(cv.predictions[held], expected, rtol=1e-10)

    def test_leave_one_out(self, rows, size, column, isa):
        cv = gm.cross_validate(gm.lm_fit(*problem(rows, column, size)), "loo")
        held, expected = exact_predictions(rows, column, size, rows, ROW)
        assert_allclose(cv.predictions[held], expected, rtol=1e-10)


@pytest.mark.parametrize("column", [0, 2], ids=["x", "y"])
@pytest.mark.parametrize("size", [1e4, 1e9, 1e15])
@pytest.mark.parametrize("k", [4, "loo"])
def test_every_fold_and_its_score(k, size, column, isa):
    rows, folds = 40, 4 if k == 4 else 40
    X, y = problem(rows, column, size)
    cv = gm.cross_validate(gm.lm_fit(X, y), k, folds=np.arange(rows) % 4 if k == 4 else None)
    expected = np.empty(rows)
    for fold in range(folds):
        held, values = exact_predictions(rows, column, size, folds, fold)
        expected[held] = values
    assert_allclose(cv.predictions, expected, rtol=1e-10)
    errors = (y - expected).reshape(-1, len(cv.folds))
    assert_allclose(cv.folds["rmse"], np.sqrt(np.mean(errors**2, axis=0)), rtol=1e-10)


def test_a_training_set_that_is_collinear_without_one_fold(isa):
    rows = 100_000
    X, y = problem(rows, 0, 5)
    trains = np.arange(rows) % 4 != 0
    X[trains, 1] = X[trains, 0] + 1e-6 * X[trains, 1]
    fit = gm.lm_fit(X, y)
    assert fit.solver.method == "cholesky"
    coef = exact.solve(X[trains], y[trains]).coef
    predictions = gm.cross_validate(fit, folds=np.arange(rows) % 4).predictions
    expected = coef[0] + X[~trains] @ coef[1:]
    assert_allclose(predictions[~trains], expected, rtol=0, atol=1e-10 * np.abs(expected).max())
