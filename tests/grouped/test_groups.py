"""A fit for each group."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from grouped.one_by_one import Reference, assert_each_agrees, make_table
from quiet import quietly

WEIGHTS = [
    {},
    {"weights": "w"},
    {"freq_weights": "copies"},
    {"weights": "w", "freq_weights": "copies"},
]


def each_group(table, reference, vcov=lambda rows: "classical"):
    members = [np.flatnonzero(table.g == key) for key in np.unique(table.g)]
    return {place: reference.fit(rows, vcov(rows)) for place, rows in enumerate(members)}


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("formula", ["y ~ x + f * log(z)", "y ~ 0 + poly(z, 2) + x", "y ~ 1"])
def test_each_group_is_the_fit_of_its_rows(formula, weights, isa):
    table = make_table(1500, groups=11, gaps=True)
    fits = gm.lm_by(formula, table, by="g", **weights)
    expected = each_group(table, Reference(formula, table, **weights))
    assert_each_agrees(fits, expected)
    residuals, fitted = fits.residuals, fits.fitted
    for key, fit in expected.items():
        assert_allclose(residuals[table.g == key], fit.residuals, atol=1e-13)
        assert_allclose(fitted[table.g == key], fit.fitted, atol=1e-13)


@pytest.mark.parametrize("weights", WEIGHTS[::3])
@pytest.mark.parametrize("vcov", ["HC0", "HC1", "HC2", "HC3", gm.NeweyWest(3), gm.NeweyWest()])
def test_robust_errors_are_each_groups_own(vcov, weights):
    table = make_table(900, gaps=True)
    fits = gm.lm_by("y ~ x + f", table, by="g", vcov=vcov, **weights)
    reference = Reference("y ~ x + f", table, **weights)
    assert_each_agrees(fits, each_group(table, reference, lambda rows: vcov))
    assert fits.notes[-1].endswith("within each group.")


@pytest.mark.parametrize("ways", [["firm"], ["firm", "year"], ["pair"]])
def test_clusters_are_counted_within_each_group(ways):
    table = make_table(900, gaps=True).assign(pair=np.arange(900) // 2)
    table.loc[::17, ways[0]] = np.nan
    fits = quietly(gm.lm_by, "y ~ x + z", table, by="g", vcov=gm.Cluster(*ways))

    def own(rows):
        return gm.Cluster(*(table[way].to_numpy()[rows] for way in ways))

    assert_each_agrees(fits, each_group(table, Reference("y ~ x + z", table), own))


@pytest.mark.parametrize("vcov", ["classical", "HC3", gm.NeweyWest(2), "clustered"])
def test_groups_of_every_size_span_several_slabs(vcov):
    table = make_table(300_000, gaps=True)
    shares = [0.7, 0.2, 0.0965, 0.0034, 0.0001]
    table["g"] = np.random.default_rng(0).choice(5, len(table), p=shares)

    def own(rows):
        return gm.Cluster(table.firm.to_numpy()[rows]) if vcov == "clustered" else vcov

    fits = gm.lm_by("y ~ x + log(z)", table, by="g", weights="w", vcov=own(slice(None)))
    reference = Reference("y ~ x + log(z)", table, weights="w")
    assert_each_agrees(fits, each_group(table, reference, own))


def test_a_great_many_tiny_groups():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 200_000, 3))
    order = rng.permutation(x.size)
    columns = {"x": x.ravel()[order], "y": y.ravel()[order], "id": order // 3 * 1001}
    centred = x - x.mean(axis=1, keepdims=True)
    slopes = (centred * y).sum(axis=1) / (centred**2).sum(axis=1)
    assert_allclose(gm.lm_by("y ~ x", columns, by="id").coef.x, slopes, rtol=1e-9, atol=1e-9)


def awkward_table():
    table = make_table(240, groups=6)
    table.loc[table.g == 0, "y"] = np.nan
    table.loc[table.index[table.g == 1][2:], "x"] = np.nan
    table.loc[table.g == 2, "z"] = 0.1 * table.x + 1e9
    table.loc[table.g == 3, "f"] = "p"
    table.loc[table.g == 4, "y"] = 2 * table.x
    return table


@pytest.mark.parametrize("vcov", ["classical", "HC1"])
def test_awkward_groups_stop_no_others_and_give_one_warning(vcov, isa):
    table = awkward_table()
    with pytest.warns(gm.GramianWarning) as caught:
        fits = gm.lm_by("y ~ x + z + f", table, by="g", vcov=vcov)
    (warning,) = caught
    for part in ("(0), no row", "(1, 2, 3), some columns", "(1), the rows", "(4), the fit is perf"):
        assert part in str(warning.message)
    assert warning.filename == __file__
    assert fits.coef.notna().sum(axis=1).tolist() == [0, 0, 2, 3, 5, 5]
    assert fits.coef.iloc[4].tolist() == [0, 2, 0, 0, 0]
    assert fits.glance().nobs[0] == 0
    reference = Reference("y ~ x + z + f", table)
    assert_each_agrees(fits, {g: reference.fit(table.g == g, vcov) for g in (3, 5)})
    for group in (1, 2):
        own = reference.fit(table.g == group, vcov)
        determined = ~fits.coef.columns.isin(["(Intercept)", "x"])
        assert_allclose(fits.coef.iloc[group][determined], own.coef[determined], rtol=1e-9)
        assert_allclose(fits.se.iloc[group][determined], own.se[determined], rtol=1e-9)
        assert_allclose(fits.fitted[table.g == group], own.fitted, rtol=1e-9)


@pytest.mark.parametrize("vcov", [gm.Cluster("firm"), gm.NeweyWest(20)])
def test_a_group_that_cannot_have_robust_errors_has_nan(vcov):
    table = make_table(300, groups=2)
    table.loc[:19, ["g", "firm"]] = 2
    with pytest.warns(gm.GramianWarning, match=r"1 of 3 groups \(2\), some robust"):
        fits = gm.lm_by("y ~ x", table, by="g", vcov=vcov)
    assert fits.coef.notna().all(axis=None)
    assert fits.p.x.isna().tolist() == fits.glance().statistic.isna().tolist() == [0, 0, 1]


def test_an_offset_counts_in_fitted_values_and_predictions():
    table = make_table(200, groups=2)
    fits = gm.lm_by("y ~ x + offset(z)", table, by="g")
    own = gm.lm("y ~ x + offset(z)", table[table.g == 1])
    assert_each_agrees(fits, {1: own})
    assert_allclose(fits.residuals[table.g == 1], own.residuals, atol=1e-13)
    assert_allclose(fits.predict(table.drop(columns="y"))[table.g == 1], own.fitted, atol=1e-13)


def test_a_new_row_takes_its_own_groups_fit():
    table = make_table(400)
    fits = pickle.loads(pickle.dumps(gm.lm_by("y ~ x", table, by=["g", "f"])))
    new = {"g": [3, 0, 99, 3], "f": ["r", "p", "p", None], "x": [1.0, 2, 3, 4]}
    with pytest.warns(gm.GramianWarning, match="not fitted, and so NaN: 1 row"):
        predictions = fits.predict(new)
    lines = fits.coef.loc[[(3, "r"), (0, "p")]].to_numpy()
    assert_allclose(predictions, [*(lines[:, 0] + lines[:, 1] * [1, 2]), np.nan, np.nan])
    with pytest.raises(gm.DataError, match="needs the fitted rows"):
        _ = fits.fitted
    with pytest.raises(gm.DataError, match="no column 'f'"):
        fits.predict({"g": [1], "x": [1.0]})


def test_a_prediction_that_rests_on_an_aliased_coefficient_is_nan(isa):
    table = awkward_table()
    fits = quietly(gm.lm_by, "y ~ x + z + f", table, by="g")
    used = table[np.isfinite(fits.fitted)]
    assert_array_equal(fits.predict(used), fits.fitted[used.index])
    new = {"g": [2, 2, 3, 3], "x": [9.0] * 4, "z": [1e9 + 0.9, 1e9, 7, 7], "f": list("pppr")}
    with pytest.warns(gm.GramianWarning, match="Not estimable, and so NaN: 2 rows"):
        assert np.isnan(fits.predict(new)).tolist() == [False, True, False, True]


def test_tidy_has_the_keys_and_then_each_fits_table():
    table = make_table(400)
    fits = gm.lm_by("y ~ .", table[["y", "x", "g", "f"]], by=["f", "g"])
    assert repr(fits) == "<gramian.Fits: 21 groups, y ~ .>"
    tidy = fits.tidy(0.9).query("f == 'q' and g == 4").reset_index(drop=True)
    own = gm.lm("y ~ x", table.query("f == 'q' and g == 4")).tidy(0.9)
    assert list(tidy.columns[:2]) == ["f", "g"]
    pd.testing.assert_frame_equal(tidy.iloc[:, 2:], own, rtol=1e-9)
