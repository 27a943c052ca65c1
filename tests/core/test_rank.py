"""A column is aliased when the rounding of its stored inputs explains what is left of it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import exact
import gramian as gm
from core.problems import LARGE, TEN_DIGITS

pytestmark = pytest.mark.parametrize("rows", [30, LARGE])

decisive_methods = pytest.mark.parametrize("method", ["auto", "precise", "qr"])


def draws(rows, count=4):
    return np.random.default_rng(rows).normal(size=(count, rows))


def with_sum(x, z):
    return [x, z, x + z]


def through_text(columns):
    return [np.array([float(f"{value:.15g}") for value in column]) for column in columns]


# The third column depends on the first two and the intercept.
DEPENDENT = {
    "sum": with_sum,
    "near 1e9": lambda x, z: with_sum(x + 1e9, z),
    "difference of large columns": lambda x, z: [1e9 + x, 1e9 + z, x - z],
    "unequal units": lambda x, z: [1e-100 * x, 1e100 * z, x / 3 - z / 7],
    "float32": lambda x, z: with_sum(np.float32(x + 10), np.float32(z)),
    "15-digit text": lambda x, z: through_text(with_sum(x + 10, z)),
    "copy": lambda x, z: [x, z, x],
    "change of origin": lambda x, z: [x, z, 1.8 * z + 32],
    "constant": lambda x, z: [x, z, np.full_like(x, 0.1)],
    "constant but for rounding": lambda x, z: [x, z, np.sin(x) ** 2 + np.cos(x) ** 2],
    "zero": lambda x, z: [x, z, 0 * x],
    "dummy trap": lambda x, z: [1.0 * (x < -0.4), 1.0 * (x > 0.4), 1.0 * (abs(x) <= 0.4)],
}


def dependent_design(kind, rows):
    x, z, later, y = draws(rows)
    columns = DEPENDENT[kind](x, z)
    return np.column_stack([*columns, later.astype(columns[0].dtype)]), y


@decisive_methods
@pytest.mark.parametrize("kind", DEPENDENT)
def test_dependent_column_goes_and_the_rest_are_fitted_without_it(kind, rows, method):
    X, y = dependent_design(kind, rows)
    with pytest.warns(gm.GramianWarning, match="'x3' is aliased"):
        fit = gm.lm_fit(X, y, method=method)
    assert (fit.aliased, fit.rank, fit.df_resid) == (["x3"], 4, rows - 4)
    assert np.isnan([fit.coef["x3"], fit.se["x3"], fit.t["x3"], fit.p["x3"]]).all()
    solution = exact.solve(X[:, [0, 1, 3]], y)
    assert solution.error_of(fit.coef.drop("x3"), fit.se.drop("x3")) <= TEN_DIGITS


@pytest.mark.filterwarnings("ignore:'x3' is aliased")
@pytest.mark.parametrize("kind", DEPENDENT)
def test_cholesky_finds_the_alias_or_refuses(kind, rows, isa):
    try:
        outcome = gm.lm_fit(*dependent_design(kind, rows), method="cholesky").aliased
    except gm.DataError as error:
        outcome = str(error)
    assert outcome == ["x3"] or "'cholesky' method can" in outcome


@decisive_methods
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_the_last_of_a_dependent_set_goes(order, rows, method, isa):
    x, z, w, y = draws(rows)
    X = np.column_stack(with_sum(x, z))[:, order]
    with pytest.warns(gm.GramianWarning, match="'x3' .* combination of 'x1', 'x2'.$"):
        assert gm.lm_fit(X, y, weights=np.exp(3 * w), method=method).aliased == ["x3"]


@decisive_methods
def test_aliases_are_found_on_both_sides_of_each_strip_of_the_solve(rows, method):
    rows = max(rows // 4, 80)
    X = draws(rows, 60).T
    places = [22, 23, 24, 47, 48, 59]
    for place in places:
        X[:, place] = X[:, :place] @ np.cos(np.arange(place)) / 5
    y = draws(rows, 61)[-1]
    with pytest.warns(gm.GramianWarning, match="6 columns are aliased"):
        fit = gm.lm_fit(X, y, method=method)
    assert fit.aliased == [f"x{place + 1}" for place in places]
    kept = np.column_stack([np.ones(rows), np.delete(X, places, axis=1)])
    assert_allclose(fit.coef.dropna(), np.linalg.lstsq(kept, y)[0], atol=1e-12)


INDEPENDENT = {
    "unequal units": lambda x, z: [1e-150 * x, 1e150 * z],
    "epoch seconds": lambda x, z: [1.7e9 + x, z],
    "epoch nanoseconds": lambda x, z: [1.7e18 + 1e6 * x, z],
    "close, in float32": lambda x, z: np.float32([1e5 * x, 1e5 * x + z]),
    "one row apart": lambda x, z: [x, x + 1e-3 * (z == z.max())],
}


@decisive_methods
@pytest.mark.parametrize("kind", INDEPENDENT)
def test_independent_column_stays_without_a_warning(kind, rows, method):
    x, z, _, y = draws(rows)
    assert gm.lm_fit(np.column_stack(INDEPENDENT[kind](x, z)), y, method=method).rank == 3


@decisive_methods
@pytest.mark.parametrize("share", [5e-8, 1e-12])
def test_column_that_r_would_drop_stays_with_a_warning(share, rows, method):
    x, z, _, y = draws(rows)
    with pytest.warns(gm.GramianWarning, match="Nearly collinear.*'x2'"):
        assert gm.lm_fit(np.column_stack([x, x + share * z]), y, method=method).rank == 3


@pytest.mark.filterwarnings("ignore:Nearly collinear")
@decisive_methods
def test_tenth_power_stays(rows, method):
    x = np.random.default_rng(0).uniform(-8.8, -3.1, rows)
    assert gm.lm_fit(x[:, None] ** np.arange(1, 11), np.sin(x * x), method=method).rank == 11


def test_sum_that_was_rounded_to_float16_goes(rows):
    x, z, _, y = draws(rows)
    with pytest.warns(gm.GramianWarning, match="'x3' is aliased"):
        gm.lm_fit(np.column_stack(with_sum(np.float16(x), np.float16(z))), y)


def test_constant_column_serves_as_the_intercept_when_there_is_none(rows, method):
    x, _, _, y = draws(rows)
    fit = gm.lm_fit(np.column_stack([np.ones(rows), x]), y, intercept=False, method=method)
    assert exact.solve(x, y).error_of(fit.coef, fit.se) <= TEN_DIGITS


@decisive_methods
@pytest.mark.parametrize("dropped_by", [0, np.nan])
def test_rank_is_judged_on_the_rows_that_are_used(dropped_by, rows, method):
    x, z, _, y = draws(rows)
    X, weights = np.column_stack(with_sum(x, z)), np.ones(rows)
    X[::5, 2], weights[::5] = 1e30, dropped_by
    with pytest.warns(gm.GramianWarning, match="'x3' is aliased"):
        assert gm.lm_fit(X, y, weights=weights, method=method).aliased == ["x3"]


@decisive_methods
@pytest.mark.parametrize("surplus", [0, 1, 200])
def test_columns_beyond_the_rows_are_aliased(surplus, rows, method):
    rows = min(rows, 130)
    y, *columns = draws(rows, rows + surplus)
    X = np.column_stack(columns)
    with pytest.warns(gm.GramianWarning, match="aliased|as many coefficients as rows"):
        fit = gm.lm_fit(X, y, method=method)
    assert fit.aliased == [f"x{j}" for j in range(rows, rows + surplus)]
    assert (fit.rank, fit.df_resid, fit.rss) == (rows, 0, 0)
    square = np.column_stack([np.ones(rows), X[:, : rows - 1]])
    assert_allclose(fit.coef[:rows], np.linalg.solve(square, y), rtol=1e-8)
    assert fit.se.isna().all()
    assert_allclose(fit.leverage, 1)
    assert_allclose(fit.fitted, y)
