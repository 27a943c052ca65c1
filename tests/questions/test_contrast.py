import numpy as np
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from questions.shop import SHOP, figures
from quiet import quiet_lm

FIT = gm.lm("y ~ x * g + z + I(z^2)", SHOP, vcov=gm.Cluster("firm"))
A, B = FIT.coef[["x", "z"]]


def test_a_segments_slope_is_that_of_the_model_recoded():
    recoded = gm.lm("y ~ x * relevel(g, 'b') + z + I(z^2)", SHOP, vcov=gm.Cluster("firm"))
    table = gm.contrast(FIT, "x + x:gb", level=0.9)
    assert table.term.tolist() == ["x + x:gb"]
    assert_allclose(
        table.iloc[0, 1:].astype(float), recoded.tidy(0.9).iloc[1, 1:].astype(float), rtol=1e-10
    )


@pytest.mark.parametrize(
    ("text", "value", "gradient"),
    [
        ("x = z + 1", A - B - 1, [1, -1]),
        ("x * z", A * B, [B, A]),
        ("x * x", A * A, [2 * A, 0]),
        ("1 / x", 1 / A, [-1 / A**2, 0]),
        ("-x^2", -(A**2), [-2 * A, 0]),
        ("x ** -z", A**-B, [-B * A ** (-B - 1), -np.log(A) * A**-B]),
        ("2^3^0 x", 2 * A, [2, 0]),
        ("100 * (exp(x) - 1)", 100 * np.expm1(A), [100 * np.exp(A), 0]),
        ("log(2) * z", np.log(2) * B, [0, np.log(2)]),
    ],
)
def test_the_derivatives_are_exact(text, value, gradient):
    error = np.sqrt(gradient @ FIT.cov.loc[["x", "z"], ["x", "z"]] @ gradient)
    assert_allclose(figures(gm.contrast(FIT, text)), [[value, error]], rtol=1e-12)


def test_expressions_come_in_lists_or_between_commas():
    table = gm.contrast(FIT, ["x", "z"], "gb, -z / (2 * I(z^2))")
    assert table.term.tolist() == ["x", "z", "gb", "-z / (2 * I(z^2))"]


def test_only_what_the_data_determines_is_estimated():
    fit = quiet_lm("y ~ x + z + total", SHOP.assign(total=SHOP.x + SHOP.z))
    with pytest.warns(gm.GramianWarning, match=r"4 rows \(x, total, total\^2, log\(-exp"):
        table = gm.contrast(fit, "x + total", "x - z", "x", "total", "total^2", "log(-exp(x - z))")
    a, b = gm.lm("y ~ x + z", SHOP).coef[1:]
    assert_allclose(table.estimate, [a, a - b, *[np.nan] * 4], rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "x + gB",
            r"no coefficient 'gB'. Did you mean 'gb'.* Its coefficients are '\(Intercept\)'",
        ),
        ("x / 0", "divisor"),
        ("x * log(0)", "not a finite number"),
        ("exp(x", "closing parenthesis"),
        ("__import__('os')", "no coefficient"),
        ("x^" * 5000 + "x", "too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_input_is_named(text, words):
    with pytest.raises(gm.FormulaError, match=words):
        gm.contrast(FIT, text)


@pytest.mark.parametrize("text", ["x:g", "x:g = 0", ["x:g", "x:gb = 0"]], ids=str)
def test_a_whole_term_is_tested_as_its_removal_is(text):
    fit = gm.lm("y ~ x * g", SHOP)
    test, expected = (
        gm.linear_hypothesis(fit, text),
        gm.anova(gm.lm("y ~ x + g", SHOP), fit).iloc[1],
    )
    assert (test.statistic, test.df[0]) == pytest.approx((expected.f, 2), rel=1e-11)
    assert "every coefficient of x:g is 0" in test.null


def test_a_terms_aliased_columns_are_not_counted():
    fit = quiet_lm("y ~ g * h", SHOP[(SHOP.g != "c") | (SHOP.h != "v")])
    test = gm.linear_hypothesis(fit, "g:h")
    assert test.statistic == pytest.approx(gm.anova(fit).f["g:h"], rel=1e-11)
    assert "Aliased, and not counted: 'gc:hv'." in test.notes
