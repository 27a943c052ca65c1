"""Under frequency weights, terms learn what they would from the repeated rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from quiet import without_warnings

_rng = np.random.default_rng(3)
TABLE = pd.DataFrame(
    {
        "x": _rng.gamma(2, size=80),
        "y": _rng.normal(size=80),
        "g": _rng.choice(list("bcd"), 80),
        "n": _rng.integers(0, 9, 80),
        "fold": np.arange(80) % 4,
    }
)
# Rows that were never observed, or whose count is unknown, hold what would spoil any term.
TABLE.loc[:2, ["x", "g", "n"]] = [[-5.0, "a", 0], [1e3, "a", 0], [0.5, "b", 1]]
REPEATED = TABLE.loc[TABLE.index.repeat(TABLE.n)]

TERMS = [
    *("scale(x)", "scale(log(x))", "poly(x, 3)", "ns(x, df = 4)", "bs(x, df = 5)", "cut(x, 3)"),
    *("I((x - mean(x))^2 / sd(x))", "I(x > median(x))", "I(x / (max(x) - min(x)))"),
    "cut(x, quantile(x), include.lowest = TRUE)",
    'factor(g, labels = c("B", "C", "D"))',
    "relevel(factor(g), 2)",
]


@pytest.mark.parametrize("term", TERMS)
@pytest.mark.parametrize(
    "hold", [lambda rows: rows, lambda rows: [rows[:2], rows[2:30], rows[30:]]]
)
def test_a_fit_is_that_of_the_repeated_rows(term, hold):
    with without_warnings():
        fit = gm.lm(f"y ~ {term}", hold(TABLE), freq_weights="n")
    expected = gm.lm(f"y ~ {term}", REPEATED)
    pd.testing.assert_series_equal(fit.coef, expected.coef, rtol=1e-9)
    assert_allclose(fit.se, expected.se, rtol=1e-9)


@pytest.mark.parametrize("term", ["scale(x)", "ns(x, df = 3)"])
def test_groups_share_what_the_repeated_rows_teach(term):
    fits = gm.lm_by(f"y ~ {term}", TABLE, by="fold", freq_weights=TABLE.n)
    assert_allclose(fits.coef, gm.lm_by(f"y ~ {term}", REPEATED, by="fold").coef, rtol=1e-9)


@pytest.mark.parametrize("hold", [lambda rows: rows, lambda rows: [rows[:30], rows[30:]]])
@pytest.mark.parametrize("formula", ["y ~ ns(x, df = 3)", "y ~ I(x > median(x))"])
def test_each_training_set_learns_from_its_repeated_rows(formula, hold):
    found = gm.cross_validate(gm.lm(formula, hold(TABLE), freq_weights="n"), folds="fold")
    held = (TABLE.fold == 1) & (TABLE.n > 0)
    expected = gm.lm(formula, REPEATED[REPEATED.fold != 1]).predict(TABLE[held])
    assert_allclose(np.asarray(found.predictions)[held], expected, rtol=1e-9)


@pytest.mark.parametrize("hold", [lambda rows: rows, lambda rows: [rows]])
def test_counts_may_be_in_the_billions(hold):
    rows = {"x": [1.0, 2, 3, 4], "y": [0.0, 0, 0, 1], "n": [10**10, 1, 3 * 10**10, 7]}
    fit = gm.lm("y ~ I(x - median(x))", hold(rows), freq_weights="n")
    assert_allclose(fit.predict({"x": [3.0]}), fit.coef.iloc[0])


@pytest.mark.parametrize("count", [-1, 0.5, np.inf])
def test_a_frequency_that_is_no_count_is_still_refused_by_its_row(count):
    with pytest.raises(gm.DataError, match="row 5"):
        gm.lm("y ~ ns(x, df = 3)", TABLE, freq_weights=np.where(TABLE.index == 5, count, 1.0))
