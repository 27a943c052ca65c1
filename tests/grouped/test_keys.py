"""The keys that group rows."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import gramian as gm

ORDER = np.array([2, 0, 1, 0, 2, 1, 1])
Y = np.arange(7.0) ** 2
MEANS = [Y[place == ORDER].mean() for place in range(3)]

KEYS = {
    "text": ["B", "a", "é"],
    "floats": [-0.5, 0.1, np.inf],
    "huge integers": [2**62, 2**62 + 1, 2**62 + 2],
    "nanoseconds": pd.Timestamp("2030-01-01") + pd.to_timedelta([0, 1, 2], "ns"),
    "zoned times": pd.date_range("2030-01-01", periods=3, tz="Asia/Tokyo"),
    "decimals": [Decimal("0.1"), Decimal("0.10000000000000000001"), Decimal("2")],
    "durations": pd.to_timedelta([1, 2, 3], "h"),
}


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas, pa.table, dict])
@pytest.mark.parametrize("kind", KEYS)
def test_keys_are_sorted_and_keep_their_values(kind, library):
    table = library(pd.DataFrame({"y": Y, "key": pd.Index(KEYS[kind])[ORDER]}))
    fits = gm.lm_by("y ~ 1", table, by="key")
    assert fits.coef.index.tolist() == list(KEYS[kind])
    assert fits.coef.index.name == "key"
    assert_allclose(fits.coef.iloc[:, 0], MEANS)
    assert_allclose(fits.predict(table), np.take(MEANS, ORDER))


@pytest.mark.parametrize(
    "keys",
    [
        pd.CategoricalIndex(["low", "mid", "high"], ["low", "unused", "mid", "high"]),
        pd.date_range("2030-01-01", periods=3, tz="Asia/Tokyo"),
        pd.period_range("2030-01", periods=3, freq="M"),
        pd.Index([datetime.date(2030, 1, day) for day in (1, 2, 3)]),
        pd.Index([1, 2, 3], dtype="Int64"),
    ],
)
def test_pandas_types_keep_their_order_and_may_be_missing(keys):
    table = pd.DataFrame({"y": [*Y, 1e9], "key": pd.Series(keys[ORDER]).reindex(range(8))})
    fits = gm.lm_by("y ~ 1", table, by="key")
    assert fits.coef.index.tolist() == keys.tolist()
    assert_allclose(fits.fitted, [*np.take(MEANS, ORDER), np.nan])
    assert fits.notes == ["Dropped 1 of 8 rows for missing values (key: 1)."]
    with pytest.raises(gm.DataError, match="'key' is missing in row 7"):
        gm.lm_by("y ~ 1", table, by="key", missing="raise")


def test_several_keys_group_as_pandas_does():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.choice(["u", "v", None], 500), "y": rng.normal(size=500)})
    table = table.assign(b=rng.random(500) < 0.5, c=rng.choice([1.5, 2, np.nan], 500))
    table = table.query("not (a == 'u' and b)")
    fits = gm.lm_by("y ~ 1", table, by=["a", table.b, "c"])
    expected = table.groupby(["a", "b", "c"]).y.mean()
    pd.testing.assert_series_equal(fits.coef.iloc[:, 0], expected, check_names=False)
    assert fits.coef.index.names == ["a", "b", "c"]


def test_a_vector_is_not_taken_for_the_column_whose_name_it_bears():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 2)), columns=["x", "y"])
    fits = gm.lm_by("y ~ .", table, by=[table.x > 0, table.x.abs() > 1])
    assert fits.coef.index.names == ["x", "key 2"]
    assert list(fits.coef.columns) == ["(Intercept)", "x"]
    with pytest.raises(gm.DataError, match="given as a vector"):
        fits.predict(table)


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("kye", "Did you mean 'key'"),
        ([], "by must be"),
        (None, "by must be"),
        (list(ORDER), "by must be"),
        (["key", "key"], "twice"),
        (ORDER[:5], "has 5 rows"),
        (pd.Series(ORDER)[::-1], "different pandas indexes"),
        (np.full(7, np.nan), "none of the 7 rows"),
    ],
)
@pytest.mark.parametrize("library", [pd.DataFrame, dict])
def test_bad_keys_are_refused(by, message, library):
    with pytest.raises(ValueError, match=message):
        gm.lm_by("y ~ 1", library({"y": pd.Series(Y), "key": pd.Series(ORDER)}), by=by)
