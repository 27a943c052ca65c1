import numpy as np
import pandas as pd
import pytest

import gramian as gm
from effects.panels import assert_close, assert_same_model, crossed, few_movers, on_dummies

DATA = crossed()
STATISTICS = [
    "rank",
    "df_model",
    "df_resid",
    "sigma",
    "adj_r2",
    "f_statistic",
    "f_pvalue",
    "aic",
    "bic",
]


def assert_same_inference(fit, dummies):
    assert_same_model(fit, dummies)
    names = fit.coef.index
    assert_close(fit.cov, dummies.cov.loc[names, names])
    for name in STATISTICS:
        assert getattr(fit, name) == pytest.approx(getattr(dummies, name), rel=1e-9, abs=0), name


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x + z | firm",
        "y ~ x + z | firm + year",
        "y ~ x | year + firm + state + shift",
        "y ~ x | firm + state^year",
        "y ~ x | state^year^shift",
        "y ~ 1 | firm + year",
        "y ~ x * g + offset(z) | firm + year",
        "y ~ C(g, sum) * poly(x, 3) + log(w) + I(z > 0) | firm + year",
        "y ~ x:factor(year) | firm + year",
    ],
)
def test_fit_is_that_on_dummies(formula, isa):
    data = crossed(3000)
    assert_same_inference(gm.lm(formula, data), on_dummies(formula, data))


@pytest.mark.parametrize("effects", ["firm", "firm + year", "year + state + firm"])
@pytest.mark.parametrize(
    "weights",
    [{"weights": "w"}, {"freq_weights": "copies"}, {"weights": "w", "freq_weights": "copies"}],
)
def test_weights_and_gaps(effects, weights, method):
    data = DATA.astype({"firm": float})
    data.loc[::17, "x"] = data.loc[::23, "firm"] = np.nan
    data.loc[::29, ["w", "copies"]] = 0
    formula = f"y ~ x + g | {effects}"
    fit = gm.lm(formula, data, method=method, **weights)
    assert_same_inference(fit, on_dummies(formula, data, **weights))
    assert "(x: 53, firm: 40)" in fit.notes[0]


@pytest.mark.parametrize(
    "vcov", ["HC0", "HC1", gm.Cluster("state"), gm.NeweyWest(3, "year", "firm")], ids=str
)
def test_robust_errors_are_those_on_dummies(vcov):
    formula = "y ~ x + g | firm + year"
    fit = gm.lm(formula, DATA, weights="w").with_vcov(vcov)
    dummies = on_dummies(formula, DATA, weights="w", vcov=vcov)
    assert_close(fit.se, dummies.se[fit.coef.index])
    slopes = gm.linear_hypothesis(dummies, "x = gb = gc = 0")
    assert (fit.f_statistic, fit.f_pvalue) == pytest.approx(
        (slopes.statistic, slopes.p_value), rel=1e-7, abs=0
    )
    assert fit.glance().p_value[0] == fit.f_pvalue


def test_within_r2_is_the_gain_over_the_effects_alone():
    fit = gm.lm("y ~ x + z | firm + year", DATA)
    alone = gm.lm("y ~ factor(firm) + factor(year)", DATA)
    assert fit.within_r2 == pytest.approx(1 - fit.rss / alone.rss, rel=1e-12)
    assert np.isnan(alone.within_r2)


@pytest.mark.parametrize("effects", ["worker + firm", "firm + year + worker"])
@pytest.mark.parametrize("reach", [1, 6])
def test_workers_who_seldom_move(effects, reach, isa):
    data, formula = few_movers(240, 80, reach=reach), f"y ~ x + z | {effects}"
    assert_same_inference(gm.lm(formula, data, weights="w"), on_dummies(formula, data, weights="w"))


def test_components_that_no_row_connects():
    data = DATA.assign(year=DATA.year + 10 * (DATA.firm % 3))
    formula = "y ~ x + z | firm + year"
    fit, dummies = gm.lm(formula, data), on_dummies(formula, data)
    assert_same_model(fit, dummies)
    assert fit.df_resid == dummies.df_resid
    assert "firm and year fall into 3 sets" in fit.notes[0]


def test_factor_nested_in_another_adds_nothing():
    data = DATA.assign(sector=DATA.firm // 5)
    fit = gm.lm("y ~ x | sector + firm + year", data)
    assert_same_model(fit, on_dummies("y ~ x | firm + year", data))


def test_singletons_go_until_none_is_left():
    # Dropping the row of firm 90 leaves year 50 alone, and dropping that leaves firm 91 alone.
    chain = DATA[:3].assign(firm=[90, 91, 91], year=[50, 50, 0], y=[1e15, -1e15, 1e15])
    fit = gm.lm("y ~ x | firm + year", pd.concat([DATA, chain], ignore_index=True))
    without = on_dummies("y ~ x | firm + year", DATA)
    assert fit.notes[0].startswith("Dropped 3 singletons")
    assert (fit.nobs, fit.df_resid) == (without.nobs, without.df_resid)
    assert_close(fit.residuals, np.append(without.residuals, [np.nan] * 3))
    assert fit.r2 == pytest.approx(without.r2, rel=1e-12)
    assert len(fit.model_matrix()) == len(DATA)


def test_only_rows_that_count_keep_a_singleton_company():
    extra = DATA[:5].assign(firm=[90, 91, 91, 92, 92], copies=[2, 1, 0, 1, 1])
    extra.loc[4, "x"] = np.nan
    fit = gm.lm("y ~ x | firm", pd.concat([DATA, extra], ignore_index=True), freq_weights="copies")
    assert np.isnan(fit.residuals[-5:]).tolist() == [False, True, True, True, True]
    assert fit.nobs == DATA.copies.sum() + 2
    assert fit.notes[1] == "Dropped 1 row of weight 0."
    assert fit.notes[2].startswith("Dropped 2 singletons")


def test_model_matrix_keeps_its_effects():
    formula = "y ~ x * C(g, sum) | firm"
    matrix = gm.lm(formula, DATA).model_matrix()
    pd.testing.assert_frame_equal(matrix, on_dummies(formula, DATA).model_matrix()[matrix.columns])
