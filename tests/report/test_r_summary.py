import re

import numpy as np
import pytest

import gramian as gm
from model.r_fits import CASES, every_case

X, y = CASES["plain"].X, CASES["plain"].y


def words_by_line(text):
    """From the residuals to the notes. R does not mark an uncentred R-squared."""
    body = re.search(r"(Weighted )?Residuals:.*", text.split("Notes:")[0], re.DOTALL)[0]
    return [line.split() for line in body.replace(" (uncentred)", "").splitlines() if line.strip()]


@every_case
def test_summary_prints_what_r_prints(case):
    expected = "\n".join(case.r["summary"])
    assert words_by_line(str(case.fit().summary())) == words_by_line(expected)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("plain", "lm(formula = y ~ a + b + c)"),
        ("no intercept", "lm(formula = y ~ 0 + a + b + c)"),
        ("intercept only", "lm(formula = y ~ 1)"),
        ("both", "lm(formula = y ~ a + b + c, weights = weights, freq_weights = freq_weights)"),
    ],
)
def test_summary_starts_with_the_call(name, call):
    assert str(CASES[name].fit().summary()).startswith(f"Call:\n{call}\n")


def test_r2_is_labelled_uncentred_only_without_an_intercept():
    assert "Multiple R-squared (uncentred)" in str(CASES["no intercept"].fit().summary())
    assert "uncentred" not in str(CASES["plain"].fit().summary())


def test_summary_ends_with_the_notes():
    assert str(CASES["zero weights"].fit().summary()).endswith(
        "Notes:\nDropped 2 rows of weight 0."
    )


@pytest.mark.filterwarnings("ignore::gramian.GramianWarning")
@pytest.mark.parametrize(
    ("X", "y", "intercept", "expected"),
    [
        pytest.param(X[:4], y[:4], True, "NaN on 0 degrees of freedom", id="saturated"),
        pytest.param(X[:1], y[:1], True, "3 not defined", id="one row"),
        pytest.param(X, 2 * X[:, 0], True, "error: 0 on 16 degrees", id="perfect"),
        pytest.param(X, 0 * y, True, "Multiple R-squared:  NaN", id="constant"),
        pytest.param(X[:, :0], y, False, "No coefficients", id="empty"),
        pytest.param(0 * X, y, False, "3 not defined", id="all aliased"),
        pytest.param(X, y * 1e300, True, "e+300 on 16 degrees", id="huge"),
        pytest.param(X, y * 1e-300, True, "e-300 on 16 degrees", id="tiny"),
    ],
)
def test_degenerate_fit_still_has_a_summary(X, y, intercept, expected):
    text = str(gm.lm_fit(X, y, intercept=intercept).summary())
    assert expected in text
    assert not re.search(r"\b(nan|inf)\b", text), "R spells these NaN and Inf"


def test_long_call_is_abridged():
    data = np.random.default_rng(0).normal(size=(60, 41))
    text = str(gm.lm_fit(data[:, 1:], data[:, 0]).summary())
    assert "y ~ x1 + x2 + x3 + x4 + x5 + x6 + ... + x40)" in text
