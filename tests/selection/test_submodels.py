import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import exact
import gramian as gm
from gramian.errors import StaleDataError
from selection.r_searches import TABLE
from selection.refits import quietly

COMPLETE = TABLE.dropna(subset="gap")


@pytest.mark.parametrize(
    ("scope", "terms", "formula"),
    [
        ("y ~ gap + x * g + h", ["x:g", "g", "x"], "y ~ x + g + x:g"),
        ("y ~ gap + x * g", ["x:g"], "y ~ x:g"),
        ("y ~ 0 + g + gap + h + x", ["x", "h"], "y ~ 0 + h + x"),
        ("y ~ C(g, sum) * h + gap", ["C(g, sum)"], "y ~ C(g, sum)"),
        ("log(w) ~ gap + offset(o) + k + x", ["x"], "log(w) ~ x + offset(o)"),
        ("y ~ gap + g", [], "y ~ 1"),
        ("y ~ 0 + gap + offset(o)", [], "y ~ 0 + offset(o)"),
    ],
)
def test_it_is_the_fit_of_its_own_formula_on_the_same_rows(scope, terms, formula, method):
    options = {"weights": "w0", "freq_weights": "f"}
    part = gm.submodel(gm.lm(scope, TABLE, method=method, **options), terms)
    own = gm.lm(formula, COMPLETE, **options)
    assert isinstance(part, gm.Fit)
    assert repr(part).startswith(f"{formula}\n")
    pd.testing.assert_frame_equal(part.tidy(), own.tidy(), rtol=1e-9, atol=0)
    assert_allclose(part.residuals[COMPLETE.index], own.residuals, rtol=1e-9)
    assert gm.cross_validate(part).rmse == pytest.approx(gm.cross_validate(own).rmse, rel=1e-10)
    needed = TABLE[list(own._results.specification.terms.columns)]
    for fit in (part, pickle.loads(pickle.dumps(part))):
        assert_allclose(fit.predict(needed), own.predict(needed), rtol=1e-10)
        assert fit.score(needed).rmse == pytest.approx(own.score(needed).rmse, rel=1e-10)


def test_only_its_own_terms_are_learnt_again_in_cross_validation():
    part = gm.submodel(gm.lm("y ~ cut(z, 3) + g + ns(x, 3)", TABLE), ["ns(x, 3)"])
    ours, own = (gm.cross_validate(fit) for fit in (part, gm.lm("y ~ ns(x, 3)", TABLE)))
    assert_allclose(ours.predictions, own.predictions, rtol=1e-10)
    assert ours.notes == own.notes


def test_the_diagnostics_take_it():
    part = gm.submodel(gm.lm("y ~ x + q + g + k + z", TABLE), ["x", "g", "z"])
    own = gm.lm("y ~ x + g + z", TABLE)
    for table in (gm.anova, gm.vif, gm.influence):
        pd.testing.assert_frame_equal(table(part), table(own), rtol=1e-9, atol=0)
    for report in (gm.check, gm.white, gm.reset, gm.Fit.summary):
        assert repr(report(part)) == repr(report(own))


@pytest.mark.filterwarnings("ignore:The two-way covariance had")
@pytest.mark.parametrize("is_given_later", [False, True])
@pytest.mark.parametrize(
    "vcov", ["HC3", gm.NeweyWest(2), gm.Cluster("k"), gm.Cluster(np.arange(60) % 9, "k")], ids=repr
)
def test_it_keeps_the_kind_of_covariance(vcov, is_given_later):
    formula = "y ~ x + q + z"
    scope = (
        gm.lm(formula, TABLE).with_vcov(vcov)
        if is_given_later
        else gm.lm(formula, TABLE, vcov=vcov)
    )
    assert_allclose(gm.submodel(scope, "x").se, gm.lm("y ~ x", TABLE, vcov=vcov).se, rtol=1e-9)


def test_a_pickled_fit_says_that_it_cannot_keep_its_covariance():
    scope = pickle.loads(pickle.dumps(gm.lm("y ~ x + q", TABLE, vcov="HC3")))
    with pytest.warns(gm.GramianWarning, match="HC3.*are classical"):
        assert_allclose(gm.submodel(scope, "x").se, gm.lm("y ~ x", TABLE).se, rtol=1e-10)


@pytest.mark.parametrize("columns", [["x", "u"], ["z"], []])
@pytest.mark.parametrize("is_named", [True, False])
def test_an_array_fit_predicts_from_its_own_columns_or_from_all(columns, is_named):
    X, y = TABLE[["x", "z", "q", "u"]], TABLE["y"]
    whole = gm.lm_fit(X if is_named else X.to_numpy(), y)
    names = dict(zip(X, whole.coef.index[1:], strict=True))
    part = gm.submodel(gm.submodel(whole, [names[c] for c in "xzu"]), [names[c] for c in columns])
    part = pickle.loads(pickle.dumps(part))
    expected = gm.lm(" + ".join(["y ~ 1", *columns]), TABLE).fitted
    assert part.coef.index[1:].tolist() == [names[column] for column in columns]
    blanked = X.mask(np.broadcast_to(X.columns == "q", X.shape)).to_numpy()
    for new in (X, X[columns], X[columns].to_numpy(), blanked):
        assert_allclose(part.predict(new), expected, rtol=1e-10)
    assert_allclose(part.predict(X.rename(columns=names).iloc[5]), expected[5:6], rtol=1e-10)
    assert part.score(X[columns], y).rmse == pytest.approx(part.rmse, rel=1e-10)
    with pytest.raises(gm.DataError, match=f"fitted on 4, and keeps {len(columns)}"):
        part.predict(np.ones((2, 3)))


def test_changed_data_is_refused():
    X = TABLE[["x", "z"]].to_numpy(copy=True)
    part = gm.submodel(gm.lm_fit(X, TABLE["y"]), "x2")
    X[0, 1] += 1
    with pytest.raises(StaleDataError):
        _ = part.residuals


def test_columns_that_a_float64_summary_cannot_tell_apart_are_read_again():
    rng = np.random.default_rng(0)
    data = {name: rng.integers(25, size=20_000) for name in "gh"}
    data |= {"x": rng.normal(size=20_000), "y": rng.normal(size=20_000) + data["h"]}
    fit = quietly("y ~ 0 + factor(g) + factor(h) + x", data)
    assert fit.solver.method == "cholesky"
    result = gm.step(fit)
    assert result.formula == "y ~ 0 + factor(h)"
    solution = exact.solve(np.eye(25)[data["h"]], data["y"], intercept=False)
    assert solution.error_of(result.fit.coef, result.fit.se) < 1e-10


def test_a_stored_fit_whose_sums_are_float64_can_be_searched():
    rng = np.random.default_rng(0)
    x, y, flag = rng.normal(size=(3, 50_000))
    table = {"x": x, "y": y + x, "g": rng.choice(list("abc"), 50_000), "flag": flag > 0}
    fit = gm.lm("y ~ 0 + g + flag + x", table)
    stored = pickle.loads(pickle.dumps(fit))
    assert fit.solver.method == "cholesky"
    for search in (gm.step, gm.prune_vif):
        assert_allclose(search(stored).fit.coef, search(fit).fit.coef, rtol=1e-9)
    pd.testing.assert_frame_equal(gm.best_subsets(stored), gm.best_subsets(fit), rtol=1e-9)
