"""Influence, collinearity and Box-Cox, beyond what R can be asked."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from data.libraries import LIBRARIES
from gramian.inference.augment import augment
from inference.r_inference import EIGHT_ROWS as D
from inference.r_inference import TABLES, assert_agrees
from quiet import quiet_lm

LARGE = TABLES["large"]
WHOLE = LARGE.dropna()
RESULTS = [".fitted", ".resid", ".hat", ".sigma", ".cooksd", ".std_resid"]


def test_row_results_keep_the_inputs_index_and_its_gaps():
    data = D.assign(x=D["x"].mask(D.index == 1), w=[1, 1, 1, 0, 1, 1, 1, 1]).set_axis([*"aabcdefg"])
    fit = gm.lm("y ~ x", data, weights="w")
    for table in (gm.influence(fit), gm.dfbetas(fit)):
        assert table.index.equals(data.index)
        assert_array_equal(np.flatnonzero(table.isna().any(axis=1)), [1, 3])
    assert list(augment(fit).index) == list("abdefg")
    assert sorted(gm.outliers(fit, alpha=1).index) == list("abdefg")


def test_a_row_of_leverage_one_has_no_deletion_measures():
    fit = gm.lm("y ~ x + one", D.assign(one=[0] * 7 + [1]))
    assert_array_equal(gm.influence(fit).iloc[-1], [1] + [np.nan] * 5)
    worst = gm.outliers(fit, alpha=1).iloc[0]
    assert_agrees(worst["bonferroni_p"], min(7 * worst["p_value"], 1))


@pytest.mark.parametrize("alpha", [1e-30, 1e-3, 0.05, 0.999])
def test_outliers_are_exactly_the_rows_within_alpha(alpha):
    rng = np.random.default_rng(0)
    fit = gm.lm_fit(rng.standard_normal(20_000), rng.standard_t(3, 20_000))
    every = gm.outliers(fit, alpha=1)
    assert len(every) == 20_000
    assert every["student_resid"].abs().is_monotonic_decreasing
    assert 0 < len(gm.outliers(fit, alpha)) < 200
    pd.testing.assert_frame_equal(gm.outliers(fit, alpha), every[every["bonferroni_p"] <= alpha])


@pytest.mark.parametrize("library", LIBRARIES)
def test_augment_has_the_model_frame(library):
    data = LIBRARIES[library](D)
    table = augment(gm.lm("log(y) ~ poly(x, 2, raw=TRUE) + g + I(z > 3)", data, weights="z"))
    powers = ["poly(x, 2, raw = TRUE)1", "poly(x, 2, raw = TRUE)2"]
    assert list(table) == ["log(y)", *powers, "g", "I(z > 3)", "z", *RESULTS]
    assert list(table["g"]) == list(D["g"])
    assert_array_equal(table[["I(z > 3)", powers[1]]].T, [D["z"] > 3, D["x"] ** 2])
    assert_agrees(table[".fitted"] + table[".resid"], np.log(D["y"]))


def test_augment_of_arrays_loses_no_column_to_a_clash_of_names():
    X = D[["x", "z"]].to_numpy()
    table = augment(gm.lm_fit(X, D["y"].to_numpy(), names=["y", ".hat"]))
    assert list(table) == ["y", "y_", ".hat_", *RESULTS]
    assert_array_equal(table.iloc[:, :3], D[["y", "x", "z"]])


def test_vif_is_of_the_model_without_its_aliased_columns():
    table = gm.vif(quiet_lm("y ~ x + z + s + g", WHOLE))
    assert_array_equal(table.loc["s"], [np.nan, 0])
    assert_agrees(table.drop("s"), gm.vif(gm.lm("y ~ x + z + g", WHOLE)))


def test_a_huge_vif_keeps_its_digits():
    a, b = np.tile([1.0, -1], 4), np.repeat([1.0, -1], 4)
    fit = gm.lm_fit(np.column_stack([a + 1e5, a + b / 2**20]), D["y"].to_numpy())
    assert_agrees(gm.vif(fit)["vif"], [1 + 2**40] * 2)


def test_vif_warns_that_it_is_uncentred_without_an_intercept():
    with pytest.warns(gm.GramianWarning, match="uncentred"):
        gm.vif(gm.lm("y ~ 0 + x + z", D))


def test_a_constant_column_has_no_correlation():
    data = D.assign(c=0.1, s=D["x"] + D["z"])
    matrix = gm.correlation(quiet_lm("y ~ x + c + z + s", data))
    assert matrix["c"].isna().all()
    assert_agrees(matrix.drop(index="c", columns="c"), data[["x", "z", "s"]].corr())


@pytest.mark.parametrize("right", ["x + z + g", "x * g + flag", "g + z:g", "0 + g + x"])
def test_standardized_slopes_are_those_of_rescaled_variables(right):
    rescaled = WHOLE.assign(**{name: WHOLE[name] / WHOLE[name].std() for name in "xyz"})
    expected = gm.lm(f"y ~ {right}", rescaled).coef.drop("(Intercept)", errors="ignore")
    slopes = gm.standardized(gm.lm(f"y ~ {right}", WHOLE))
    assert slopes.index.equals(expected.index)
    assert_agrees(slopes, expected)


def test_a_lone_standardized_slope_is_the_weighted_correlation():
    fit = gm.lm("y ~ x", LARGE, weights="w", freq_weights="f")
    assert_agrees(gm.standardized(fit) ** 2, [fit.r2])


def test_dummies_in_an_array_stay_zero_and_one():
    fit = gm.lm("y ~ x + g", WHOLE)
    of_arrays = gm.lm_fit(fit.model_matrix().iloc[:, 1:], WHOLE["y"])
    assert_agrees(gm.standardized(of_arrays), gm.standardized(fit))


@pytest.mark.parametrize(
    ("response", "power", "words"),
    [("exp(x)", 0, "try log(v)"), ("I(x^2)", 0.5, "try I((v)^0.5)"), ("x", 1, "no transformation")],
)
def test_box_cox_finds_the_power_that_straightens(response, power, words):
    x = np.linspace(1, 5, 400)
    noisy = x + np.tile([0.01, -0.01, -0.01, 0.01], 100)
    v = {"exp(x)": np.exp(noisy), "I(x^2)": noisy**2, "x": noisy}[response]
    result = gm.box_cox(gm.lm("v ~ x", {"v": v, "x": x}))
    assert result.interval[0] < power < result.interval[1] < result.interval[0] + 0.01
    assert words in str(result)
    assert_array_equal(result.profile["power"], np.arange(-20, 21) / 10)


def test_box_cox_of_an_exact_power():
    result = gm.box_cox(gm.lm("I(x^3) ~ x", D))
    assert_allclose([result.best, *result.interval], 1 / 3, atol=1e-6)


def test_box_cox_says_when_it_meets_its_limits():
    result = gm.box_cox(gm.lm("y ~ x", LARGE), limits=(1.5, 2))
    assert result.best == result.interval[0] == 1.5
    assert "stopped at its limits" in str(result)


@pytest.mark.parametrize(
    ("formula", "words"),
    [("I(y - 2.5) ~ x", "is not in row 0"), ("y ~ x + offset(z)", "offset")],
)
def test_box_cox_refuses_what_has_no_powers(formula, words):
    with pytest.raises(gm.DataError, match=words):
        gm.box_cox(gm.lm(formula, D))
