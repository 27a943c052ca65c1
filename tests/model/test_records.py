"""New rows as records, and levels that were not fitted."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from questions.shop import SHOP
from quiet import quiet_lm

FIT = gm.lm("y ~ log(x) * g + z + open + factor(year)", SHOP)
RECORD = {"x": 2.0, "g": "b", "z": 1, "open": True, "year": 2021}
EXPECTED = FIT.predict(pd.DataFrame([RECORD]))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x + z + g + open + day + offset(w)",
        "y ~ ns(x, 3) + poly(z, 2):h + cut(day, 'month') + I(x > 2)",
        "y ~ x + g | firm + year",
        "y ~ x | h^year + cut(z, 3) + open",
        "y ~ x | day",
        "y ~ 1",
    ],
)
def test_one_record_gets_the_bits_of_a_table(formula):
    fit = quiet_lm(formula, SHOP, weights="w")
    rows = SHOP[~np.isnan(fit.fitted)].head(12)
    records, expected = rows.to_dict("records"), fit.predict(rows)
    assert_array_equal(fit.predict(records), expected)
    assert_array_equal(np.hstack([fit.predict(record) for record in records]), expected)
    assert_array_equal(np.hstack([fit.predict(row) for _, row in rows.iterrows()]), expected)


def test_a_row_of_a_matrix():
    X = SHOP[["x", "z", "w"]]
    fit = gm.lm_fit(X, SHOP.y)
    expected = fit.predict(X)[:1]
    for row in (X.to_numpy()[0], X.to_numpy()[:1], X.iloc[0], X.iloc[0].to_dict()):
        assert_array_equal(fit.predict(row), expected)
    with pytest.raises(gm.DataError, match="2 columns"):
        fit.predict(np.ones(2))


@pytest.mark.parametrize(
    "changes",
    [
        {"x": np.float32(2)},
        {"x": Decimal(2)},
        {"year": 2021.0},
        {"open": np.True_},
        {"tags": [1, 2]},
    ],
    ids=str,
)
def test_other_types_and_fields_change_nothing(changes):
    assert_array_equal(FIT.predict(RECORD | changes), EXPECTED)
    assert_array_equal(FIT.predict([changes | RECORD | changes] * 2), [*EXPECTED] * 2)


@pytest.mark.parametrize("name", RECORD)
@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_missing_value_gives_nan(name, gap):
    assert np.isnan(FIT.predict(RECORD | {name: gap})).tolist() == [True]


def test_a_field_that_some_records_lack_is_missing_in_those():
    lacking = {name: value for name, value in RECORD.items() if name != "z"}
    assert_array_equal(FIT.predict([lacking, RECORD]), [np.nan, *EXPECTED])


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (RECORD | {"g": "d"}, "level 'd'.*Its levels are 'a', 'b', 'c'"),
        (RECORD | {"z": "1"}, "z was numeric"),
        (RECORD | {"z": True}, "z was numeric"),
        (RECORD | {"z": np.inf}, "infinite"),
        (RECORD | {"z": 10**400}, "too large"),
        (RECORD | {"x": -1}, r"log\(x\) is infinite or undefined"),
        ({"X": 2.0, "g": "b", "z": 1, "open": True, "year": 2021}, "no column 'x'.*'X'"),
        ([{"X": 2.0, "g": "b", "z": 1, "open": True, "year": 2021}] * 2, "no column 'x'.*'X'"),
        ([RECORD, 3], "Record 1 is int"),
        (RECORD | {"x": [1, 2], "z": [1, 2, 3]}, "rows, but"),
    ],
)
def test_a_bad_record_is_named(new, words):
    with pytest.raises(gm.DataError, match=words):
        FIT.predict(new)


def test_scalars_stand_for_every_row():
    grid = RECORD | {"x": pd.Series([1.0, 2, 3], list("pqr"))}
    expected = FIT.predict(pd.DataFrame(grid), "prediction")
    pd.testing.assert_frame_equal(FIT.predict(grid, "prediction"), expected)


def test_a_series_may_be_the_one_column():
    fit = gm.lm("y ~ log(x)", SHOP)
    assert_array_equal(fit.predict(SHOP.x), fit.predict(SHOP))


def test_a_record_warns_as_a_table_does():
    fit = gm.lm("y ~ cut(z, c(-9, 0, 9)) | firm", SHOP)
    for _ in range(2):
        with pytest.warns(gm.GramianWarning, match="none of the intervals"):
            fit.predict({"z": 10.0, "firm": 1})
        with pytest.warns(gm.GramianWarning, match="not fitted"):
            fit.predict({"z": 1.0, "firm": 99})


def test_threads_may_share_a_fit():
    records = SHOP.to_dict("records") * 5
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(np.hstack(list(pool.map(FIT.predict, records))), FIT.predict(records))


@pytest.mark.parametrize(
    "fitted",
    [
        lambda: gm.lm("y ~ x + g", SHOP),
        lambda: gm.lm("y ~ x | g", SHOP),
        lambda: gm.lm("cbind(y, z) ~ x + g", SHOP),
        lambda: gm.lm_by("y ~ x + g", SHOP, "h"),
        lambda: gm.lm_by("y ~ x", SHOP, "g"),
    ],
)
def test_an_unseen_level_may_be_nan_in_silence(fitted):
    fit, new = fitted(), {"x": 1.0, "h": "u", "g": ["a", "new"]}
    values = fit.predict(new, unseen="nan")
    assert np.isnan(values[1]).all()
    assert_array_equal(values[:1], fit.predict(new | {"g": "a"}))


def test_an_unseen_level_has_no_interval():
    table = FIT.predict([RECORD, RECORD | {"g": "d"}], "prediction", unseen="nan")
    assert table.isna().sum(axis=1).tolist() == [0, 4]
    with pytest.raises(ValueError, match="unseen must be one of 'raise', 'nan'"):
        FIT.predict(RECORD, unseen="drop")


def test_the_model_matrix_of_new_rows(tmp_path):
    fit = gm.lm("y ~ x * C(g, sum)", SHOP)
    new = pd.DataFrame({"x": [2, 3, np.nan], "g": ["a", "c", "b"]}, index=[7, 8, 9])
    expected = [[1, 2, 1, 0, 2, 0], [1, 3, -1, -1, -3, -3], [np.nan] * 6]
    pd.testing.assert_frame_equal(
        fit.model_matrix(new), pd.DataFrame(expected, new.index, fit.coef.index, float)
    )
    assert_array_equal(fit.model_matrix([new[:1], new[1:]]), expected)
    with pytest.raises(gm.DataError, match="'x' is infinite in row 0"):
        fit.model_matrix({"x": np.inf, "g": "a"})


def test_the_model_matrix_has_a_column_for_an_empty_cell():
    cells = pd.DataFrame(
        {"a": np.arange(120) % 40, "b": np.arange(120) // 3, "y": np.sin(range(120))}
    )
    fit = quiet_lm("y ~ 0 + factor(a):factor(b)", cells)
    row = fit.model_matrix({"a": 20, "b": 0}).iloc[0]
    assert row[row != 0].to_dict() == {"factor(a)20:factor(b)0": 1}
    assert_allclose(fit.model_matrix(cells), fit.model_matrix(), rtol=0)
