"""pandas columns, whatever stores them."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian.data.columns import Column, FactorColumn, float_type, unusable
from gramian.data.frame import Categories
from gramian.data.numpy_columns import array_column, time_column
from gramian.data.text_codes import text_categories
from gramian.data.times import zone_name

if TYPE_CHECKING:
    import pandas as pd


def stored_values(series: "pd.Series[Any]") -> Any:
    return series.values if isinstance(series.dtype, np.dtype) else series.array


def values_by_position(frame: "pd.DataFrame") -> Callable[[int], Any]:
    """A function that gives a column's `stored_values`."""
    # The public way makes a Series of each column, which for a small fit is most of the time.
    private = getattr(type(frame), "_get_column_array", None)
    if private is not None:
        return partial(private, frame)
    return lambda position: stored_values(frame.iloc[:, position])


def pandas_column(array: Any, name: str) -> Column:
    """From `stored_values`."""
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
        # pandas has no public way to these two buffers that does not copy them.
        buffers: Any = array
        return array_column(buffers._data, buffers._mask, name)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return time_column(array.tz_convert(None).to_numpy(), None, zone_name(dtype.tz))
    if isinstance(dtype, pd.PeriodDtype):
        return array_column(array.to_timestamp().to_numpy(), None, name)
    if isinstance(dtype, pd.SparseDtype):
        return array_column(np.asarray(array), None, name)
    raise unusable(name, f"{dtype} values")
