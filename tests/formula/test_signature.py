"""A formula that was bound before gives what it would have given the first time."""

import pickle

import numpy as np
import pytest

import gramian as gm

X, Y = np.array([1.0, 2, 4, 8]), np.array([1.0, 3, 2, 5])
# The slope of Y on X is 13.75 / 28.75.
SLOPE = 11 / 23


def test_other_rows_and_another_order_of_columns():
    assert gm.lm("y ~ x", {"x": X, "y": Y}).coef["x"] == pytest.approx(SLOPE)
    assert gm.lm("y ~ x", {"y": -Y, "x": 2 * X}).coef["x"] == pytest.approx(-SLOPE / 2)


def test_a_column_of_another_kind_or_with_other_levels():
    columns = {"x": X, "xTRUE": X > 2, "xb": list("aabb"), "xd": list("ccdd")}
    for name, x in [*columns.items()] * 2:
        assert gm.lm("y ~ x", {"x": x, "y": Y}).coef.index.tolist() == ["(Intercept)", name]


def test_given_levels_of_which_other_ones_have_rows():
    for x, name in [([1, 1, 2, 2], "2"), ([1, 1, 3, 3], "3"), ([1, 1, 2, 2], "2")]:
        fit = gm.lm("y ~ factor(x, levels = 1:3)", {"x": x, "y": Y})
        assert fit.coef.index[1] == f"factor(x, levels = 1:3){name}"


def test_a_column_that_hides_a_constant():
    table = {"x": X, "y": Y}
    for extra, scale in [({}, np.pi), ({"pi": np.full(4, 2)}, 2), ({}, np.pi)]:
        assert gm.lm("y ~ I(pi * x)", table | extra).coef.iloc[1] == pytest.approx(SLOPE / scale)


def test_constants_are_learnt_from_each_table():
    for shift in (0, 100):
        fit = gm.lm("y ~ I(x - mean(x))", {"x": X + shift, "y": Y})
        assert fit.coef.tolist() == pytest.approx([2.75, SLOPE])


def test_the_dot_follows_the_table_and_the_weights():
    table = {"x": X, "y": Y, "w": [1, 2, 1, 3]}
    assert gm.lm("y ~ .", table).coef.index[1:].tolist() == ["x", "w"]
    assert gm.lm("y ~ .", table, weights="w").coef.index[1:].tolist() == ["x"]
    assert gm.lm("y ~ .", dict(reversed(table.items()))).coef.index[1:].tolist() == ["w", "x"]


def test_weights_of_each_kind():
    table = {"x": X, "y": Y, "w": [1, 2, 1, 3]}
    options = [{}, {"freq_weights": "w"}, {"weights": "w"}, {}]
    assert [gm.lm("y ~ x", table, **given).nobs for given in options] == [4, 7, 4, 4]


def test_warnings_and_errors_come_every_time():
    for _ in range(2):
        with pytest.warns(gm.GramianWarning, match="df is too small"):
            gm.lm("y ~ bs(x, df = 1, degree = 2, Boundary.knots = c(0, 9))", {"x": X, "y": Y})
        with pytest.raises(gm.FormulaError, match=r"no column size\. Did you mean sizes"):
            gm.lm("y ~ size + z", {"sizes": X, "y": Y, "z": X * 1j})


def test_fits_that_share_a_binding_are_pickled_apart():
    fits = [gm.lm("y ~ x", {"x": X, "y": scale * Y}) for scale in (1, 2)]
    slopes = [pickle.loads(pickle.dumps(fit)).coef["x"] for fit in fits]
    assert slopes == pytest.approx([SLOPE, 2 * SLOPE])
