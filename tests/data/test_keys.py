"""Keys neither merge nor split, in any table, source or function."""

import pickle
from decimal import Decimal
from itertools import product

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from gramian.data.vectors import as_column

CODE = np.arange(48) % 6
_rng = np.random.default_rng(0)
PLAIN = pa.table({"y": _rng.normal(size=48), "x": _rng.normal(size=48), "key": CODE})
_NANOSECONDS = 1_704_067_200_000_000_000 + CODE

KEYS = {
    "long decimals": pa.array([Decimal(10**17 + int(c)) for c in CODE], pa.decimal128(38, 0)),
    "wider than 64 bits": pa.array([Decimal(10**30 + int(c)) for c in CODE], pa.decimal128(38, 0)),
    "long fractions": pa.array([Decimal(f"0.1{c:020}") for c in CODE], pa.decimal128(38, 21)),
    "cents": pa.array([Decimal(f"0.{c}5") for c in CODE], pa.decimal128(10, 2)),
    "float32": pa.array(CODE / 10, pa.float32()),
    "large floats": pa.array(2.0**56 + 16 * CODE),
    "seconds as floats": pa.array(1_704_067_200 + CODE * 1e-6),
    "nanoseconds": pa.array(_NANOSECONDS, pa.timestamp("ns")),
    "dates": pa.array(CODE.astype("i4"), pa.date32()),
    "durations": pa.array(10**17 + CODE, pa.duration("ns")),
    "Unicode forms": pa.array(
        [("e\u0301" if row % 12 < 6 else "\u00e9") + str(c) for row, c in enumerate(CODE)]
    ),
    "repeated dictionary values": pa.DictionaryArray.from_arrays(
        pa.array(2 * CODE + np.arange(48) // 24), [f"k{j // 2}" for j in range(12)]
    ),
}
TABLES = {
    "arrow": lambda table: table,
    "polars": pl.from_arrow,
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "lists": lambda table: table.to_pydict(),
}


def keyed(kind):
    return PLAIN.set_column(2, "key", KEYS[kind])


def assert_like_codes(data):
    for formula, vcov in [
        ("y ~ x + factor(key)", "classical"),
        ("y ~ x | key", "classical"),
        ("y ~ x", gm.Cluster("key")),
    ]:
        fit, expected = (gm.lm(formula, each, vcov=vcov) for each in (data, PLAIN))
        assert_allclose(fit.se, expected.se)
        assert_allclose(fit.coef, expected.coef)
    found, wanted = (gm.cross_validate(gm.lm("y ~ x", t), folds="key") for t in (data, PLAIN))
    assert_allclose(found.predictions, wanted.predictions)


@pytest.mark.parametrize("library", TABLES)
@pytest.mark.parametrize("kind", KEYS)
def test_keys_group_as_their_codes_do(kind, library):
    data = TABLES[library](keyed(kind))
    assert_like_codes(data)
    fits, expected = (gm.lm_by("y ~ x", each, by="key") for each in (data, PLAIN))
    assert_allclose(fits.coef, expected.coef)
    if (kind, library) != ("float32", "lists"):  # The list holds other, longer numbers.
        assert_allclose(
            pickle.loads(pickle.dumps(fits)).predict(keyed(kind)[5:]), expected.fitted[5:]
        )


# DuckDB has no type for durations in nanoseconds.
@pytest.mark.parametrize(
    ("kind", "source"),
    sorted(
        set(product(KEYS, ["batches", "parquet", "lazy", "duckdb"])) - {("durations", "duckdb")}
    ),
)
def test_keys_of_a_source_do_too(kind, source, tmp_path):
    table, path = keyed(kind), tmp_path / "rows.parquet"
    pq.write_table(table, path, row_group_size=20)
    sources = {
        "batches": lambda: [table[:3], pl.from_arrow(table[3:20]), table[20:]],
        "parquet": lambda: path,
        "lazy": lambda: pl.from_arrow(table).lazy(),
        "duckdb": lambda: duckdb.connect().read_parquet(str(path)),
    }
    assert_like_codes(sources[source]())


@pytest.mark.parametrize(
    "kind", ["nanoseconds", "long decimals", "wider than 64 bits", "Unicode forms"]
)
def test_keys_of_a_csv_file_do_too(kind, tmp_path):
    pl.from_arrow(keyed(kind)).write_csv(tmp_path / "rows.csv")
    assert_like_codes(tmp_path / "rows.csv")


@pytest.mark.parametrize("formula", ["y ~ factor(key)", "y ~ x | key"])
@pytest.mark.parametrize("kind", KEYS)
def test_a_saved_model_finds_its_keys_in_another_library(kind, formula, tmp_path):
    gm.lm(formula, keyed(kind)).save(tmp_path / "model.json")
    found = gm.load(tmp_path / "model.json").predict(pl.from_arrow(keyed(kind))[5:])
    assert_allclose(found, gm.lm(formula, PLAIN).fitted[5:])


@pytest.mark.parametrize(
    "key",
    [
        pl.Series([2**100 + int(c) for c in CODE], dtype=pl.Int128),
        pd.Categorical(KEYS["Unicode forms"].to_pylist()),
        pl.Series(KEYS["Unicode forms"]).cast(pl.Categorical),
        np.array(KEYS["Unicode forms"].to_pylist()),
        pd.Categorical(pd.to_datetime(_NANOSECONDS)),
        CODE.astype("M8[ps]"),
        pa.array(CODE, pa.time64("ns")),
        pa.array(_NANOSECONDS, pa.timestamp("ns", "Asia/Tokyo")),
        KEYS["wider than 64 bits"].cast(pa.decimal256(50, 3)),
    ],
)
def test_keys_that_only_one_library_has(key):
    data = PLAIN.to_pydict() | {"key": key}
    assert_like_codes(data)
    assert_allclose(
        gm.lm_by("y ~ x", data, by="key").predict(data), gm.lm_by("y ~ x", PLAIN, by="key").fitted
    )


def test_a_missing_value_does_not_round_a_list_of_long_integers():
    assert as_column([2**62, np.nan, 2**62 + 1], "id").categories.levels == (2**62, 2**62 + 1)


def test_batches_may_store_one_key_in_different_types():
    for first, second in [
        (KEYS["cents"], pa.array(CODE / 10 + 0.05, pa.float32())),
        (KEYS["dates"], KEYS["dates"].cast(pa.timestamp("ns"))),
        (KEYS["long decimals"], pa.array(10**17 + CODE)),
    ]:
        parts = [PLAIN.set_column(2, "key", key) for key in (first, second)]
        assert_like_codes([parts[0][:20], parts[1][20:]])


@pytest.mark.parametrize(
    "hold", [pa.chunked_array, lambda parts: pl.Series(pa.chunked_array(parts))]
)
@pytest.mark.parametrize(("digits", "scale"), [(9, 2), (15, 7), (18, 4), (38, 10), (38, 30)])
def test_decimals_are_rounded_once(hold, digits, scale):
    rng = np.random.default_rng(digits)
    text = [
        f"{rng.choice(['', '-'])}{''.join(map(str, rng.integers(0, 10, digits)))}e-{scale}"
        for _ in range(300)
    ]
    values = pa.array([*map(Decimal, text), None], pa.decimal128(digits, scale))
    found = as_column(hold([values[:7], values[7:]]), "d").numbers(3, 301)
    assert_array_equal(found, [*map(float, text[3:]), np.nan])


def test_text_in_a_formula_or_in_new_rows_matches_in_either_form():
    rows = {"y": [1.0, 2, 4, 7], "g": ["f", "e\u0301", "f", "\u00e9"]}
    assert gm.lm("y ~ g", rows).coef.index.tolist() == ["(Intercept)", "g\u00e9"]
    assert gm.lm("y ~ g", pl.DataFrame(rows)).coef.index.tolist() == ["(Intercept)", "g\u00e9"]
    for formula in ('y ~ I(g == "e\u0301")', 'y ~ relevel(g, "e\u0301")'):
        assert_allclose(
            gm.lm(formula, rows).predict({"g": ["e\u0301", "\u00e9", "f"]}), [4.5, 4.5, 2.5]
        )
