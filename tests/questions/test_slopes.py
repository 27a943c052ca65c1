import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from gramian.formula.derivatives import BINARY_SLOPES, STEPS, UNARY_SLOPES
from gramian.formula.operations import BINARY, UNARY
from questions.shop import SHOP, figures, make_shop
from quiet import quiet_lm


def difference(function, x, step=1e-4):
    near, far = (function(x + k * step) - function(x - k * step) for k in (1, 2))
    return (8 * near - far) / (12 * step)


@pytest.mark.parametrize("name", sorted(UNARY.keys() - STEPS))
def test_the_derivative_of_each_function(name):
    x = np.array([-2.3, -0.4, 0.3, 0.8, 1.7, 6.2])
    with np.errstate(all="ignore"):
        expected, actual = difference(UNARY[name], x), UNARY_SLOPES[name](x) + 0 * x
    defined = np.isfinite(expected)
    assert defined.sum() >= 2
    assert_allclose(actual[defined], expected[defined], rtol=1e-7, atol=1e-11)


@pytest.mark.parametrize("name", sorted(BINARY.keys() - STEPS))
def test_the_derivatives_of_each_operation(name):
    a, b = np.array([0.7, 5.3, 2.0, -3.0, 7.0, -1.6]), np.array([2.2, 1.9, 4.1, 2.3, 3.2, 3.1])
    # -3 is a pole of the beta function.
    operation, a = BINARY[name], a + 0.1 * name.endswith("beta")
    with np.errstate(all="ignore"):
        both = difference(lambda x: operation(x, b), a), difference(lambda x: operation(a, x), b)
        for slope, expected in zip(BINARY_SLOPES[name], both, strict=True):
            defined = np.isfinite(expected)
            assert defined.sum() >= 4
            assert_allclose(
                (slope(a, b) + 0 * a)[defined], expected[defined], rtol=1e-7, atol=1e-10
            )


def test_the_polygamma_functions_beside_a_pole():
    x = np.array([-1e-17])
    assert_allclose(
        [UNARY["trigamma"](x), UNARY_SLOPES["trigamma"](x)], [x**-2, -2 * x**-3], rtol=1e-14
    )


def test_a_slope_is_exact():
    fit = gm.lm("y ~ log(x) * g + I(x^2):z", SHOP, vcov="HC1")
    over_x = {name: ((SHOP.g == name[-1]) / SHOP.x).mean() for name in ("log(x):gb", "log(x):gc")}
    row = {"log(x)": (1 / SHOP.x).mean(), **over_x, "I(x^2):z": (2 * SHOP.x * SHOP.z).mean()}
    row = pd.Series(row).reindex(fit.coef.index, fill_value=0)
    expected = [row @ fit.coef, np.sqrt(row @ fit.cov @ row)]
    assert_allclose(figures(gm.slopes(fit, "x")), [expected], rtol=1e-13)


def test_a_plain_model_gives_its_coefficients_even_without_rows():
    fit = gm.lm("y ~ x + g + open + day", SHOP)
    table = gm.slopes(pickle.loads(pickle.dumps(fit)))
    pd.testing.assert_frame_equal(pd.DataFrame(table), fit.tidy()[1:].reset_index(drop=True))


def test_a_matrix_has_slopes_but_for_its_ones():
    fit = gm.lm_fit(SHOP[["x", "z"]].assign(one=1.0), SHOP.y, intercept=False)
    table = gm.slopes(fit)
    assert table.term.tolist() == ["x", "z"]
    assert_allclose(table.estimate, fit.coef[:2], rtol=1e-14)


@pytest.mark.parametrize("by", ["g", "h", "year", "day", ["h", "g"], SHOP.x > 2], ids=str)
def test_groups_are_any_columns_or_a_vector(by):
    shop = SHOP.assign(y=SHOP.y.mask(SHOP.index % 9 == 0), h=SHOP.h.mask(SHOP.index % 7 == 0))
    fit = gm.lm("y ~ x * g + x:z + I(x^2)", shop)
    change = (fit.predict(shop.assign(x=shop.x + 1)) - fit.predict(shop.assign(x=shop.x - 1))) / 2
    expected = shop.assign(change=change).dropna(subset="y").groupby(by).change.mean()
    table = gm.slopes(fit, "x", by=by)
    actual = table.set_index(expected.index.names).estimate
    assert_allclose(actual.sort_index(), expected, rtol=1e-10)
    assert actual.sort_index().index.tolist() == expected.index.tolist()


def test_at_sets_a_predictor_in_every_row():
    fit = gm.lm("y ~ I(x * z^2) + poly(x, 2) * g + I(z * (g == 'b'))", SHOP)
    table = gm.slopes(fit, ["x", "g"], at={"x": [2, 4]})
    assert table[["term", "x"]].to_numpy().tolist()[1:3] == [["x", 4], ["gb", 2]]

    def mean(x, **others):
        return fit.predict(SHOP.assign(x=x, **others)).mean()

    expected = [(mean(x + 1) - mean(x - 1)) / 2 for x in (2, 4)]
    expected += [mean(x, g=g) - mean(x, g="a") for g in "bc" for x in (2, 4)]
    assert_allclose(table.estimate, expected, rtol=1e-10)


def test_fixed_effects_give_what_dummies_give():
    shop = SHOP.assign(firm=SHOP.firm.mask(SHOP.index == 3, 99))
    absorbed = quiet_lm("y ~ log(x) * g + z:factor(year) | firm + year", shop)
    dummies = gm.lm("y ~ factor(firm) + factor(year) + log(x) * g + z:factor(year)", shop.drop(3))
    assert gm.slopes(absorbed).term.tolist() == ["x", "gb", "gc", "z"]
    actual, expected = (gm.slopes(f, ["x", "g", "z", "year"], by="h") for f in (absorbed, dummies))
    assert_allclose(figures(actual), figures(expected), rtol=1e-9)


def test_an_infinite_or_aliased_slope_is_nan_with_a_warning():
    shop = SHOP.assign(x=SHOP.x.mask(SHOP.index == 0, 0), w=2 * SHOP.z)
    fit = quiet_lm("y ~ sqrt(x) + z + w + treated", shop)
    with pytest.warns(gm.GramianWarning, match=r"3 rows \(x, z, w\)"):
        table = gm.slopes(fit)
    assert table.estimate.isna().tolist() == [True, True, True, False]


def test_a_row_that_was_left_out_does_no_harm():
    shop = SHOP.assign(x=SHOP.x.mask(SHOP.index == 0, 0), y=SHOP.y.mask(SHOP.index == 0))
    actual, expected = (gm.slopes(gm.lm("y ~ sqrt(x) * g", own)) for own in (shop, shop[1:]))
    assert_allclose(figures(actual), figures(expected), rtol=1e-11)


def test_threads_change_no_bit():
    shop = make_shop(60_000)
    one, two = (gm.slopes(gm.lm("y ~ log(x) * g * z", shop, threads=n), by="h") for n in (1, 3))
    assert_array_equal(figures(one), figures(two))


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ log(x) + g", {"variables": "X"}, "no predictor 'X'.*Its predictors are 'x', 'g'"),
        (
            "y ~ x",
            {"by": "G"},
            r"no column 'G' to group by. Did you mean 'g'\? Its columns are 'x'",
        ),
        ("y ~ x", {"by": [1, 2]}, "by has 2 rows"),
        ("y ~ 1", {}, "no predictor to take a slope of"),
        ("y ~ x | h^year", {"variables": "year"}, r"crossed in the fixed effect h\^year"),
    ],
)
def test_bad_input_is_named(formula, options, words):
    with pytest.raises(gm.DataError, match=words):
        gm.slopes(gm.lm(formula, SHOP), **options)
