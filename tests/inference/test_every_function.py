"""What holds for all of the package's functions alike."""

import math
import pickle
import tracemalloc
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import gramian as gm
from gramian.inference.augment import augment
from inference.r_inference import EIGHT_ROWS as D
from inference.r_inference import TABLES
from inference.test_residual_tests import RESIDUAL_TESTS
from quiet import quiet_lm, without_warnings

NEED_ROWS = [
    *RESIDUAL_TESTS,
    *(gm.skewness, gm.kurtosis, gm.box_cox, gm.check),
    *(gm.influence, gm.dfbetas, gm.outliers, augment),
]
NEED_NONE = [gm.vif, gm.correlation, gm.standardized]
NEED_NONE += [partial(gm.anova, type=type) for type in (1, 2, 3, "overall")]

DEGENERATE = {
    "no residual df": ("y ~ x", D[:2]),
    "one residual df": ("y ~ x", D[:3]),
    "one row": ("y ~ 1", D[:1]),
    "more columns than rows": ("y ~ x * z * g", D[:5]),
    "perfect": ("I(0.1 + 0.3 * x) ~ x + z", D),
    "perfect but for one row": ("y ~ x", D.assign(y=[1, 2, 3, 4, 5, 6, 7, 20])),
    "perfect with a square": ("I(x^2) ~ x", D),
    "constant response": ("y ~ x + g", D.assign(y=3.0)),
    "zero response": ("y ~ 0 + x", D.assign(y=0.0)),
    "intercept alone": ("y ~ 1", D),
    "nothing": ("y ~ 0", D),
    "offset alone": ("y ~ 0 + offset(x)", D),
    "zero column": ("y ~ 0 + I(0 * x)", D),
    "constant column": ("y ~ I(0 * x + 1)", D),
    "one-level logical": ("y ~ x * I(z > 0)", D),
    "huge": ("I(y * 1e200) ~ I(x * 1e-100) + g", D),
}


@pytest.mark.parametrize("name", DEGENERATE)
def test_a_degenerate_fit_gives_a_result_or_says_why_not(name):
    fit = quiet_lm(*DEGENERATE[name])
    with without_warnings():
        for function in [*NEED_ROWS, *NEED_NONE, lambda fit: gm.anova(fit, fit)]:
            with suppress(*([gm.DataError] if function is gm.box_cox else [])):
                assert repr(function(fit))


@pytest.mark.parametrize("name", ["no residual df", "perfect", "constant response"])
def test_rounding_errors_are_not_tested(name):
    fit = quiet_lm(*DEGENERATE[name])
    for test in [*RESIDUAL_TESTS, lambda fit: gm.linear_hypothesis(fit, "x = 1")]:
        assert math.isnan(test(fit).p_value)
        assert test(fit).notes
    assert gm.influence(fit).drop(columns="leverage").isna().all(axis=None)
    assert gm.dfbetas(fit).isna().all(axis=None)
    assert gm.outliers(fit).empty
    assert set(gm.check(fit).table["verdict"].drop("collinearity")) == {"not tested"}


@pytest.mark.parametrize("function", NEED_ROWS)
def test_changed_rows_give_no_answer_even_once_the_residuals_are_known(function):
    X, y = D[["x", "z"]].to_numpy().copy(), D["y"].to_numpy()
    fit = gm.lm_fit(X, y)
    function(fit), fit.residuals, fit.fitted, fit.leverage
    X[3, 1] += 1
    with pytest.raises(gm.DataError, match="changed"):
        function(fit)


def test_a_pickled_fit_does_what_needs_no_rows():
    fit = gm.lm("y ~ x * g", TABLES["large"])
    restored = pickle.loads(pickle.dumps(fit))
    for function in NEED_NONE:
        assert function(restored).equals(function(fit))
    for function in NEED_ROWS:
        with pytest.raises(gm.DataError, match="pickled"):
            function(restored)


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(0)
    return rng.standard_normal((60_000, 40)), rng.uniform(1, 2, 60_000), rng.uniform(1, 2, 60_000)


def test_no_design_matrix_is_built(wide):
    X, y, w = wide
    fit = gm.lm_fit(X, y, weights=w)
    narrow = [f for f in NEED_ROWS if f not in (gm.dfbetas, augment, gm.white, gm.box_cox)]
    for function in [*narrow, partial(gm.white, cross_products=False)]:
        function(gm.lm("y ~ x", D))
        tracemalloc.start()
        function(fit)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < X.nbytes / 2, function


def test_threads_change_no_bit(wide):
    X, y, w = wide
    one, many = (gm.lm_fit(X[:, :5], y, weights=w, threads=threads) for threads in (1, 5))
    assert gm.check(one).table.equals(gm.check(many).table)
    assert gm.dfbetas(one).equals(gm.dfbetas(many))
    assert gm.white(one) == gm.white(many)


def test_pandas_and_scipy_wait_until_they_are_needed(run_python):
    script = """
        import sys
        print(sorted({"pandas", "scipy"} & set(sys.modules)))
        gm.check(gm.lm_fit(np.arange(9.0), np.arange(9.0) ** 4))
        print("scipy.stats" in sys.modules)
    """
    assert run_python(script).split() == ["[]", "False"]
