import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from selection.r_searches import TABLE

HARMLESS = [
    "y ~ log(w) + I(x > 0) + cut(z, c(-99, 0, 99)) + factor(f)",
    "y ~ scale(x) * g + poly(scale(z), 2)",
    "y ~ I((x - mean(x)) / (2 * sd(x))) + z",
    "y ~ 0 + poly(x, 2, raw = TRUE) + offset(z)",
    "y ~ ns(x, knots = 0, Boundary.knots = c(-9, 9))",
    "y ~ x + ns(z, df = 4) - ns(z, df = 4)",
]
LEARNT = [
    "y ~ ns(x, 2)",
    "y ~ 0 + poly(x, 2)",
    "y ~ g + scale(x):z",
    "y ~ I(scale(x)^2)",
    "y ~ I(x - mean(x) * z)",
    "y ~ I(x + z / sd(z))",
    "y ~ poly(abs(x - median(x)), 2)",
    "y ~ x + offset(scale(z))",
    "I(y - mean(y)) ~ x",
]


@pytest.mark.parametrize("formula", HARMLESS + LEARNT)
def test_predictions_are_those_of_a_fit_that_never_saw_the_fold(formula):
    cv = gm.cross_validate(gm.lm(formula, TABLE), folds="fold")
    for _, held in TABLE.groupby("fold"):
        expected = gm.lm(formula, TABLE.drop(held.index)).predict(held)
        assert_allclose(cv.predictions[held.index], expected, rtol=1e-9)
    assert bool(cv.notes) == (formula in LEARNT)


def test_leave_one_out_says_that_it_keeps_the_whole_basis():
    fit = gm.lm("y ~ z + bs(x, df = 5)", TABLE)
    with pytest.warns(gm.GramianWarning, match=r"whole table's basis for bs\(x, df = 5\),"):
        cv = gm.cross_validate(fit, "loo")
    assert_allclose(TABLE["y"] - cv.predictions, fit.residuals / (1 - fit.leverage), rtol=1e-9)
    assert "whole table's basis" in repr(cv)


def test_a_term_that_a_training_set_cannot_learn_names_the_fold():
    fit = gm.lm("y ~ 0 + z + scale(lone)", TABLE)
    fold = TABLE["fold"][TABLE["lone"] > 0].item()
    with pytest.raises(gm.DataError, match=f"Without the rows of fold {fold}: scale"):
        gm.cross_validate(fit, folds="fold")


def test_a_row_that_the_fit_left_out_stays_out():
    with pytest.warns(gm.GramianWarning, match="none of the intervals"):
        fit = gm.lm("y ~ cut(x, quantile(x, c(0.2, 0.5, 0.8)))", TABLE)
    cv = gm.cross_validate(fit, folds="fold")
    x, y, used = TABLE["x"], TABLE["y"], ~np.isnan(fit.fitted)
    expected = np.full(len(TABLE), np.nan)
    for fold in range(5):
        held = TABLE["fold"] == fold
        interval = np.searchsorted(x[~held].quantile([0.2, 0.5, 0.8]), x)
        for inside in (used & (interval == 1), used & (interval == 2)):
            expected[inside & held] = y[inside & ~held].mean()
    assert_allclose(cv.predictions, expected, rtol=1e-10)


def test_it_leaves_the_warning_filters_of_other_threads_alone():
    seen = []

    class Batches:
        def __iter__(self):
            seen.append(list(warnings.filters))
            rows = np.arange(40.0)
            yield {"x": rows, "y": rows**2 % 11}

    fit = gm.lm("y ~ bs(x, df = 5)", Batches())
    seen.clear()
    gm.cross_validate(fit, 4)
    assert seen
    assert all(filters == warnings.filters for filters in seen)
