"""Columns in Arrow's memory: those of polars and pyarrow."""

from typing import Any

import narwhals as nw
import numpy as np

from gramian import _core
from gramian.data.columns import (
    TICKS_PER_DAY,
    Column,
    FactorColumn,
    NumberColumn,
    as_levels,
    sorted_categories,
    unusable,
)
from gramian.formula.frame import Categories, Codes, Floats

_STORED_NUMBERS = frozenset(
    (nw.Float64, nw.Float32, nw.Int8, nw.Int16, nw.Int32, nw.Int64)
) | frozenset((nw.UInt8, nw.UInt16, nw.UInt32, nw.UInt64, nw.Boolean))


def arrow_column(native: Any, name: str, *, declared_order: bool = False) -> Column:
    """`declared_order` says that a dictionary's order is meant, even if it is not marked so."""
    series = nw.from_native(native, series_only=True)
    dtype = series.dtype
    if type(dtype) in _STORED_NUMBERS:
        return NumberColumn.stored(_core.Columns.from_arrow(native), logical=dtype == nw.Boolean)
    is_polars = series.implementation.is_polars()
    if dtype.is_temporal():
        ticks = NumberColumn.stored(_core.Columns.from_arrow(native))
        return ticks.in_days(_ticks_per_day(series, is_polars))
    if dtype in (nw.String, nw.Categorical, nw.Enum):

        def encode() -> Categories:
            return _polars_levels(native) if is_polars else _pyarrow_levels(native, declared_order)

        return FactorColumn(len(series), encode, is_text=dtype == nw.String)
    if dtype.is_numeric() or series.null_count() == len(series):
        # Decimals and the like are converted a batch at a time.
        def numbers(start: int, stop: int) -> Floats:
            batch = series[start:stop].cast(nw.Float64).to_native()
            return _core.Columns.from_arrow(batch).to_float64()

        return NumberColumn(len(series), numbers)
    raise unusable(name, f"{native.dtype if is_polars else native.type} values")


def _ticks_per_day(series: "nw.Series[Any]", is_polars: bool) -> int:
    dtype: nw.dtypes.DType = series.dtype
    if isinstance(dtype, nw.Datetime | nw.Duration):
        return TICKS_PER_DAY[dtype.time_unit]
    if dtype == nw.Time:
        return TICKS_PER_DAY["ns" if is_polars else series.to_native().type.unit]
    return 1 if is_polars or series.to_native().type.bit_width == 32 else TICKS_PER_DAY["ms"]


def _polars_levels(series: Any) -> Categories:
    import polars as pl

    if series.dtype != pl.Enum:
        # A Categorical's codes are shared by the whole process, and its order is that of text.
        series = series.cast(pl.Enum(series.unique().drop_nulls().cast(pl.String).sort()))
    codes = series.to_physical()
    if codes.has_nulls():
        codes = codes.cast(pl.Int32).fill_null(-1)
    return Categories(codes.to_numpy(), tuple(series.dtype.categories.to_list()))


def _pyarrow_levels(chunks: Any, declared_order: bool) -> Categories:
    import pyarrow as pa

    if not pa.types.is_dictionary(chunks.type):
        chunks = chunks.dictionary_encode()
    encoded = chunks.unify_dictionaries().combine_chunks()
    if encoded.dictionary.null_count:
        encoded = encoded.dictionary_decode().dictionary_encode()
    indices = encoded.indices
    if indices.null_count:
        indices = indices.cast(pa.int32()).fill_null(-1)
    codes: Codes = np.asarray(indices)
    values = encoded.dictionary.to_pylist()
    # Otherwise a dictionary is only an encoding, in whatever order its values first came.
    if declared_order or chunks.type.ordered:
        return Categories(codes, as_levels(values))
    return sorted_categories(codes, values)
