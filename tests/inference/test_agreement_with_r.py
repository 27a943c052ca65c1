"""Against lmtest, car, sandwich, broom and MASS, to eight digits."""

import warnings
from functools import partial

import numpy as np
import pytest
from scipy import stats

import gramian as gm
from gramian.inference.augment import augment
from inference.r_inference import assert_agrees, cases_with, every_case, figures

COVARIANCES = {name: name for name in ("classical", "HC0", "HC1", "HC2", "HC3")} | {
    "firm": gm.Cluster("firm"),
    "firm_year": gm.Cluster("firm", "year"),
    "newey_west": gm.NeweyWest(lags=3),
}

RESIDUAL_TESTS = {
    "breusch_pagan": gm.breusch_pagan,
    "white": gm.white,
    "white_squares": partial(gm.white, cross_products=False),
    "durbin_watson": gm.durbin_watson,
    "durbin_watson_two_sided": partial(gm.durbin_watson, alternative="two-sided"),
    "breusch_godfrey": gm.breusch_godfrey,
    "breusch_godfrey_3": partial(gm.breusch_godfrey, order=3),
    "reset": gm.reset,
    "shapiro_wilk": gm.shapiro_wilk,
}


@every_case
@pytest.mark.parametrize("name", COVARIANCES)
def test_every_result_follows_the_covariance(case, name):
    fit, r = case.lm(vcov=COVARIANCES[name]), case.r["covariances"][name]
    kept = fit.coef.dropna().index
    assert_agrees(fit.se[kept], r["se"])
    assert_agrees(fit.p[kept[-1]], r["p"])
    assert_agrees(fit.confint(0.9)["lower"][kept[-1]], r["lower"])
    assert_agrees([fit.f_statistic, fit.f_pvalue], r["overall"])
    assert_agrees(figures(gm.linear_hypothesis(fit, *case.r["hypotheses"]))[:2], r["hypothesis"])
    interval = fit.predict(case.data.iloc[case.r["rows"][:2]], interval="confidence")
    assert_agrees(interval["upper"] - interval["fit"], r["margin"])


@every_case
@pytest.mark.parametrize("type", [1, 2, 3])
def test_anova(case, type):
    table, r = gm.anova(case.fit, type=type), case.r["anova"][type - 1]
    assert list(table.index) == [*r["labels"], "Residuals"]
    expected = np.array(r["values"], float)
    # For a term that adds nothing, drop1 gives rounding error where car gives NA.
    expected[expected[:, 0] == 0, 1] = np.nan
    assert_agrees(table[["df", "sum_sq", "f", "p_value"]][:-1], expected)
    assert_agrees(table.iloc[-1, :3], [case.fit.df_resid, case.fit.rss, case.fit.sigma**2])


@every_case
def test_nested_models(case):
    smaller = case.lm(case.r["smaller"])
    assert_agrees(gm.anova(smaller, case.fit).iloc[1], case.r["nested"])


@every_case
@pytest.mark.parametrize("name", RESIDUAL_TESTS)
def test_residual_test(case, name):
    assert_agrees(figures(RESIDUAL_TESTS[name](case.fit)), case.r["tests"][name])


@every_case
def test_moments_of_the_residuals(case):
    fit = case.fit
    assert_agrees([gm.skewness(fit), gm.kurtosis(fit)], case.r["tests"]["shape"])
    scaled = fit.residuals * (np.sqrt(case.data["w"].to_numpy()) if case.r["weights"] else 1)
    copies = ~np.isnan(scaled) * (case.data["f"].to_numpy() if case.r["frequencies"] else 1)
    residuals = np.repeat(scaled, copies)
    assert_agrees(figures(gm.jarque_bera(fit)), [*stats.jarque_bera(residuals), 2])
    assert_agrees(figures(gm.omnibus(fit)), [*stats.normaltest(residuals), 2])


@every_case
def test_influence(case):
    fit, rows = case.fit, case.r["rows"]
    assert_agrees(gm.influence(fit).loc[rows], case.r["influence"])
    # In a saturated cell, a row has no bearing on the other cells' coefficients.
    np.testing.assert_allclose(gm.dfbetas(fit).loc[rows[1]], case.r["dfbetas"], 1e-8, 1e-14)
    columns = [".fitted", ".hat", ".sigma", ".cooksd", ".std_resid"]
    assert_agrees(augment(fit).loc[rows[1], columns], case.r["augment"])
    assert_agrees(gm.outliers(fit, alpha=1).reset_index().iloc[0], case.r["outlier"])


@cases_with("vif")
def test_vif(case):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "There is no intercept")
        assert_agrees(gm.vif(case.fit)["vif"], case.r["vif"])


@every_case
def test_correlation(case):
    assert_agrees(gm.correlation(case.fit).iloc[0], case.r["correlation"])


@cases_with("box_cox")
def test_box_cox(case):
    result, r = gm.box_cox(case.fit, limits=(-5, 5)), case.r["box_cox"]
    assert_agrees([result.best, *result.interval], [r["best"], *r["interval"]])
    assert_agrees(result.profile.set_index("power")["log_lik"][[-2, 0.5, 1.3]], r["profile"])
