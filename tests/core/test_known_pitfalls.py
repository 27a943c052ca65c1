"""Small fits that other tools get wrong. The values are R's, or exact where R is wrong too."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm

y = np.array([2.0, 3, 7, 5, 11, 9, 14, 12])
x = np.arange(1.0, 9)
z = np.array([3.0, 1, 4, 1, 5, 9, 2, 6])
t = 2000 + 3 * x


def assert_eight_digits(actual, expected):
    assert_allclose(actual, expected, rtol=5e-8)


def test_sum_of_columns_is_aliased_and_explained():
    with pytest.warns(gm.GramianWarning, match="'s' is aliased.*combination of 'x', 'z'"):
        fit = gm.lm_fit(np.c_[x, z, x + z], y, names=["x", "z", "s"])
    assert_eight_digits(fit.coef, [0.63692038, 1.667979, -0.06911636, np.nan])
    assert fit.df_resid == 5


@pytest.mark.parametrize(
    ("X", "last_coefficients"),
    [
        pytest.param(1.7e9 + x, [137 / 84], id="epoch seconds"),
        pytest.param(np.c_[1e7 * x, z], [1.667979e-7, -0.06911636], id="unequal units"),
        pytest.param(
            np.c_[t, t**2, t**3], [12942899, -19302.831, 9.5956389, -0.0015899738], id="cubic"
        ),
        pytest.param(
            np.float32(np.c_[1e5 * x, 1e5 * x + z]),
            [0.63692038, 0.06913304, -0.06911636],
            id="float32",
        ),
    ],
)
def test_badly_scaled_columns_are_all_fitted(X, last_coefficients, isa):
    assert_eight_digits(gm.lm_fit(X, y).coef[-len(last_coefficients) :], last_coefficients)


@pytest.mark.parametrize("copies", [1, 1000])
@pytest.mark.parametrize("method", ["auto", "qr"])
def test_perfect_fit_is_reported(method, copies):
    with pytest.warns(gm.GramianWarning, match="perfect fit"):
        fit = gm.lm_fit(np.c_[x, z].repeat(copies, 0), 1 + 2 * x.repeat(copies), method=method)
    assert_allclose(fit.coef, [1, 2, 0], atol=1e-13)
    assert fit.r2 == 1


@pytest.mark.parametrize("copies", [1, 2000])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("constant", [0, 0.1, -1e9 / 3])
def test_constant_response_has_slope_zero_and_no_r2(constant, weighted, copies, method):
    weights = np.tile(z / 7, copies) if weighted else None
    with pytest.warns(gm.GramianWarning, match="response is constant"):
        fit = gm.lm_fit(
            np.tile(x, copies), np.full(8 * copies, constant), weights=weights, method=method
        )
    assert_array_equal(fit.coef, [constant, 0])
    assert np.isnan([fit.r2, fit.adj_r2, fit.f_statistic, fit.f_pvalue]).all()


def test_two_rows_give_a_line_without_errors(method):
    with pytest.warns(gm.GramianWarning, match="no residual degrees of freedom"):
        fit = gm.lm_fit(x[:2], y[:2], method=method)
    assert_allclose(fit.coef, [1, 1], rtol=1e-14)
    assert np.isnan([*fit.se, *fit.t, *fit.p, *fit.confint()["lower"], fit.sigma]).all()


def test_two_rows_alias_a_second_predictor(method):
    with pytest.warns(gm.GramianWarning, match="'x2' is aliased|no residual degrees"):
        fit = gm.lm_fit(np.c_[x, z][:2], y[:2], method=method)
    assert_allclose(fit.coef, [1, 1, np.nan], rtol=1e-14)


def test_weight_zero_deletes_the_row(method):
    fit = gm.lm_fit(x, y, weights=[1, 2, 0, 1, 0, 2, 0, 1], method=method)
    assert_eight_digits([*fit.se, fit.loglik], [0.46742119, 0.097464055, -2.7583274])
    assert (fit.nobs, fit.df_resid) == (5, 3)


@pytest.mark.parametrize(
    ("kind", "se", "df"), [("weights", 0.29473291, 6), ("freq_weights", 0.20023158, 13)]
)
def test_the_two_kinds_of_weights_differ(kind, se, df, method):
    fit = gm.lm_fit(x, y, method=method, **{kind: [1, 2, 3, 1, 2, 3, 1, 2]})
    assert_eight_digits(fit.se["x1"], se)
    assert fit.df_resid == df


def test_leverage_is_weighted():
    assert_eight_digits(gm.lm_fit(x, y, weights=z).leverage[:2], [0.47031039, 0.10481332])
