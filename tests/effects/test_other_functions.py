"""The functions of a fit with fixed effects, beyond what tests/composition crosses."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special

import gramian as gm
from effects.panels import assert_close, crossed, few_movers, on_dummies, with_columns
from quiet import quiet_lm

DATA = crossed()
FORMULA = "y ~ x * g + z | firm + year"
# The last row is a singleton.
FIT = gm.lm(FORMULA, pd.concat([DATA, DATA[:1].assign(firm=77)], ignore_index=True), weights="w")
DUMMIES = on_dummies(FORMULA, DATA, weights="w")

NORMALITY = ["jarque_bera", "omnibus", "shapiro_wilk"]
SHAPE = ["kurtosis", "skewness"]


@pytest.mark.parametrize("name", ["leverage", "HC2", "HC3", "influence", "intervals", "loo"])
def test_leverage_is_refused_past_5000_levels_besides_the_largest_factor(name):
    row = np.arange(30_000)
    data = with_columns(np.random.default_rng(0), worker=row // 5, firm=row * 7 % 5001)
    fit = gm.lm("y ~ x | worker + firm", data)
    call = {
        "leverage": lambda: fit.leverage,
        "influence": lambda: gm.influence(fit),
        "intervals": lambda: fit.predict(data[:3], "confidence"),
        "loo": lambda: gm.cross_validate(fit, "loo"),
    }.get(name, lambda: fit.with_vcov(name))
    with pytest.raises(gm.DataError, match="These have 5001, and the limit is 5000"):
        call()
    assert fit.augment().columns[-2:].tolist() == [".fitted", ".resid"]


@pytest.mark.parametrize("effects", ["worker + firm", "firm + year + worker", "firm^year + worker"])
def test_leverage_where_few_rows_join_the_levels(effects):
    data, formula = few_movers(workers=200, firms=40), f"y ~ x + z | {effects}"
    fit = quiet_lm(formula, data, weights="w")
    data = data[~np.isnan(fit.residuals)]
    fit, dummies = quiet_lm(formula, data, weights="w"), on_dummies(formula, data, weights="w")
    assert_close(fit.leverage, dummies.leverage)
    assert fit.leverage.sum() == pytest.approx(fit.rank, rel=1e-10)


@pytest.mark.parametrize("is_sorted", [False, True])
def test_durbin_watson_samples_the_effects_of_a_large_panel(is_sorted):
    rng, rows = np.random.default_rng(2), 800_000
    worker = np.arange(rows) * 300 // rows if is_sorted else rng.integers(300, size=rows)
    data = with_columns(rng, worker=worker, firm=(np.arange(rows) // 3 + worker) % 280)
    own = gm.durbin_watson(gm.lm("y ~ x | worker + firm", data))
    expected = gm.durbin_watson(gm.lm("y ~ x + factor(firm) + factor(worker)", data))
    assert "about two digits" in own.notes[0]
    assert not expected.notes
    assert special.ndtri(own.p_value) == pytest.approx(special.ndtri(expected.p_value), abs=0.01)


def test_robust_intervals_leave_out_a_singleton_and_an_unseen_level():
    new = pd.concat([DATA[:3], DATA[:2].assign(firm=[77, 78])], ignore_index=True)
    with pytest.warns(gm.GramianWarning, match="Not estimable, and so NaN: 2 rows"):
        own = FIT.with_vcov("HC1").predict(new, "confidence")
    coded = DATA.assign(f0=pd.Categorical(DATA.firm), f1=pd.Categorical(DATA.year))
    expected = DUMMIES.with_vcov("HC1").predict(coded[:3], "confidence")
    assert_close(own[:3], expected)
    assert own[3:].isna().all(axis=None)
    with pytest.raises(gm.DataError, match="takes the rows"):
        pickle.loads(pickle.dumps(FIT.with_vcov("HC1"))).predict(new, "confidence")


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


def test_augment_has_the_effects():
    table = FIT.augment()
    assert table.columns[:8].tolist() == ["y", "x", "g", "z", "firm", "year", "w", ".fitted"]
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
    assert ["firm", "fixed", "effects", "No", "Yes"] in lines
    assert ["year", "fixed", "effects", "No", "Yes"] in lines
    assert ["Within", "R-squared", f"{FIT.within_r2:.4f}"] in lines
    assert not any("uncentred." in line for line in lines)


def test_plot_of_coefficients():
    (axes, *_) = gm.plot_coefficients(FIT).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == FIT.coef.index.tolist()
