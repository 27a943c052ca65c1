"""A matrix's own constant column counts as the intercept, wherever it stands."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import gramian as gm
from core.problems import LARGE


def problem(rows=80, place=0, value=1.0):
    rng = np.random.default_rng(rows)
    X = pd.DataFrame(rng.normal(3, 1, (rows, 3)), columns=list("abc"))
    y = 100 + X.a + rng.normal(size=rows)
    with_constant = X.copy()
    with_constant.insert(place, "one", value)
    return X, with_constant, y, rng.uniform(1, 3, rows)


@pytest.mark.parametrize("rows", [80, LARGE])
@pytest.mark.parametrize(("place", "value"), [(0, 1.0), (2, 0.1), (3, -7.0)])
@pytest.mark.parametrize("vcov", ["classical", "HC1"])
def test_its_statistics_are_those_of_statsmodels(rows, place, value, vcov):
    _, X, y, weights = problem(rows, place, value)
    fit = gm.lm_fit(X, y, intercept=False, weights=weights, vcov=vcov)
    peer = sm.WLS(y, X, weights).fit(cov_type=vcov.replace("classical", "nonrobust"))
    assert_allclose(
        [fit.r2, fit.adj_r2, fit.tss, fit.df_model, fit.f_statistic],
        [peer.rsquared, peer.rsquared_adj, peer.centered_tss, peer.df_model, peer.fvalue],
        rtol=1e-8,
    )
    assert "uncentred" not in str(fit.summary())


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize(
    "result",
    [
        gm.vif,
        gm.correlation,
        gm.standardized,
        lambda fit: gm.anova(fit, type="overall"),
        lambda fit: gm.breusch_pagan(fit).statistic,
        lambda fit: gm.reset(fit, [3]).statistic,
        lambda fit: gm.best_subsets(fit).drop(columns="terms"),
        lambda fit: gm.step(fit, "forward").path[["rss", "r2", "aic"]],
        lambda fit: gm.step(fit).fit.r2,
        lambda fit: gm.prune_vif(fit, 1).fit.fitted,
        lambda fit: gm.submodel(fit, ["b"]).fitted,
        lambda fit: gm.check(fit).table["statistic"],
    ],
)
def test_what_follows_is_as_with_an_intercept(result, place):
    X, with_constant, y, _ = problem(place=place)
    own, expected = gm.lm_fit(with_constant, y, intercept=False), gm.lm_fit(X, y)
    assert_allclose(result(own), result(expected), rtol=1e-9, atol=1e-12)


def test_a_search_keeps_its_name_and_a_saved_fit_its_role(tmp_path):
    _, X, y, _ = problem()
    fit = gm.lm_fit(X, y, intercept=False)
    assert gm.step(fit, keep=["one", "c"]).fit.coef.index.tolist() == ["one", "a", "c"]
    fit.save(tmp_path / "model.json")
    assert gm.load(tmp_path / "model.json").r2 == fit.r2


def test_a_formula_and_a_column_of_zeros_keep_rs_rule():
    _, X, y, _ = problem()
    assert gm.lm("y ~ 0 + one + a", X.assign(y=y)).tss == pytest.approx(y @ y)
    with pytest.warns(gm.GramianWarning, match="all zero"):
        assert gm.lm_fit(X.assign(one=0), y, intercept=False).tss == pytest.approx(y @ y)
