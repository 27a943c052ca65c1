"""Lags follow the values of `time` within each `unit`, against the sum over all pairs of rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramian as gm

RNG = np.random.default_rng(0)
PANEL = (
    pd.DataFrame(
        {
            "firm": np.arange(240) % 8,
            "t": np.arange(240) // 8,
            "x": RNG.normal(size=240),
            "g": RNG.choice(list("abc"), 240),
            "w": RNG.uniform(0.5, 2, 240),
            "copies": RNG.integers(0, 3, 240),
            "y": RNG.normal(size=240).cumsum(),
        }
    )
    .query("t != 11")
    .sample(190, random_state=0)
    .reset_index(drop=True)
)


def over_all_pairs(fit, table, lags, time, unit=None, weights=1):
    X = fit.model_matrix()
    times = np.asarray(time, float)[X.index]
    units = np.zeros(len(X)) if unit is None else np.asarray(unit)[X.index]
    kernel = np.maximum(1 - np.abs(times - times[:, None]) / (lags + 1), 0)
    scores = X.to_numpy() * (fit.residuals * np.asarray(weights))[X.index, None] @ fit.xtx_inv
    return scores.T.to_numpy() @ (kernel * (units == units[:, None])) @ scores.to_numpy()


@pytest.mark.parametrize("lags", [0, 1, 4, 500])
@pytest.mark.parametrize("unit", ["firm", None])
@pytest.mark.parametrize("method", ["cholesky", "precise"])
def test_any_order_gaps_weights_and_missing_rows(lags, unit, method, isa):
    table = PANEL.assign(x=PANEL.x.mask(PANEL.index % 17 == 0))
    vcov = gm.NeweyWest(lags, time="t", unit=unit)
    fit = gm.lm("y ~ x + g", table, weights="w", freq_weights="copies", vcov=vcov, method=method)
    expected = over_all_pairs(
        fit, table, lags, table.t, unit and table.firm, table.w * table.copies
    )
    assert_allclose(fit.cov, expected, rtol=1e-9)


def test_times_need_not_be_whole():
    times = 1e9 + RNG.uniform(0, 40, len(PANEL))
    fit = gm.lm("y ~ x", PANEL, vcov=gm.NeweyWest(2, time=times, unit=PANEL.firm))
    assert_allclose(fit.cov, over_all_pairs(fit, PANEL, 2, times, PANEL.firm), rtol=1e-9)


@pytest.mark.parametrize("options", [{}, {"freq_weights": "copies"}])
@pytest.mark.parametrize("lags", [3, None])
def test_one_unit_without_times_is_the_rows_in_order(lags, options):
    fit = gm.lm("y ~ x", PANEL, **options)
    keyed = fit.with_vcov(gm.NeweyWest(lags, unit=np.ones(len(PANEL))))
    assert_allclose(keyed.cov, fit.with_vcov(gm.NeweyWest(lags)).cov, rtol=1e-11)


def test_units_without_times_take_their_own_rows_in_order():
    fit = gm.lm("y ~ x", PANEL, vcov=gm.NeweyWest(2, unit="firm"))
    order = PANEL.groupby("firm").cumcount()
    assert_allclose(fit.cov, over_all_pairs(fit, PANEL, 2, order, PANEL.firm), rtol=1e-10)


def test_fixed_effects_need_the_time_and_agree_with_fixest():
    i = np.arange(60)
    d = pd.DataFrame({"t": i // 5, "firm": i % 5})
    d["x"], d["y"] = np.sin(d.t / 3 + d.firm * 2), np.cos(d.t / 4 + d.firm**2)
    with pytest.raises(gm.DataError, match='time="year"'):
        gm.lm("y ~ x | firm + t", d, vcov=gm.NeweyWest(3, unit="firm"))
    fit = gm.lm("y ~ x | firm + t", d[::-1], vcov=gm.NeweyWest(3, time="t", unit="firm"))
    assert fit.se["x"] == pytest.approx(0.1880549867, rel=1e-9)
    assert "Standard errors are Newey-West, with 3 lags of t within firm." in fit.notes


CALENDARS = {
    "days": pd.date_range("2020-02-20", periods=30),
    "days across a change of clocks": pd.date_range("2020-03-20", periods=30, tz="Europe/London"),
    "weeks": pd.date_range("2020-01-01", periods=30, freq="W"),
    "four weeks": pd.date_range("2020-01-01", periods=30, freq="28D"),
    "last working days": pd.date_range("2020-01-01", periods=30, freq="BME"),
    "quarters": pd.period_range("1999Q1", periods=30, freq="Q"),
    "years": pd.date_range("1960", periods=30, freq="YS"),
    "nanoseconds": pd.date_range("2024", periods=30, freq="5ns"),
    "durations": pd.timedelta_range(0, periods=30, freq="15min"),
    "categories": pd.CategoricalIndex(
        list("zyxwvutsrqponmlkjihgfedcba0123"), list("zyxwvutsrqponmlkjihgfedcba0123")
    ),
    "large integers": pd.Index(2**60 + np.arange(30)),
}


@pytest.mark.parametrize("calendar", CALENDARS)
def test_dates_count_in_their_own_step(calendar):
    table = PANEL.assign(when=CALENDARS[calendar][PANEL.t.to_numpy()])
    fit = gm.lm("y ~ x", table, vcov=gm.NeweyWest(3, time="when", unit="firm"))
    assert_allclose(fit.cov, over_all_pairs(fit, PANEL, 3, PANEL.t, PANEL.firm), rtol=1e-10)


def test_the_default_lags_follow_the_periods_and_their_spacing():
    fit = gm.lm("y ~ x", PANEL)
    yearly, five_yearly = (fit.with_vcov(gm.NeweyWest(time=step * PANEL.t)) for step in (1, 5))
    # floor(4 * 0.29^(2/9)) is 3.
    assert_allclose(yearly.cov, over_all_pairs(fit, PANEL, 3, PANEL.t), rtol=1e-10)
    assert_allclose(five_yearly.cov, yearly.cov, rtol=1e-12)
    with pytest.warns(gm.GramianWarning, match="within 2 lags. The nearest are 5 apart"):
        fit.with_vcov(gm.NeweyWest(2, time=5 * PANEL.t))


def test_a_missing_time_drops_its_row_and_text_is_refused():
    table = PANEL.assign(t=PANEL.t.mask(PANEL.index == 4))
    assert "(t: 1)" in gm.lm("y ~ x", table, vcov=gm.NeweyWest(2, "t")).notes[0]
    with pytest.raises(gm.DataError, match="time of row 4 is missing"):
        gm.lm("y ~ x", table).with_vcov(gm.NeweyWest(2, "t"))
    with pytest.raises(gm.DataError, match="'g' is text"):
        gm.lm("y ~ x", table, vcov=gm.NeweyWest(2, "g"))


def test_sources_groups_responses_and_submodels_follow_it():
    vcov = gm.NeweyWest(2, time="t", unit="firm")
    expected = gm.lm("y ~ x", PANEL, vcov=vcov).se
    assert_allclose(gm.lm("y ~ x", [PANEL[:50], PANEL[50:]], vcov=vcov).se, expected, rtol=1e-10)
    assert_allclose(gm.lm("cbind(w, y) ~ x", PANEL, vcov=vcov).se.loc["y"], expected, rtol=1e-10)
    assert_allclose(gm.submodel(gm.lm("y ~ x + g", PANEL, vcov=vcov), "x").se, expected, rtol=1e-10)
    fits = gm.lm_by("y ~ x", PANEL, by="g", vcov=vcov)
    for group, rows in PANEL.groupby("g"):
        assert_allclose(fits.se.loc[group], gm.lm("y ~ x", rows, vcov=vcov).se, rtol=1e-10)


def test_many_rows_take_several_passes_and_threads_change_no_bit():
    rng = np.random.default_rng(1)
    X, y, order = rng.normal(size=(300_000, 15)), rng.normal(size=300_000), rng.permutation(300_000)
    expected = gm.lm_fit(X, y, vcov=gm.NeweyWest(5)).se
    one, three = (
        gm.lm_fit(X[order], y[order], vcov=gm.NeweyWest(5, time=order), threads=threads).se
        for threads in (1, 3)
    )
    assert_allclose(one, expected, rtol=1e-10)
    assert one.equals(three)
