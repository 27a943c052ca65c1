"""A row that is incomplete, masked or of weight 0 has no effect on anything."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import exact
import gramian as gm
from core.problems import LARGE, TEN_DIGITS, benign, results_of, sampled_rows
from gramian import _core

ROWS = LARGE + 5
DROPPED = {
    "block edges": [0, 7, 8, 239, 240, 255, 256, ROWS - 1],
    "whole blocks": slice(100, 1500),
    "the sampled rows": sampled_rows(ROWS),
    "all but the last few": slice(ROWS - 11),
    "every other": slice(None, None, 2),
}


@pytest.mark.parametrize("cause", ["missing x", "missing y", "missing weight", "weight 0"])
@pytest.mark.parametrize("dropped", DROPPED.values(), ids=DROPPED)
def test_fit_is_that_of_the_other_rows(dropped, cause, monkeypatch):
    X, y = benign(ROWS, 2)
    X += 1e3
    weights = np.linspace(1, 2, ROWS) if "weight" in cause else None
    kept = np.ones(ROWS, bool)
    kept[dropped] = False
    solution = exact.solve(X[kept], y[kept], weights=weights if weights is None else weights[kept])

    X[dropped], y[dropped] = [np.inf, 1e300], -1e300
    spoiled = weights if "weight" in cause else y if cause == "missing y" else X[:, 1]
    spoiled[dropped] = 0 if cause == "weight 0" else np.nan
    for isa in _core.supported_isas():
        monkeypatch.setenv("GRAMIAN_ISA", isa)
        for method in ("cholesky", "precise", "qr"):
            fit = gm.lm_fit(X, y, weights=weights, method=method)
            assert solution.error_of(fit.coef, fit.se) <= TEN_DIGITS, (isa, method)
            assert fit.nobs == kept.sum()
            assert_array_equal(np.isnan([fit.residuals, fit.fitted, fit.leverage]), [~kept] * 3)


@pytest.mark.parametrize("mask_order", "CF")
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2", "?"])
def test_masked_cells_are_missing(dtype, mask_order, isa):
    rng = np.random.default_rng(0)
    data = (rng.poisson(0.9, (700, 11)) + (np.arange(11) == 10)).astype(dtype)
    masked = np.ma.array(data, mask=(rng.random(data.shape) < 0.02).copy(mask_order))
    fits = [
        gm.lm_fit(values[:, :9], values[:, 9], weights=values[:, 10])
        for values in (masked, masked.astype(float).filled(np.nan))
    ]
    assert fits[0].nobs == (~masked.mask.any(axis=1)).sum()
    assert_array_equal(*map(results_of, fits))


def test_masked_infinity_is_missing():
    X, y = benign(20)
    X[3, 1] = np.inf
    assert gm.lm_fit(np.ma.masked_invalid(X), y).nobs == 19


def test_frequencies_may_count_more_rows_than_32_bits_hold(method):
    X, y = benign(50)
    counts = np.arange(50) * 2**36
    fit = gm.lm_fit(X, y, freq_weights=counts, method=method)
    assert (fit.nobs, fit.df_resid) == (counts.sum(), counts.sum() - 5)
    assert_allclose(fit.se, exact.solve(X, y, freq_weights=counts).se, rtol=TEN_DIGITS)


@pytest.mark.parametrize("unit", [1e-300, 1e-20, 1e20, 1e300])
@pytest.mark.parametrize("counted", [False, True])
def test_unit_of_the_weights_changes_only_sigma(counted, unit, method):
    X, y = benign(600)
    weights = np.linspace(0, 3, 600)
    counts = np.arange(600) % 4 if counted else None
    copies = counts if counted else np.ones(600, int)
    fit = gm.lm_fit(X, y, weights=unit * weights, freq_weights=counts, method=method)
    solution = exact.solve(X, y, weights=weights, freq_weights=counts)
    assert solution.error_of(fit.coef, fit.se) <= TEN_DIGITS

    n, residuals = solution.nobs, y - solution.coef[0] - X @ solution.coef[1:]
    rss = (copies * weights) @ residuals**2
    loglik = (copies[1:] @ np.log(weights[1:]) - n * (np.log(2 * np.pi * rss / n) + 1)) / 2
    assert_allclose([fit.sigma, fit.loglik], [np.sqrt(unit * rss / (n - 5)), loglik], rtol=1e-10)


def test_one_repeated_row_for_each_coefficient_is_a_perfect_fit(method):
    with pytest.warns(gm.GramianWarning, match="perfect fit"):
        fit = gm.lm_fit([0.1, 0.7], [1.3, 2.5], freq_weights=[3, 4], method=method)
    assert_allclose(fit.coef, [1.1, 2])
    assert (fit.df_resid, fit.sigma) == (5, 0)
