"""The reference that the accuracy tests rely on is itself checked, against R."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import exact
from model.r_fits import CASES


@pytest.mark.parametrize("name", ["plain", "zero weights", "frequency", "both", "no intercept"])
def test_exact_solution_agrees_with_r(name):
    case = CASES[name]
    solution = exact.solve(case.X, case.y, **case.options)
    assert solution.error_of(case.r["coef"], case.r["se"]) <= 1e-13
    assert solution.nobs == case.r["nobs"]


def test_exact_residuals_agree_with_r():
    case = CASES["plain"]
    assert_allclose(exact.residuals(case.X, case.y), case.r["residuals"], atol=1e-13)


def test_a_nan_is_never_accurate():
    solution = exact.Solution(np.ones(2), np.ones(2), 4)
    assert np.isnan(solution.error_of([1, np.nan], [1, 1]))
    assert np.isnan(solution.error_of([1, 1], [1, np.nan]))
