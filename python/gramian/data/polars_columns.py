"""polars Series. None of this needs pyarrow."""

import numpy as np
import polars as pl

from gramian.arrays import Codes, Mask
from gramian.data.columns import (
    TICKS_PER_DAY,
    Column,
    FactorColumn,
    NumberColumn,
    from_arrow,
    unusable,
)
from gramian.data.frame import Categories
from gramian.data.levels import MISSING, number_codes, row_of_each, sorted_codes
from gramian.data.numpy_columns import array_column

_INTEGERS = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)


def polars_column(series: pl.Series, name: str) -> Column:
    dtype = series.dtype
    kind = type(dtype)
    if kind in (pl.Float64, pl.Float32, pl.Boolean):
        return from_arrow(series, logical=kind is pl.Boolean)
    if kind in _INTEGERS:
        return from_arrow(series, integers=lambda: _integers(series))
    if kind in (pl.String, pl.Categorical, pl.Enum):
        return FactorColumn(len(series), lambda: _categories(series), is_text=kind is pl.String)
    if isinstance(dtype, pl.Datetime | pl.Duration):
        return from_arrow(series).in_days(TICKS_PER_DAY[dtype.time_unit])
    if kind in (pl.Date, pl.Time):
        return from_arrow(series).in_days(1 if kind is pl.Date else TICKS_PER_DAY["ns"])
    if dtype.is_float():
        return from_arrow(series.cast(pl.Float32))
    if dtype.is_numeric() or kind is pl.Null:
        return NumberColumn.converted(series, lambda batch: batch.cast(pl.Float64))
    if kind is pl.Object:
        return array_column(np.fromiter(series, object, len(series)), None, name)
    raise unusable(name, f"{dtype} values")


def _integers(series: pl.Series) -> tuple[Codes, Mask]:
    if not series.has_nulls():
        return series.to_numpy(), None
    return series.fill_null(0).to_numpy(), series.is_null().to_numpy()


def _categories(series: pl.Series) -> Categories:
    dtype = series.dtype
    if isinstance(dtype, pl.Enum):
        return Categories(_codes(series), tuple(dtype.categories.to_list()))
    if dtype == pl.String:
        levels = series.unique().sort()[int(series.has_nulls()) :]
        return Categories(_codes(series.cast(pl.Enum(levels))), tuple(levels.to_list()))
    # A Categorical's codes are shared by the whole process, and its order is that of text.
    codes, shared = number_codes(_codes(series))
    if series.has_nulls():
        # The missing code came first.
        codes, shared = codes - 1, shared[1:]
    text = series[row_of_each(codes, len(shared))].to_list()
    codes, distinct = sorted_codes(codes, np.array(text, object))
    return Categories(codes, tuple(distinct.tolist()))


def _codes(series: pl.Series) -> Codes:
    codes = series.to_physical()
    return (codes.cast(pl.Int32).fill_null(MISSING) if codes.has_nulls() else codes).to_numpy()
