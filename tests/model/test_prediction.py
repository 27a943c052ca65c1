import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from model.r_fits import CASES, every_case

PLAIN, WEIGHTED, ALIASED = CASES["plain"], CASES["weighted"], CASES["aliased"]


def r_predictions(case):
    return np.array(case.r["confidence_95"])[:, 0]


def new_frame(case):
    return pd.DataFrame(case.new_X, list("wxyz"), case.names)


@every_case
@pytest.mark.parametrize("method", ["auto", "qr"])
def test_predictions_intervals_and_scores_agree_with_r(case, method):
    fit = case.fit(method=method)
    assert_allclose(fit.predict(case.new_X), r_predictions(case), rtol=1e-10, strict=True)
    for kind in ("confidence", "prediction"):
        case.check(fit.predict(case.new_X, kind, weights=case.new_weights), f"{kind}_95")
        case.check(fit.predict(case.new_X, kind, 0.8, weights=case.new_weights), f"{kind}_80")
    score = fit.score(case.new_X, case.new_y)
    case.check([score.rmse, score.mae, score.r2], "score")


def test_intervals_are_labelled_like_the_new_rows():
    table = PLAIN.fit().predict(new_frame(PLAIN), interval="confidence")
    assert list(table.columns) == ["fit", "lower", "upper", "se_fit"]
    assert list(table.index) == list("wxyz")


@pytest.mark.parametrize(
    ("new", "rows"),
    [
        pytest.param(new_frame(PLAIN)[["c", "a", "b"]].assign(extra="text"), np.s_[:], id="names"),
        pytest.param(pd.DataFrame(PLAIN.new_X), np.s_[:], id="unnamed frame"),
        pytest.param(PLAIN.new_X[1], np.s_[1:2], id="one row"),
        pytest.param(new_frame(PLAIN).iloc[1][::-1], np.s_[1:2], id="one row of a frame"),
        pytest.param(PLAIN.new_X[:0], np.s_[:0], id="no rows"),
    ],
)
def test_new_rows_may_come_in_any_form(new, rows):
    assert_allclose(PLAIN.fit().predict(new), r_predictions(PLAIN)[rows], rtol=1e-10, strict=True)


def test_incomplete_new_row_is_nan():
    new, expected = PLAIN.new_X.copy(), np.array(PLAIN.r["prediction_95"])
    new[2, 1] = expected[2] = np.nan
    assert_allclose(PLAIN.fit().predict(new, "prediction"), expected, rtol=1e-10)


@pytest.mark.parametrize("size", [1e100, 1e140])
def test_distant_row_has_a_finite_interval(size):
    case = CASES["one predictor"]
    row = case.fit().predict([size], "confidence").iloc[0]
    assert_allclose(row[["fit", "se_fit"]] / size, [case.r["coef"][1], case.r["se"][1]])


def test_row_that_breaks_an_alias_is_not_estimable():
    new, expected = ALIASED.new_X.copy(), np.array(ALIASED.r["confidence_95"])
    new[1, 2] += 0.01
    expected[1] = np.nan
    fit = ALIASED.fit()
    with pytest.warns(gm.GramianWarning, match=r"Not estimable.*1 row.*'s'"):
        assert_allclose(fit.predict(new, "confidence"), expected, rtol=1e-10)
    with pytest.warns(gm.GramianWarning, match="left out of the score: 1 row"):
        assert fit.score(new, ALIASED.new_y).n == 3


def test_distant_row_that_keeps_an_alias_is_estimable():
    coef = np.nan_to_num(np.array(ALIASED.r["coef"], dtype=float))
    new = ALIASED.new_X * 1e6
    assert_allclose(ALIASED.fit().predict(new), coef[0] + new @ coef[1:], rtol=1e-10)


def test_new_weights_come_from_the_column_of_the_same_name():
    table = pd.DataFrame(WEIGHTED.X, columns=WEIGHTED.names)
    fit = gm.lm_fit(table.assign(w=WEIGHTED.options["weights"]), WEIGHTED.y, weights="w")
    new = new_frame(WEIGHTED)
    WEIGHTED.check(fit.predict(new.assign(w=WEIGHTED.new_weights), "prediction"), "prediction_95")
    renamed = new.assign(v=WEIGHTED.new_weights)
    WEIGHTED.check(fit.predict(renamed, "prediction", weights="v"), "prediction_95")
    with pytest.raises(gm.DataError, match="give a column 'w', or weights="):
        fit.predict(new, "prediction")


def test_one_number_weights_every_new_row():
    table = WEIGHTED.fit().predict(
        WEIGHTED.new_X[[0, 0]], "prediction", weights=WEIGHTED.new_weights[0]
    )
    assert_allclose(table, [WEIGHTED.r["prediction_95"][0]] * 2, rtol=1e-10)


def test_new_weight_of_zero_gives_an_unbounded_interval():
    table = WEIGHTED.fit().predict(WEIGHTED.new_X[0], "prediction", weights=0)
    assert_array_equal(table[["lower", "upper"]], [[-np.inf, np.inf]])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (None, "needs the new rows' weights"),
        ([1, 1, -1, 1], "row 2 is negative"),
        ([1, np.inf, 1, 1], "row 1 is negative or infinite"),
        ([1, 1], "weights has 2 rows, but X has 4"),
    ],
)
def test_bad_new_weights_are_named(weights, message):
    with pytest.raises(gm.DataError, match=message):
        WEIGHTED.fit().predict(WEIGHTED.new_X, "prediction", weights=weights)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (np.ones((4, 2)), "X has 2 columns, but the model was fitted on 3"),
        ([[1, 2, 3], [1, np.inf, 3]], "'b' is infinite in row 1"),
        (new_frame(PLAIN).rename(columns={"b": "B"}), "'b'.*Did you mean 'B'"),
    ],
)
def test_bad_new_rows_are_named(new, message):
    with pytest.raises(gm.DataError, match=message):
        PLAIN.fit().predict(new)


def test_score_leaves_out_incomplete_rows():
    X, y = np.vstack([PLAIN.new_X, [1, np.nan, 1], [1, 1, 1]]), [*PLAIN.new_y, 1, np.nan]
    score = PLAIN.fit().score(X, y)
    PLAIN.check([score.rmse, score.mae, score.r2], "score")
    assert score.n == 4


def test_score_of_many_rows_far_from_zero_keeps_its_digits():
    rng = np.random.default_rng(0)
    x = np.sort(rng.integers(0, 1000, 100_000))
    misses = rng.integers(-300, 300, len(x))
    with pytest.warns(gm.GramianWarning, match="perfect fit"):
        fit = gm.lm_fit([0, 1, 2], 1e9 + np.arange(3))
    score = fit.score(x, 1e9 + x + misses)
    mse = np.mean(misses**2)
    expected = [np.sqrt(mse), np.abs(misses).mean(), 1 - mse / np.var(x + misses)]
    assert_allclose([score.rmse, score.mae, score.r2], expected, rtol=1e-10)


@pytest.mark.parametrize("unit", [1e-140, 1e100, 1e140])
def test_score_of_rows_in_other_units_is_finite(unit):
    case = CASES["no intercept"]
    score = case.fit().score(case.new_X * unit, case.new_y * unit)
    case.check([score.rmse / unit, score.mae / unit, score.r2], "score")


def test_score_of_a_constant_response_has_no_r2():
    assert np.isnan(PLAIN.fit().score(PLAIN.X, np.full(20, 0.1)).r2)


def test_score_needs_a_response():
    with pytest.raises(TypeError, match=r"score\(X, y\)"):
        PLAIN.fit().score(PLAIN.new_X)
    with pytest.raises(gm.DataError, match="No row has both"):
        PLAIN.fit().score(PLAIN.new_X, np.full(4, np.nan))


@pytest.mark.parametrize("level", [95, 0, "0.9", None])
def test_the_level_is_checked_even_with_no_interval(level):
    with pytest.raises(ValueError, match="level must be between 0 and 1"):
        gm.lm_fit([1, 2, 4], [1, 3, 2]).predict([3], level=level)
