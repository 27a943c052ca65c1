"""The default fit has ten correct digits, or as many as its float64 input allows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import exact
import gramian as gm
from core import problems
from core.problems import LARGE, OUTLIERS, TEN_DIGITS, Problem


def cases(*settings):
    return pytest.mark.parametrize(
        "settings", settings, ids=lambda s: ",".join(f"{k}={v}" for k, v in s.items()) or "plain"
    )


BENIGN = [
    {},
    {"condition": 10},
    {"offset": 1e3},
    {"offset": 1e9},
    {"noise": 0.1},
    {"noise": 1e6},
    *({"x_scale": x, "y_scale": y} for x in (1e-150, 1e150) for y in (1e-150, 1, 1e150)),
    {"x_scale": (1e-150, 1e150, 1e-7, 3)},
    *({"order": order, "offset": 100} for order in ("by x", "by y", "largest first")),
    {"values": "two-valued", "order": "by x"},
    {"values": "skewed"},
    *({"weights": weights, "offset": 100} for weights in (1, 12, "counts", "both")),
    {"outlier": ("unsampled x", 1e12)},
    {"dtype": np.float32, "offset": 100},
    {"intercept": False},
    {"rows": 2000, "columns": 33},
    {"rows": 150_000, "columns": 1, "order": "by x", "offset": 10},
]

HARD = [
    *({"condition": condition} for condition in (1e4, 1e6, 1e8)),
    *({"noise": noise} for noise in (1e-4, 1e-6, 1e-8)),
    {"condition": 1e5, "offset": 1e5},
    {"condition": 1e4, "noise": 1e-6},
    *({"condition": 1e6, "x_scale": scale, "y_scale": 1 / scale} for scale in (1e-150, 1e150)),
    {"condition": 1e6, "order": "by x", "values": "two-valued"},
    *({"condition": 1e6, "weights": weights} for weights in (12, "counts", "both")),
    {"condition": 1e4, "dtype": np.float32},
    {"offset": 1e6, "intercept": False},
    {"outlier": ("whole row", 1e8)},
    {"rows": 2000, "columns": 33, "condition": 1e6},
    {"rows": 150_000, "columns": 1, "noise": 1e-7},
]


@cases(*BENIGN)
def test_benign_data_gets_ten_digits_from_float64(settings, isa):
    problem = problems.shared(**settings)
    fit = problem.fit()
    assert (fit.solver.method, fit.solver.isa) == ("cholesky", isa)
    assert problem.error_of(fit) <= TEN_DIGITS


@cases(*HARD)
def test_hard_data_gets_ten_digits_by_escalating(settings, isa):
    problem = problems.shared(**settings)
    fit = problem.fit()
    assert (fit.solver.method, fit.solver.isa) == ("precise", isa)
    assert problem.error_of(fit) <= TEN_DIGITS


@cases(*HARD)
def test_cholesky_refuses_hard_data(settings):
    with pytest.raises(gm.DataError, match=r"'cholesky' method can.*Use 'auto'"):
        problems.shared(**settings).fit(method="cholesky")


@cases(
    *({"outlier": (where, size)} for where in OUTLIERS for size in (1e3, 1e7)),
    *({"outlier": (where, 1e200)} for where in OUTLIERS[:4]),
    {"outlier": ("sampled x", -1e9), "offset": 1e9, "weights": 12},
    {"weights": 200},
    {"x_scale": 1e-300, "y_scale": 1e-300},
    {"x_scale": 1e307, "y_scale": 1e307},
    {"x_scale": 1e-310, "y_scale": 1e-310},
)
def test_outliers_and_extreme_ranges_get_ten_digits(settings, isa):
    problem = problems.shared(**settings)
    assert problem.error_of(problem.fit()) <= TEN_DIGITS


@pytest.mark.parametrize("size", [1e9, 1e13])
def test_one_huge_value_in_both_x_and_y_leaves_ten_digits(size):
    problem = problems.make(rows=200)
    problem.X[3, 0] = problem.y[3] = size
    assert problem.sensitivity < 1e-15
    assert problem.error_of(problem.fit()) <= TEN_DIGITS


@pytest.mark.parametrize("weight", [1e10, 1e26])
def test_one_huge_weight_leaves_ten_digits(weight):
    problem = Problem(*problems.benign(200), {"weights": np.r_[weight, np.ones(199)]})
    assert problem.sensitivity < 1e-15
    assert problem.error_of(problem.fit()) <= TEN_DIGITS


@pytest.mark.parametrize("decades", [10, 30])
def test_weights_may_undo_the_range_of_a_column(decades):
    rng = np.random.default_rng(0)
    x = 10 ** rng.uniform(-decades, decades, 200)
    problem = Problem(x, x * rng.normal(2, 1, 200), {"weights": x**-2})
    assert problem.error_of(problem.fit()) <= TEN_DIGITS


def test_weights_that_float64_cannot_span_are_refused():
    x = np.geomspace(1e-100, 1e100, 200)
    with pytest.raises(gm.DataError, match="'x1' is large only in rows whose weights"):
        gm.lm_fit(x, x, weights=x**-2)


@pytest.mark.parametrize("seed", range(40))
def test_combined_difficulties_get_ten_digits(seed, isa):
    problem = problems.shared(seed, **problems.random_settings(seed))
    assert problem.error_of(problem.fit()) <= TEN_DIGITS


@pytest.mark.parametrize("rows", [40, LARGE])
@cases({"condition": 1e10}, {"condition": 1e12}, {"noise": 1e-11}, {"noise": 1e-13})
def test_extreme_data_gets_the_digits_that_it_allows(settings, rows, isa):
    problem = problems.shared(rows=rows, **settings)
    assert problem.error_of(problem.fit()) <= problem.sensitivity


@pytest.mark.parametrize("copies", [1, 300])
@pytest.mark.parametrize("noise", [1e3, 1e7])
def test_quintic_with_large_residuals_is_exact_to_the_last_digits(noise, copies, isa):
    # Sixth differences are orthogonal to every quintic, so each coefficient is exactly 1.
    errors = np.convolve(np.arange(15) * 7 % 11 - 5, [1, -6, 15, -20, 15, -6, 1]) * noise
    X = np.arange(21.0)[:, None] ** np.arange(1, 6)
    fit = gm.lm_fit(np.tile(X, (copies, 1)), np.tile(1 + X.sum(axis=1) + errors, copies))
    assert_allclose(fit.coef, 1, rtol=1e-14)


def test_quintic_without_residuals_is_exact(isa):
    X = np.arange(21.0)[:, None] ** np.arange(1, 6)
    with pytest.warns(gm.GramianWarning, match="perfect fit"):
        fit = gm.lm_fit(X, 1 + X.sum(axis=1))
    assert_array_equal(fit.coef, 1)
    assert_allclose(fit.se, 0, atol=1e-14)


@pytest.mark.parametrize("rows", [82, 3000])
def test_tenth_degree_polynomial_far_from_zero_gets_ten_digits(rows, isa):
    rng = np.random.default_rng(0)
    x = rng.uniform(-8.8, -3.1, rows)
    problem = Problem(x[:, None] ** np.arange(1, 11), np.tanh(x + 6) + rng.normal(0, 3e-3, rows))
    assert problem.error_of(problem.fit()) <= TEN_DIGITS


@cases({"offset": 1e9}, {"noise": 1e-9}, {"condition": 1e7}, {"y_scale": 1e-150})
@pytest.mark.parametrize("rows", [300, LARGE])
def test_residuals_keep_ten_digits_beside_large_terms(settings, rows):
    problem = problems.shared(rows=rows, **settings)
    expected = exact.residuals(problem.X, problem.y)
    assert_allclose(problem.fit().residuals, expected, rtol=0, atol=TEN_DIGITS * expected.std())


@cases({"offset": 1e9}, {"condition": 1e4}, {"weights": 8}, {"x_scale": 1e150})
def test_leverages_sum_to_the_rank(settings, isa):
    assert problems.shared(**settings).fit().leverage.sum() == pytest.approx(5, rel=TEN_DIGITS)


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**900])
def test_scale_free_statistics_survive_where_squares_would_not(scale, method):
    X, y = problems.benign(300)
    solution = exact.solve(X, y)
    rss = (exact.residuals(X, y) ** 2).sum()
    fit = gm.lm_fit(X * scale, y * scale, method=method)
    assert_allclose(fit.t, solution.coef / solution.se, rtol=TEN_DIGITS)
    assert_allclose(fit.r2, 1 - rss / (300 * y.var()), rtol=TEN_DIGITS)
    assert_allclose(fit.sigma, np.sqrt(rss / 295) * scale, rtol=TEN_DIGITS)
