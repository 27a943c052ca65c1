"""A covariance is the same whatever its columns are called, and wherever it has been stored."""

import pickle

import numpy as np
import pandas as pd
import pytest

import gramian as gm

ROWS = np.arange(24)
TABLE = {"x": ROWS % 5, "y": ROWS**2 % 7, "HC1": ROWS % 4}
KINDS = {name: name for name in ("HC0", "HC1", "HC2", "HC3")} | {
    "clustered": gm.Cluster("HC1"),
    "Newey-West": gm.NeweyWest(0),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_kind_survives_saving_and_pickling(kind, tmp_path):
    fit = gm.lm("y ~ x", TABLE, vcov=KINDS[kind])
    fit.save(tmp_path / "model.json")
    for each in (fit, gm.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit))):
        assert f"Coefficients: ({kind} standard errors)" in str(each.summary())


def lacking(row, values, name):
    return pd.Series(np.where(row == ROWS, np.nan, values), name=name)


def test_two_ways_of_one_name_each_drop_their_own_rows():
    first, second = lacking(3, ROWS % 4, "id"), lacking(7, ROWS // 4, "id")
    with pytest.warns(gm.GramianWarning, match="negative eigenvalue"):
        fit = gm.lm("y ~ x", TABLE, vcov=gm.Cluster(first, second))
    assert np.flatnonzero(np.isnan(fit.residuals)).tolist() == [3, 7]
    assert fit.notes[0] == "Dropped 2 of 24 rows for missing values (id: 2)."


def test_a_key_and_a_cluster_of_one_name_each_drop_their_own_rows():
    table = TABLE | {"id": lacking(3, ROWS // 12, "id")}
    fits = gm.lm_by("y ~ x", table, "id", vcov=gm.Cluster(lacking(17, ROWS % 4, "id")))
    assert fits.glance()["nobs"].tolist() == [11, 11]
    assert fits.notes[0] == "Dropped 2 of 24 rows for missing values (id: 2)."


def test_a_column_named_like_an_argument_keeps_its_count_of_missing_values():
    fit = gm.lm("y ~ weights", TABLE | {"weights": lacking(3, ROWS, None)}, weights=ROWS + 1)
    assert fit.notes == ["Dropped 1 of 24 rows for missing values (weights: 1)."]


@pytest.mark.parametrize("lags", [24, 10**30])
def test_too_many_lags_are_refused(lags):
    with pytest.raises(gm.DataError, match="number of lags"):
        gm.lm("y ~ x", TABLE, vcov=gm.NeweyWest(lags))


@pytest.mark.parametrize("vcov", [gm.Cluster("k"), gm.NeweyWest(1, time="t", unit="k")], ids=str)
@pytest.mark.parametrize("in_batches", [False, True])
def test_the_dot_does_not_depend_on_the_covariance(vcov, in_batches):
    table = {"y": TABLE["y"], "x": TABLE["x"], "k": ROWS % 6, "t": ROWS // 6}
    fit = gm.lm("y ~ .", [table] if in_batches else table, vcov=vcov)
    assert fit.coef.index.tolist() == ["(Intercept)", "x", "k", "t"]
