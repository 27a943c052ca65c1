"""Every public function is right about a fit with fixed effects, or refuses it."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest

import gramian as gm
from effects.panels import assert_close, crossed, on_dummies

DATA = crossed()
FORMULA = "y ~ x * g + z | firm + year"
# The last row is a singleton.
FIT = gm.lm(FORMULA, pd.concat([DATA, DATA[:1].assign(firm=77)], ignore_index=True), weights="w")
DUMMIES = on_dummies(FORMULA, DATA, weights="w")

NORMALITY = ["jarque_bera", "omnibus", "shapiro_wilk"]
SHAPE = ["kurtosis", "skewness"]
TESTED_BELOW = ["anova", "fixed_effects", "linear_hypothesis", "plot_coefficients", "table"]
REFUSED = [
    name
    for name in gm.__all__
    if inspect.isfunction(function := getattr(gm, name))
    and next(iter(inspect.signature(function).parameters)) in ("fit", "fits")
    and name not in NORMALITY + SHAPE + TESTED_BELOW
]


@pytest.mark.parametrize("name", REFUSED)
def test_function_refuses(name):
    with pytest.raises(gm.DataError, match=f"gm.{name}.* with absorbed fixed effects"):
        getattr(gm, name)(FIT, *[["z"]] * (name == "submodel"))


@pytest.mark.parametrize(
    "call",
    [
        lambda: FIT.leverage,
        lambda: FIT.with_vcov("HC2"),
        lambda: gm.lm(FORMULA, DATA, vcov="HC3"),
        lambda: FIT.predict(DATA, interval="confidence"),
        lambda: gm.plot_coefficients(FIT, standardized=True),
    ],
)
def test_what_needs_leverage_is_refused(call):
    with pytest.raises(gm.DataError, match="with absorbed fixed effects"):
        call()


@pytest.mark.parametrize("weights", [{}, {"weights": "w", "freq_weights": "copies"}])
def test_one_factor_has_its_leverage(weights):
    formula = "y ~ x * g | firm"
    fit, dummies = gm.lm(formula, DATA, **weights), on_dummies(formula, DATA, **weights)
    names = fit.coef.index
    pd.testing.assert_frame_equal(gm.influence(fit), gm.influence(dummies), rtol=1e-8)
    assert_close(fit.augment().iloc[:, -6:], dummies.augment().iloc[:, -6:])
    assert_close(gm.dfbetas(fit), gm.dfbetas(dummies)[names])
    assert_close(gm.outliers(fit, 1), gm.outliers(dummies, 1))
    for vcov in ("HC2", "HC3"):
        assert_close(fit.with_vcov(vcov).se, dummies.with_vcov(vcov).se[names])
    expected = dummies.predict(DATA.assign(f0=pd.Categorical(DATA.firm)), "prediction")
    assert_close(pickle.loads(pickle.dumps(fit)).predict(DATA, "prediction"), expected)
    with pytest.raises(gm.DataError, match="robust errors of predictions"):
        fit.with_vcov("HC1").predict(DATA, "confidence")


def test_one_factor_is_plotted_as_its_dummies_are():
    def curves(fit):
        return np.vstack([line.get_xydata() for axes in gm.plot(fit).axes for line in axes.lines])

    few = DATA[:30]
    assert_close(curves(gm.lm("y ~ x | shift", few)), curves(on_dummies("y ~ x | shift", few)), 6)


def test_fit_without_effects_has_none_to_give():
    with pytest.raises(gm.DataError, match="no fixed effects"):
        gm.fixed_effects(DUMMIES)


@pytest.mark.parametrize("name", NORMALITY + SHAPE)
def test_shape_of_the_residuals(name):
    own, expected = (getattr(gm, name)(fit) for fit in (FIT, DUMMIES))
    if name in NORMALITY:
        own, expected = own.p_value, expected.p_value
    assert own == pytest.approx(expected, rel=1e-7)


def test_linear_hypothesis():
    own, expected = (gm.linear_hypothesis(fit, "x = 2", "gb = gc") for fit in (FIT, DUMMIES))
    assert own.df == expected.df
    assert own.statistic == pytest.approx(expected.statistic, rel=1e-9)


@pytest.mark.parametrize("kind", [1, 2, 3, "overall"])
def test_anova_by_term(kind):
    own, expected = (gm.anova(fit, type=kind) for fit in (FIT, DUMMIES))
    if kind == 1:
        both = expected.loc[["f0", "f1"], ["df", "sum_sq"]].sum()
        assert_close(own.loc["(Fixed effects)", ["df", "sum_sq"]], both)
        own = own[1:]
    expected = expected.drop(["f0", "f1"], errors="ignore")
    pd.testing.assert_frame_equal(own, expected, rtol=1e-8)


def test_anova_of_nested_models():
    formulas = ["y ~ x | firm", "y ~ x + z | firm", "y ~ poly(x, 2) + z | firm + year"]
    pooled = gm.lm("y ~ x", DATA)
    own = gm.anova(pooled, *(gm.lm(formula, DATA) for formula in formulas))
    expected = gm.anova(pooled, *(on_dummies(formula, DATA) for formula in formulas))
    pd.testing.assert_frame_equal(own, expected, rtol=1e-8)
    assert gm.anova(gm.lm("y ~ 1 | firm", DATA), gm.lm("y ~ 1 | year + firm", DATA)).df[2] == 6
    with pytest.raises(gm.DataError, match="not nested"):
        gm.anova(gm.lm("y ~ x | year", DATA), gm.lm("y ~ x | firm", DATA))


def test_augment_has_the_effects_and_nothing_that_needs_leverage():
    table = FIT.augment()
    assert table.columns.tolist() == ["y", "x", "g", "z", "firm", "year", "w", ".fitted", ".resid"]
    assert table.firm.tolist() == DATA.firm.tolist()
    assert_close(table[".resid"], DUMMIES.residuals)


def test_matrices_and_the_equation():
    names = FIT.coef.index
    assert_close(FIT.xtx_inv, DUMMIES.xtx_inv.loc[names, names])
    assert_close(np.linalg.solve(FIT.xtx, FIT.xty), FIT.coef)
    assert FIT.equation().endswith("* x:gc + effect(firm) + effect(year)")
    pd.testing.assert_frame_equal(FIT.glance(), DUMMIES.glance(), rtol=1e-9)


@pytest.mark.parametrize("style", ["r", "statsmodels"])
def test_summary_names_the_effects(style):
    text = " ".join(str(FIT.summary(style)).split())
    assert "Fixed effects: firm (40), year (7)" in text
    assert "Dropped 1 singleton" in text
    assert f"{FIT.within_r2:.4f}"[:4] in text.split("ithin R-squared")[1][:12]
    assert "uncent" not in text
    assert "Fixed effects: firm (40)" in str(gm.lm("y ~ 1 | firm", DATA, vcov="HC1").summary(style))


def test_table_has_rows_for_the_effects():
    lines = [line.split() for line in str(gm.table(gm.lm("y ~ x", DATA), FIT)).splitlines()]
    assert ["Fixed", "effects", "firm,", "year"] in lines
    assert ["Within", "R-squared", f"{FIT.within_r2:.4f}"] in lines
    assert not any("uncentred." in line for line in lines)


def test_plot_of_coefficients():
    (axes, *_) = gm.plot_coefficients(FIT).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == FIT.coef.index.tolist()
