"""A coefficient is reported only where it means what it does in the whole table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from grouped.one_by_one import make_table

pytestmark = pytest.mark.filterwarnings("ignore::gramian.GramianWarning")


def lacking(level, rows):
    """Group 1 has no row at this level of f."""
    table = make_table(rows, groups=2)
    return table[(table.g == 0) | (table.f != level)].reset_index(drop=True)


def determined(X):
    """The columns whose unit vectors lie among the rows' combinations."""
    return np.isclose(np.diag(np.linalg.pinv(X) @ X), 1)


@pytest.mark.parametrize("rows", [90, 3000])
@pytest.mark.parametrize("level", ["p", "r"])
@pytest.mark.parametrize("terms", ["x + f", "z + x * f", "0 + f + x", "x + C(f, sum)"])
@pytest.mark.parametrize("vcov", ["classical", "HC1"])
def test_a_group_without_a_level(terms, level, rows, vcov, isa):
    table = lacking(level, rows)
    fits = gm.lm_by(f"y ~ {terms}", table, by="g", vcov=vcov)
    X, y = (
        gm.lm(f"y ~ {terms}", table).model_matrix()[table.g == 1].to_numpy(),
        table.y[table.g == 1],
    )
    solution = np.linalg.pinv(X) @ y
    assert_allclose(fits.coef.loc[1], np.where(determined(X), solution, np.nan), rtol=1e-9)
    assert fits.se.isna().equals(fits.coef.isna())
    assert_allclose(fits.fitted[table.g == 1], X @ solution, rtol=1e-9)
    assert_allclose(fits.predict(table), fits.fitted, rtol=1e-12)


def test_a_window_without_the_reference_level():
    table = lacking("p", 200).sort_values("g")
    last = gm.lm_rolling("y ~ x + f", table, window=30).coef.iloc[-1]
    assert last.isna().tolist() == [True, False, True, True]
    assert last.x == pytest.approx(gm.lm("y ~ x + f", table[-30:]).coef.x)


@pytest.mark.parametrize("level", ["p", "r"])
@pytest.mark.parametrize("terms", ["x + f", "z + x * f", "0 + f + x", "x + C(f, sum)"])
def test_a_response_without_a_level(terms, level):
    table = make_table(90)
    table["part"] = table.y.mask(table.f == level)
    fits = gm.lm(f"cbind(y, part) ~ {terms}", table)
    X = gm.lm(f"y ~ {terms}", table).model_matrix()[table.f != level].to_numpy()
    expected = np.where(determined(X), np.linalg.pinv(X) @ table.part.dropna(), np.nan)
    assert_allclose(fits.coef.loc["part"], expected, rtol=1e-9)


def test_a_column_that_the_whole_table_aliases_costs_no_other():
    table = make_table(90, groups=2)
    fits = gm.lm_by("y ~ x + z + I(x + z)", table, by="g")
    assert_allclose(fits.coef.iloc[:, :3], gm.lm_by("y ~ x + z", table, by="g").coef)


@pytest.mark.parametrize(
    ("options", "first"),
    [({}, 60), ({"freq_weights": np.full(100, 9)}, 60), ({"min_nobs": 4}, 53)],
)
def test_a_window_needs_over_half_of_its_rows_unless_told_otherwise(options, first):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["x", "y"])
    table.loc[:49, "y"] = np.nan
    assert gm.lm_rolling("y ~ x", table, window=20, **options).coef.x.first_valid_index() == first
