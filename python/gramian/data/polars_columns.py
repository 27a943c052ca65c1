"""polars Series. None of this needs pyarrow."""

import re
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gramian.arrays import Codes, Floats, Mask
from gramian.data.columns import (
    Column,
    FactorColumn,
    blank_column,
    from_arrow,
    unusable,
)
from gramian.data.decimals import decimal_column
from gramian.data.frame import Categories, Kind
from gramian.data.identity import is_normal
from gramian.data.levels import MISSING, number_codes, row_of_each, sorted_codes
from gramian.data.numpy_columns import array_column
from gramian.data.periods import PERIOD_EXTENSION, period_column
from gramian.data.times import TICKS, Clock, require_finite, zone_name

OLDEST_POLARS = "1.36.1"
"""The first with Float16 and extension types. The `polars` extra asks for the same."""

_INTEGERS = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)


def require_recent_polars() -> None:
    if _release(pl.__version__) < _release(OLDEST_POLARS):
        raise ImportError(
            f"gramian needs polars {OLDEST_POLARS} or later, and this is {pl.__version__}. "
            'Upgrade it with: pip install "gramian[polars]"',
            name="polars",
        )


@cache
def _release(version: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", version)[:3]))


def polars_column(series: pl.Series, name: str) -> Column:
    dtype = series.dtype
    kind = type(dtype)
    if kind in (pl.Float64, pl.Boolean):
        return from_arrow(series, logical=kind is pl.Boolean)
    if kind is pl.Float32:
        return from_arrow(series, storage=np.float32)
    if kind in _INTEGERS:
        return from_arrow(series, integers=lambda: _integers(series))
    if kind in (pl.String, pl.Categorical, pl.Enum):
        return FactorColumn(len(series), lambda: _categories(series), is_text=kind is pl.String)
    if dtype.is_temporal():
        return _time_column(series, name)
    if dtype.is_float():
        return from_arrow(series.cast(pl.Float32), storage=np.float16)
    if dtype.is_numeric():
        return decimal_column(_Decimals(series))
    if kind is pl.Null:
        return blank_column(len(series))
    if kind is pl.Object:
        return array_column(np.fromiter(series, object, len(series)), None, name)
    if isinstance(dtype, pl.Extension) and dtype.ext_name() == PERIOD_EXTENSION:
        return period_column(*_integers(series.ext.storage()), str(dtype.ext_metadata()), name)
    raise unusable(name, f"{dtype} values")


def _integers(series: pl.Series) -> tuple[Codes, Mask]:
    if not series.has_nulls():
        return series.to_numpy(), None
    return series.fill_null(0).to_numpy(), series.is_null().to_numpy()


def _time_column(series: pl.Series, name: str) -> Column:
    dtype = series.dtype
    unit = getattr(dtype, "time_unit", "D" if dtype == pl.Date else "ns")
    kind: Kind = "date" if isinstance(dtype, pl.Date | pl.Datetime) else "duration"
    counts = series.to_physical()
    if kind == "date":
        require_finite(name, unit, (counts.min(), counts.max()))
    ticks = from_arrow(series, integers=lambda: _integers(counts))
    return ticks.as_times(Clock(kind, zone_name(getattr(dtype, "time_zone", None))), TICKS[unit])


class _Decimals:
    """Implements `Decimals`, for integers of 128 bits too."""

    def __init__(self, series: pl.Series) -> None:
        self._series = series
        self.rows, self.scale = len(series), getattr(series.dtype, "scale", 0)

    def unscaled(self, start: int, stop: int) -> tuple[NDArray[np.int64], Mask] | None:
        wide = self._series[start:stop].to_physical()
        narrow = wide.cast(pl.Int64, strict=False)
        if narrow.null_count() > wide.null_count():
            return None
        whole, missing = _integers(narrow)
        return whole.astype(np.int64, copy=False), missing

    def parsed(self, start: int, stop: int) -> Floats:
        return self._series[start:stop].cast(pl.String).cast(pl.Float64).to_numpy()

    def encoded(self) -> tuple[Codes, list[str]]:
        codes, text, _ = _categories(self._series.cast(pl.String))
        return codes, list(map(str, text))


def _categories(series: pl.Series) -> Categories:
    dtype = series.dtype
    if isinstance(dtype, pl.Enum):
        return Categories(_codes(series), tuple(dtype.categories.to_list()))
    if dtype == pl.String:
        levels = series.unique().sort()[int(series.has_nulls()) :]
        return _in_text_order(_codes(series.cast(pl.Enum(levels))), levels.to_list())
    # A Categorical's codes are shared by the whole process, and its order is that of text.
    codes, shared = number_codes(_codes(series))
    if series.has_nulls():
        # MISSING is the lowest code, so it was numbered 0.
        codes, shared = codes - 1, shared[1:]
    text = series[row_of_each(codes, len(shared))].to_list()
    codes, distinct = sorted_codes(codes, np.array(text, object))
    return _in_text_order(codes, distinct.tolist())


def _in_text_order(codes: Codes, text: list[str]) -> Categories:
    """Sorted levels. They count as ordered only in Unicode NFC, as normalising may reorder them."""
    return Categories(codes, tuple(text), ordered=is_normal(text))


def _codes(series: pl.Series) -> Codes:
    codes = series.to_physical()
    return (codes.cast(pl.Int32).fill_null(MISSING) if codes.has_nulls() else codes).to_numpy()
