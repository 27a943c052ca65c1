"""A fit for each window."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from grouped.one_by_one import Reference, assert_each_agrees, make_table
from quiet import quietly


def rows_of(last, window, keys=None):
    rows = np.arange(last + 1) if keys is None else np.flatnonzero(keys[: last + 1] == keys[last])
    return rows[-window:] if window else rows


@pytest.mark.parametrize("weights", [{}, {"weights": "w", "freq_weights": "copies"}])
@pytest.mark.parametrize("formula", ["y ~ x + f + log(z)", "y ~ 0 + x"])
@pytest.mark.parametrize("window", [7, 60, 601, None])
def test_a_window_is_the_fit_of_its_rows(window, formula, weights, isa):
    table = make_table(1400, gaps=True)
    fits = quietly(gm.lm_rolling, formula, table, window, min_nobs=1, **weights)
    reference = Reference(formula, table, **weights)
    lasts = [last for last in range(9, 1400, 101) if fits.glance().df_residual[last] > 0]
    expected = {last: reference.fit(rows_of(last, window)) for last in lasts}
    expected = {last: fit for last, fit in expected.items() if fit.rss > 0}
    assert_each_agrees(fits, expected)
    residuals = [fit.residuals[-1] for fit in expected.values()]
    assert_allclose(fits.residuals[list(expected)], residuals, atol=1e-12)


@pytest.mark.parametrize("by", [None, "g"])
@pytest.mark.parametrize("window", [1, 2, 255, 256, 257, 511, 773, 5003, 290_000, 599_999, None])
def test_every_window_has_exactly_its_rows(window, by):
    rng = np.random.default_rng(0)
    rows = 600_000
    table = pd.DataFrame({"y": rng.integers(0, 1000, rows).astype(float)})
    table["g"] = rng.choice(5, rows, p=[0.001, 0.7, 0.0001, 0.2, 0.0989]) if by else 0
    table.loc[rng.random(rows) < 0.1, "y"] = table.loc[1000:3000, "y"] = np.nan
    table["w"] = 1
    fits = quietly(gm.lm_rolling, "y ~ 1", table, window, min_nobs=1, by=by, weights="w")
    totals = pd.DataFrame({"y": table.y.fillna(0), "n": table.y.notna()}).groupby(table.g).cumsum()
    totals -= totals.groupby(table.g).shift(window or rows, fill_value=0)
    assert_allclose(fits.coef.iloc[:, 0], totals.y / totals.n, rtol=1e-15)


def test_windows_stay_in_their_groups_and_under_the_tables_index():
    table = make_table(600, groups=3, gaps=True)
    table.loc[::50, "g"] = np.nan
    dated = table.set_index(pd.date_range("2030-01-01", periods=600, name="day"))
    fits = gm.lm_rolling("y ~ x + z", dated, 30, by="g")
    assert fits.coef.index.equals(dated.index)
    assert fits.tidy().columns[0] == "day"
    assert_array_equal(fits.coef.x.notna(), table.groupby("g").cumcount() >= 29)
    reference, keys = Reference("y ~ x + z", table), table.g.to_numpy()
    assert_each_agrees(fits, {i: reference.fit(rows_of(i, 30, keys)) for i in range(151, 600, 50)})


@pytest.mark.parametrize(
    ("window", "min_nobs", "fitted"),
    [
        (5, None, "....xxxx....xxxx"),
        (5, 4, "...xxxx......xxx"),
        (5, 5, "....xx........xx"),
        (None, None, "..xxxxxxxxxxxxxx"),
        (None, 7, "..........xxxxxx"),
    ],
)
def test_a_window_needs_enough_usable_rows(window, min_nobs, fitted):
    table = make_table(16)
    table.loc[6:9, "y"] = np.nan
    fits = gm.lm_rolling("y ~ x", table, window, min_nobs=min_nobs)
    assert "".join(np.where(fits.coef.x.notna(), "x", ".")) == fitted
    assert_array_equal(fits.glance().nobs, table.y.rolling(window or 16, min_periods=0).count())
    assert_array_equal(fits.glance().sigma.isna(), fits.p.x.isna())
    assert_array_equal(np.isnan(fits.fitted), fits.coef.x.isna() | table.y.isna())
    assert f"In {fitted.count('.')} of 16 windows" in fits.notes[-1]


def test_a_window_longer_than_the_table_is_a_warning():
    with pytest.warns(gm.GramianWarning, match="In 20 of 20 windows .* too few rows"):
        assert gm.lm_rolling("y ~ x", make_table(20), 10**30).coef.isna().all(axis=None)


def test_a_dummy_is_aliased_in_just_the_windows_that_lack_it():
    table = make_table(300).assign(event=np.arange(300) % 100 == 40)
    with pytest.warns(gm.GramianWarning, match="In 221 of 300 windows .* NaN: 'eventTRUE'"):
        fits = gm.lm_rolling("y ~ event + x", table, 20)
    assert_array_equal(fits.coef.eventTRUE.notna(), table.event.rolling(20).sum() > 0)


def test_row_i_of_new_rows_takes_window_i():
    table = make_table(100)
    fits = gm.lm_rolling("y ~ x", table, 20)
    ahead = table.shift(-1)
    assert_allclose(fits.predict(ahead), fits.coef["(Intercept)"] + fits.coef.x * ahead.x)
    with pytest.raises(gm.DataError, match="needs one for each of the 100 windows"):
        fits.predict(table[:5])


@pytest.mark.parametrize(
    "options",
    [
        {"window": 0},
        {"window": 2.5},
        {"window": True},
        {"window": "30D"},
        {"window": 5, "min_nobs": 0},
        {"window": 5, "min_nobs": 6},
        {"window": 5, "missing": "skip"},
    ],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=list(options)[-1]):
        gm.lm_rolling("y ~ x", make_table(20), **options)
