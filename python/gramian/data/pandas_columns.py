"""pandas columns, whatever stores them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gramian.arrays import Codes, Floats, Mask
from gramian.data.columns import Column, FactorColumn, NumberColumn, float_type, unusable
from gramian.data.frame import Categories
from gramian.data.numpy_columns import array_column, time_column
from gramian.data.text_codes import text_categories
from gramian.data.times import zone_name

if TYPE_CHECKING:
    import pandas as pd


def stored_values(series: pd.Series[Any]) -> Any:
    """The NumPy array or the extension array behind a Series, without a copy."""
    return series.values if isinstance(series.dtype, np.dtype) else series.array


def pandas_column(array: Any, name: str) -> Column:
    """The column for an array that `stored_values` gave."""
    dtype = array.dtype
    if isinstance(dtype, np.dtype):
        return array_column(np.asarray(array), None, name)
    import pandas as pd

    if isinstance(dtype, pd.CategoricalDtype):
        categories = Categories(array.codes, tuple(dtype.categories.tolist()))
        held: Any = dtype.categories.dtype
        storage = float_type(held.itemsize) if held.kind == "f" else np.float64
        return FactorColumn(len(array), lambda: categories, is_text=False, storage=storage)
    if isinstance(dtype, pd.StringDtype) and dtype.storage == "python":
        return FactorColumn(len(array), lambda: text_categories(array), is_text=True)
    if isinstance(dtype, pd.ArrowDtype | pd.StringDtype):
        from gramian.data.arrow_columns import arrow_column

        return arrow_column(array.__arrow_array__(), name)
    if isinstance(array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        return _nullable_column(array, name)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return time_column(array.tz_convert(None).to_numpy(), None, name, zone_name(dtype.tz))
    if isinstance(dtype, pd.PeriodDtype):
        return array_column(array.to_timestamp().to_numpy(), None, name)
    if isinstance(dtype, pd.SparseDtype):
        return array_column(np.asarray(array), None, name)
    raise unusable(name, f"{dtype} values")


def _nullable_column(array: Any, name: str) -> Column:
    """A column of pandas' nullable numbers or logicals, such as `Int64`.

    pandas gives a view of the values only if none is missing. Otherwise they are converted a batch
    at a time, so that the whole column is not copied.
    """
    dtype = array.dtype.numpy_dtype
    if not array.isna().any():
        return array_column(array.to_numpy(dtype), None, name)

    def numbers(start: int, stop: int) -> Floats:
        values: Floats = array[start:stop].to_numpy(np.float64, na_value=np.nan)
        return values

    def integers() -> tuple[Codes, Mask]:
        return array.to_numpy(dtype, na_value=0), array.isna()

    return NumberColumn(
        len(array),
        numbers,
        kind="logical" if dtype.kind == "b" else "number",
        integers=integers if dtype.kind in "iu" else None,
        storage=float_type(dtype.itemsize) if dtype.kind == "f" else np.float64,
    )
