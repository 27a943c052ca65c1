"""The members of a fit, against R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import gramian as gm
from model.r_fits import CASES, every_case

COUNTS = ["nobs", "rank", "df_model", "df_resid"]
SCALARS = ["rss", "tss", "sigma", "rmse", "r2", "adj_r2", "f_statistic", "f_pvalue"]
SCALARS += ["loglik", "aic", "bic"]
SERIES = ["coef", "se", "t", "p", "xty"]
MATRICES = ["cov", "xtx", "xtx_inv"]
ROW_RESULTS = ["residuals", "fitted", "leverage"]


@every_case
@pytest.mark.parametrize("method", ["auto", "qr"])
def test_every_number_agrees_with_r(case, method):
    fit = case.fit(method=method)
    for member in COUNTS + SCALARS + SERIES + MATRICES + ROW_RESULTS:
        case.check(getattr(fit, member), member)
    case.check(fit.confint(), "confint_95")
    case.check(fit.confint(level=0.8), "confint_80")
    assert fit.aliased == case.r["aliased"]


@pytest.mark.parametrize("name", ["plain", "both", "weighted, no intercept", "weighted, missing"])
def test_float64_route_agrees_with_r(name, isa):
    case = CASES[name]
    fit = case.fit(method="cholesky")
    for member in COUNTS + SCALARS + MATRICES + ROW_RESULTS:
        case.check(getattr(fit, member), member)


@every_case
def test_results_have_their_promised_types_and_labels(case):
    fit, terms = case.fit(), case.r["terms"]
    assert {type(getattr(fit, member)) for member in COUNTS} == {int}
    assert {type(getattr(fit, member)) for member in SCALARS} == {float}
    assert {type(getattr(fit, member)) for member in ROW_RESULTS} == {np.ndarray}
    for members, axes in [(SERIES, [terms]), (MATRICES, [terms, terms])]:
        for member in members:
            assert [list(axis) for axis in getattr(fit, member).axes] == axes
    assert [list(axis) for axis in fit.confint().axes] == [terms, ["lower", "upper"]]


@every_case
def test_model_matrix_has_the_rows_that_were_used(case):
    matrix, used = case.fit().model_matrix(), case.r["used"]
    ones = [np.ones(len(used))] * case.options["intercept"]
    assert_array_equal(matrix, np.column_stack([*ones, case.X[used]]))
    assert (list(matrix.index), list(matrix.columns)) == (used, case.r["terms"])


def test_model_matrix_keeps_a_pandas_index():
    case = CASES["missing"]
    labels = pd.Index(list("abcde") * 4)
    matrix = gm.lm_fit(pd.DataFrame(case.X, labels), case.y).model_matrix()
    assert matrix.index.equals(labels[case.r["used"]])


@pytest.mark.parametrize("name", ["coef", "r2", "solver", "residuals", "summary", "anything_new"])
def test_attributes_can_be_neither_set_nor_deleted(name):
    fit = CASES["plain"].fit()
    with pytest.raises(AttributeError, match="immutable"):
        setattr(fit, name, 0)
    with pytest.raises(AttributeError, match="immutable"):
        delattr(fit, name)


@pytest.mark.parametrize("member", SERIES + MATRICES)
def test_editing_a_result_leaves_the_fit_alone(member):
    case = CASES["plain"]
    fit = case.fit()
    result = getattr(fit, member)
    result.iloc[:] = 0.0
    result.index.name = "edited"
    case.check(getattr(fit, member), member)
    assert getattr(fit, member).index.name is None


def test_editing_a_list_leaves_the_fit_alone():
    fit = CASES["aliased"].fit()
    fit.aliased.clear()
    fit.notes.clear()
    assert (fit.aliased, len(fit.notes)) == (["s"], 1)


@pytest.mark.parametrize("member", ROW_RESULTS)
def test_row_results_are_read_only(member):
    with pytest.raises(ValueError, match="read-only"):
        getattr(CASES["plain"].fit(), member)[0] = 0


def test_reshaping_a_row_result_leaves_the_fit_alone():
    fit = CASES["plain"].fit()
    with pytest.raises(ValueError, match="read-only"):
        fit.residuals.resize((20, 1))
    assert fit.residuals.shape == (20,)


def test_repr_gives_the_model_its_rows_and_r2():
    case = CASES["missing"]
    assert repr(case.fit()).startswith(
        f"y ~ a + b + c\n17 rows (3 dropped), R-squared {case.r['r2']:.4g}\n"
    )


@pytest.mark.parametrize("unit", [1e-200, 1, 1000])
def test_rmse_does_not_depend_on_the_units_of_the_weights(unit):
    y, weights = [2.0, 3, 7, 5, 11, 9, 14, 12], unit * np.array([1, 2, 3, 1, 2, 3, 1, 2])
    # fixest's figure.
    assert gm.lm_fit(np.arange(8), y, weights=weights).rmse == pytest.approx(1.555117618)
