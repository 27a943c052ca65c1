"""Where a few columns of many are the trouble, only their products are summed again exactly."""

from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import exact
import gramian as gm
from core import problems
from core.problems import TEN_DIGITS, Problem
from quiet import quietly

ROWS, COLUMNS = 3000, 32


def timestamps(X, rng):
    X[:, 5] = np.sort(rng.uniform(1.7e9, 1.73e9, ROWS))
    X[:, 31] = X[:, 5] + rng.exponential(60, ROWS)


def raw_polynomial(X, rng):
    X[:, 10:13] = rng.uniform(1990, 2020, (ROWS, 1)) ** np.arange(1, 4)


def nearly_a_sum(X, rng, departure=3e-8):
    """Too near for float64 sums to tell from an alias."""
    X[:, 31] = X[:, 0] - 3 * X[:, 20] + departure * rng.normal(size=ROWS)


def nearly_constant_sum(X, rng):
    X[:, 2] = 7 - X[:, 1] + 1e-5 * rng.normal(size=ROWS)


@cache
def troubled(trouble, weighted):
    rng = np.random.default_rng(3)
    X, y = problems.benign(ROWS, COLUMNS)
    trouble(X, rng)
    return Problem(X, y, {"weights": rng.uniform(0.1, 9, ROWS)} if weighted else {})


@pytest.mark.parametrize(
    ("trouble", "weighted"),
    [
        (timestamps, False),
        (timestamps, True),
        (raw_polynomial, False),
        (nearly_a_sum, False),
        (nearly_constant_sum, True),
    ],
)
def test_a_few_hard_columns_keep_ten_digits(trouble, weighted, isa):
    problem = troubled(trouble, weighted)
    with pytest.raises(gm.DataError, match="'cholesky' method can"):
        problem.fit(method="cholesky")
    fit = problem.fit()
    assert fit.solver.method == "cholesky"
    assert problem.error_of(fit) <= fit.solver.estimated_error <= TEN_DIGITS


@cache
def with_a_rounded_sum(origin):
    X, y = problems.benign(ROWS, COLUMNS)
    X[:, 3] += origin
    X[:, 30] = X[:, 3] + X[:, 17]
    return X, Problem(np.delete(X, 30, axis=1), y)


@pytest.mark.parametrize("origin", [0, 1e9])
def test_a_rounded_sum_is_aliased(origin, isa):
    X, without = with_a_rounded_sum(origin)
    with pytest.warns(gm.GramianWarning, match="'x31' is aliased.*of 'x4'.* 'x18'"):
        fit = gm.lm_fit(X, without.y)
    assert (fit.aliased, fit.solver.method) == (["x31"], "cholesky")
    assert without.solution.error_of(fit.coef.dropna(), fit.se.dropna()) <= TEN_DIGITS


def test_a_few_columns_that_stay_in_doubt_take_the_precise_route():
    problem = troubled(partial(nearly_a_sum, departure=1e-9), False)
    fit = problem.fit()
    assert fit.solver.method == "precise"
    assert problem.error_of(fit) <= TEN_DIGITS


def test_many_hard_columns_take_the_precise_route():
    problem = problems.shared(rows=2000, columns=33, condition=1e6)
    fit = problem.fit()
    assert fit.solver.method == "precise"
    assert problem.error_of(fit) <= TEN_DIGITS


def test_rows_that_come_in_several_batches_keep_ten_digits():
    rng = np.random.default_rng(0)
    X, y = problems.benign(70_000, COLUMNS)
    X[:, 0] = np.linspace(1e6, 2e6, len(X))
    X[:, 9] = X[:, 0] + rng.normal(size=len(X))
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    # Computed columns are made a batch at a time.
    fit = gm.lm("y ~ " + " + ".join(f"I(x{j} * 1)" for j in range(COLUMNS)), table)
    assert fit.solver.method == "cholesky"
    assert exact.solve(X, y).error_of(fit.coef, fit.se) <= TEN_DIGITS


def test_what_follows_the_fit_agrees_with_the_precise_route(tmp_path):
    problem = troubled(timestamps, False)
    fit, precise = problem.fit(), problem.fit(method="precise")
    fit.save(tmp_path / "model")
    assert_array_equal(gm.load(tmp_path / "model").se, fit.se)
    for result in [
        lambda fit: fit.with_vcov("HC1").se,
        lambda fit: gm.durbin_watson(fit).p_value,
        lambda fit: gm.cross_validate(fit, 3).rmse,
        lambda fit: gm.anova(fit, type=2).sum_sq,
        lambda fit: quietly(gm.submodel, fit, ["x6", "x7", "x32"]).se,
    ]:
        assert_allclose(result(fit), result(precise), rtol=1e-8)
    assert_allclose(fit.residuals, exact.residuals(problem.X, problem.y), atol=1e-10)


def test_threads_change_no_bit():
    problem = troubled(timestamps, True)
    one, three = (problems.results_of(problem.fit(threads=threads)) for threads in (1, 3))
    assert_array_equal(one, three)
