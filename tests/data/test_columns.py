"""Each way to store a column gives the values that it holds."""

import datetime as dt
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from formula.frames import EXAMPLE

Y = EXAMPLE["y"]
NUMBERS = [1, 2, None, 4, 5, 6, 7, 8]
FLAGS = [True, False, None, True, True, False, False, True]
DAYS = [None if k is None else 19_000 + k for k in NUMBERS]
DATES = [None if k is None else dt.date(1970, 1, 1) + dt.timedelta(k) for k in DAYS]
NOONS = [None if date is None else dt.datetime.combine(date, dt.time(12), dt.UTC) for date in DATES]
SPANS = [None if k is None else dt.timedelta(hours=3 * k - 3) for k in NUMBERS]
TIMES = [None if span is None else (dt.datetime.min + span).time() for span in SPANS]
QUARTERS = [None if k is None else Decimal(k) / 4 for k in NUMBERS]


def floats(values):
    return np.array(values, dtype=float)


def masked(values, dtype):
    return np.ma.array([v or 0 for v in values], dtype, mask=[v is None for v in values])


def arrow(values, *types):
    """Whole, in chunks, as a slice that starts within a byte of its mask, and held by pandas."""
    for dtype in types:
        whole = pa.array(values).cast(dtype)
        yield whole
        yield pa.chunked_array([whole[:3], whole[:0], whole[3:]])
        yield pa.concat_arrays([whole[:5], whole, whole])[5:13]
        yield pd.Series(whole, dtype=pd.ArrowDtype(dtype))


def polars(values, *types):
    for dtype in types:
        whole = pl.Series(values).cast(dtype)
        yield whole
        yield pl.concat([whole[:5], whole[:3], whole[3:]], rechunk=False)[5:]


def objects(values):
    with_na = [pd.NA if value is None else value for value in values]
    return [values, tuple(values), np.array(values, object), pd.Series(with_na, dtype=object)]


def stored(columns):
    def described(column):
        dtype = getattr(column, "dtype", getattr(column, "type", ""))
        return f"{type(column).__module__.split('.')[0]}-{type(column).__name__}-{dtype}"

    return pytest.mark.parametrize("column", list(columns), ids=described)


def assert_read_as(column, expected, name="x", rtol=0.0):
    """The model matrix has the values, and so has an expression, which reads them another way."""
    expected = floats(expected)
    present = ~np.isnan(expected)
    fit = gm.lm("y ~ x", {"y": Y, "x": column})
    assert fit.nobs == present.sum()
    assert_allclose(fit.model_matrix()[name], expected[present], rtol=rtol)
    computed = gm.lm("y ~ I(2 * x)", {"y": Y, "x": column}).model_matrix()
    assert_allclose(computed.iloc[:, 1], 2 * expected[present], rtol=rtol)


INTEGERS = [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
NUMBER_COLUMNS = [
    *objects(NUMBERS),
    *(floats(NUMBERS).astype(dtype) for dtype in ("f2", "f4", "f8", ">f8", np.longdouble)),
    floats(NUMBERS[::-1]).repeat(3)[::-3],
    floats(NUMBERS).reshape(-1, 1),
    *(masked(NUMBERS, dtype) for dtype in ("i1", "u8", ">i4", "f8", object)),
    *(pd.Series(NUMBERS, dtype=dtype) for dtype in [*INTEGERS, "Float32", "Float64"]),
    pd.array(NUMBERS),
    pd.Index(floats(NUMBERS)),
    pd.Series(floats(NUMBERS), dtype="Sparse[float]"),
    *polars(NUMBERS, *(getattr(pl, name) for name in [*INTEGERS, "Int128", "Float16", "Float32"])),
    pl.Series(floats(NUMBERS)),
    pl.Series(NUMBERS, dtype=pl.Object),
    *arrow(NUMBERS, *map(pa.type_for_alias, [*map(str.lower, INTEGERS), "halffloat", "f4", "f8"])),
    pc.run_end_encode(pa.array(NUMBERS)),
]


@stored(NUMBER_COLUMNS)
def test_numbers(column):
    assert_read_as(column, NUMBERS)


@stored(NUMBER_COLUMNS)
def test_numbers_as_a_factor(column):
    fit = gm.lm("y ~ 0 + factor(x)", {"y": np.add.outer([-1, 1], Y).ravel(), "x": EXAMPLE["x"] * 2})
    expected = [np.nan if k is None else y for k, y in zip(NUMBERS, Y, strict=True)]
    assert_allclose(fit.predict({"x": column}), expected, rtol=1e-14)


@stored(
    [
        *objects(QUARTERS),
        *polars(QUARTERS, pl.Decimal(10, 2)),
        *arrow(QUARTERS, pa.decimal32(5, 2), pa.decimal128(20, 3), pa.decimal256(50, 2)),
    ]
)
def test_decimals(column):
    assert_read_as(column, floats(NUMBERS) / 4)


@stored(
    [
        *objects(FLAGS),
        masked(FLAGS, bool),
        pd.Series(FLAGS, dtype="boolean"),
        *polars(FLAGS, pl.Boolean),
        *arrow(FLAGS, pa.bool_()),
    ]
)
def test_logicals(column):
    assert_read_as(column, FLAGS, "xTRUE")


@stored(
    [
        *objects(DATES),
        *(np.array(DATES, f"M8[{unit}]") for unit in ("D", "h", "10s", "ns")),
        pd.Series(pd.PeriodIndex(DATES, freq="D")),
        *polars(DATES, pl.Date),
        *arrow(DATES, pa.date32(), pa.date64()),
    ]
)
def test_dates_are_days_since_1970(column):
    assert_read_as(column, DAYS)


@stored(
    [
        *objects(NOONS),
        *(pd.Series(NOONS).dt.as_unit(unit).dt.tz_convert("Asia/Seoul") for unit in ("s", "ns")),
        pd.Series(NOONS).dt.tz_localize(None),
        *polars(
            NOONS, pl.Datetime("ms"), pl.Datetime("us", "UTC"), pl.Datetime("ns", "Asia/Seoul")
        ),
        *arrow(NOONS, *(pa.timestamp(unit, "Asia/Seoul") for unit in ("s", "ms", "us", "ns"))),
    ]
)
def test_datetimes_are_days_in_utc_whatever_their_unit_and_zone(column):
    assert_read_as(column, floats(DAYS) + 0.5)


@stored(
    [
        *objects(SPANS),
        *objects(TIMES),
        *(np.array(SPANS, "m8[us]").astype(f"m8[{unit}]") for unit in ("h", "s", "ns", "ps")),
        pd.Series(SPANS),
        *polars(SPANS, pl.Duration("ms"), pl.Duration("ns")),
        *polars(TIMES, pl.Time),
        *arrow(SPANS, pa.duration("s"), pa.duration("ns")),
        *arrow(TIMES, pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")),
    ]
)
def test_durations_and_times_of_day_are_days(column):
    assert_read_as(column, (floats(NUMBERS) - 1) / 8)


def test_a_duration_finer_than_nanoseconds_is_not_rounded():
    assert_read_as(np.array(NUMBERS, "m8[ps]"), floats(NUMBERS) / 86_400e12, rtol=1e-15)


TEXT = ["b", "é", None, "B2", "b", "a", "é", "a"]
BY_CODE_POINT = ["B2", "a", "b", "é"]
DECLARED = ["é", "unused", "b", "a", "B2"]


def dictionary(indices, values, index_type="int8", ordered=False):
    return pa.DictionaryArray.from_arrays(pa.array(indices, index_type), values, ordered=ordered)


def assert_levels(column, cells, levels, term="x"):
    matrix = gm.lm(f"y ~ 0 + {term}", {"y": Y, "x": column}).model_matrix()
    assert matrix.columns.tolist() == [f"{term}{level}" for level in levels]
    assert_array_equal(matrix, [[c == level for level in levels] for c in cells if c is not None])


@stored(
    [
        *objects(TEXT),
        [np.nan if cell is None else cell for cell in TEXT],
        masked(TEXT, "U2"),
        masked([cell and cell.encode() for cell in TEXT], "S2"),
        np.array(TEXT, np.dtypes.StringDType(na_object=None)),
        *(pd.Series(TEXT, dtype=dtype) for dtype in ("str", "string[python]", "string[pyarrow]")),
        *polars(TEXT, pl.String, pl.Categorical),
        *arrow(TEXT, pa.string(), pa.large_string(), pa.string_view()),
        *arrow(TEXT, pa.dictionary(pa.int32(), pa.string())),
        dictionary([2, 0, None, 4, 2, 3, 0, 3], DECLARED, "uint64"),
        dictionary([2, 0, None, 4, 2, 3, 0, 3], pa.array(DECLARED, pa.string_view()), "uint8"),
        dictionary([0, 1, 2, 3, 5, 4, 1, 4], ["b", "é", None, "B2", "a", "b"]),
        pa.chunked_array(
            [
                dictionary([1, 0, 2], ["é", "b", None]),
                dictionary([], pa.array([], pa.string())),
                dictionary([2, 0, 3, 1, 3], ["b", "é", "B2", "a", "unused"]),
            ]
        ),
    ]
)
def test_text_is_sorted_by_code_point(column):
    assert_levels(column, TEXT, BY_CODE_POINT)


@stored(
    [
        pd.Categorical(TEXT, DECLARED),
        pd.Series(pd.Categorical(TEXT, DECLARED, ordered=True)),
        *polars(TEXT, pl.Enum(DECLARED)),
        dictionary([2, 0, None, 4, 2, 3, 0, 3], DECLARED, ordered=True),
    ]
)
def test_a_declared_order_is_kept_without_its_unused_levels(column):
    assert_levels(column, TEXT, ["é", "b", "a", "B2"])


def test_other_polars_categoricals_in_the_process_do_not_matter():
    others = pl.Series([f"other {k}" for k in range(300)] + DECLARED, dtype=pl.Categorical)
    assert_levels(pl.Series(TEXT, dtype=others.dtype), TEXT, BY_CODE_POINT)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([10, 9, None], ["10", "9"]),
        ([10.5, 9.0, np.nan], ["10.5", "9"]),
        (pa.array(np.array([10.5, 9.0, np.nan], "f2")), ["10.5", "9"]),
        ([True, False, None], ["TRUE", "FALSE"]),
        ([Decimal("10.5"), Decimal("9.5"), None], ["10.5", "9.5"]),
        ([DATES[1], DATES[0], None], ["2022-01-10", "2022-01-09"]),
    ],
)
def test_a_dictionary_of_other_values_is_sorted_by_value(values, labels):
    codes = [0, 1, 2, 0, 0, 1, 1, 0]
    assert_levels(dictionary(codes, values), [[*labels, None][c] for c in codes], labels[::-1])


HASHES = [None if flag is None else 2**62 + flag for flag in FLAGS]


@stored(
    [
        HASHES,
        masked(HASHES, "i8"),
        pd.array(HASHES, "UInt64"),
        pl.Series(HASHES),
        pa.array(HASHES),
        pa.array(HASHES).dictionary_encode(),
    ]
)
def test_integers_that_float64_cannot_tell_apart_are_levels_of_their_own(column):
    assert_levels(column, HASHES, [2**62, 2**62 + 1], "factor(x)")


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "i8", "u8"])
@pytest.mark.parametrize("narrow", [True, False])
def test_a_factor_of_integers_takes_the_ends_of_their_range(dtype, narrow):
    high = int(np.iinfo(dtype).max)
    low = high - 3 if narrow else int(np.iinfo(dtype).min)
    assert_levels(np.array([high, low] * 4, dtype), [high, low] * 4, [low, high], "factor(x)")


@pytest.mark.parametrize("levels", [127, 128, 129, 256, 257])
def test_codes_are_wide_enough_for_their_levels(levels):
    number = np.arange(levels)[::-1].repeat(2)
    table = {"y": number + np.tile([-0.5, 0.5], levels), "g": [f"g{k:03}" for k in number]}
    assert_allclose(gm.lm("y ~ 0 + g", table).coef, np.arange(levels), atol=1e-12)


def test_equal_strings_are_one_level_whether_or_not_they_are_one_object():
    copies = [cell and cell.encode().decode() for cell in TEXT]
    cells = np.array((TEXT * 500 + copies)[::-1], object)[::-1]
    matrix = gm.lm("y ~ 0 + x", {"y": Y * 501, "x": cells}).model_matrix()
    assert_array_equal(matrix, [[c == level for level in BY_CODE_POINT] for c in cells if c])


BLANK = [None] * 8


@stored(
    [
        *objects(BLANK),
        pd.Categorical(BLANK),
        pd.Series(BLANK, dtype="str"),
        pd.array(BLANK, "Int64"),
        *polars(BLANK, pl.Null, pl.String, pl.Categorical, pl.Enum([]), pl.Int64, pl.Date),
        *arrow(BLANK, pa.null(), pa.string(), pa.bool_(), pa.dictionary(pa.int8(), pa.string())),
        pa.nulls(8).dictionary_encode(),
    ]
)
def test_a_column_with_no_values_leaves_nothing_to_fit_and_predicts_nan(column):
    for term in ("x", "factor(x)"):
        with pytest.raises(gm.DataError, match=r"missing.*\bx\b|\bx\b.*missing"):
            gm.lm(f"y ~ {term}", {"y": Y, "x": column})
    for x in (NUMBERS, TEXT, FLAGS):
        assert_array_equal(gm.lm("y ~ x", {"y": Y, "x": x}).predict({"x": column}), [np.nan] * 8)


@stored(
    [
        np.ones(8, complex),
        [1j] * 8,
        np.zeros(8, "i4,i4"),
        pd.Series([[1, 2]] * 8),
        pd.Series([np.ones(1)] * 8),
        pd.Series([{"a": 1}] * 8),
        pd.Series([*DATES[:7], 1.0]),
        pd.Series(pd.interval_range(0, 8)),
        *(pl.Series([cell] * 8) for cell in ([1], {"a": 1}, b"a")),
        *(pa.array([cell] * 8) for cell in ([1], {"a": 1}, b"a", pa.MonthDayNano([1, 2, 3]))),
        dictionary([0] * 8, [[1]]),
    ]
)
def test_any_other_type_is_refused_by_name(column):
    with pytest.raises(gm.DataError, match=r"^'x' holds .*, where real numbers"):
        gm.lm("y ~ x", {"y": Y, "x": column})


@pytest.mark.parametrize(
    "store",
    [
        lambda x: x,
        lambda x: x.astype(np.float32)[::-1],
        lambda x: pd.Series(x.astype(np.int16)),
        lambda x: pd.Series(x, dtype="float64[pyarrow]"),
        lambda x: pl.concat([pl.Series(x[:99]), pl.Series(x[99:])], rechunk=False),
        lambda x: pa.chunked_array([pa.array(half, mask=half > 900) for half in np.split(x, 2)]),
    ],
)
def test_numbers_are_not_copied(store):
    y, x = np.random.default_rng(0).uniform(0, 1000, (2, 400_000))
    table = {"y": y, "x": store(x)}
    gm.lm("y ~ x", table)
    in_arrow = pa.total_allocated_bytes()
    tracemalloc.start()
    fit = gm.lm("y ~ x", table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak + pa.total_allocated_bytes() - in_arrow < fit.nobs / 2


@pytest.mark.parametrize(("missing", "share"), [(0, 0.2), (1000, 0.5)])
def test_a_nullable_pandas_column_is_never_copied_whole(missing, share):
    y, x = np.random.default_rng(0).random((2, 6_000_000))
    table = {"y": y, "x": pd.arrays.FloatingArray(x, np.arange(len(x)) < missing)}
    tracemalloc.start()
    fit = gm.lm("y ~ x", table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.nobs == len(x) - missing
    assert peak < share * x.nbytes


def test_a_nullable_float32_column_is_judged_as_float32_for_rank():
    y, a, b = np.random.default_rng(0).normal(1000, 1, (3, 200)).astype(np.float32)
    table = pd.DataFrame({"y": y, "a": a, "b": b, "total": a + b}, dtype="Float32")
    table.loc[3] = pd.NA
    with pytest.warns(UserWarning, match="total"):
        assert gm.lm("y ~ a + b + total", table).aliased == ["total"]
