import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import gramian as gm
from gramian.inference.quadratic_form import probability_below_zero
from inference.r_inference import EIGHT_ROWS as D
from inference.r_inference import TABLES, assert_agrees, figures

LARGE = TABLES["large"]
RESIDUAL_TESTS = [
    gm.breusch_pagan,
    gm.white,
    gm.durbin_watson,
    gm.breusch_godfrey,
    gm.reset,
    gm.shapiro_wilk,
    gm.jarque_bera,
    gm.omnibus,
]
every_test = pytest.mark.parametrize("test", RESIDUAL_TESTS)


@every_test
def test_an_array_fit_is_tested_as_its_formula_is(test):
    X = LARGE[["x", "z", "u"]].to_numpy()
    weights = {"weights": LARGE["w"].to_numpy(), "freq_weights": LARGE["f"].to_numpy()}
    of_arrays = gm.lm_fit(X, LARGE["y"].to_numpy(), **weights)
    assert_agrees(figures(test(of_arrays)), figures(test(gm.lm("y ~ x + z + u", LARGE, **weights))))


@every_test
@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_the_responses_unit_changes_nothing(test, unit):
    scaled = gm.lm("y ~ x + g", LARGE.assign(y=LARGE["y"] * unit))
    assert_agrees(figures(test(scaled)), figures(test(gm.lm("y ~ x + g", LARGE))))


@every_test
@pytest.mark.parametrize("rows", [60, 140])
def test_a_predictors_origin_changes_nothing(test, rows):
    data = LARGE[:rows].assign(t=np.arange(rows))
    far = gm.lm("y ~ t + z", data.assign(t=data["t"] + 1.7e9))
    assert_agrees(figures(test(far)), figures(test(gm.lm("y ~ t + z", data))))


@every_test
def test_frequencies_repeat_rows_in_place(test):
    data = LARGE.assign(f=LARGE["f"] ** 5)
    counted = gm.lm("y ~ x + g", data, freq_weights="f")
    repeated = gm.lm("y ~ x + g", data.loc[data.index.repeat(data["f"])])
    assert counted.nobs > 5000
    assert_agrees(figures(test(counted)), figures(test(repeated)))


@pytest.mark.parametrize("test", [test for test in RESIDUAL_TESTS if test is not gm.durbin_watson])
def test_frequencies_are_not_repeated_in_memory(test):
    fit = gm.lm("y ~ x + g", LARGE.assign(f=LARGE["f"] * 10**10), freq_weights="f")
    assert test(fit).p_value < 1e-9


def test_white_does_not_depend_on_the_contrasts():
    summed = gm.lm("y ~ C(g, sum) * x + C(h, sum)", LARGE)
    assert_agrees(figures(gm.white(summed)), figures(gm.white(gm.lm("y ~ g * x + h", LARGE))))


@pytest.mark.parametrize(
    ("formula", "options"),
    [("y ~ t * g", {"weights": "w"}), ("y ~ t + z", {"freq_weights": "f"})],
)
def test_white_centres_a_column_far_from_zero(formula, options):
    near, far = (gm.lm(formula, LARGE.assign(t=LARGE.index + t), **options) for t in (0, 10**7))
    assert_agrees(figures(gm.white(far)), figures(gm.white(near)))


def test_white_keeps_an_origin_that_matters():
    data = LARGE.assign(t=LARGE["u"] + 200)
    as_column = gm.lm("y ~ t + I(t * x)", data)
    assert_agrees(figures(gm.white(gm.lm("y ~ t + t:x", data))), figures(gm.white(as_column)))


def test_white_refuses_a_regression_too_wide_to_run():
    values = np.random.default_rng(0).standard_normal((400, 101))
    fit = gm.lm_fit(values[:, 1:], values[:, 0])
    with pytest.raises(gm.DataError, match="cross_products=False"):
        gm.white(fit)
    assert gm.white(fit, cross_products=False).df == 200


def test_reset_counts_only_the_powers_that_are_new():
    data = D.assign(k=[1, 1, 2, 2, 2, 4, 4, 4])
    fit = gm.lm("y ~ k", data)
    lack_of_fit = gm.anova(fit, gm.lm("y ~ factor(k)", data)).iloc[1]
    assert_agrees(figures(gm.reset(fit)), [lack_of_fit["f"], lack_of_fit["p_value"], 1, 5])


def test_reset_takes_other_powers():
    fit = gm.lm("y ~ x + z", LARGE)
    centred = LARGE.assign(v=fit.fitted - np.nanmean(fit.fitted))
    added = gm.anova(fit, gm.lm("y ~ x + z + I(v^2) + I(v^5)", centred)).iloc[1]
    assert_agrees(figures(gm.reset(fit, [5, 2]))[:2], added[["f", "p_value"]])


@pytest.mark.parametrize(
    ("test", "formula", "data", "words"),
    [
        (gm.reset, "y ~ g", D, "already spans"),
        (gm.reset, "y ~ 1", D, "already spans"),
        (gm.reset, "y ~ x", D[:4], "too few"),
        (gm.breusch_pagan, "y ~ 1", D, "two columns"),
        (gm.breusch_pagan, "y ~ x", D.assign(y=D["x"] + [1, -1, -1, 1] * 2), "same size"),
        (gm.white, "y ~ x", D.assign(y=D["x"] + [1, -1, -1, 1] * 2), "same size"),
        (gm.white, "y ~ 1", D, "predictor that varies"),
        (gm.white, "y ~ x + z + g", D, "too few"),
        (gm.durbin_watson, "y ~ x", D[:3], "design fixes"),
        (gm.breusch_godfrey, "y ~ x", D[:3], "order must be less"),
        (gm.omnibus, "y ~ x", D[:7], "at least 8"),
        (gm.shapiro_wilk, "y ~ 1", D[:2], "at least 3"),
        (gm.shapiro_wilk, "y ~ 0 + x", D.assign(y=1, x=D["x"] - 4.5), "all the same"),
        (gm.jarque_bera, "y ~ 0 + x", D.assign(y=1, x=D["x"] - 4.5), "all the same"),
    ],
)
def test_a_test_that_does_not_exist_is_nan_and_says_why(test, formula, data, words):
    result = test(gm.lm(formula, data))
    assert math.isnan(result.p_value)
    assert words in str(result)


# From R's shapiro.test. Each size takes another branch of Royston's approximation.
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (3, [0.933701657459, 0.502637930589]),
        (4, [0.903075166619, 0.446493976091]),
        (5, [0.885740040543, 0.336135808412]),
        (6, [0.874546688191, 0.244937652999]),
        (11, [0.849717565235, 0.0423167429817]),
        (12, [0.847270554792, 0.0339771100096]),
    ],
)
def test_shapiro_wilk_on_few_rows(rows, expected):
    fit = gm.lm("y ~ 1", {"y": np.arange(1.0, rows + 1) ** 3})
    assert_agrees(figures(gm.shapiro_wilk(fit)), expected)


def test_shapiro_wilk_says_when_it_samples():
    y = np.random.default_rng(0).standard_normal(5001)
    fit = gm.lm("y ~ 1", {"y": y})
    assert "sample of 5,000 of the 5,001" in str(gm.shapiro_wilk(fit))
    assert gm.shapiro_wilk(fit) == gm.shapiro_wilk(fit)
    assert gm.shapiro_wilk(fit).statistic != gm.shapiro_wilk(fit, seed=1).statistic
    assert gm.shapiro_wilk(gm.lm("y ~ 1", {"y": y[1:]})).notes == ()


@pytest.mark.parametrize("df", [(1, 1), (1, 98), (2, 3), (50, 49), (98, 1)])
@pytest.mark.parametrize("ratio", [1e-6, 0.03, 1, 40, 1e6])
def test_a_quadratic_form_keeps_its_digits_far_into_the_tail(df, ratio):
    """With two distinct weights, it is a beta distribution."""
    weights = np.repeat([1, -ratio], df)
    expected = special.betainc(df[0] / 2, df[1] / 2, ratio / (1 + ratio))
    assert_allclose(probability_below_zero(weights), expected, rtol=1e-11)


def test_the_two_tails_of_durbin_watson_make_one():
    for fit in (gm.lm("y ~ x", D), gm.lm("y ~ x", LARGE)):
        tails = [gm.durbin_watson(fit, side).p_value for side in ("greater", "less")]
        assert_allclose(sum(tails), 1, rtol=1e-13)


@pytest.mark.parametrize(
    "call",
    [
        lambda fit: gm.durbin_watson(fit, "positive"),
        lambda fit: gm.breusch_godfrey(fit, 0),
        lambda fit: gm.breusch_godfrey(fit, 1.5),
        lambda fit: gm.reset(fit, 2),
        lambda fit: gm.reset(fit, [1, 2]),
        lambda fit: gm.outliers(fit, 0),
        lambda fit: gm.check(fit, 5),
        lambda fit: gm.box_cox(fit, 95),
        lambda fit: gm.box_cox(fit, limits=(1, 1)),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(ValueError, match="must be"):
        call(gm.lm("y ~ x", D))


@pytest.mark.parametrize(("terms", "weighted"), [("x + z", True), ("0 + x + z", False)])
def test_breusch_pagan_rejects_as_often_as_its_level_says(terms, weighted):
    rng = np.random.default_rng(0)
    x, z, w = rng.normal(2, 1, 200), rng.random(200), np.exp(weighted * rng.normal(size=200))
    p_values = np.array(
        [
            gm.breusch_pagan(gm.lm(f"y ~ {terms}", {"y": y, "x": x, "z": z}, weights=w)).p_value
            for y in x + rng.normal(size=(2000, 200)) / np.sqrt(w)
        ]
    )
    # Three standard errors of such a share are 0.015.
    assert np.mean(p_values < 0.05) == pytest.approx(0.05, abs=0.015)
