"""Many responses. Expected values come from exact arithmetic and statsmodels."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal

import exact
import gramian as gm


def problem(rows, responses, columns=3):
    rng = np.random.default_rng(rows + responses)
    X = rng.normal(5, 1, (rows, columns))
    slopes = rng.normal(size=(columns, responses))
    return X, (X @ slopes + rng.normal(size=(rows, responses))) * np.geomspace(1e-5, 1e5, responses)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(1, 3, 40) for name in ("a", "b", "c", "x", "w")}
    frame = pd.DataFrame(columns | {"g": list("pqrs") * 10, "firm": np.arange(40) % 9})
    frame.loc[[2, 7], "b"] = frame.loc[[2, 7], "c"] = frame.loc[11, "x"] = np.nan
    return frame


@pytest.mark.parametrize("method", ["auto", "qr"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("rows", "responses"), [(30, 2), (30, 515), (3000, 29)])
def test_each_response_has_ten_digits(rows, responses, order, method, isa):
    X, Y = problem(rows, responses)
    fits = gm.lm_fit(X, np.asarray(Y, order=order), method=method)
    assert isinstance(fits, gm.Fits)
    assert list(fits.coef.index) == [f"y{j + 1}" for j in range(responses)]
    for j in {0, responses // 2, responses - 1}:
        assert exact.solve(X, Y[:, j]).error_of(fits.coef.iloc[j], fits.se.iloc[j]) <= 1e-10


def test_a_wide_design_with_many_responses_agrees_with_lapack(isa):
    X, Y = problem(1200, 30, columns=230)
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), Y)[0]
    assert_allclose(gm.lm_fit(X, Y).coef.T / Y.std(axis=0), expected / Y.std(axis=0), atol=1e-9)


@pytest.mark.parametrize("vcov", ["classical", "HC3", gm.Cluster("firm")])
def test_a_missing_response_dropped_rows_from_its_own_fit_alone(table, vcov):
    fits = gm.lm("cbind(b, log(a), third = c) ~ x + g", table, weights="w", vcov=vcov)
    assert list(fits.coef.index) == ["b", "log(a)", "third"]
    assert "A response's missing values drop rows from its own fit alone." in fits.notes
    for j, (response, column) in enumerate([("b", "b"), ("np.log(a)", "a"), ("c", "c")]):
        rows = table.dropna(subset=[column, "x"])
        options = {"cov_type": "nonrobust" if vcov == "classical" else vcov}
        if isinstance(vcov, gm.Cluster):
            options = {"cov_type": "cluster", "cov_kwds": {"groups": rows.firm}}
        peer = smf.wls(f"{response} ~ x + g", rows, weights=rows.w).fit(use_t=True, **options)
        order = [0, 4, 1, 2, 3]
        tidy = fits.tidy().iloc[5 * j : 5 * j + 5, 2:]
        expected = [peer.params, peer.bse, peer.tvalues, peer.pvalues, *peer.conf_int().T.values]
        assert_allclose(tidy, np.transpose(expected)[order], rtol=1e-9)
        assert_allclose(
            fits.glance().iloc[j][["r_squared", "statistic", "p_value", "nobs"]],
            [peer.rsquared, peer.fvalue, peer.f_pvalue, peer.nobs],
            rtol=1e-9,
        )
        assert_allclose(fits.residuals[:, j], peer.resid.reindex(table.index), atol=1e-12)
        assert_allclose(fits.fitted[:, j], peer.fittedvalues.reindex(table.index), rtol=1e-12)
        assert_allclose(fits.predict(table)[:, j], peer.predict(table), rtol=1e-12)


def test_responses_with_no_row_in_common_are_each_fitted():
    x = np.arange(8.0)
    Y = np.where(x[:, None] % 2 == [0, 1], (x**2)[:, None], np.nan)
    assert_allclose(gm.lm_fit(x, Y).coef["x1"], [6, 8])


def test_the_dot_leaves_out_every_response(table):
    fits = gm.lm("cbind(a, b) ~ .", table[["a", "b", "x"]])
    assert list(fits.coef.columns) == ["(Intercept)", "x"]


def test_a_level_that_one_response_lacks_is_nan_there(table):
    table.loc[table.g == "r", "b"] = np.nan
    with pytest.warns(gm.GramianWarning, match="level has no rows for some responses"):
        fits = gm.lm("cbind(b, a) ~ g", table)
    assert fits.coef.isna().to_numpy().tolist() == [[False, False, True, False], [False] * 4]


def test_a_warning_comes_once_and_names_the_responses_it_is_about():
    X, Y = problem(30, 3)
    Y[:, 1] = 2 * X[:, 0]
    with pytest.warns(gm.GramianWarning) as caught:
        fits = gm.lm_fit(X[:, [0, 1, 1]], Y)
    assert [str(warning.message)[:21] for warning in caught] == [
        "'x3' is aliased, and ",
        "y2: This is a perfect",
    ]
    with pytest.warns(gm.GramianWarning, match="Not estimable"):
        predictions = fits.predict([[1, 2, 2], [1, 2, 3]])
    assert np.isnan(predictions).tolist() == [[False] * 3, [True] * 3]


def test_a_pickle_predicts_and_keeps_no_rows():
    small, large = (gm.lm_fit(*problem(rows, 4)) for rows in (50, 50_000))
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 100
    restored = pickle.loads(pickle.dumps(large))
    assert_array_equal(restored.predict(np.eye(3)), large.predict(np.eye(3)))
    assert restored.tidy().equals(large.tidy())
    with pytest.raises(gm.DataError, match="needs the fitted rows"):
        _ = restored.residuals


def test_changed_responses_are_noticed():
    X, Y = problem(30, 3)
    fits = gm.lm_fit(X, Y)
    Y[4, 2] += 1
    with pytest.raises(gm.DataError, match="has changed"):
        _ = fits.fitted


def test_bad_responses_are_named(table):
    with pytest.raises(gm.DataError, match="different pandas indexes"):
        gm.lm_fit(table[["x"]], table[["a", "b"]][::-1])
    with pytest.raises(gm.DataError, match="y has 39 rows, but X has 40"):
        gm.lm_fit(table[["x"]], np.ones((39, 2)))
    with pytest.raises(gm.DataError, match="'g' holds text"):
        gm.lm_fit(table[["x"]], table[["a", "g"]])
    with pytest.raises(gm.DataError, match="'b' is missing in row 2"):
        gm.lm_fit(table[["w"]], table[["a", "b"]], missing="raise")
    with pytest.raises(gm.DataError, match="'b' is missing in 40"):
        gm.lm("cbind(a, b) ~ w", table.assign(b=np.nan))
    with pytest.raises(gm.FormulaError, match="one of the responses"):
        gm.lm("cbind(a, b) ~ x + b", table)


def test_a_function_of_one_fit_says_that_it_was_given_many():
    with pytest.raises(TypeError, match="one at a time, not Fits"):
        gm.vif(gm.lm_fit(*problem(30, 3)))


def test_a_tilde_in_a_name_stays_out_of_the_description():
    table = {"a~b": [1, 3, 2, 5], "c": [2, 1, 4, 3], "x~": [1, 2, 4, 8]}
    assert repr(gm.lm("cbind(`a~b`, c) ~ `x~`", table)) == "<gramian.Fits: 2 responses ~ `x~`>"
