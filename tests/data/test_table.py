import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_series_equal

import gramian as gm
from data.libraries import LIBRARIES
from formula.frames import EXAMPLE

D = pd.DataFrame(EXAMPLE)
X_AND_Z = [0.63692038, 1.667979, -0.06911636]  # R's coefficients of y ~ x + z.
MIXED = "y ~ x * g + factor(k) + flag + o + day + log(z)"

each_library = pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)


def mixed(rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "y": rng.normal(size=rows),
            "x": rng.normal(size=rows).astype(np.float32),
            "z": rng.uniform(1, 2, rows),
            "k": pd.array(rng.integers(4, size=rows), "Int16"),
            "flag": pd.array(rng.random(rows) < 0.5, "boolean"),
            "g": rng.choice(["c", "a", "b"], rows),
            "o": pd.Categorical.from_codes(rng.integers(3, size=rows), ["low", "mid", "high"]),
            "day": pd.to_datetime(rng.integers(1.6e9, 1.7e9, rows), unit="s"),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.02)


def assert_same_fit(fit, other, tolerance=0.0):
    assert_series_equal(fit.t, other.t, check_exact=False, rtol=0, atol=tolerance)
    assert_allclose(fit.se, other.se, rtol=tolerance)
    assert_allclose(fit.residuals, other.residuals, rtol=0, atol=tolerance)


@each_library
@pytest.mark.parametrize("rows", [200, 50_000])
def test_every_library_gives_the_same_bits(convert, rows):
    frame = mixed(rows)
    fit, expected = gm.lm(MIXED, convert(frame)), gm.lm(MIXED, frame)
    assert fit.nobs == len(frame.dropna())
    assert_same_fit(fit, expected)
    assert_array_equal(expected.predict(convert(frame)), fit.predict(frame))


@pytest.mark.parametrize("rows", [200, 50_000])
def test_columns_may_be_sliced_and_cut_in_different_places(rows):
    frame = mixed(rows)
    table = LIBRARIES["arrow"](frame)
    rng = np.random.default_rng(1)
    for place, name in enumerate(table.column_names):
        whole = table[name].combine_chunks()
        cuts = [0, *np.sort(rng.integers(rows, size=5 * place)), rows]
        chunks = [whole[start:stop] for start, stop in pairwise(cuts)]
        table = table.set_column(place, name, pa.chunked_array(chunks))
    # Other cuts may give other bits, within the ten digits that are promised.
    expected = gm.lm(MIXED, frame[13:-5])
    assert_same_fit(gm.lm(MIXED, table[13:-5]), expected, 1e-10)
    in_polars = pl.from_arrow(table, rechunk=False).cast({"o": pl.Enum(frame.o.cat.categories)})
    assert_same_fit(gm.lm(MIXED, in_polars[13:-5]), expected, 1e-10)


@pytest.mark.parametrize(
    "table",
    [
        pa.RecordBatch.from_pandas(D),
        D.to_records(),
        pd.concat([D, D[["g"]]], axis=1),
        D.assign(tags=[[1]] * 8, gaps=np.nan).rename(columns={"g": 7}),
        pl.DataFrame(EXAMPLE | {"tags": [[1]] * 8, "pair": [{"a": 1}] * 8, "gaps": [None] * 8}),
        pa.table(EXAMPLE | {"tags": [[1]] * 8, "pair": [{"a": 1}] * 8, "gaps": [None] * 8}),
        {"note": "not a column", "short": [1], **EXAMPLE},
    ],
    ids=lambda table: type(table).__name__,
)
def test_columns_outside_the_model_are_never_touched(table):
    fit = gm.lm("y ~ x + z", table)
    assert_allclose(fit.coef, X_AND_Z, rtol=1e-7)
    assert_allclose(fit.predict(table), fit.fitted, rtol=1e-14)


def test_a_prediction_that_needs_no_column_touches_none():
    new = pd.DataFrame({"tags": [[1], [2]]})
    assert_allclose(gm.lm("y ~ 1", D).predict(new), [63 / 8] * 2)


@pytest.mark.parametrize(
    ("labels", "formula"),
    [
        ([2, 0, 1], "`2` ~ `0` + `1`"),
        ([False, True, None], "`False` ~ ."),
        (pd.MultiIndex.from_tuples([("b", "y"), ("a", "x"), ("b", "")]), "`('b', 'y')` ~ ."),
    ],
)
def test_pandas_labels_that_are_not_text_go_by_how_they_print(labels, formula):
    fit = gm.lm(formula, D[["y", "x", "z"]].set_axis(labels, axis=1))
    assert_allclose(fit.coef, X_AND_Z, rtol=1e-7)


@pytest.mark.parametrize(
    "table",
    [D.set_axis(list("yxxg"), axis=1), pa.table(EXAMPLE).rename_columns(list("yxxg"))],
    ids=["pandas", "arrow"],
)
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ ."])
def test_a_name_that_two_columns_have_is_refused(table, formula):
    with pytest.raises(gm.DataError, match="more than one column named 'x'"):
        gm.lm(formula, table)


def test_the_index_that_pandas_stores_in_arrow_is_no_predictor():
    table = pa.Table.from_pandas(D[["y", "x", "z"]].set_axis([5, 3, 8, 1, 0, 9, 2, 7]))
    assert table.num_columns == 4
    assert_allclose(gm.lm("y ~ .", table).coef, X_AND_Z, rtol=1e-7)


@each_library
def test_no_rows_cannot_be_fitted_and_give_no_predictions(convert):
    frame = mixed(200)
    with pytest.raises(gm.DataError, match="no rows"):
        gm.lm(MIXED, convert(frame[:0]))
    fit = gm.lm(MIXED, frame)
    assert fit.predict(convert(frame[:0])).shape == (0,)
    assert fit.predict(convert(frame[:0]), interval="prediction").shape == (0, 4)


def test_arrow_columns_may_have_no_chunks():
    frame = mixed(200)
    empty = pa.Table.from_batches([], LIBRARIES["arrow"](frame).schema)
    assert gm.lm(MIXED, frame).predict(empty).shape == (0,)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (3, "a dict of arrays, not int"),
        ("sales.csv", "no file at 'sales.csv'"),
        (np.ones((8, 2)), "not ndarray"),
        (D.y, "not Series"),
        (EXAMPLE | {"x": [1, 2]}, "'x' has 2 rows, but 'y' has 8"),
        (EXAMPLE | {"x": 1.0}, "'x' must have one value for each row, but is float"),
        (EXAMPLE | {"x": np.ones((8, 2))}, r"'x' must have one value .* the shape \(8, 2\)"),
        (EXAMPLE | {"x": [[1]] * 7 + [[1, 2]]}, "x is ragged"),
    ],
)
def test_what_is_no_table_is_refused(data, words):
    with pytest.raises(gm.DataError, match=words):
        gm.lm("y ~ x", data)


@pytest.mark.parametrize("table", [D.copy(), pl.DataFrame(EXAMPLE), dict(EXAMPLE)], ids=type)
def test_dropping_a_column_after_the_fit_changes_nothing(table):
    fit = gm.lm("y ~ log(x) + g", table)
    table.drop_in_place("x") if isinstance(table, pl.DataFrame) else table.pop("x")
    assert_array_equal(fit.residuals, gm.lm("y ~ log(x) + g", D).residuals)


def test_pandas_and_polars_need_no_pyarrow():
    program = f"""
import sys
sys.modules["pyarrow"] = None
import gramian as gm, pandas as pd, polars as pl
columns = {EXAMPLE}
frame = pl.DataFrame(columns).cast({{"x": pl.Int8}}).with_columns(pl.col("x").cast(pl.Date))
tables = [pd.DataFrame(columns), frame, frame.cast({{"g": pl.Categorical, "y": pl.Decimal(9, 2)}})]
print(*(gm.lm("y ~ x + g", table).rss for table in tables))
"""
    printed = subprocess.check_output([sys.executable, "-W", "error", "-c", program], text=True)
    # R: deviance(lm(y ~ x + g))
    assert_allclose(np.array(printed.split(), float), [19.3333333333333] * 3, rtol=1e-12)
