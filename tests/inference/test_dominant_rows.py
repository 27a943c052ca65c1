"""What rests on 1 - h keeps ten digits beside a row that the fit all but passes through."""

from decimal import Decimal, localcontext
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gramian as gm

ROW = 7
# Row 7's predictor, and its response unless that follows the predictor as the others' do.
OUTLIERS = [(1e4, None), (9_999_999, None), (1e10, None), (1e7, 3e7), (0.5, 1e7), (1e7, "no slope")]


@cache
def problem(rows, x_value, y_value):
    rng = np.random.default_rng(rows)
    x, y = rng.normal(size=(2, rows))
    x[ROW] = x_value
    if y_value != "no slope":
        y += x
        y[ROW] = y_value or y[ROW]
    with localcontext(prec=70):
        u, v = (np.array([Decimal(value) for value in column]) for column in (x, y))
        u, v = u - u.mean(), v - v.mean()
        squares = u @ u
        residuals = v - u * (u @ v) / squares
        remainders = 1 - Decimal(1) / rows - u * u / squares
        deleted, rss = residuals[ROW] / remainders[ROW], residuals @ residuals
        sigma_without = ((rss - residuals[ROW] * deleted) / (rows - 3)).sqrt()
        right = {
            f"HC{kind}": ((u * residuals) ** 2 / remainders**power).sum().sqrt() / squares
            for kind, power in (("0", 0), ("2", 1), ("3", 2))
        }
        right |= {
            "student_resid": deleted * remainders[ROW].sqrt() / sigma_without,
            "cooks_d": deleted**2 * (1 - remainders[ROW]) / 2 / (rss / (rows - 2)),
            "dfbetas": u[ROW] * deleted / squares.sqrt() / sigma_without,
            "left out": Decimal(y[ROW]) - deleted,
        }
    return x, y, {name: float(value) for name, value in right.items()}


@pytest.mark.filterwarnings("ignore:Nearly collinear")
@pytest.mark.parametrize("rows", [60, 20_000])
@pytest.mark.parametrize("outlier", OUTLIERS, ids=str)
class TestBesideAnOutlier:
    @pytest.mark.parametrize("vcov", ["HC0", "HC2", "HC3"])
    def test_robust_errors(self, rows, outlier, vcov, isa):
        x, y, right = problem(rows, *outlier)
        assert_allclose(gm.lm_fit(x, y, vcov=vcov).se["x1"], right[vcov], rtol=1e-10)

    def test_clusters_of_one_row_and_no_lags(self, rows, outlier):
        x, y, right = problem(rows, *outlier)
        assert_allclose(gm.lm_fit(x, y, vcov=gm.NeweyWest(0)).se["x1"], right["HC0"], rtol=1e-10)
        clustered = gm.lm_fit(x, y, vcov=gm.Cluster(np.arange(rows))).se["x1"]
        assert_allclose(clustered, right["HC0"] * (rows / (rows - 2)) ** 0.5, rtol=1e-10)

    def test_deletion_measures(self, rows, outlier):
        x, y, right = problem(rows, *outlier)
        fit = gm.lm_fit(x, y)
        for name in ("student_resid", "cooks_d"):
            assert_allclose(gm.influence(fit)[name][ROW], right[name], rtol=1e-10)
        assert_allclose(gm.dfbetas(fit)["x1"][ROW], right["dfbetas"], rtol=1e-10)
        assert_allclose(
            gm.cross_validate(fit, "loo").predictions[ROW], right["left out"], rtol=1e-10
        )

    def test_an_absorbed_constant_and_a_group(self, rows, outlier):
        x, y, right = problem(rows, *outlier)
        table = {"x": x, "y": y, "all": np.zeros(rows)}
        # Taking out the effects rounds the other rows to 1e-16 of the outlier's share of the mean.
        rounding = max(1e-10, 1e-15 * outlier[0] / rows)
        assert_allclose(
            gm.lm("y ~ x | all", table, vcov="HC3").se["x"], right["HC3"], rtol=rounding
        )
        fits = gm.lm_by("y ~ x", table, by="all", vcov="HC3")
        assert_allclose(fits.se["x"], right["HC3"], rtol=1e-10)


def test_a_row_with_a_direction_of_its_own_is_not_taken_for_an_outlier(method):
    rng = np.random.default_rng(0)
    x, z, y = rng.normal(size=(3, 5000))
    total = x + z
    total[ROW] += 5
    with pytest.warns(gm.GramianWarning, match="rest on 1 row of leverage 1"):
        fit = gm.lm_fit(np.column_stack([x, z, total]), y, vcov="HC3", method=method)
    assert fit.se.isna().tolist() == [False, True, True, True]


def test_leave_one_out_scores_the_others_beside_many_rows_that_are_alone():
    rng = np.random.default_rng(0)
    level, y = np.r_[np.arange(300) % 3, 3:123], rng.normal(size=420)
    means = np.array([y[:300][level[:300] == k].sum() for k in range(3)])
    expected = np.r_[(means[level[:300]] - y[:300]) / 99, [np.nan] * 120]
    for fit in (gm.lm("y ~ factor(g)", {"y": y, "g": level}), gm.lm_fit(np.eye(123)[level, 1:], y)):
        with pytest.warns(gm.GramianWarning, match="120"):
            assert_allclose(gm.cross_validate(fit, "loo").predictions, expected, rtol=1e-9)


def test_check_calls_a_leverage_of_one_a_problem():
    rng = np.random.default_rng(0)
    table = {"y": rng.normal(size=50), "x": rng.normal(size=50), "g": ["a"] * 49 + ["b"]}
    result = gm.check(gm.lm("y ~ x + g", table))
    assert "leverage" in result.problems
    assert "leverage 1 in 1 row" in str(result)
