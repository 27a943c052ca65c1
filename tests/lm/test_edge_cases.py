"""Where other tools go wrong. The values are R's or, where R is wrong too, exact."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from data.libraries import LIBRARIES
from formula.frames import EXAMPLE

NAN = np.nan
D = pd.DataFrame(EXAMPLE)
Y_ON_X = [15 / 28, 137 / 84]


@pytest.fixture(params=LIBRARIES)
def table(request):
    """Makes the example table in each library, with `columns` added or put in their place."""
    return lambda frame=D, **columns: LIBRARIES[request.param](frame.assign(**columns))


def assert_eight_digits(actual, expected):
    assert_allclose(actual, expected, rtol=5e-8)


def warns(words):
    return pytest.warns(gm.GramianWarning, match=words)


def without(column, row):
    return column.mask(column.index == row)


@pytest.mark.parametrize(
    ("formula", "columns", "coef"),
    [
        ("y ~ t", {"t": 1.7e9 + D.x}, [15 / 28 - 1.7e9 * 137 / 84, 137 / 84]),
        ("y ~ big + z", {"big": 1e7 * D.x}, [0.63692038, 1.667979e-7, -0.06911636]),
        ("y ~ I(k^2)", {"k": D.x.astype(int)}, [3.5642857, 0.16904762]),
        ("y ~ I(k**2)", {"k": D.x.astype(int)}, [3.5642857, 0.16904762]),
        ("y ~ I(k^2)", {"k": (10_000 * D.x).astype("int32")}, [3.5642857, 1.6904762e-9]),
        ("y ~ k", {"k": without(D.x, 2).astype("Int64")}, [-0.010869565, 1.6992754]),
        ("y ~ x", {"x": D.x.astype(object)}, Y_ON_X),
        ("y ~ scale(z)", {"z": without(D.z, 2)}, [8, 1.9092001]),
        ("y ~ day", {"day": pd.date_range("1970-01-02", periods=8)}, Y_ON_X),
        ("I(y > 6) ~ x", {}, [-0.071428571, 0.1547619]),
    ],
)
def test_the_coefficients_are_right(table, formula, columns, coef):
    assert_eight_digits(gm.lm(formula, table(**columns)).coef, coef)


def test_a_product_of_integers_does_not_overflow(table):
    data = table(k=(10_000 * D.x).astype("int32"), j=(20_000 * D.z).astype("int32"))
    assert_eight_digits(gm.lm("y ~ k:j", data).coef["k:j"], 6.3618544e-10)


def test_a_sum_of_earlier_columns_is_aliased_and_explained(table):
    with warns("'s' is aliased.*combination of 'x', 'z'"):
        fit = gm.lm("y ~ x + z + s", table(s=D.x + D.z))
    assert_eight_digits(fit.coef, [0.63692038, 1.667979, -0.06911636, NAN])
    assert (fit.df_resid, fit.aliased) == (5, ["s"])


@pytest.mark.parametrize("cubic", ["t + I(t^2) + I(t^3)", "poly(t, 3, raw = TRUE)"])
@pytest.mark.filterwarnings("ignore:Nearly collinear")
def test_a_cubic_in_years_keeps_every_power(table, cubic):
    fit = gm.lm(f"y ~ {cubic}", table(t=2000 + 3 * D.x))
    assert_eight_digits(fit.coef, [12942899, -19302.831, 9.5956389, -0.0015899738])


def test_float32_columns_are_fitted_in_float64(table):
    fit = gm.lm("y ~ x + u", table(D[["y"]].assign(x=1e5 * D.x, u=1e5 * D.x + D.z).astype("f4")))
    assert_allclose(fit.coef, [0.63692038, 0.06913304, -0.06911636], atol=5e-9, rtol=0)


def test_a_perfect_fit_is_warned_of(table):
    with warns("perfect fit"):
        assert_allclose(gm.lm("p ~ x + z", table(p=1 + 2 * D.x)).coef, [1, 2, 0], atol=1e-14)
    with warns("constant"):
        fit = gm.lm("y ~ x", table(y=0.1))
    assert_allclose([*fit.coef, fit.r2], [0.1, 0, NAN], atol=1e-16)


def test_two_rows_determine_two_coefficients(table):
    with warns("as many coefficients as rows"):
        fit = gm.lm("y ~ x", table(D[:2]))
    assert_allclose([fit.coef, fit.se], [[1, 1], [NAN, NAN]])
    with warns("as many coefficients as rows"), warns("'z' is aliased"):
        assert gm.lm("y ~ x + z", table(D[:2])).aliased == ["z"]


def test_weight_zero_deletes_the_row(table):
    fit = gm.lm("y ~ x", table(w=[1, 2, 0, 1, 0, 2, 0, 1]), weights="w")
    assert_eight_digits(
        [*fit.se, fit.df_resid, fit.loglik], [0.46742119, 0.097464055, 3, -2.7583274]
    )


@pytest.mark.parametrize(
    ("kind", "se", "df"), [("weights", 0.29473291, 6), ("freq_weights", 0.20023158, 13)]
)
def test_the_two_kinds_of_weights_differ_and_are_no_predictors(table, kind, se, df):
    fit = gm.lm("y ~ .", table(D[["y", "x"]], w=[1, 2, 3, 1, 2, 3, 1, 2]), **{kind: "w"})
    assert_eight_digits([fit.se["x"], fit.df_resid], [se, df])


@pytest.mark.parametrize(
    ("formula", "value", "weights", "named"),
    [
        ("y ~ x", -1, "z", "z"),
        ("y ~ x + z", np.inf, None, "z"),
        ("y ~ g:z", -np.inf, None, "z"),
        ("y ~ x + log(z)", 0, None, "log(z)"),
        ("log(z) ~ x", -1, None, "log(z)"),
        ("y ~ x + offset(log(z))", -1, None, "log(z)"),
    ],
)
def test_an_impossible_value_names_the_term_and_the_row(table, formula, value, weights, named):
    with pytest.raises(gm.DataError, match=r"row 5\b") as caught:
        gm.lm(formula, table(z=D.z.mask(D.index == 5, value)), weights=weights)
    assert named in str(caught.value)


@pytest.mark.parametrize("right", [". - z - g", "x - log(z - 1)", "x - poly(z, 2, raw = TRUE)"])
def test_a_removed_variable_drops_its_missing_rows_and_may_be_infinite(table, right):
    fit = gm.lm(f"y ~ {right}", table(z=[np.inf, 1, NAN, 1, 5, 9, 2, 6]))
    assert_eight_digits(fit.coef, [-0.010869565, 1.6992754])


def test_missing_values_may_be_refused(table):
    with pytest.raises(gm.DataError, match=r"'g'.*row 3|row 3.*'g'"):
        gm.lm("y ~ x + g", table(g=without(D.g, 3)), missing="raise")


def test_a_bare_square_is_rs_model_with_a_warning(table):
    with warns(r"write I\(x\^2\)"):
        assert_eight_digits(gm.lm("y ~ x + x^2", table()).coef, Y_ON_X)


@pytest.mark.parametrize("cell", ["1,5", "?"])
def test_numbers_as_text_are_refused_with_a_cell_and_the_cure(table, cell):
    data = table(t=["1", "2", cell, "1", "2", "1", "2", "1"])
    with pytest.raises(gm.DataError, match=r"row 2 holds .*Convert .* factor\(t\)") as caught:
        gm.lm("y ~ t", data)
    assert repr(cell) in str(caught.value)
    assert gm.lm("y ~ factor(t)", data).rank == 3


def test_a_stray_word_among_number_objects_is_shown():
    with pytest.raises(gm.DataError, match=r"row 7 holds '\?'"):
        gm.lm("y ~ x", D.assign(x=[*D.x[:7], "?"]))


def test_lookalike_levels_are_named(table):
    with warns("'B' and 'b' and 'b '"):
        gm.lm("y ~ g", table(g=["a", "a", "b", "B", "b ", "c", "c", "c"]))


@pytest.mark.parametrize("dropped_by", ["filter", "missing", "weight"])
def test_a_level_goes_with_its_last_row(table, dropped_by):
    d = D.astype({"g": "category"}).assign(w=1.0)
    changed = {
        "filter": d[2:],
        "missing": d.assign(y=d.y.mask(d.g == "a")),
        "weight": d.assign(w=d.g != "a"),
    }
    fit = gm.lm("y ~ g", table(changed[dropped_by]), weights="w")
    assert fit.coef.to_dict() == pytest.approx({"(Intercept)": 23 / 3, "gc": 4})
    with pytest.raises(gm.DataError, match="factor g has the level 'a' in row 0"):
        fit.predict(table())


def test_new_levels_are_matched_by_value(table):
    fit = gm.lm("y ~ g", D)
    new = pd.DataFrame({"g": pd.Categorical(["c", "a", None], ["c", "new", "a"])})
    assert_allclose(fit.predict(table(new)), [35 / 3, 2.5, NAN])
    with pytest.raises(gm.DataError, match="factor g has the level 'new' in row 2"):
        fit.predict(table(new.fillna("new")))


def test_pandas_vectors_with_unequal_indexes_are_refused():
    with pytest.raises(gm.DataError, match="different pandas indexes"):
        gm.lm("y ~ x", D, weights=D.z[::-1])
    with pytest.raises(gm.DataError, match="different pandas indexes"):
        gm.lm("y ~ x", {"y": D.y, "x": D.x[::-1]})


def test_a_duplicated_index_drops_only_the_missing_row():
    fit = gm.lm("y ~ x", D.assign(x=without(D.x, 1)).set_axis([0, 0, 1, 1, 2, 2, 3, 3]))
    assert_eight_digits([*fit.coef, fit.nobs], [0.96721311, 1.5655738, 7])
    assert np.isnan(fit.residuals).tolist() == [row == 1 for row in range(8)]
    assert fit.model_matrix().index.tolist() == [0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("term", "predictions"),
    [
        ("poly(x, 2)", [3.7202381, 14.053571]),
        ("bs(x, df=4)", [3.9111039, 8.833274]),
        ("I(x - mean(x))", [3.797619, 15.214286]),
    ],
)
def test_constants_are_frozen_at_the_fit(table, term, predictions):
    fit = gm.lm(f"y ~ {term}", table())
    with warns("beyond the boundary") if "bs" in term else nullcontext():
        assert_eight_digits(fit.predict(table(pd.DataFrame({"x": [2, 9]}))), predictions)


def test_new_columns_are_found_by_name(table):
    new = table(pd.DataFrame({"z": [1, 2, 3], "x": [9, NAN, 10]}))
    assert_eight_digits(gm.lm("y ~ x + z", D).predict(new), [15.579615, NAN, 17.109361])


@pytest.mark.parametrize("name", ["a.b", "`my col`", "C", "Intercept", "매출"])
def test_any_name_is_usable(table, name):
    data = table(D[["y"]], **{name.strip("`"): D.x})
    for formula in (f"y ~ {name}", "y ~ ."):
        coef = gm.lm(formula, data).coef
        assert coef.to_dict() == pytest.approx({"(Intercept)": Y_ON_X[0], name: Y_ON_X[1]})


def test_functions_and_columns_have_separate_names(table):
    fit = gm.lm("y ~ C(C) + log(log)", table(C=D.g, log=D.x))
    assert fit.coef.index.tolist() == ["(Intercept)", "C(C)b", "C(C)c", "log(log)"]


def test_a_transformed_response_is_no_predictor(table):
    assert gm.lm("scale(y) ~ .", table()).coef.index[1:].tolist() == ["x", "z", "gb", "gc"]


@pytest.mark.parametrize("code", ["open('{}', 'w')", "I(__import__('os').mkdir('{}'))"])
def test_python_is_never_run(code, tmp_path):
    with pytest.raises(gm.FormulaError):
        gm.lm(f"y ~ {code.format(tmp_path / 'made')}", D)
    assert not (tmp_path / "made").exists()


def test_a_misspelt_column_gets_the_nearest_names(table):
    with pytest.raises(gm.FormulaError, match=r"no column prize\. Did you mean Price\?"):
        gm.lm("y ~ prize", table(Price=D.x))


def test_an_empty_cell_is_aliased_and_cannot_be_predicted(table):
    with warns("'gc:bv' is aliased"):
        fit = gm.lm("y ~ g*b", table(b=list("uvuvvuuu")))
    new = table(pd.DataFrame({"g": ["c", "c", "b"], "b": ["v", "u", "v"], "y": [0, 12, 8]}))
    with warns("Not estimable, and so NaN: 1 row"):
        assert_allclose(fit.predict(new), [NAN, 35 / 3, 8])
    with warns("left out of the score: 1 row"):
        assert fit.score(new).mae == pytest.approx(1 / 6)
